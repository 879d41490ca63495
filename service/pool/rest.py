"""Requests to a Golem, by any transport. A read may follow a redirect; a command goes out once."""

import asyncio
import socket
from collections.abc import Mapping
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any, Self

import aiohttp
import msgspec
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.client_proto import ResponseHandler

from golem.view import GolemKey, Transport
from service.net.address_guard import AddressGuard
from service.net.delivery import Answered, Delivery, NoAnswer, NotSent
from service.pool.endpoint import MAX_REDIRECTS, REDIRECTS, Connector, Endpoint, Hop
from service.pool.failures import diagnose, explain
from service.pool.transports import relay
from service.pool.transports.connectors import Connectors

__all__ = ["Answered", "Delivery", "NoAnswer", "NotSent", "RestClient"]

MAX_BODY_BYTES = 4 * 2**20
TIMEOUT_SECONDS = 10.0

_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "bardo"}
_CONNECTIONS: dict[str, Any] = {
    # A command written to a kept connection that the Golem has just closed
    # would have an unknown outcome for no good reason.
    "force_close": True,
    "limit": 0,  # a halt never waits behind other Golems' reads
}
# aiohttp has no way to hand a connector anything with a request.
_PASSAGE: ContextVar[Connector | None] = ContextVar("passage")


class RestClient:
    """Needs no pool: a local verb opens one of its own with `async with Rest(guard)`."""

    def __init__(self, guard: AddressGuard) -> None:
        self.guard = guard
        self.connectors = Connectors(guard)
        self.linked: dict[GolemKey, int] = {}  # the route that each Golem's link has, for its commands
        self._sessions: dict[bool | None, aiohttp.ClientSession] = {}  # by trust; None is for passages

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()
        await self.connectors.close()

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
        if endpoint.transport is Transport.RELAY and path in relay.COMMANDS and isinstance(body, dict):
            return await relay.ask(self.guard, endpoint, relay.command_frame(path, body), timeout)
        try:
            hop = _hop(endpoint, path)
            payload = body if isinstance(body, bytes) else msgspec.json.encode(body)
        except ValueError as error:
            return NotSent(explain(error))
        return await self.exchange(
            "POST", hop, payload, {"Content-Type": "application/json", **(headers or {})}, timeout
        )

    async def get(self, endpoint: Endpoint, path: str, *, timeout: float = TIMEOUT_SECONDS) -> Delivery:
        if endpoint.transport is Transport.RELAY and path == relay.STATE:
            return await relay.ask(self.guard, endpoint, None, timeout)
        try:
            hop = _hop(endpoint, path)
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
                await self.begin(method, hop, body, headers, progress) as response,
            ):
                content = bytearray()
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_BODY_BYTES:
                        return NoAnswer(f"its answer is larger than {MAX_BODY_BYTES // 2**20} MB")
                return Answered(response.status, bytes(content), response.headers)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            failure = NoAnswer if progress["connected"] else NotSent
            return failure(explain(error), diagnose(error)[0])

    async def begin(
        self,
        method: str,
        hop: Hop,
        body: bytes | None,
        headers: dict[str, str],
        progress: dict[str, bool] | None = None,
    ) -> aiohttp.ClientResponse:
        """The head of an answer. Its body is the caller's to read and to close."""
        _PASSAGE.set(hop.passage)
        return await self.session(None if hop.passage else hop.trusted).request(
            method,
            hop.url,
            data=body,
            headers=headers | hop.headers,
            allow_redirects=False,
            trace_request_ctx={} if progress is None else progress,
        )

    def session(self, trusted: bool | None) -> aiohttp.ClientSession:
        """For a streamed answer. Each request needs a dict as its `trace_request_ctx`."""
        if trusted not in self._sessions:
            trace = aiohttp.TraceConfig()
            trace.on_connection_create_end.append(_note_connected)
            self._sessions[trusted] = aiohttp.ClientSession(
                connector=_PassageConnector(self.connectors)
                if trusted is None
                else aiohttp.TCPConnector(
                    resolver=_GuardedResolver(self.guard, trusted),
                    socket_factory=None if trusted else self._guarded_socket,
                    use_dns_cache=False,
                    **_CONNECTIONS,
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


def _hop(endpoint: Endpoint, path: str) -> Hop:
    return endpoint.at(
        relay.passed_through(endpoint, path) if endpoint.transport is Transport.RELAY else path
    )


async def _note_connected(_session: object, context: SimpleNamespace, _details: object) -> None:
    context.trace_request_ctx["connected"] = True


class _PassageConnector(aiohttp.BaseConnector):
    def __init__(self, connectors: Connectors) -> None:
        super().__init__(**_CONNECTIONS)
        self._connectors = connectors

    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: object, timeout: object
    ) -> ResponseHandler:
        loop, passage = asyncio.get_running_loop(), _PASSAGE.get()
        assert passage
        try:
            end = await self._connectors.open(passage)
            return (await loop.create_connection(lambda: ResponseHandler(loop), sock=end))[1]
        except OSError as error:
            raise aiohttp.ClientConnectorError(req.connection_key, error) from error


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
