"""One connection to a Golem, from its subscription to its end. It never waits for a viewer."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from golem.freshness import tick_interval
from golem.items import Broken, Envelope, Greeting, Item, Ping, ReplayEnd, Snapshot, Unknown
from golem.reducer.stream import restarts
from golem.wire import decode, decode_snapshot
from service.base.tasks import off_loop_if
from service.base.waiting import within
from service.net.delivery import Answered
from service.net.http import TIMEOUT_SECONDS
from service.pool.endpoint import API
from service.pool.failures import explain_status
from service.pool.intake import Intake
from service.pool.link_scheduler import REST_SECONDS, WORK_SLICE_SECONDS, LinkScheduler
from service.pool.live_golem import LiveGolem
from service.pool.rest import RestClient
from service.pool.splice import Splice
from service.pool.timing import Timing
from service.pool.transports.stream import GolemStream, StreamEnded

LARGE_MESSAGE_BYTES = 64 * 1024  # decoded off the loop

T = TypeVar("T")


class GolemConnection:
    def __init__(
        self,
        stream: GolemStream,
        live: LiveGolem,
        rest: RestClient,
        timing: Timing,
        scheduler: LinkScheduler,
        identify: Callable[[str], Awaitable[None]],
        splice: Splice,
        *,
        replay: bool = True,
    ) -> None:
        self._stream = stream
        self._live = live
        self._rest = rest
        self._timing = timing
        self._scheduler = scheduler
        self._identify = identify
        self._intake = Intake(
            live, splice, timing, scheduler, stream.resume if replay else None, self._yield_if_busy
        )
        self._rested_at = time.monotonic()
        self._end_reason: StreamEnded | None = None  # why we ended it ourselves

    @property
    def is_settled(self) -> bool:
        """Whether the replay has ended."""
        return self._intake.catchup is None

    def end(self, why: StreamEnded) -> None:
        self._end_reason = why
        self._stream.abort()

    async def run(self) -> None:
        """Read the stream until it ends. Always raises, usually `StreamEnded`."""
        await self._stream.subscribe()
        refresher = asyncio.create_task(self._refresh_snapshots())
        try:
            while not self._end_reason:
                for item in await self._receive():
                    if self._end_reason:
                        break
                    await self._take(item)
                    await self._yield_if_busy()
                await self._yield_if_busy()
                await self._begin_without_snapshot()
                await self._intake.handle_deadlines()
            raise self._end_reason
        except StreamEnded as ended:
            if not (self._end_reason or ended).refused:
                self._intake.fold_held()
            raise self._end_reason or ended from None
        finally:
            self._scheduler.replaying.discard(self._intake)
            refresher.cancel()
            await asyncio.wait([refresher])

    async def _receive(self) -> list[Item]:
        asked_at, due_at = time.monotonic(), self._intake.due_at
        try:
            async with asyncio.timeout(None if due_at == math.inf else due_at - asked_at):
                message = await self._stream.receive()
        except TimeoutError:
            return []
        if time.monotonic() - asked_at > REST_SECONDS:
            self._rested_at = time.monotonic()  # a link that keeps up never queues behind a replay
        return await _decoded(decode, message)

    async def _yield_if_busy(self) -> None:
        now = time.monotonic()
        if now - self._rested_at > WORK_SLICE_SECONDS:
            await self._scheduler.wait(watched=self._live.is_watched)
            self._rested_at = time.monotonic()
            if catchup := self._intake.catchup:
                catchup.postpone(self._rested_at - now)

    async def _take(self, item: Item) -> None:
        intake = self._intake
        match item:
            case Broken():
                self._live.count_broken(item.reason)
            case Ping():
                await self._stream.answer_ping()
            case Greeting():
                await self._stream.answer_greeting()
            case Snapshot():
                await self._check_identity(item)
                await intake.take_snapshot(item)
            case Envelope() | Unknown():
                await intake.take_event(item)
            case ReplayEnd() if intake.catchup and intake.catchup.asked:
                intake.catchup.note_end()
        if intake.catchup and intake.catchup.done:
            await intake.handle_deadlines()

    async def _begin_without_snapshot(self) -> None:
        """Start the replay from a snapshot over REST, if none came on the socket in time."""
        catchup = self._intake.catchup
        if catchup is None or catchup.asked or time.monotonic() < catchup.release_at:
            return
        failure = await self._fetch_snapshot(
            self._timing.route_hold_limit if catchup.is_holding else TIMEOUT_SECONDS
        )
        if failure and not catchup.is_holding and self._live.golem.others:
            raise StreamEnded(f"it let us in and said nothing; asked for its state, {failure}")
        first = catchup.first_held
        await self._intake.begin(self._live.state.stream.snapshot_sequence if first is None else first - 1)

    async def _check_identity(self, snapshot: Snapshot) -> None:
        if snapshot.golem_id:
            # Before it is folded in, so that another Golem is never shown while commands still pass.
            await self._identify(snapshot.golem_id)

    async def _refresh_snapshots(self) -> None:
        live, wanted = self._live, self._live.wants_snapshot
        with suppress(Exception):
            await self._stream.measure()  # for a first latency
        share = random.uniform(0.1, 1)  # of the first interval, so that a fleet's fetches are spread out
        while True:
            await asyncio.sleep(self._timing.snapshot_spacing)
            live.note_latency(self._stream.latency)
            rest, share = share * (self._timing.snapshot_interval - self._timing.snapshot_spacing), 1.0
            await within(rest, wanted.wait())
            wanted.clear()
            try:
                failure = await self._fetch_snapshot(TIMEOUT_SECONDS, ends_at_restart=True)
            except StreamEnded as ended:
                self.end(ended)
                return
            # A Golem that pushes its snapshots keeps its figures fresh without this route.
            if failure and time.monotonic() - self._intake.pushed_at > self._timing.snapshot_interval:
                live.note_state_error(failure)

    async def _fetch_snapshot(self, timeout: float, *, ends_at_restart: bool = False) -> str | None:
        """Fetch and fold in a snapshot. Return why it failed, if it did; the figures then keep their age."""
        live, began = self._live, time.monotonic()
        reply = await self._rest.get(live.endpoint, f"{API}/state", timeout=timeout)
        if not isinstance(reply, Answered):
            return reply.reason
        if not reply.ok:
            return explain_status(reply.status)
        self._stream.note_request(time.monotonic() - began)
        snapshot = await _decoded(decode_snapshot, reply.body)
        if isinstance(snapshot, Broken):
            live.count_broken(snapshot.reason)
            return snapshot.reason
        if snapshot.flaws:
            live.count_broken(snapshot.flaws[0])
        await self._check_identity(snapshot)
        if ends_at_restart and restarts(live.state, snapshot):
            # This stream may be the old process's, and silent for good. Only a new one can replay.
            self._intake.fold_held()
            self._intake.fold_snapshot(snapshot)
            raise StreamEnded("it restarted")
        self._intake.fold_snapshot(snapshot)
        age = time.time() - (live.state.stream.snapshot_at or 0)
        if age > 2 * max(self._timing.snapshot_interval, tick_interval(live.state)):
            return "it serves the same old snapshot"
        return None


async def _decoded(decoder: Callable[[bytes], T], message: bytes) -> T:
    return await off_loop_if(len(message) > LARGE_MESSAGE_BYTES, decoder, message)
