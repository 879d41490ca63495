"""One exchange with one provider, through the address guard. A redirect is never followed."""

import asyncio
import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any, Final

import aiohttp
from yarl import URL

from service.hermes.gateway.chat_completions import ProviderFailure, Transcript, without_rejected_field
from service.hermes.gateway.provider_kinds import Provider, ProviderKind
from service.net.address_guard import AddressGuard
from service.net.failures import HTTP_ERRORS, explain
from service.net.hop import Hop
from service.net.http import JSON, HttpClient, RequestProgress
from service.net.sse_parser import Field, SseReader

MAX_ANSWER_BYTES: Final = 4 * 2**20
MAX_ANSWER_CHARS: Final = 64_000
WHOLE_ANSWER_FACTOR: Final = 5  # of the longest silence

_ADVICE: Final = {
    400: "it does not take the request; check the model's name and the size of its context",
    401: "it refuses the key; add the provider again, with a valid one",
    402: "the account has no credit left, and Bardo never pays",
    403: "the key may not use this model",
    404: "it has no such model or route; check both",
    413: "the request is too large for it",
    429: "it asks us to slow down",
    503: "it is not ready",
}


def hop_to(provider: Provider, path: str) -> tuple[Hop, dict[str, str]]:
    """Return a provider's address for `path`, and the headers that it needs besides the bearer token."""
    if provider.key_is_lost:
        raise ProviderFailure("its stored key does not open; add the provider again")
    headers = {"X-API-Key": provider.key} if provider.kind is ProviderKind.BANKR and provider.key else {}
    url = URL(provider.url + path, encoded=True)
    return Hop(url, provider.key, trusted=not provider.guarded), headers


def refusal(status: int) -> ProviderFailure:
    advice = _ADVICE.get(status, "it redirects; give its final address" if status < 400 else "it failed")
    return ProviderFailure(f"{advice} (HTTP {status})", down=status not in (400, 413, 422))


@dataclass
class _Deadline:
    """Times out a silent model. Only its output renews this: some providers send comments for ever."""

    seconds: float

    def __post_init__(self) -> None:
        self._heard = asyncio.get_running_loop().time()
        self._end = self._heard + self.seconds * WHOLE_ANSWER_FACTOR

    def renew(self) -> None:
        self._heard = asyncio.get_running_loop().time()

    def limit(self) -> asyncio.Timeout:
        return asyncio.timeout_at(min(self._heard + self.seconds, self._end))


async def stream_completion(
    guard: AddressGuard, provider: Provider, body: dict[str, Any], transcript: Transcript, seconds: float
) -> AsyncGenerator[None, None]:
    """Fill `transcript`, yielding as it grows. Closing this hangs up, which stops the model."""
    deadline = _Deadline(seconds)
    try:
        async with HttpClient(guard) as http:
            async with deadline.limit():
                response = await _post(http, provider, body, transcript)
            async with response:
                streams, size = response.content_type != "application/json", 0
                reader, whole = SseReader(), b""
                while True:
                    async with deadline.limit():
                        piece = await response.content.readany()
                    size, written = size + len(piece), transcript.written
                    if size > MAX_ANSWER_BYTES:
                        raise ProviderFailure(
                            f"its answer is too long: over {MAX_ANSWER_BYTES >> 20} MiB", down=False
                        )
                    if streams:
                        _take_fields(transcript, reader.feed(piece or b"\n"))
                    elif piece:
                        whole += piece
                    else:
                        transcript.take(whole)
                        transcript.ending = transcript.ending or "stop"
                    if transcript.written > MAX_ANSWER_CHARS:
                        raise ProviderFailure(
                            f"its answer is too long: over {MAX_ANSWER_CHARS:,} characters", down=False
                        )
                    if transcript.written > written:
                        yield
                        deadline.renew()
                    if not piece:
                        break
    except TimeoutError:
        raise ProviderFailure("it did not answer in time; a slow one needs a longer model_timeout") from None
    except HTTP_ERRORS as error:
        raise ProviderFailure(explain(error, peer="it")) from None
    if not transcript.ending:
        raise ProviderFailure(
            "its answer broke off" if transcript.written else "it sent no chat completion; check the address"
        )


def _take_fields(transcript: Transcript, fields: list[Field | None]) -> None:
    """Take each data line as a chunk of its own, without waiting for the blank line after it."""
    for data in (value.strip() for name, value in filter(None, fields) if name == b"data"):
        if data == b"[DONE]":
            transcript.ending = transcript.ending or "stop"
        elif data:
            transcript.take(data)


async def _post(
    http: HttpClient, provider: Provider, body: dict[str, Any], transcript: Transcript
) -> aiohttp.ClientResponse:
    hop, headers = hop_to(provider, "/chat/completions")
    headers |= JSON | {"Accept": "text/event-stream, application/json"}
    while True:
        progress = RequestProgress()
        try:
            response = await http.stream("POST", hop, json.dumps(body).encode(), headers, progress)
        finally:
            transcript.may_be_billed = progress.connected
        if response.status == 200:
            return response
        transcript.may_be_billed = False
        async with response:  # OpenRouter refuses a field that no route takes with 404
            complaint = await response.content.read(4096) if response.status in (400, 404, 422) else b""
        if (plainer := without_rejected_field(body, complaint.decode(errors="replace"))) is None:
            raise refusal(response.status)
        body = plainer
