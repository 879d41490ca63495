"""Events over one long HTTP answer. It has no way back, so to resume is to ask again."""

import asyncio
import time
from typing import Self

import aiohttp

from golem.view import Transport
from service.net.failures import HTTP_ERRORS, explain, needs_a_person
from service.net.hop import MAX_REDIRECTS, REDIRECTS
from service.net.sse_parser import EventParser
from service.pool.dial import MAX_SOCKET_BYTES, DialFailed, refusal
from service.pool.endpoint import GOLEM, Endpoint
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.pool.transports.stream import StreamEnded

EVENTS_PATH = "/events"
OTHER_EVENTS_PATH = "/api/v1/events"  # where the real-time subscription document puts it

_KIND = "text/event-stream"


class EventStream:
    transport = Transport.SSE
    _response: aiohttp.ClientResponse

    def __init__(self, rest: RestClient, endpoint: Endpoint, path: str, timing: Timing) -> None:
        self.latency = 0.0
        self._rest, self._endpoint, self._path, self._timing = rest, endpoint, path, timing
        self._parser = EventParser()
        self._heard_at = time.monotonic()

    async def open(self) -> Self:
        self._response = await self._request({})
        return self

    async def subscribe(self) -> None:
        """Do nothing: the request was the subscription."""

    async def resume(self, sequence: int) -> None:
        try:
            fresh = await self._request({"Last-Event-ID": str(sequence)})
        except DialFailed as failure:
            raise StreamEnded(failure.reason, refused=failure.refused) from None
        self.abort()
        self._response, self._parser = fresh, EventParser()

    async def receive(self) -> bytes:
        while not (frames := self._parser.feed(await self._read())):
            if self._parser.held_bytes > MAX_SOCKET_BYTES:
                raise StreamEnded(f"it sent a message of over {MAX_SOCKET_BYTES // 2**20} MB", too_big=True)
        return b"\n".join(frames)

    async def answer_greeting(self) -> None:
        """Do nothing: SSE has no way back."""

    async def answer_ping(self) -> None:
        """Do nothing: SSE has no way back."""

    async def measure(self) -> None:
        """Do nothing: SSE has no round trip of its own."""

    def note_request(self, seconds: float) -> None:
        self.latency = seconds

    def abort(self) -> None:
        self._response.close()

    async def _read(self) -> bytes:
        # At least a moment, for what arrived while we were busy.
        patience = max(self._heard_at + self._timing.stream_silence - time.monotonic(), 0.1)
        try:
            async with asyncio.timeout(patience):
                chunk = await self._response.content.readany()
        except TimeoutError:
            raise StreamEnded(
                f"it sent nothing for {self._timing.stream_silence:g} s, not even a ping"
            ) from None
        except (aiohttp.ClientError, OSError):
            raise StreamEnded("the connection was lost") from None
        if not chunk:
            raise StreamEnded("it closed the connection")
        self._heard_at = time.monotonic()
        return chunk

    async def _request(self, headers: dict[str, str]) -> aiohttp.ClientResponse:
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._timing.dial_timeout):
                response = await self._follow({"Accept": _KIND, "Cache-Control": "no-cache", **headers})
        except HTTP_ERRORS as error:
            raise DialFailed(explain(error, GOLEM), refused=needs_a_person(error)) from None
        if response.status == 200 and response.content_type == _KIND:
            self._heard_at = time.monotonic()
            self.latency = self._heard_at - began
            return response
        response.close()
        if response.status == 200:
            raise DialFailed(f"it serves no event stream at {self._path}", try_other_path=True)
        raise refusal(response.status, response.headers.get("Retry-After", ""))

    async def _follow(self, headers: dict[str, str]) -> aiohttp.ClientResponse:
        hop = self._endpoint.at(f"{self._path}?categories=all,x")
        for _ in range(MAX_REDIRECTS + 1):
            response = await self._rest.stream("GET", hop, None, headers)
            if response.status not in REDIRECTS:
                return response
            response.close()
            hop = hop.redirected(response.headers.get("Location", ""))
        raise DialFailed(f"it redirects more than {MAX_REDIRECTS} times")
