"""Which of a Golem's routes to take: the best that works."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from golem.items import Broken, Snapshot
from golem.view import Transport
from golem.wire import decode_snapshot
from service.accounts.directory import RegisteredGolem
from service.accounts.route import MAIN, Route
from service.net.delivery import Answered, NotSent
from service.pool.dial import DialFailed, refusal
from service.pool.endpoint import API, Endpoint
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.pool.transports.opening import open_stream

# For a command with no link to follow. A halt waits for this, so it is short.
CHOOSING_SECONDS = 3.0
CHOOSING_HEAD_START = 0.25

T = TypeVar("T")


@dataclass(frozen=True)
class RouteAttempt:
    transport: Transport  # an address that gives no WebSocket may have turned out to be SSE
    seconds: float  # that its snapshot took
    snapshot: Snapshot


def identity_mismatch(golem: RegisteredGolem, route: Route, reported: str | None) -> str | None:
    """Say why a spare route leads to the wrong Golem, if it does. It must not block a halt."""
    if (
        route.number == MAIN
        or reported is None
        or golem.golem_id in (None, reported)
        or reported == golem.changed_id
    ):
        return None
    return f"it leads to another Golem, {reported}; remove the route"


async def read_state(rest: RestClient, golem: RegisteredGolem, route: Route, timeout: float) -> Snapshot:
    """Read the Golem's snapshot over one route, or raise `DialFailed`."""
    reply = await rest.get(Endpoint.on(route), f"{API}/state", timeout=timeout)
    if not isinstance(reply, Answered):
        raise DialFailed(reply.reason, status=reply.status if isinstance(reply, NotSent) else None)
    if not reply.ok:
        raise refusal(reply.status, "")
    snapshot = decode_snapshot(reply.body)
    if isinstance(snapshot, Broken):
        raise DialFailed(snapshot.reason)
    if reason := identity_mismatch(golem, route, snapshot.golem_id):
        raise DialFailed(reason, refused=True)
    return snapshot


async def try_route(rest: RestClient, golem: RegisteredGolem, route: Route, timing: Timing) -> RouteAttempt:
    """Opens its stream and reads its state, and sends no command. Raises `DialFailed`."""
    stream = await open_stream(rest, Endpoint.on(route), timing)
    try:
        began = time.monotonic()
        snapshot = await read_state(rest, golem, route, timing.dial_timeout)
    finally:
        stream.abort()
    return RouteAttempt(stream.transport, time.monotonic() - began, snapshot)


async def route_for_request(rest: RestClient, golem: RegisteredGolem) -> int:
    """Choose a request's route, once: the link's, or else the first to show the right Golem."""
    if not golem.others:
        return MAIN
    if (linked := rest.linked.get(golem.key)) is not None:
        return linked
    found = await first_to_work(
        golem.routes, lambda route: read_state(rest, golem, route, CHOOSING_SECONDS), CHOOSING_HEAD_START
    )
    return found[0].number if found else MAIN


async def first_to_work(
    routes: Sequence[Route],
    attempt: Callable[[Route], Awaitable[T]],
    head_start: float,
    discard: Callable[[T], None] = lambda _: None,
) -> tuple[Route, T] | None:
    """Try each route once the last raised `DialFailed` or had its head start. Return the first to work."""
    waiting, running = list(routes), dict[asyncio.Future[T], Route]()
    try:
        while waiting or running:
            if waiting:
                running[asyncio.ensure_future(attempt(waiting[0]))] = waiting[0]
                del waiting[0]
            await asyncio.wait(
                running, timeout=head_start if waiting else None, return_when=asyncio.FIRST_COMPLETED
            )
            for ended in [task for task in running if task.done()]:
                route = running.pop(ended)
                if not isinstance(ended.exception(), DialFailed):
                    return route, ended.result()
        return None
    finally:
        for task in running:
            task.cancel()
            task.add_done_callback(
                lambda late: None if late.cancelled() or late.exception() else discard(late.result())
            )
