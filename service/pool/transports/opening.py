"""From an endpoint to its stream of events."""

from collections.abc import Awaitable, Callable
from functools import partial

from golem.view import Transport
from service.pool.dial import OTHER_SOCKET_PATH, SOCKET_PATH, DialFailed, dial_at
from service.pool.endpoint import Endpoint
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.pool.transports import relay
from service.pool.transports.sse import EVENTS_PATH, OTHER_EVENTS_PATH, EventStream
from service.pool.transports.stream import GolemStream
from service.pool.transports.websocket import SocketStream


async def open_stream(rest: RestClient, endpoint: Endpoint, timing: Timing) -> GolemStream:
    """Open a Golem's events, or raise `DialFailed`. Where it gives no WebSocket, SSE is tried."""

    async def socket(path: str) -> GolemStream:
        return SocketStream(await dial_at(rest.guard, endpoint, path, timing, rest.connectors), transport)

    async def events(path: str) -> GolemStream:
        return await EventStream(rest, endpoint, path, timing).open()

    transport = endpoint.transport
    if transport is Transport.RELAY:
        return await relay.open_socket(rest.guard, endpoint, timing)
    attempts: list[Callable[[], Awaitable[GolemStream]]] = [
        partial(events, EVENTS_PATH),
        partial(events, OTHER_EVENTS_PATH),
    ]
    if transport in (Transport.WEBSOCKET, Transport.TUNNEL, Transport.IN_PROCESS):
        attempts = [
            partial(socket, SOCKET_PATH),
            attempts[0],
            partial(socket, OTHER_SOCKET_PATH),
            attempts[1],
        ]
    failures: list[DialFailed] = []
    for attempt in attempts:
        try:
            return await attempt()
        except DialFailed as failure:
            if not failure.try_other_path:
                raise
            failures.append(failure)
    raise failures[0]
