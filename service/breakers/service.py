"""Watches the breakers of the Golems that this worker keeps, and trips them. It needs only memory."""

import asyncio
import math
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Final

import structlog
from msgspec.structs import replace

from golem.oncall import MAX_NOTE_CHARS
from golem.orders import Halt
from golem.receipts import Outcome, Receipt
from golem.text import inert
from golem.values import Mode
from golem.view import GolemKey, GolemView
from service.accounts.directory import RegisteredGolem
from service.alerts.conditions import Verdict
from service.alerts.records import AlertRecord
from service.alerts.service import AlertService
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.base.waiting import within
from service.breakers import pages
from service.breakers.announced import AnnouncedTransfers
from service.breakers.judging import figures_of, judged, may_halt, with_cover
from service.breakers.listing import BreakerLists
from service.breakers.records import SUM, BreakerRecord, BreakerState, Place, SentHalt, Trip
from service.breakers.registry import BreakerRegistry
from service.breakers.requests import BreakerRequests
from service.commands.service import CommandService
from service.pool.pool import Pool

FULL_ROUND_SECONDS: Final = 5.0  # for what no event tells: a figure that ages, a grant or a day that ends
REST_SECONDS: Final = 0.05  # between rounds, so that a fleet's figures are taken in batches
REST_FACTOR: Final = 4  # after a long round, so that a sum of very many Golems leaves time for the rest
SAVE_SECONDS: Final = 10.0  # for running figures; a trip is stored at once
RETRY_SECONDS: Final = 1.0
CLAIM_SECONDS: Final = 0.4  # how long a halt waits to learn that no other worker has tripped its breaker
CLOSING_SECONDS: Final = 2.0

log = structlog.get_logger()


