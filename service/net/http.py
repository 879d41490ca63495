"""The one HTTP client. Every dial passes the address guard, and every answer has a time and a size limit."""

import asyncio
import socket
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, Self

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from service.net.address_guard import AddressGuard
from service.net.aiohttp_hooks import SocketConnector, TunnellingConnector
from service.net.delivery import Answered, Delivery, NoAnswer, NotSent
from service.net.failures import HTTP_ERRORS, diagnose, explain
from service.net.hop import MAX_REDIRECTS, REDIRECTS, Connector, Hop
from service.net.proxies import open_proxied

MAX_BODY_BYTES = 4 * 2**20
TIMEOUT_SECONDS = 10.0
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}

_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "bardo"}
# aiohttp has no way to hand a connector anything with a request.
_CONNECTOR: ContextVar[Connector | None] = ContextVar("connector")


@dataclass
class RequestProgress:
    connected: bool = False  # from then on, the request may have arrived


class HttpClient:
    """Sends requests, each on a connection of its own unless `keep_alive` is set.

    A command written to a kept connection that the server has just closed would have an unknown outcome.
    """

    def __init__(self, guard: AddressGuard, *, keep_alive: bool = False) -> None:
        self.guard = guard
        # No limit on connections: a halt never waits behind other Golems' reads.
        self._options: dict[str, Any] = {"force_close": not keep_alive, "limit": 0}
        self._sessions: dict[bool | None, aiohttp.ClientSession] = {}  # by trust; None is for connectors

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def request(
        self,
        method: str,
        hop: Hop,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = TIMEOUT_SECONDS,
        max_bytes: int = MAX_BODY_BYTES,
    ) -> Delivery:
        """Send one request, once, and read its whole answer. A redirect is handed back, never followed."""
        progress = RequestProgress()
        try:
            async with (
                asyncio.timeout(timeout),
                await self.stream(method, hop, body, headers, progress) as reply,
            ):
                content = bytearray()
                async for chunk in reply.content.iter_any():
                    content += chunk
                    if len(content) > max_bytes:
                        reason = f"its answer is larger than {max_bytes / 2**20:g} MB"
                        return NoAnswer(reason, status=reply.status, too_large=True)
                return Answered(reply.status, bytes(content), reply.headers)
        except HTTP_ERRORS as error:
            failure = NoAnswer if progress.connected else NotSent
            return failure(
                explain(error, hop.peer), diagnose(error)[0], timed_out=isinstance(error, TimeoutError)
            )

    async def get_following(self, hop: Hop, timeout: float = TIMEOUT_SECONDS) -> Delivery:
        """GET, following the redirects that `Hop.redirected` allows."""
        for _ in range(MAX_REDIRECTS + 1):
            answer = await self.request("GET", hop, timeout=timeout)
            if not isinstance(answer, Answered) or answer.status not in REDIRECTS:
                return answer
            try:
                hop = hop.redirected(answer.headers.get("Location", ""))
            except ValueError as error:
                return NotSent(explain(error))
        return NoAnswer(f"it redirects more than {MAX_REDIRECTS} times")

    async def stream(
        self,
        method: str,
        hop: Hop,
        body: bytes | None,
        headers: Mapping[str, str] | None,
        progress: RequestProgress | None = None,
    ) -> aiohttp.ClientResponse:
        """Return an answer's head, or raise one of `HTTP_ERRORS`. The caller limits, reads and closes it."""
        _CONNECTOR.set(hop.connector)
        return await self._session(None if hop.connector else hop.trusted).request(
            method,
            hop.url,
            data=body,
            headers={**(headers or {}), **hop.headers},
            allow_redirects=False,
            trace_request_ctx=progress or RequestProgress(),
        )

    async def _open_connector(self, connector: Connector | None) -> socket.socket:
        """Return a socket that leads through `connector`. A subclass whose hops have one provides this."""
        raise NotImplementedError

    def _session(self, trusted: bool | None) -> aiohttp.ClientSession:
        if trusted not in self._sessions:
            trace = aiohttp.TraceConfig()
            trace.on_connection_create_end.append(_note_connected)
            self._sessions[trusted] = aiohttp.ClientSession(
                connector=SocketConnector(lambda: self._open_connector(_CONNECTOR.get()), **self._options)
                if trusted is None
                else TunnellingConnector(
                    partial(open_proxied, self.guard, trusted=trusted),
                    resolver=_GuardedResolver(self.guard, trusted),
                    socket_factory=None if trusted else self._guarded_socket,
                    use_dns_cache=False,
                    **self._options,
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


async def request_trusted(
    method: str, url: str, body: bytes | None, headers: Mapping[str, str], timeout: float, max_bytes: int
) -> Delivery:
    """Send one request to an address that comes from the server's own settings, so is not guarded."""
    try:
        hop = Hop(URL(url), None, trusted=True)
    except ValueError:
        return NotSent("its address is not valid")
    async with HttpClient(AddressGuard()) as client:
        return await client.request(method, hop, body, headers, timeout, max_bytes)


async def _note_connected(_session: object, context: SimpleNamespace, _details: object) -> None:
    context.trace_request_ctx.connected = True


class _GuardedResolver(AbstractResolver):
    def __init__(self, guard: AddressGuard, trusted: bool) -> None:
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
