"""Opening a Golem's WebSocket, through the guard."""

import asyncio
import logging
import socket
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidHeader, InvalidStatus, WebSocketException

from service.net.address_guard import AddressGuard
from service.net.failures import explain, needs_a_person
from service.net.hop import MAX_REDIRECTS, REDIRECTS, Hop
from service.net.proxies import open_proxied
from service.pool.endpoint import GOLEM, Endpoint
from service.pool.failures import PAYMENT_REQUIRED, TOKEN_REFUSALS, explain_status
from service.pool.timing import Timing
from service.pool.transports.connectors import Connectors

# Well above the decoder's limit on a frame, so that an oversized one is skipped and the link kept.
MAX_SOCKET_BYTES = 16 * 2**20
MAX_RETRY_AFTER_SECONDS = 300

SOCKET_PATH = "/ws"
OTHER_SOCKET_PATH = "/events"  # where the real-time subscription document puts it

# What a server or a proxy answers when it has no WebSocket there.
_NOT_SERVED_HERE = frozenset({400, 404, 405, 406, 426, 501})

# At debug level the library logs every header, and one of them is the token.
_QUIET = logging.Logger("websockets", logging.CRITICAL)


class DialFailed(Exception):
    def __init__(
        self,
        reason: str,
        *,
        refused: bool = False,
        retry_after: float = 0,
        status: int | None = None,
        try_other_path: bool = False,
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.refused = refused  # by the Golem or the guard: someone must act
        self.retry_after = retry_after
        self.status = status
        self.try_other_path = try_other_path  # a server answered, and may have its events elsewhere


class _ConnectOnce(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """The library would follow a redirect without asking the guard."""
        return exc


def refusal(status: int, retry_after: str) -> DialFailed:
    waits = retry_after.isascii() and retry_after.isdigit()
    return DialFailed(
        explain_status(status),
        refused=status in (*TOKEN_REFUSALS, PAYMENT_REQUIRED),
        retry_after=min(float(retry_after), MAX_RETRY_AFTER_SECONDS) if waits else 0,
        status=status,
        try_other_path=status in _NOT_SERVED_HERE,
    )


async def dial_at(
    guard: AddressGuard, endpoint: Endpoint, path: str, timing: Timing, connectors: Connectors | None = None
) -> ClientConnection:
    try:
        async with asyncio.timeout(timing.dial_timeout):
            return await _follow(guard, connectors or Connectors(guard), endpoint.at(path), timing)
    except InvalidStatus as error:
        if error.response.status_code == 200:
            raise DialFailed("it serves no WebSocket at /ws", try_other_path=True) from None
        raise refusal(error.response.status_code, _header(error, "Retry-After")) from None
    except (WebSocketException, OSError, EOFError, ValueError) as error:
        # An answer in HTTP/1.0, as Python's own server gives, is one that the library cannot parse.
        no_upgrade = isinstance(error, InvalidHeader) or isinstance(error.__cause__, ValueError)
        raise DialFailed(
            explain(error, GOLEM), refused=needs_a_person(error), try_other_path=no_upgrade
        ) from None


async def _follow(guard: AddressGuard, connectors: Connectors, hop: Hop, timing: Timing) -> ClientConnection:
    for _ in range(MAX_REDIRECTS + 1):
        try:
            if hop.connector:
                end: socket.socket | None = await connectors.open(hop.connector)
            else:
                end = await open_proxied(guard, hop.url, trusted=hop.trusted)
            if end:
                return await _ConnectOnce(sock=end, open_timeout=None, **_options(hop, timing))
            return await _open(guard, hop, timing)
        except InvalidStatus as error:
            if error.response.status_code not in REDIRECTS:
                raise
            hop = hop.redirected(_header(error, "Location"))
    raise DialFailed(f"it redirects more than {MAX_REDIRECTS} times")


async def _open(guard: AddressGuard, hop: Hop, timing: Timing) -> ClientConnection:
    port = hop.url.port or 0
    *others, last = await guard.resolve(hop.url.raw_host or "", port, trusted=hop.trusted)
    options: dict[str, Any] = _options(hop, timing) | {"port": port, "flags": socket.AI_NUMERICHOST}
    for address in others:
        try:
            return await _ConnectOnce(host=address, open_timeout=timing.dial_timeout / 3, **options)
        except OSError:
            continue
    return await _ConnectOnce(host=last, open_timeout=None, **options)


def _options(hop: Hop, timing: Timing) -> dict[str, Any]:
    return {
        "uri": str(hop.url.with_scheme("wss" if hop.url.scheme == "https" else "ws")),
        "proxy": None,
        "additional_headers": hop.headers,
        "user_agent_header": "bardo",
        "compression": None,
        "max_size": MAX_SOCKET_BYTES,
        "max_queue": 4,
        "ping_interval": timing.ping_interval,
        "ping_timeout": timing.ping_timeout,
        "close_timeout": 1,
        "logger": _QUIET,
    }


def _header(error: InvalidStatus, name: str) -> str:
    return next(iter(error.response.headers.get_all(name)), "")
