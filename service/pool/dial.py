"""Opening a Golem's WebSocket, through the guard."""

import asyncio
import logging
import socket
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException

from service.pool.endpoint import MAX_REDIRECTS, REDIRECTS, Endpoint, Hop
from service.pool.failures import TOKEN_REFUSALS, explain, explain_status
from service.pool.guard import AddressRefused, Guard
from service.pool.timing import Timing

# Well above the decoder's limit on a frame, so that an oversized one is skipped and the link kept.
MAX_SOCKET_BYTES = 16 * 2**20
MAX_RETRY_AFTER_SECONDS = 300

_SOCKET_PATH = "/ws"
_OTHER_SOCKET_PATH = "/events"  # where the real-time subscription document puts it

# At debug level the library logs every header, and one of them is the token.
_QUIET = logging.Logger("websockets", logging.CRITICAL)


class DialFailed(Exception):
    def __init__(self, reason: str, *, refused: bool = False, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.refused = refused  # by the Golem or the guard: someone must act
        self.retry_after = retry_after


class _ConnectOnce(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """The library would follow a redirect without asking the guard."""
        return exc


async def dial(guard: Guard, endpoint: Endpoint, timing: Timing) -> ClientConnection:
    try:
        async with asyncio.timeout(timing.dial_timeout):
            try:
                return await _follow(guard, endpoint.at(_SOCKET_PATH), timing)
            except InvalidStatus as error:
                if error.response.status_code != 404:
                    raise
                return await _follow(guard, endpoint.at(_OTHER_SOCKET_PATH), timing)
    except InvalidStatus as error:
        status = error.response.status_code
        wait = _header(error, "Retry-After")
        seconds = min(float(wait), MAX_RETRY_AFTER_SECONDS) if wait.isascii() and wait.isdigit() else 0
        reason = explain_status(status) if status != 200 else "it serves no WebSocket at /ws"
        raise DialFailed(reason, refused=status in TOKEN_REFUSALS, retry_after=seconds) from None
    except (WebSocketException, OSError, EOFError, ValueError) as error:
        raise DialFailed(explain(error), refused=isinstance(error, AddressRefused)) from None


async def _follow(guard: Guard, hop: Hop, timing: Timing) -> ClientConnection:
    for _ in range(MAX_REDIRECTS + 1):
        try:
            return await _open(guard, hop, timing)
        except InvalidStatus as error:
            if error.response.status_code not in REDIRECTS:
                raise
            hop = hop.redirected(_header(error, "Location"))
    raise DialFailed(f"it redirects more than {MAX_REDIRECTS} times")


async def _open(guard: Guard, hop: Hop, timing: Timing) -> ClientConnection:
    port = hop.url.port or 0
    *others, last = await guard.resolve(hop.url.raw_host or "", port, trusted=hop.trusted)
    options: dict[str, Any] = {
        "uri": str(hop.url.with_scheme("wss" if hop.url.scheme == "https" else "ws")),
        "port": port,
        "flags": socket.AI_NUMERICHOST,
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
    for address in others:
        try:
            return await _ConnectOnce(host=address, open_timeout=timing.dial_timeout / 3, **options)
        except OSError:
            continue
    return await _ConnectOnce(host=last, open_timeout=None, **options)


def _header(error: InvalidStatus, name: str) -> str:
    return next(iter(error.response.headers.get_all(name)), "")
