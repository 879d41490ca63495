"""Finds out what a Golem speaks. It only reads: no command is ever sent."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from golem.decoding import BodyError, DecodeRun, convert, load
from golem.decoding.reading import Hints
from golem.events.base import Extension
from golem.events.money import Fill
from golem.extension.base import Discovery, Offer, Resource
from golem.extension.catalog import RESOURCES
from golem.extension.events import EVENTS
from golem.items import Broken, Envelope, Greeting, Item, Ping, Snapshot, Unknown
from golem.queries import Status
from golem.view import Transport
from golem.wire import decode, decode_snapshot
from service.history.saved_resources import needs_no_item
from service.net.address_guard import AddressGuard
from service.net.delivery import Answered
from service.pool.catchup import REPLAY_DEPTHS
from service.pool.dial import DialFailed
from service.pool.endpoint import API, Endpoint
from service.pool.failures import explain_status
from service.pool.fetch import fetch
from service.pool.rest import RestClient
from service.pool.timing import Timing
from service.pool.transports.opening import open_stream
from service.pool.transports.stream import GolemStream, StreamEnded
from service.pool.typo_hints import UNTYPED

MAX_KINDS = 200  # of unknown events and of flaws, each
ROUTES_AT_ONCE = 4

_FILL_NEEDS = ("fill_id", "asset", "side", "amount", "price")


@dataclass
class ProbedRoute:
    path: str
    screens: tuple[str, ...]
    verdict: str  # served, offered (it needs an item, so it was not tried), absent or failed
    problems: list[str] = field(default_factory=list)


@dataclass
class ProbeResult:
    snapshot: Snapshot | None = None
    clock_skew: float | None = None  # seconds by which its clock is ahead of ours
    state_problem: str | None = None
    socket_problem: str | None = None
    freqtrade: bool = False  # what answers is a freqtrade bot's own API
    transport: Transport | None = None  # by which its events came
    greeted: bool = False
    socket_snapshot: bool = False
    replayed: int = 0
    unnumbered: int = 0
    events: Counter[str] = field(default_factory=Counter)
    unknown: Counter[str] = field(default_factory=Counter)
    broken: Counter[str] = field(default_factory=Counter)
    fills_without: Counter[str] = field(default_factory=Counter)  # by the field that they lacked
    hints: Hints = field(default_factory=Hints)
    offer: Offer | None = None
    routes: list[ProbedRoute] = field(default_factory=list)

    def note_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.clock_skew = None if snapshot.time is None else round(snapshot.time - time.time(), 1)


async def probe_golem(guard: AddressGuard, endpoint: Endpoint, seconds: float) -> ProbeResult:
    found = ProbeResult()
    async with RestClient(guard) as rest:
        await asyncio.gather(_read_routes(found, rest, endpoint), _listen(found, rest, endpoint, seconds))
    return found


async def _read_routes(found: ProbeResult, rest: RestClient, endpoint: Endpoint) -> None:
    reply = await rest.get(endpoint, f"{API}/state")
    if not isinstance(reply, Answered):
        found.state_problem = reply.reason
        return
    snapshot = decode_snapshot(reply.body, found.hints) if reply.ok else Broken(explain_status(reply.status))
    if isinstance(snapshot, Broken):
        found.state_problem = snapshot.reason
        found.freqtrade = await _is_freqtrade(rest, endpoint)
        if reply.status == 401 or found.freqtrade:
            return
    else:
        found.note_snapshot(snapshot)
        found.broken.update(f"/state: {flaw}" for flaw in snapshot.flaws)

    discovery = await fetch(rest, endpoint, Discovery(), DecodeRun())
    found.offer = discovery.value
    if discovery.error:
        found.routes.append(ProbedRoute(Discovery.template(), (), "failed", [discovery.error]))
    turn = asyncio.Semaphore(ROUTES_AT_ONCE)

    async def examine(kind: type[Resource[Any]]) -> ProbedRoute:
        route = ProbedRoute(kind.template(), kind.screens, "absent")
        if kind.extended and not (found.offer and found.offer.serves(kind)):
            return route
        route.verdict = "offered"
        if needs_no_item(kind):
            reading = DecodeRun(hints=Hints())
            async with turn:
                answer = await fetch(rest, endpoint, kind(), reading)
            route.verdict, route.problems = "served", reading.notes
            found.hints.take(reading.hints, f"GET {route.path}")
            if answer.status is Status.UNSUPPORTED and not kind.extended:
                route.verdict = "absent"
            elif answer.status is not Status.READY:
                route.verdict, route.problems = "failed", [answer.error or "it is offered, but not served"]
        return route

    found.routes += await asyncio.gather(*(examine(kind) for kind in RESOURCES if kind is not Discovery))


async def _is_freqtrade(rest: RestClient, endpoint: Endpoint) -> bool:
    """By the two routes that it answers without a password."""

    async def body(path: str) -> object:
        reply = await rest.get(endpoint, path)
        with suppress(BodyError):
            return load(reply.body) if isinstance(reply, Answered) else None
        return None

    return await body(f"{API}/ping") == {"status": "pong"} and await body(f"{API}/show_config") == {
        "detail": "Unauthorized"
    }


async def _listen(found: ProbeResult, rest: RestClient, endpoint: Endpoint, seconds: float) -> None:
    try:
        stream = await open_stream(rest, endpoint, Timing())
    except DialFailed as failure:
        found.socket_problem = failure.reason
        return
    found.transport = stream.transport
    listener = _Listener(found, stream)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await stream.subscribe()
                while True:
                    for item in decode(await stream.receive(), found.hints):
                        await listener.take(item)
                    await asyncio.sleep(0)
    except StreamEnded as ended:
        found.socket_problem = ended.reason
    finally:
        stream.abort()
    if not (found.socket_problem or found.socket_snapshot or found.events or found.unknown):
        found.socket_problem = f"it said nothing in {seconds:g} s; a subscription should get a snapshot"


class _Listener:
    def __init__(self, found: ProbeResult, stream: GolemStream) -> None:
        self._found = found
        self._stream = stream
        self._head = 0

    async def take(self, item: Item) -> None:
        found = self._found
        match item:
            case Greeting():
                found.greeted = True
                await self._stream.answer_greeting()
            case Ping():
                await self._stream.answer_ping()
            case Snapshot() if not found.socket_snapshot:
                found.socket_snapshot, self._head = True, item.sequence or 0
                found.note_snapshot(item)
                await self._stream.resume(max(self._head - min(REPLAY_DEPTHS), 0))
            case Envelope():
                _count(found.events, item.event.type)
                found.unnumbered += item.sequence is None
                found.replayed += item.sequence is not None and item.sequence <= self._head
                self._examine(item.event)
            case Unknown():
                _count(found.unknown, item.type or UNTYPED)
            case Broken():
                _count(found.broken, item.reason)

    def _examine(self, event: object) -> None:
        found = self._found
        if isinstance(event, Fill):
            found.fills_without.update(name for name in _FILL_NEEDS if getattr(event, name) is None)
        elif isinstance(event, Extension) and event.name in EVENTS:
            reading = DecodeRun(hints=Hints())
            try:
                convert(event.payload, EVENTS[event.name], reading)
            except BodyError as error:
                _count(found.broken, f"{event.name} {error}")
            for note in reading.notes:
                _count(found.broken, f"{event.name}.{note}")
            found.hints.take(reading.hints, event.name)


def _count(counter: Counter[str], kind: str) -> None:
    counter[kind if kind in counter or len(counter) < MAX_KINDS else "(others)"] += 1
