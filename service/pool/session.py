"""One connection to a Golem, from its subscription to its end. It never waits for a viewer."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import structlog

from golem.items import Broken, Envelope, Greeting, Item, Ping, ReplayEnd, Snapshot, Unknown
from golem.reducer import event_time
from golem.wire import decode, decode_snapshot
from service.pool.catchup import Catchup
from service.pool.endpoint import API
from service.pool.failures import explain_status
from service.pool.rest import Answered, Rest
from service.pool.splice import Splice
from service.pool.timing import Timing
from service.pool.transports.stream import Stream, StreamEnded
from service.pool.turns import REST_SECONDS, WORK_SLICE_SECONDS, Turns
from service.pool.watch import Watch

LARGE_MESSAGE_BYTES = 64 * 1024  # decoded off the loop

T = TypeVar("T")

log = structlog.get_logger()


class Session:
    def __init__(
        self,
        stream: Stream,
        watch: Watch,
        rest: Rest,
        timing: Timing,
        turns: Turns,
        identify: Callable[[str], Awaitable[None]],
        splice: Splice,
        *,
        replay: bool = True,
    ) -> None:
        self._stream = stream
        self._watch = watch
        self._rest = rest
        self._timing = timing
        self._turns = turns
        self._identify = identify
        self._replay = replay
        self._splice = splice
        self._catchup: Catchup | None = Catchup()
        self._deadline = time.monotonic() + timing.replay_patience
        self._deaf_since = watch.state.stream.heard_at
        self._rested_at = time.monotonic()
        self._verdict: StreamEnded | None = None  # why we ended it ourselves

    @property
    def is_settled(self) -> bool:
        """Its replay is in."""
        return self._catchup is None

    def end(self, why: StreamEnded) -> None:
        self._verdict = why
        self._stream.abort()

    async def run(self) -> None:
        """Ends only by raising, usually `StreamEnded`."""
        await self._stream.subscribe()
        refresher = asyncio.create_task(self._refresh_snapshots())
        try:
            while not self._verdict:
                for item in await self._receive():
                    await self._take(item)
                    await self._pace()
                await self._pace()
                if self._catchup and time.monotonic() >= self._deadline:
                    await self._lose_patience(self._catchup)
            raise self._verdict
        except StreamEnded as ended:
            raise self._verdict or ended from None
        finally:
            self._turns.replaying.discard(self)
            refresher.cancel()
            await asyncio.wait([refresher])
            if self._catchup and self._watch.dead:
                await self._finish(self._catchup)  # its last words won't be replayed

    async def _receive(self) -> list[Item]:
        asked_at = time.monotonic()
        try:
            async with asyncio.timeout(self._deadline - time.monotonic() if self._catchup else None):
                message = await self._stream.receive()
        except TimeoutError:
            return []
        if time.monotonic() - asked_at > REST_SECONDS:
            self._rested_at = time.monotonic()  # a link that keeps up never queues behind a replay
        return await _decoded(decode, message)

    async def _pace(self) -> None:
        now = time.monotonic()
        if now - self._rested_at > WORK_SLICE_SECONDS:
            await self._turns.wait(watched=self._watch.is_watched)
            self._rested_at = time.monotonic()
            self._deadline += self._rested_at - now  # our own wait is not the Golem's silence

    async def _take(self, item: Item) -> None:
        catchup = self._catchup
        match item:
            case Broken():
                self._watch.count_broken(item.reason)
            case Ping():
                await self._stream.answer_ping()
            case Greeting():
                await self._stream.answer_greeting()
            case Snapshot():
                await self._fold_snapshot(item)
                if catchup:
                    await self._ask(
                        catchup.retreat() if catchup.asked else self._begin(catchup, item.sequence)
                    )
            case Envelope() | Unknown() if catchup and catchup.is_replayed(item.sequence):
                self._deadline = time.monotonic() + self._timing.replay_patience
                if isinstance(item, Envelope) and self._splice.admits(item):
                    self._mark_gap(catchup, event_time(self._watch.state, item, time.time()))
                    self._fold(item)
            case Envelope() if catchup:
                catchup.hold(item)
            case Envelope():
                self._fold(item)
            case ReplayEnd() if catchup:
                catchup.done = True
        if catchup and catchup.done:
            await self._finish(catchup)

    def _begin(self, catchup: Catchup, head: int | None) -> int | None:
        self._watch.connected = True
        self._watch.judge()
        depth = self._turns.first_depth if self._deaf_since is None else None
        start = catchup.begin(self._splice.resume_from, head, depth)
        self._turns.replaying.add(self)
        catchup.done = catchup.done or not self._replay
        return start if self._replay else None

    async def _ask(self, start: int | None) -> None:
        if start is not None:
            await self._stream.resume(start)
            self._deadline = time.monotonic() + self._timing.replay_patience

    async def _lose_patience(self, catchup: Catchup) -> None:
        if catchup.asked:
            catchup.done = True
        else:
            # No snapshot came on the socket, so the one over REST must do.
            failure = await self._fetch_snapshot()
            if failure and catchup.is_empty and self._watch.golem.others:
                raise StreamEnded(f"it let us in and said nothing; asked for its state, {failure}")
            first = catchup.first_held
            head = self._watch.state.stream.snapshot_sequence if first is None else first - 1
            await self._ask(self._begin(catchup, head))
        if catchup.done:
            await self._finish(catchup)

    async def _finish(self, catchup: Catchup) -> None:
        self._catchup = None
        self._turns.replaying.discard(self)
        self._splice.give_up()
        self._mark_gap(catchup, time.time())
        for envelope in catchup.release():
            self._fold(envelope)
            await self._pace()

    def _mark_gap(self, catchup: Catchup, until: float) -> None:
        since, self._deaf_since = self._deaf_since, None
        if since is not None and catchup.missed and not self._splice.renumbered:
            self._watch.mark_gap(since, until, "the link was down, and the Golem could not replay all of it")

    def _fold(self, item: Envelope | Snapshot) -> None:
        try:
            self._watch.fold(item)
        except Exception:
            # Were the link to fall, the replay would bring the same frame back for ever.
            if not self._watch.view.link.broken_frames:
                log.exception("a frame could not be folded in", golem=self._watch.golem.full_name)
            self._watch.count_broken("a frame could not be folded in")

    async def _fold_snapshot(self, snapshot: Snapshot) -> None:
        if snapshot.golem_id:
            # First, so that another Golem is never shown while commands still pass.
            await self._identify(snapshot.golem_id)
        self._splice.meet(snapshot)
        self._fold(snapshot)

    async def _refresh_snapshots(self) -> None:
        wanted, failure = self._watch.wants_snapshot, None
        with suppress(Exception):
            await self._stream.measure()  # for a first latency
        share = random.uniform(0.1, 1)  # of the first interval, so that a fleet's fetches are spread out
        while True:
            await asyncio.sleep(self._timing.snapshot_spacing)
            self._watch.note_latency(self._stream.latency)
            rest, share = share * (self._timing.snapshot_interval - self._timing.snapshot_spacing), 1.0
            with suppress(TimeoutError):
                async with asyncio.timeout(rest):
                    await wanted.wait()
            wanted.clear()
            try:
                earlier, failure = failure, await self._fetch_snapshot()
            except StreamEnded as ended:
                self.end(ended)
                return
            if failure and not earlier:
                log.warning("no snapshot", golem=self._watch.golem.full_name, reason=failure)

    async def _fetch_snapshot(self) -> str | None:
        """Why it failed, if it did. The figures then keep their age, which tells the viewer."""
        began = time.monotonic()
        reply = await self._rest.get(self._watch.endpoint, f"{API}/state")
        if not isinstance(reply, Answered):
            return reply.reason
        if not reply.ok:
            return explain_status(reply.status)
        self._stream.note_request(time.monotonic() - began)
        snapshot = await _decoded(decode_snapshot, reply.body)
        if isinstance(snapshot, Broken):
            self._watch.count_broken(snapshot.reason)
            return snapshot.reason
        if snapshot.flaws:
            self._watch.count_broken(snapshot.flaws[0])
        await self._fold_snapshot(snapshot)
        return None


async def _decoded(decoder: Callable[[bytes], T], message: bytes) -> T:
    return (
        await asyncio.to_thread(decoder, message) if len(message) > LARGE_MESSAGE_BYTES else decoder(message)
    )
