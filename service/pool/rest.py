"""HTTP to a Golem: reads that may follow a redirect, and commands that go out exactly once."""

import asyncio
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Self

import aiohttp
import msgspec
from aiohttp.abc import AbstractResolver, ResolveResult

from service.pool.endpoint import MAX_REDIRECTS, REDIRECTS, Endpoint, Hop
from service.pool.failures import explain
from service.pool.guard import Guard

MAX_BODY_BYTES = 4 * 2**20
TIMEOUT_SECONDS = 10.0

_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "bardo"}


@dataclass(frozen=True)
class NotSent:
    """Not one byte of the request left this machine."""

    reason: str


@dataclass(frozen=True)
class NoAnswer:
    """The request may have arrived, and no whole answer came back."""

    reason: str


@dataclass(frozen=True)
class Answered:
    status: int
    body: bytes
    headers: Mapping[str, str]

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


Delivery = NotSent | NoAnswer | Answered


class Rest:
    """Needs no pool: a local verb opens one of its own with `async with Rest(guard)`."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def send(
        self,
        endpoint: Endpoint,
        path: str,
        body: object,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Delivery:
        """POST `body` as JSON, once. A redirect is handed back as the answer, never followed."""
        try:
            hop = endpoint.at(path)
            payload = body if isinstance(body, bytes) else msgspec.json.encode(body)
        except ValueError as error:
            return NotSent(explain(error))
        return await self.exchange(
            "POST", hop, payload, {"Content-Type": "application/json", **(headers or {})}, timeout
        )

    async def get(self, endpoint: Endpoint, path: str, *, timeout: float = TIMEOUT_SECONDS) -> Delivery:
        try:
            hop = endpoint.at(path)
            for _ in range(MAX_REDIRECTS + 1):
                answer = await self.exchange("GET", hop, None, {}, timeout)
                if not isinstance(answer, Answered) or answer.status not in REDIRECTS:
                    return answer
                hop = hop.redirected(answer.headers.get("Location", ""))
        except ValueError as error:
            return NotSent(explain(error))
        return NoAnswer(f"it redirects more than {MAX_REDIRECTS} times")

    async def exchange(
        self, method: str, hop: Hop, body: bytes | None, headers: dict[str, str], timeout: float
    ) -> Delivery:
        progress = {"connected": False}
        try:
            async with (
                asyncio.timeout(timeout),
                self.session(hop.trusted).request(
                    method,
                    hop.url,
                    data=body,
                    headers=headers | hop.headers,
                    allow_redirects=False,
                    trace_request_ctx=progress,
                ) as response,
            ):
                content = bytearray()
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_BODY_BYTES:
                        return NoAnswer(f"its answer is larger than {MAX_BODY_BYTES // 2**20} MB")
                return Answered(response.status, bytes(content), response.headers)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            return NoAnswer(explain(error)) if progress["connected"] else NotSent(explain(error))

    def session(self, trusted: bool) -> aiohttp.ClientSession:
        """For a streamed answer. Each request needs a dict as its `trace_request_ctx`."""
        if trusted not in self._sessions:
            trace = aiohttp.TraceConfig()
            trace.on_connection_create_end.append(_note_connected)
            self._sessions[trusted] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    resolver=_GuardedResolver(self.guard, trusted),
                    socket_factory=None if trusted else self._guarded_socket,
                    use_dns_cache=False,
                    # A command written to a kept connection that the Golem has just closed
                    # would have an unknown outcome for no good reason.
                    force_close=True,
                    limit=0,  # a halt never waits behind other Golems' reads
                ),
                headers=_HEADERS,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                auto_decompress=False,
                trace_configs=[trace],
            )
        return self._sessions[trusted]

    def _guarded_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        # aiohttp skips the resolver for a literal address; every dial passes through here.
        family, kind, protocol, _, address = target
        self.guard.check(str(address[0]))
        return socket.socket(family, kind, protocol)


async def _note_connected(_session: object, context: SimpleNamespace, _details: object) -> None:
    context.trace_request_ctx["connected"] = True


class _GuardedResolver(AbstractResolver):
    def __init__(self, guard: Guard, trusted: bool) -> None:
        self._guard = guard
        self._trusted = trusted

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._guard.resolve(host, port, trusted=self._trusted)
        ]

    async def close(self) -> None:
        """It holds nothing."""