class BreakerService:
    def __init__(
        self, registry: BreakerRegistry, pool: Pool, commands: CommandService, alerts: AlertService
    ) -> None:
        """Make it before the alert service starts, or that would not know the breakers' open alerts."""
        self.registry, self.lists, self.requests = (
            registry,
            BreakerLists(registry),
            BreakerRequests(registry, pool),
        )
        self._access, self._pool, self._commands, self._alerts = registry.core.access, pool, commands, alerts
        self._tasks = Tasks()
        self._announced = AnnouncedTransfers()
        self._seen: dict[GolemKey, tuple[object, ...]] = {}
        self._changed: set[GolemKey] = set()
        self._basis: tuple[object, object] = (None, None)
        self._full_round_at = -math.inf
        self._carried_out: dict[Place, int] = {}  # the generation of the last trip that was taken in hand
        self._wake, self._save_wanted = asyncio.Event(), asyncio.Event()
        alerts.add_source(self._verdicts)

    def start(self) -> None:
        self._pool.listen_views(self._see)
        self._pool.listen(self._announced.hear)
        self._access.on_change(self._wake.set)
        self.registry.on_reload = self._wake.set
        self._tasks.start(self._run())
        self._tasks.start(self._keep_saving())

    async def stop(self) -> None:
        await self._tasks.stop()
        await within(CLOSING_SECONDS, self.save())

    def round(self, *, full: bool = False) -> None:
        """Judge the breakers of the Golems whose figures have changed, or all of them."""
        now, basis = time.time(), (self.registry.records, self._access.directory)
        full = full or abs(now - self._full_round_at) >= FULL_ROUND_SECONDS
        keys: Collection[GolemKey] = self._changed
        if full or any(new is not old for new, old in zip(basis, self._basis, strict=True)):
            self._full_round_at, self._basis, keys = now, basis, self._access.golems.keys()
        self._changed = set()
        for record in self.registry.records.values():
            try:
                self._judge(record, keys, now)
            except Exception:  # one breaker's fault must not disarm the others
                log.exception("a breaker could not be judged", breaker=record.id)

    def _see(self, key: GolemKey, view: GolemView) -> None:
        basis = (view.state.performance, view.link.status, view.state.mode, view.stranger)
        if self.registry.records and basis != self._seen.get(key):
            self._seen[key] = basis
            self._changed.add(key)
            self._wake.set()

    async def _run(self) -> None:
        while True:
            self._wake.clear()
            began = time.process_time()
            self.round()
            await asyncio.sleep(max(REST_SECONDS, REST_FACTOR * (time.process_time() - began)))
            await within(FULL_ROUND_SECONDS, self._wake.wait())

    def _judge(self, record: BreakerRecord, keys: Collection[GolemKey], now: float) -> None:
        registry, golems, states = self.registry, self._access.golems, self.registry.states[record.number]
        touched = [
            golem for key in keys if (golem := golems.get(key)) and (key in states or record.chooses(golem))
        ]
        for golem in touched:
            if self._pool.keeps(golem.key):
                place = (record.number, golem.key)
                self._put(place, with_cover(registry.state(place), record, golem, self._access, now), [golem])
                if not record.order.together and registry.state(place).covered:
                    self._advance(record, place, [golem], now)
        if record.order.together and touched:
            members = [
                golem
                for key, golem in sorted(golems.items())
                if record.chooses(golem)
                and may_halt(self._access, record, key)
                and not (record.order.golems and registry.state((record.number, key)).disarming)
            ]
            # The worker that keeps the first Golem judges the sum, and links to the others as a guest.
            if self._pool.keeps(members[0].key if members else touched[0].key):
                for golem in members:
                    self._pool.want(golem.key)
                self._advance(record, (record.number, SUM), members, now)

    def _advance(
        self, record: BreakerRecord, place: Place, golems: Sequence[RegisteredGolem], now: float
    ) -> None:
        views = {golem.key: view for golem in golems if (view := self._pool.view(golem.key))}
        golems = [golem for golem in golems if golem.key in views]
        state = judged(self.registry.state(place), record, golems, views.__getitem__, now, self._announced)
        if not (state.trip or state.blind) and state.gauge.is_past(record.limit):
            trip = Trip(at=now, figures=figures_of(record, state.gauge), golems=tuple(state.gauge.accounts))
            state = state.next_generation(trip=trip)
            log.warning("a breaker tripped", breaker=record.id, figures=trip.figures)
        self._put(place, state, golems)
        # This also takes up a trip that a process left unfinished. Its request ids keep a halt from doubling.
        unfinished = state.trip and len(state.trip.halts) < len(state.trip.golems)
        if state.trip and unfinished and self._carried_out.get(place) != state.generation:
            self._carried_out[place] = state.generation
            self._tasks.start(self._carry_out(record, place, state.trip))

    def _put(self, place: Place, state: BreakerState, golems: Sequence[RegisteredGolem]) -> None:
        old = self.registry.state(place)
        self.registry.put(place, state)
        moved = state.gauge.withdrawn != old.gauge.withdrawn
        if moved or (state.generation, state.covered) != (old.generation, old.covered):
            self._save_wanted.set()
        if moved or (state.generation, state.blind) != (old.generation, old.blind) or state.gauge.withdrawn:
            self._alerts.reconsider(golem.key for golem in golems)

    async def _carry_out(self, record: BreakerRecord, place: Place, trip: Trip) -> None:
        if not self._pool.leases.alone:
            await asyncio.wait([self._tasks.start(self.save())], timeout=CLAIM_SECONDS)
            if not self._stands(place, trip):
                return
        keys = [key for key in trip.golems if key not in trip.halts]
        halts = [self._tasks.start(self._halt(record, place, trip, key)) for key in keys]
        await asyncio.wait(halts, timeout=pages.RECEIPT_SECONDS)
        self._alerts.reconsider(trip.golems)

    def _stands(self, place: Place, trip: Trip) -> bool:
        present = self.registry.state(place).trip
        return present is not None and present.at == trip.at

    async def _halt(self, record: BreakerRecord, place: Place, trip: Trip, key: GolemKey) -> None:
        async def send(wake: bool) -> Receipt:
            request_id = f"breaker-{record.number}-{trip.at:.3f}" + ("-waking" if wake else "")
            return await self._commands.send(record.caller, key, _halt_order(record, trip, wake), request_id)

        view = self._pool.view(key)
        is_dreaming = view is not None and view.state.mode is Mode.DREAMING
        receipt = await send(wake=is_dreaming)
        if receipt.outcome is Outcome.HELD and not is_dreaming:  # it fell asleep just then
            receipt = await send(wake=True)
        state = self.registry.state(place)
        if state.trip and self._stands(place, trip):
            halts = state.trip.halts | {key: SentHalt(receipt.id, receipt.outcome, receipt.reason)}
            self.registry.put(place, replace(state, trip=replace(state.trip, halts=halts)))
            self._save_wanted.set()
            self._alerts.reconsider(trip.golems)  # together, or a sum would page for one before the rest

    def _verdicts(self, key: GolemKey | None, cases: Mapping[str, AlertRecord]) -> dict[str, Verdict | None]:
        now = time.time()
        if key is not None:
            view = self._pool.view(key)
            return pages.golem_verdicts(self.registry, key, view, cases, now) if view else {}
        users, leases = self._access.directory.users, self._pool.leases
        return pages.author_verdicts(
            self.registry, lambda one: one in users and leases.holds(one), cases, now
        )

    async def save(self) -> bool:
        """Store the running figures, and return whether that worked."""
        with suppress(StoreError):
            await self.registry.save(announce=not self._pool.leases.alone)
            return True
        return False

    async def _keep_saving(self) -> None:
        while True:
            await within(SAVE_SECONDS, self._save_wanted.wait())
            self._save_wanted.clear()
            while not await self.save():
                await asyncio.sleep(RETRY_SECONDS)


def _halt_order(record: BreakerRecord, trip: Trip, wake: bool) -> Halt:
    """All who see the Golem read the note, so it holds no figure of a sum."""
    why = f"a sum's {record.limit.measure.label}" if record.order.together else trip.figures
    return Halt(wake=wake, note=inert(f"breaker {record.id}: {why}", MAX_NOTE_CHARS - 1))
