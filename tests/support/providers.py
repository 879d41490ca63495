"""A stand-in for a provider of language models: OpenAI's chat completions on loopback, from a script.

async with StandIn("Hello there.", Calls("halt", golem="quill"), 503) as model:
    await add_provider(core, at_console(caller), "local", Kind.LLAMA_CPP, url=model.url)

Each request takes the next step, and the last step repeats. A step is a text, a `Calls`, an HTTP status,
a `Raw`, or a function from the request's body to one of these.
"""

import asyncio
import json

from aiohttp import web

from tests.support.loopback import http_server

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 870}}


class Calls:
    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, arguments


class Raw:
    """These pieces as they are. Then it hangs up; with `hang`, it sends only comments until we do."""

    def __init__(self, *pieces, hang=False, status=200, content_type="text/event-stream"):
        self.pieces, self.hang, self.status, self.content_type = pieces, hang, status, content_type


def event(**chunk):
    return f"data: {json.dumps(chunk)}\n\n"


def says(text):
    return event(choices=[{"delta": {"content": text}}])


class FakeProvider:
    def __init__(self, *script, usage=USAGE, models=()):
        self.script, self.usage, self.models = list(script or ["Hello."]), usage, list(models)
        self.bodies, self.headers, self.paths = [], [], []
        self.hung_up = asyncio.Event()

    async def __aenter__(self):
        self._server = http_server(self._handle)
        self.url = await self._server.__aenter__()
        return self

    async def __aexit__(self, *error):
        await self._server.__aexit__(*error)

    async def _handle(self, request):
        self.paths.append(request.path)
        self.headers.append(request.headers)
        if request.path.endswith("/models"):
            return web.json_response({"data": self.models})
        self.bodies.append(body := await request.json())
        step = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        step = step(body) if callable(step) else step
        if isinstance(step, int):
            return web.json_response({"error": {"message": str(request.headers)}}, status=step)
        raw = step if isinstance(step, Raw) else self._streamed(step, body)
        response = web.StreamResponse(status=raw.status, headers={"Content-Type": raw.content_type})
        await response.prepare(request)
        try:
            for piece in raw.pieces:
                await response.write(piece.encode() if isinstance(piece, str) else piece)
                await asyncio.sleep(0)
            while raw.hang:
                await response.write(b": PROCESSING\n\n")
                await asyncio.sleep(0.02)
        finally:
            if raw.hang:
                self.hung_up.set()
        return response

    def _streamed(self, step, body):
        if isinstance(step, Calls) and "tools" in body:
            arguments = json.dumps(step.arguments)
            parts = [
                {"name": step.tool, "arguments": ""},
                {"arguments": arguments[:5]},
                {"arguments": arguments[5:]},
            ]
            pieces = [
                event(choices=[{"delta": {"tool_calls": [{"index": 0, "function": one}]}}]) for one in parts
            ]
        else:
            text = (
                step
                if isinstance(step, str)
                else json.dumps({"tool": step.tool, "arguments": step.arguments})
            )
            pieces = [says(text[at : at + 4]) for at in range(0, len(text), 4)]
        end = event(choices=[{"delta": {}, "finish_reason": "stop"}])
        return Raw(*pieces, end, event(choices=[], usage=self.usage), "data: [DONE]\n\n")
