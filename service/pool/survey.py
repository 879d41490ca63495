"""Finds out what a Golem speaks. It only reads: no command is ever sent."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from golem.decoding import Reading
from golem.extension.base import Discovery, Offer, Resource
from golem.extension.catalog import RESOURCES
from golem.items import Broken, Envelope, Greeting, Item, Ping, Snapshot, Unknown
from golem.queries import Status
from golem.wire import decode, decode_snapshot
from service.history.remains import needs_no_item
from service.pool.catchup import REPLAY_DEPTHS
from service.pool.dial import DialFailed, dial
from service.pool.endpoint import API, Endpoint
from service.pool.failures import explain_status
from service.pool.fetch import fetch
from service.pool.guard import Guard
from service.pool.rest import Answered, Rest
from service.pool.speech import PONG, Speech
from service.pool.timing import Timing

MAX_KINDS = 200  # of unknown events and of flaws, each
ROUTES_AT_ONCE = 4


@dataclass
class Route:
    path: str
    screens: tuple[str, ...]
    verdict: str  # served, offered (it needs an item, so it was not tried), absent or failed
    problems: list[str] = field(default_factory=list)


@dataclass
class Survey:
    snapshot: Snapshot | None = None
    clock_skew: float | None = None  # seconds by which its clock is ahead of ours
    state_problem: str | None = None
    socket_problem: str | None = None
    connected: bool = False
    greeted: bool = False
    socket_snapshot: bool = False
    replayed: int = 0
    unnumbered: int = 0
    events: Counter[str] = field(default_factory=Counter)
    unknown: Counter[str] = field(default_factory=Counter)
    broken: Counter[str] = field(default_factory=Counter)
    offer: Offer | None = None
    routes: list[Route] = field(default_factory=list)

    def note_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.clock_skew = None if snapshot.time is None else round(snapshot.time - time.time(), 1)


async def survey(guard: Guard, endpoint: Endpoint, seconds: float) -> Survey:
    found = Survey()
    async with Rest(guard) as rest:
        await asyncio.gather(_read_routes(found, rest, endpoint), _listen(found, guard, endpoint, seconds))
    return found


async def _read_routes(found: Survey, rest: Rest, endpoint: Endpoint) -> None:
    reply = await rest.get(endpoint, f"{API}/state")
    if not isinstance(reply, Answered):
        found.state_problem = reply.reason
        return
    snapshot = decode_snapshot(reply.body) if reply.ok else Broken(explain_status(reply.status))
    if isinstance(snapshot, Broken):
        found.state_problem = snapshot.reason
        if reply.status == 401:
            return
    else:
        found.note_snapshot(snapshot)
        found.broken.update(f"/state: {flaw}" for flaw in snapshot.flaws)

    discovery = await fetch(rest, endpoint, Discovery(), Reading())
    found.offer = discovery.value
    if discovery.error:
        found.routes.append(Route(Discovery.template(), (), "failed", [discovery.error]))
    turn = asyncio.Semaphore(ROUTES_AT_ONCE)

    async def examine(kind: type[Resource[Any]]) -> Route:
        route = Route(kind.template(), kind.screens, "absent")
        if kind.extended and not (found.offer and found.offer.serves(kind)):
            return route
        route.verdict = "offered"
        if needs_no_item(kind):
            reading = Reading()
            async with turn:
                answer = await fetch(rest, endpoint, kind(), reading)
            route.verdict, route.problems = "served", reading.notes
            if answer.status is Status.UNSUPPORTED and not kind.extended:
                route.verdict = "absent"
            elif answer.status is not Status.READY:
                route.verdict, route.problems = "failed", [answer.error or "it is offered, but not served"]
        return route

    found.routes += await asyncio.gather(*(examine(kind) for kind in RESOURCES if kind is not Discovery))


async def _listen(found: Survey, guard: Guard, endpoint: Endpoint, seconds: float) -> None:
    try:
        socket = await dial(guard, endpoint, Timing())
    except DialFailed as failure:
        found.socket_problem = failure.reason
        return
    found.connected = True
    listener = _Listener(found, socket)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await socket.send(listener.speech.subscribe())
                while True:
                    for item in await asyncio.to_thread(decode, await socket.recv(decode=False)):
                        await listener.take(item)
    except ConnectionClosed as closed:
        frame = closed.rcvd or closed.sent
        found.socket_problem = (
            f"the socket closed (code {frame.code})" if frame else "the connection was lost"
        )
    finally:
        socket.transport.abort()
    if not (found.socket_problem or found.socket_snapshot or found.events or found.unknown):
        found.socket_problem = f"it said nothing in {seconds:g} s; a subscription should get a snapshot"


class _Listener:
    def __init__(self, found: Survey, socket: ClientConnection) -> None:
        self.speech = Speech(socket)
        self._found = found
        self._socket = socket
        self._head = 0

    async def take(self, item: Item) -> None:
        found = self._found
        match item:
            case Greeting() if not found.greeted:
                found.greeted = self.speech.greeted = True
                await self._socket.send(self.speech.subscribe())
            case Ping():
                await self._socket.send(PONG)
            case Snapshot() if not found.socket_snapshot:
                found.socket_snapshot, self._head = True, item.sequence or 0
                found.note_snapshot(item)
                await self._socket.send(self.speech.resume(max(self._head - min(REPLAY_DEPTHS), 0)))
            case Envelope():
                _count(found.events, item.event.type)
                found.unnumbered += item.sequence is None
                found.replayed += item.sequence is not None and item.sequence <= self._head
            case Unknown():
                _count(found.unknown, item.type or "(no type)")
            case Broken():
                _count(found.broken, item.reason)


def _count(counter: Counter[str], kind: str) -> None:
    counter[kind if kind in counter or len(counter) < MAX_KINDS else "(others)"] += 1
