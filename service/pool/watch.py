"""One Golem as the pool holds it: its view, and what each new item sets in motion."""

import asyncio
import time
from typing import Any, Protocol

import structlog
from msgspec.structs import replace

from golem.events import InferenceToken, ResponseChunk
from golem.extension.base import ACTION_DONE
from golem.freshness import is_resting, staleness
from golem.history import Figure, Gaps
from golem.items import Envelope, Snapshot
from golem.reducer import event_time, mark_gap, reduce, renumber
from golem.state import Entry, Gap, GolemState, Mode
from golem.view import GolemView, Link, LinkStatus, Trading
from service.accounts.directory import Registered
from service.accounts.route import MAIN
from service.history.journal import Journal, changed_records, entry_of
from service.history.recorder import Restored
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

log = structlog.get_logger()


class Audience(Protocol):
    def heard(self, watch: "Watch", envelope: Envelope) -> None: ...

    def logged(self, watch: "Watch", news: Entry | Gap) -> None: ...

    def changed(self, watch: "Watch", before: GolemView) -> None: ...


class Watch:
    def __init__(self, golem: Registered, restored: Restored, audience: Audience) -> None:
        self.golem = golem
        link = Link(since=time.time(), extended=restored.standing.extended)
        if restored.state.mode is Mode.DEAD:
            link = replace(link, status=LinkStatus.STALE, reason=DEAD, since=restored.state.death.died_at)
        self.view = GolemView(state=restored.state, link=link)
        self.journal = Journal(restored.state, restored.cursor)
        self.connected = False
        self.route = MAIN  # the number of the one that its link has, or last had
        self.wants_snapshot = asyncio.Event()
        self._audience = audience
        self._resumed_at: float | None = None
        self._watched_until = 0.0

    @property
    def state(self) -> GolemState:
        return self.view.state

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

    def fold(self, item: Envelope | Snapshot) -> None:
        now, before = time.time(), self.state
        state = reduce(before, item, now)
        if state is before:
            return
        self._set_state(state)
        if isinstance(item, Snapshot):
            self.journal.note_figures(item, state.stream.snapshot_at or now, state)
        else:
            self._note_event(item, state, now)
        if state.mode is not before.mode:
            self.wants_snapshot.set()
        if self.view.link.status is LinkStatus.STALE or state.mode is not before.mode:
            self.judge()

    def mark_gap(self, since: float, until: float, reason: str) -> None:
        self._set_state(mark_gap(self.state, since, until, reason))

    def renumber(self, reason: str) -> None:
        self._set_state(renumber(self.state, time.time(), reason))

    def count_broken(self, reason: str) -> None:
        count = self.view.link.broken_frames + 1
        if count.bit_count() == 1:  # ever more rarely, so that a Golem can't fill the log
            log.warning("broken frame", golem=self.golem.full_name, reason=reason, count=count)
        self.amend_link(broken_frames=count)

    def note_latency(self, seconds: float) -> None:
        if seconds and round(seconds, 4) != self.view.link.latency_seconds:
            self.amend_link(latency_seconds=round(seconds, 4))
            self.journal.note_levels([(str(Figure.LATENCY), seconds)], time.time(), self.state)

    def judge(self) -> None:
        """Live or stale, for as long as the socket is up."""
        if self.dead:
            self.set_status(LinkStatus.STALE, DEAD)
        elif self.connected:
            halted = self.view.trading is Trading.HALTED
            reason = staleness(self.state, time.time(), halted, self._resumed_at)
            self.set_status(LinkStatus.STALE if reason else LinkStatus.LIVE, reason)

    def set_status(self, status: LinkStatus, reason: str | None, retry_at: float | None = None) -> None:
        link = self.view.link
        if (status, reason, retry_at) == (link.status, link.reason, link.retry_at):
            return
        since = link.since
        if status is not link.status or (link.reason is None and reason):
            since = time.time()
            log.info("link", golem=self.golem.full_name, status=str(status), reason=reason)
        self.amend_link(status=status, reason=reason, retry_at=retry_at, since=since)

    def amend_link(self, **fields: Any) -> None:
        if (link := replace(self.view.link, **fields)) != self.view.link:
            self.amend(link=link)

    def amend(self, **fields: Any) -> None:
        before = self.view
        self.view = replace(before, **fields)
        if _is_resting(before) and not _is_resting(self.view):
            self._resumed_at = time.time()
        self._audience.changed(self, before)

    def _set_state(self, state: GolemState) -> None:
        changes = list(changed_records(self.state, state))
        self.amend(state=state)
        for name, record in changes:
            self.journal.note_record(name, record)
            if name == Gaps.name and isinstance(record, Gap):
                self._audience.logged(self, record)

    def _note_event(self, envelope: Envelope, state: GolemState, now: float) -> None:
        if not isinstance(envelope.event, InferenceToken | ResponseChunk):
            entry = entry_of(envelope, state.stream.epoch, event_time(state, envelope, now))
            self.journal.note_event(envelope, entry, state)
            self._audience.logged(self, entry)
        covered = envelope.sequence is not None and envelope.sequence <= (
            state.stream.snapshot_sequence or -1
        )
        if not covered and envelope.event.type.startswith(_SNAPSHOT_AFTER):
            self.wants_snapshot.set()
        self._audience.heard(self, envelope)


def _is_resting(view: GolemView) -> bool:
    return is_resting(view.state, view.trading is Trading.HALTED)
