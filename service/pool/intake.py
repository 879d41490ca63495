"""Folds one connection's snapshots and events in, and asks the Golem again for those that are missing."""

import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from functools import partial

import structlog

from golem.items import Envelope, Snapshot, Unknown
from golem.reducer import clock, continuity, reduce
from golem.reducer.stream import has_seen
from golem.state import Stream
from service.pool.catchup import MAX_HELD_EVENTS, Catchup
from service.pool.link_scheduler import LinkScheduler
from service.pool.live_golem import LiveGolem
from service.pool.splice import Splice
from service.pool.timing import Timing

log = structlog.get_logger()


class Intake:
    def __init__(
        self,
        live: LiveGolem,
        splice: Splice,
        timing: Timing,
        scheduler: LinkScheduler,
        resume: Callable[[int], Awaitable[None]] | None,
        pace: Callable[[], Awaitable[None]],
    ) -> None:
        """With no `resume` nothing is asked for, and whatever is missing is a gap."""
        self._live, self._splice, self._timing, self._scheduler = live, splice, timing, scheduler
        self._resume, self._pace = resume, pace
        hold_limit = timing.route_hold_limit if splice.rerouted else timing.hold_limit
        self.catchup: Catchup | None = Catchup(time.monotonic(), timing.replay_patience, hold_limit)
        self.pushed_at = -math.inf  # when a snapshot last came unasked
        self._is_first = live.state.heard_at is None
        self._epoch = live.state.stream.epoch  # for which a replay was last asked
        self._before_anchor = deque[Envelope | Unknown](maxlen=MAX_HELD_EVENTS)  # replayed while in doubt
        self._loss = continuity.LINK_WAS_DOWN
        self._rest_seconds = 0.0  # between requests for holes; it grows while they are not filled
        self._rest_until = 0.0

    @property
    def _position(self) -> Stream:
        return self._live.state.stream

    @property
    def due_at(self) -> float:
        """When `handle_deadlines` has work, if nothing arrives before."""
        if self.catchup:
            return self.catchup.release_at
        return self._rest_until if self._position.has_hole else math.inf

    def fold_snapshot(self, snapshot: Snapshot) -> None:
        self._splice.meet(snapshot)
        self._fold(snapshot)

    async def take_snapshot(self, snapshot: Snapshot) -> None:
        """Take a snapshot from the stream: its first, a pushed one, or the refusal of a replay."""
        self.fold_snapshot(snapshot)
        if snapshot.unasked:
            self.pushed_at = time.monotonic()
        if self.catchup and not self.catchup.asked:
            await self.begin(snapshot.sequence)
        elif self.catchup and not snapshot.unasked and self._position.epoch == self._epoch:
            self.catchup.refused()
            self._splice.give_up()
            await self._ask(self.catchup)
        await self._follow_epoch()

    async def begin(self, head: int | None) -> None:
        """Asks for what happened before this connection, whose last event is `head`."""
        assert self.catchup
        if not self._splice.has_met:
            self._splice.meet(None)
        self._live.connected = True
        self._live.update_freshness()
        starts, depth = self._splice.starts, self._scheduler.first_depth if self._is_first else None
        if head is not None and depth is not None:
            starts = [max(start, head - depth) for start in starts]
        if head is not None and not self._position.in_doubt:
            starts = [start for start in starts if start < head]
        self._epoch = self._position.epoch
        self._scheduler.replaying.add(self)
        self.catchup.begin(self._in_either_numbering(starts), head)
        await self._ask(self.catchup)

    async def take_event(self, event: Envelope | Unknown) -> None:
        catchup, now = self.catchup, time.monotonic()
        if catchup and catchup.asked:
            self._check_numbering(event)
            await self._follow_epoch(leftover=event.sequence)
        if catchup and (catchup.is_leftover(event.sequence, now) or self._may_be_a_repeat(catchup, event)):
            if not catchup.hold(event, now):
                self._fold(event, replayed=True)
            return
        if catchup and catchup.asked and self._is_replayed(catchup, event):
            self._take_replayed(catchup, event)
        elif not (catchup and catchup.hold(event, now)):
            self._fold(event)
            await self._follow_epoch()

    async def handle_deadlines(self) -> None:
        """Ends a replay that is over or overdue, frees the events that wait, and asks for holes."""
        catchup, now = self.catchup, time.monotonic()
        if catchup and catchup.asked and not catchup.done and now >= catchup.release_at:
            self._splice.give_up()
            await self._follow_epoch()
            catchup.done = catchup.done or now >= catchup.deadline
            if not catchup.done:
                await self._release(catchup)
        if catchup and catchup.done:
            self._splice.give_up()
            await self._follow_epoch()
        if catchup and catchup.done:
            await self._finish(catchup)
        if self.catchup is None and self._position.has_hole and now >= self._rest_until:
            await self._ask_for_hole()

    def fold_held(self) -> None:
        """Fold in the held events as a connection ends, since the Golem may never send them again."""
        if self.catchup and self.catchup.is_holding and self._splice.has_met:
            self._splice.give_up()
            for event in self.catchup.release():
                self._fold(event, replayed=self.catchup.covers(event.sequence))

    def _check_numbering(self, event: Envelope | Unknown) -> None:
        """If it shows a new life, fold in what passed for repeats: that life may not answer again."""
        epoch = self._position.epoch
        self._splice.check(event)
        while self._before_anchor and not self._position.in_doubt:
            earlier = self._before_anchor.popleft()
            if self._position.epoch != epoch:
                self._fold(earlier, replayed=True)

    def _may_be_a_repeat(self, catchup: Catchup, event: Envelope | Unknown) -> bool:
        """Whether it is the first to pass the anchor. It takes two to show that a replay has skipped it."""
        position = self._position
        if catchup.has_doubted or catchup.answered or not (position.in_doubt and position.anchor):
            return False
        is_past = (event.sequence or 0) > position.anchor.sequence and not self._splice.rerouted
        catchup.has_doubted = is_past and catchup.covers(event.sequence)
        return catchup.has_doubted

    def _is_replayed(self, catchup: Catchup, event: Envelope | Unknown) -> bool:
        if catchup.head is not None or event.sequence is None:
            return catchup.covers(event.sequence)
        # Its snapshot has no number, so only the time can tell where its replay ends.
        position = self._position
        taken_at = clock.like_events(position, position.snapshot_time)
        stamp = event.time if isinstance(event, Envelope) else None
        replayed = event.sequence <= (position.sequence or 0) or (stamp or math.inf) < (taken_at or 0)
        catchup.done = catchup.done or (not replayed and (catchup.answered or self._is_first))
        return replayed

    def _take_replayed(self, catchup: Catchup, event: Envelope | Unknown) -> None:
        number, position = event.sequence or 0, self._position
        awaits_anchor = position.in_doubt and position.anchor and number < position.anchor.sequence
        if awaits_anchor and self._splice.rerouted:
            return
        if awaits_anchor:
            self._before_anchor.append(event)
        elif not has_seen(position, number):
            # A replay is in order, so what it has passed over will not come.
            self._splice.give_up()
            if self._splice.rerouted:
                self._epoch = self._position.epoch
            self._give_up_on(number - 1)
        catchup.note_replayed(number, time.monotonic())
        self._fold(event, replayed=True)
        if self._loss == continuity.LEFT_OUT and not self._position.has_hole:
            catchup.done = True

    async def _follow_epoch(self, leftover: int | None = None) -> None:
        """Asks for the events of a new life from its first."""
        position = self._position
        if position.epoch == self._epoch:
            return
        self._epoch, self._loss = position.epoch, continuity.LINK_WAS_DOWN
        if self.catchup is None:
            self.catchup = Catchup(time.monotonic(), self._timing.replay_patience, self._timing.hold_limit)
        elif position.heard_until is not None:
            return  # only renumbered: what was asked for will do
        head = max(position.snapshot_sequence or 0, position.sequence or 0)
        starts = [0] if head > (position.whole or 0) else []
        self.catchup.begin(starts, head, leftover=None if leftover is None else leftover - 1)
        await self._ask(self.catchup)

    async def _ask_for_hole(self) -> None:
        position, self._loss = self._position, continuity.LEFT_OUT
        self.catchup = Catchup(time.monotonic(), self._timing.replay_patience, None)
        self.catchup.begin(self._in_either_numbering([position.whole or 0]), position.sequence)
        self._rest_seconds /= 2
        await self._ask(self.catchup)
        if self.catchup.done:
            await self._finish(self.catchup)

    def _in_either_numbering(self, starts: list[int]) -> list[int]:
        """Give each start in both numberings, the lower first, since a relay may replay by either."""
        lead = self._live.route_lead
        return [number for start in starts for number in sorted({start, max(start + lead, 0)})]

    async def _ask(self, catchup: Catchup) -> None:
        if self._resume is None:
            catchup.done = True
        elif (start := catchup.next_start(time.monotonic())) is not None:
            await self._resume(start)

    async def _finish(self, catchup: Catchup) -> None:
        self.catchup = None
        self._before_anchor.clear()
        self._scheduler.replaying.discard(self)
        head = catchup.head
        # Some Golems give a snapshot the number of the next event. If this one did not, that event will tell.
        if head is not None and catchup.answered and (self._position.sequence or 0) < head:
            head -= 1
        self._give_up_on(head)
        await self._release(catchup)
        self._live.change(continuity.end_replay)
        self._rest_until = time.monotonic() + self._rest_seconds

    def _give_up_on(self, number: int | None) -> None:
        before = self._live.state
        self._live.change(continuity.give_up_on, number, time.time(), self._loss)
        if self._live.state is not before and self._loss == continuity.LEFT_OUT:
            self._rest_seconds = max(self._rest_seconds * 4, self._timing.snapshot_spacing)
            self._rest_seconds = min(self._rest_seconds, self._timing.snapshot_interval)

    async def _release(self, catchup: Catchup) -> None:
        for event in catchup.release():
            self._fold(event, replayed=catchup.covers(event.sequence))
            await self._pace()

    def _fold(self, item: Envelope | Snapshot | Unknown, *, replayed: bool = False) -> None:
        live = self._live
        try:
            if isinstance(item, Unknown):
                if item.sequence is not None:
                    live.change(continuity.pass_over, item.sequence)
                return
            if isinstance(item, Envelope):
                live.change(continuity.renumber_unproven, item)
                if item.sequence is not None and item.sequence >= (self._position.sequence or 0):
                    live.route_lead = (item.route_sequence or item.sequence) - item.sequence
            live.fold(item, time.time(), partial(reduce, replayed=replayed))
        except Exception:
            # Were the link to fall, the replay would bring the same frame back for ever.
            if not live.view.link.broken_frames:
                log.exception("a frame could not be folded in", golem=live.golem.full_name)
            live.count_broken("a frame could not be folded in")
