"""One Golem as the pool holds it: its view, and what each new item sets in motion."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Concatenate, ParamSpec, Protocol

import structlog
from msgspec.structs import replace

from golem.events.thought import InferenceToken, ResponseChunk
from golem.extension.base import ACTION_DONE
from golem.freshness import MISSED_TICKS, is_resting, staleness, tick_interval
from golem.history import Figure, Gaps, Notices
from golem.items import Envelope, Snapshot
from golem.reducer import event_time, mark_gap, reduce
from golem.state import Entry, Gap, GolemState, Mode
from golem.view import GolemView, Link, LinkStatus, Trading
from service.accounts.directory import RegisteredGolem
from service.accounts.route import MAIN
from service.history.journal import Journal, changed_records, entry_of, turning_points
from service.history.recorder import StoredState
from service.pool.endpoint import Endpoint

DEAD = "it has died"
WATCHED_SECONDS = 5.0  # after a screen last asked about it

# These change what only a snapshot reports.
_SNAPSHOT_AFTER = (
    "trading.",
    "permit.committed",
    ACTION_DONE,
    "lifecycle.booted",
    "necrocracy.golem_died",
)

P = ParamSpec("P")

log = structlog.get_logger()


class GolemListener(Protocol):
    def heard(self, live: "LiveGolem", envelope: Envelope) -> None: ...

    def logged(self, live: "LiveGolem", news: Entry | Gap) -> None: ...

    def changed(self, live: "LiveGolem", before: GolemView) -> None: ...

    def died(self, live: "LiveGolem") -> None:
        """Store `live.latest`, and then call `live.release_updates`."""


class LiveGolem:
    def __init__(self, golem: RegisteredGolem, restored: StoredState, listeners: GolemListener) -> None:
        self.golem = golem
        link = Link(since=time.time(), extended=restored.summary.extended, offer=restored.offer)
        if restored.state.mode is Mode.DEAD:
            link = replace(link, status=LinkStatus.STALE, reason=DEAD, since=restored.state.death.died_at)
        self.view = GolemView(state=restored.state, link=link)
        self.latest = self.view  # ahead of it only while a death waits to be stored
        self.journal = Journal(restored.state, restored.cursor)
        self.connected = False
        self.route = MAIN  # the number of the one that its link has, or last had
        self.route_lead = 0  # by how much that route's own numbers are ahead of the Golem's
        self.wants_snapshot = asyncio.Event()
        self._listeners = listeners
        self._held_updates: deque[Callable[[], None]] | None = None  # what the audience has yet to be told
        self._resumed_at: float | None = None
        self._watched_until = 0.0

    @property
    def state(self) -> GolemState:
        return self.latest.state

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint.on(self.golem.route(self.route))

    @property
    def dead(self) -> bool:
        return self.state.mode is Mode.DEAD

    @property
    def is_watched(self) -> bool:
        return time.monotonic() < self._watched_until

    def note_reader(self) -> None:
        self._watched_until = time.monotonic() + WATCHED_SECONDS

    def fold(
        self,
        item: Envelope | Snapshot,
        now: float,
        reducer: Callable[[GolemState, Envelope | Snapshot, float], GolemState] = reduce,
    ) -> None:
        before = self.state
        state = reducer(before, item, now)
        if state is before:
            return
        if state.mode is Mode.DEAD and before.mode is not Mode.DEAD and self._held_updates is None:
            # The dead replay nothing, so a death that was shown and not stored could be forgotten.
            self._held_updates = deque()
            self._listeners.died(self)
        self._set_state(state)
        if isinstance(item, Snapshot):
            self._note_snapshot(item, before, now)
        else:
            self._note_event(item, state, now)
        if state.mode is not before.mode:
            self.wants_snapshot.set()
        if self.latest.link.status is not LinkStatus.LIVE or state.mode is not before.mode:
            self.update_freshness()
        self.journal.close_if_full(self.latest, now)

    def change(
        self, step: Callable[Concatenate[GolemState, P], GolemState], *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """Applies one of the reducer's steps that take no item."""
        if (state := step(self.state, *args, **kwargs)) is not self.state:
            self._set_state(state)

    def release_updates(self) -> None:
        """Tell the listeners, in order, of a death and of all that has followed it."""
        while self._held_updates:
            self._held_updates.popleft()()
        self._held_updates = None

    def mark_gap(self, since: float, until: float, reason: str) -> None:
        self.change(mark_gap, since, until, reason)

    def note_state_error(self, reason: str) -> None:
        since = self.latest.link.state_error_since
        if since is None:
            log.warning("no snapshot", golem=self.golem.full_name, reason=reason)
        self.amend_link(state_error=reason, state_error_since=since or time.time())

    def count_broken(self, reason: str) -> None:
        count = self.latest.link.broken_frames + 1
        if count.bit_count() == 1:  # ever more rarely, so that a Golem can't fill the log
            log.warning("broken frame", golem=self.golem.full_name, reason=reason, count=count)
        self.amend_link(broken_frames=count)

    def note_latency(self, seconds: float) -> None:
        if seconds and round(seconds, 4) != self.latest.link.latency_seconds:
            self.amend_link(latency_seconds=round(seconds, 4))
            self.journal.note_levels([(str(Figure.LATENCY), seconds)], time.time(), self.state)

    def update_freshness(self) -> None:
        """Set the link's status to live or stale, for as long as the socket is up."""
        if self.dead:
            self.set_status(LinkStatus.STALE, DEAD)
        elif self.connected:
            halted = self.latest.trading is Trading.HALTED
            reason = staleness(self.state, time.time(), halted, self._resumed_at)
            self.set_status(LinkStatus.STALE if reason else LinkStatus.LIVE, reason)

    def set_status(self, status: LinkStatus, reason: str | None, retry_at: float | None = None) -> None:
        link = self.latest.link
        if (status, reason, retry_at) == (link.status, link.reason, link.retry_at):
            return
        since = link.since
        if status is not link.status or (link.reason is None and reason):
            since = time.time()
            log.info("link", golem=self.golem.full_name, status=str(status), reason=reason)
        self.amend_link(status=status, reason=reason, retry_at=retry_at, since=since)

    def amend_link(self, **fields: Any) -> None:
        if (link := replace(self.latest.link, **fields)) != self.latest.link:
            self.amend(link=link)

    def amend(self, **fields: Any) -> None:
        before = self.latest
        self.latest = replace(before, **fields)
        if _is_resting(before) and not _is_resting(self.latest):
            self._resumed_at = time.time()
        self.journal.note_view(self.latest, time.time())
        self._notify(self._publish, self.latest)

    def _notify(self, call: Callable[..., None], *news: object) -> None:
        if self._held_updates is None:
            call(*news)
        else:
            self._held_updates.append(partial(call, *news))

    def _publish(self, view: GolemView) -> None:
        before, self.view = self.view, view
        self._listeners.changed(self, before)

    def _set_state(self, state: GolemState) -> None:
        changes = list(changed_records(self.state, state))
        changes += [(Notices.name, one) for one in turning_points(self.state, state, time.time())]
        self.amend(state=state)
        for name, record in changes:
            self.journal.note_record(name, record)
            if name == Gaps.name and isinstance(record, Gap):
                self._notify(self._listeners.logged, self, record)

    def _note_snapshot(self, snapshot: Snapshot, before: GolemState, now: float) -> None:
        state = self.state
        if state.stream.snapshot_at != before.stream.snapshot_at and self.latest.link.state_error:
            self.amend_link(state_error=None, state_error_since=None)
        taken_at = state.stream.snapshot_at or now
        if (state.performance.at or taken_at) < taken_at - MISSED_TICKS * tick_interval(state):
            # The figures of a frozen agent must not be charted as today's.
            parts = {name: fields for name, fields in snapshot.parts.items() if name != "performance"}
            snapshot = replace(snapshot, parts=parts)
        self.journal.note_figures(snapshot, taken_at, state)
        self.journal.note_nav(state)

    def _note_event(self, envelope: Envelope, state: GolemState, now: float) -> None:
        if not isinstance(envelope.event, InferenceToken | ResponseChunk):
            entry = entry_of(envelope, state.stream.epoch, event_time(state, envelope, now))
            self.journal.note_event(envelope, entry, state)
            self._notify(self._listeners.logged, self, entry)
        covered = envelope.sequence is not None and envelope.sequence <= (
            state.stream.snapshot_sequence or -1
        )
        if not covered and envelope.event.type.startswith(_SNAPSHOT_AFTER):
            self.wants_snapshot.set()
        self._notify(self._listeners.heard, self, envelope)


def _is_resting(view: GolemView) -> bool:
    return is_resting(view.state, view.trading is Trading.HALTED)
