"""OpenAI's chat completions: the body that we send, and the answer as it gathers. Pure."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Final

import msgspec
from msgspec import Struct

from golem.text import inert
from service.hermes.gateway.layers.prefix import lay_out
from service.hermes.gateway.provider_kinds import Provider, ProviderKind
from service.hermes.gateway.requests import Request, Tool, ToolCall

CHARS_PER_TOKEN: Final = 3  # few, so that an estimate errs towards spent
MAX_COUNT: Final = 10_000_000
MAX_CONTAINERS: Final = 200  # in an answer's JSON, which bounds its depth too
MAX_CALL_USD: Final = 1000.0
_OPTIONAL: Final = (
    "stream_options",
    "temperature",
    "tool_choice",
    "response_format",
    "reasoning_effort",
    "chat_template_kwargs",
)


class ProviderFailure(Exception):
    """Why one provider gave no answer, in our own words: its own may quote the key."""

    def __init__(self, reason: str, *, down: bool = True) -> None:
        super().__init__(reason)
        self.down = down  # so the next request, whatever it is, would fail too


def estimate_tokens(body: Mapping[str, Any]) -> int:
    return len(msgspec.json.encode([body["messages"], body.get("tools", "")])) // CHARS_PER_TOKEN


def body_for(provider: Provider, request: Request) -> dict[str, Any]:
    local = provider.kind.is_local
    body: dict[str, Any] = {
        "messages": lay_out(request, by_grammar=local),
        "max_tokens": request.max_tokens,
        "temperature": 0,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if provider.model:
        body["model"] = provider.model
    schema = (
        {"anyOf": [_as_schema(tool) for tool in request.tools]} if request.tools and local else request.schema
    )
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
    elif request.tools:
        body |= {"tools": [_as_function(tool) for tool in request.tools], "tool_choice": "required"}
    if provider.kind is ProviderKind.OLLAMA:
        body["reasoning_effort"] = "none"  # or a model that can think does, out of the same tokens
    if provider.kind is ProviderKind.LLAMA_CPP:
        body["chat_template_kwargs"] = {"enable_thinking": False}
    if provider.kind is ProviderKind.VENICE:
        body["venice_parameters"] = {"include_venice_system_prompt": False}  # or it adds its own to ours
    return body


def without_rejected_field(body: dict[str, Any], complaint: str) -> dict[str, Any] | None:
    """The body without the field that a provider says it does not take; None if it names none."""
    if "max_completion_tokens" in complaint and "max_tokens" in body:
        return {name.replace("max_tokens", "max_completion_tokens"): value for name, value in body.items()}
    named = [name for name in _OPTIONAL if name in body and name in complaint]
    return {name: value for name, value in body.items() if name != named[0]} if named else None


def _as_function(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _as_schema(tool: Tool) -> dict[str, Any]:
    """Express tools as a JSON Schema: a small model may know no tools, but a grammar holds any."""
    fields = {"tool": {"const": tool.name}, "arguments": {"additionalProperties": False, **tool.parameters}}
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


class _Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _Call(Struct):
    index: int | None = None
    function: _Function | None = None


class _Part(Struct):
    type: str = "text"
    text: str | None = None
    thinking: Any = None


class _Said(Struct):
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(Struct):
    delta: _Said | None = None
    message: _Said | None = None  # from a server that does not stream
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    cost: Any = None
    is_byok: Any = None
    cost_details: Any = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    model: str | None = None
    error: Any = None


@dataclass
class Transcript:
    """One provider's answer so far."""

    may_be_billed: bool = False
    content: str = ""
    model: str = ""
    ending: str | None = None
    written: int = 0  # characters of any kind, thoughts too
    input_tokens: int | None = None
    cached_tokens: int = 0
    output_tokens: int | None = None
    cost_usd: float | None = None
    _function: str = ""
    _arguments: str = ""

    def take(self, data: bytes) -> None:
        try:
            chunk = msgspec.json.decode(data, type=_Chunk)
        except (ValueError, RecursionError):
            raise ProviderFailure("its answer is not a chat completion; check the address") from None
        self.model = inert(chunk.model or self.model, 80)
        if chunk.usage:
            self._count(chunk.usage)
        choice = chunk.choices[0] if chunk.choices else _Choice()
        if chunk.error or choice.finish_reason == "error":
            raise ProviderFailure("it reported an error in the middle of its answer")
        self.ending = choice.finish_reason or self.ending
        said = choice.delta or choice.message or _Said()
        parts = said.content if isinstance(said.content, list) else [_Part(text=said.content)]
        self.content += "".join(part.text or "" for part in parts if part.type in ("text", "output_text"))
        self.written += sum(len(part.text or str(part.thinking or "")) for part in parts)
        self.written += len(str(said.reasoning or said.reasoning_content or ""))
        for call in (said.tool_calls or [])[:1]:
            if not call.index and call.function:  # only the first call counts
                more = call.function.arguments or ""
                self._function = self._function or call.function.name or ""
                self._arguments += more if isinstance(more, str) else json.dumps(more)
                self.written += max(len(more), 1)

    @property
    def text(self) -> str:
        """The answer without the thoughts that some models put first. It only ever grows."""
        text = self.content.lstrip()
        if "<think>".startswith(text):
            return ""
        return text.partition("</think>")[2].lstrip() if text.startswith("<think>") else text

    def data(self) -> Any:
        """The text as JSON, in a code fence or not; None if it is none."""
        return _parsed(self.text.strip().removeprefix("```json").strip("`"))

    def call(self, offered: tuple[Tool, ...]) -> ToolCall | None:
        wish = (
            {"tool": self._function, "arguments": _parsed(self._arguments or "{}")}
            if self._function
            else self.data()
        )
        match wish:
            case {"tool": str(name), "arguments": dict(arguments)} if any(
                name == one.name for one in offered
            ):
                return ToolCall(name, arguments)
        return None

    def _count(self, usage: _Usage) -> None:
        """Record the usage. A count or cost that can't be true is ignored: it must not refill a budget."""
        counts = (usage.prompt_tokens, usage.completion_tokens)
        if usage.prompt_tokens and all(one is not None and 0 <= one <= MAX_COUNT for one in counts):
            self.input_tokens, self.output_tokens = counts
            cached = usage.prompt_tokens_details and usage.prompt_tokens_details.cached_tokens
            self.cached_tokens = min(max(cached or 0, 0), usage.prompt_tokens)
        costs = [usage.cost]
        if usage.is_byok is True:  # OpenRouter's `cost` is then only its own fee
            details = usage.cost_details if isinstance(usage.cost_details, dict) else {}
            costs.append(details.get("upstream_inference_cost"))
        if all(isinstance(cost, int | float) and 0 <= cost <= MAX_CALL_USD for cost in costs):
            self.cost_usd = float(sum(costs))


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(text) if text.count("[") + text.count("{") <= MAX_CONTAINERS else None
    return None
