import asyncio
import json
from contextlib import AsyncExitStack, aclosing

import aiohttp
import pytest

from bardo_kit import Golem

API = "/api/v1"


class Served:
    """A kit Golem on loopback, and a plain HTTP client to it."""

    def __init__(self, golem, url, session):
        self.golem, self.url, self.session = golem, url, session

    async def get(self, path, **options):
        async with self.session.get(f"{self.url}{API}/{path}", **options) as response:
            return await response.json()

    async def post(self, path, **body):
        async with self.session.post(f"{self.url}{API}/{path}", json=body) as response:
            return await response.json()

    async def act(self, kind, request_id, **body):
        return await self.post(f"x/1/actions/{kind}", request_id=request_id, **body)

    async def trading(self):
        return (await self.get("x/1/control"))["trading"]

    async def frames(self, after):
        """The frames of a socket that resumes from `after`, as they come."""
        async with self.session.ws_connect(f"{self.url}/ws") as socket:
            await socket.send_json({"subscribe": ["all"]})
            await socket.send_json({"resume_from": after})
            async for message in socket:
                for line in message.data.splitlines():
                    yield json.loads(line)

    async def events(self, tag=""):
        """Every event so far whose type starts so."""
        head, found = (await self.get("state"))["sequence"], []
        async with aclosing(self.frames(0)) as frames:
            async for frame in frames:
                if frame["type"] != "snapshot":
                    found.append(frame)
                    if frame["sequence"] == head:
                        return [event for event in found if event["type"].startswith(tag)]
        raise AssertionError("the socket closed")

    async def next_event(self, tag):
        """The first event of that type, which may be yet to come."""
        async with aclosing(self.frames(0)) as frames:
            return await anext(frame async for frame in frames if frame["type"] == tag)


@pytest.fixture
async def start(tmp_path):
    """Starts the agent, or starts it again on the same folder."""
    async with AsyncExitStack() as stack:
        session = await stack.enter_async_context(aiohttp.ClientSession())
        running = []

        async def start(token=None, **options):
            if running:
                await asyncio.to_thread(running.pop().close)
            running.append(golem := Golem("walker", **{"folder": tmp_path / "state", **options}))
            return Served(golem, golem.serve("127.0.0.1:0", token=token).url, session)

        yield start
        for golem in running:
            await asyncio.to_thread(golem.close)
