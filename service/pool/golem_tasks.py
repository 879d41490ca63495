"""One Golem's tasks in the pool: its link, its answers, and the copying of its remains."""

import asyncio
import math
import random
import time
from collections import deque
from dataclasses import replace
from typing import Any

import structlog

from golem.events.knowledge import DreamComplete, DreamEnd
from golem.extension.base import Discovery, Resource
from golem.extension.fate import DYING
from golem.history import DerivedQuery, Log
from golem.items import Envelope
from golem.oracle.queries import OracleQuery
from golem.queries import Query
from golem.state import Mode
from golem.view import GolemView, LinkStatus
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.history.journal import Unrecorded
from service.pool.answers import Answers, Sources
from service.pool.link import Reconnector
from service.pool.link_assignment import AWAY, LinkRole
from service.pool.link_scheduler import LinkScheduler
from service.pool.live_golem import LiveGolem
from service.pool.timing import Timing
from service.pool.trade_backfill import TradeBackfill

MAX_UNRECORDED_DREAMS = 16
GUEST_HISTORY_SECONDS = 3.0
_UP = (LinkStatus.LIVE, LinkStatus.STALE)

log = structlog.get_logger()


class GolemTasks:
    def __init__(
        self, live: LiveGolem, core: Core, sources: Sources, timing: Timing, scheduler: LinkScheduler
    ) -> None:
        self.live = live
        self.role = AWAY
        self.tasks = Tasks()
        self.answers = Answers(live, sources, self.tasks, timing)
        self.query_cache = self.answers.query_cache
        self.backfill = TradeBackfill(
            live, self.query_cache, sources, core.database, self.tasks, lambda: self.role.fence
        )
        self._timing = timing
        self._reconnector = Reconnector(live, core, sources.rest, timing, scheduler, self.tasks)
        self._link: asyncio.Task[None] | None = None
        self._asked_by = live.route
        self._records_due = 0.0
        self._resources_changed = False
        self._copying: asyncio.Task[None] | None = None
        self._legacy_due = time.monotonic() + timing.legacy_interval * random.uniform(0.05, 0.25)
        self._unrecorded: deque[str] = deque(maxlen=MAX_UNRECORDED_DREAMS)
        self._recording: asyncio.Task[None] | None = None

    @property
    def is_kept(self) -> bool:
        return self.role.fence is not None

    def set_link_role(self, role: LinkRole) -> None:
        self.role = role
        if not self.is_kept:
            self.live.journal = Unrecorded()
        if role.linked and self._link is None:
            self._link = self.tasks.start(self._reconnector.run())

    def register(self, golem: RegisteredGolem) -> None:
        """Take up a changed registration. A new address or token redials; a renewed token does not."""
        before, self.live.golem = self.live.golem, golem
        live, old, new = self.live, before.sign_in, golem.sign_in
        renewed = old is not None and new is not None and old.id == new.id and before.url == golem.url
        lapse = old is not None and new is not None and renewed and old.lapsed != new.lapsed
        if not self.role.linked or (golem.routes == before.routes and not lapse):
            return
        was, now = before.route(live.route), golem.route(live.route)
        if renewed and now.borrows_token:
            was = replace(was, token=now.token)
        undisturbed = was == now and not (lapse and now.borrows_token)
        if (live.connected and undisturbed) or (live.dead and renewed):
            self._reconnector.reconsider()
        else:
            self._link = self.tasks.start(self._relink(self._link))

    def refresh(self) -> None:
        self.query_cache.expire()
        self.backfill.outdate(at_once=True)
        self.live.wants_snapshot.set()
        self._reconnector.hurry.set()

    def sweep(self, *, crowded: bool) -> None:
        self.live.update_freshness()
        self.query_cache.sweep(crowded=crowded)
        if self.live.connected:
            self.query_cache.read(Discovery())
            self.backfill.read_if_due()
            if not self.is_kept:
                self._outdate_history()
            elif time.monotonic() >= self._legacy_due and self.live.state.mode in (
                Mode.WAKING,
                Mode.DREAMING,
            ):
                self._legacy_due = math.inf
                self.tasks.start(self._copy_legacy())

    def heard(self, envelope: Envelope) -> None:
        tag = envelope.event.type

        def affected(query: Query[Any]) -> bool:
            return isinstance(query, Resource) and query.is_outdated_by(tag)

        self.query_cache.outdate(affected)
        if tag.startswith("trading."):
            self.backfill.outdate()
        if tag.startswith(DYING):
            self._save_resources_if_dying()
        if isinstance(event := envelope.event, DreamComplete | DreamEnd) and event.cycle_id and self.is_kept:
            self._unrecorded.append(event.cycle_id)
            if self._recording is None or self._recording.done():
                self._recording = self.tasks.start(self._record_dreams())

    def changed(self, before: GolemView) -> None:
        view = self.live.view
        if view.state.identity.golem_id != before.state.identity.golem_id and before.state.identity.golem_id:
            self.query_cache.clear()
        came_up = view.link.status in _UP and before.link.status not in _UP
        rerouted = view.link.status in _UP and self._asked_by != self.live.route
        now, then = view.state.stream, before.state.stream
        if came_up or rerouted or (now.epoch, now.restarts) != (then.epoch, then.restarts):
            self._asked_by = self.live.route  # a relay may pass on less than the Golem serves
            self.query_cache.expire(at_once=True)
            self.backfill.outdate(at_once=True)
            self.query_cache.read(Discovery())
        if came_up or view.state.mode is not before.state.mode:
            self._save_resources_if_dying()

    def _outdate_history(self) -> None:
        """Outdate the cached history now and then, since the worker that records it does not tell us."""
        if time.monotonic() >= self._records_due:
            self._records_due = time.monotonic() + GUEST_HISTORY_SECONDS
            self.query_cache.outdate(lambda query: isinstance(query, Log | DerivedQuery | OracleQuery))

    async def _relink(self, old: asyncio.Task[None] | None) -> None:
        if old:
            old.cancel()
            await asyncio.wait([old])
        if not self.live.dead:
            self.live.set_status(LinkStatus.CONNECTING, None)
        await self._reconnector.run(readdressed=True)

    async def _record_dreams(self) -> None:
        while self._unrecorded:
            try:
                await self.answers.save_dream(self._unrecorded.popleft())
            except StoreError as error:
                log.error("a dream was not stored", golem=self.live.golem.full_name, reason=str(error))

    def _save_resources_if_dying(self) -> None:
        if self.is_kept and self.live.state.mode in (Mode.DYING, Mode.DEAD):
            self._resources_changed = True
            if self._copying is None or self._copying.done():
                self._copying = self.tasks.start(self._copy_while_changed())

    async def _copy_legacy(self) -> None:
        try:
            await self.answers.save_resources(routine=True)
        except StoreError as error:
            log.warning("legacy was not stored", golem=self.live.golem.full_name, reason=str(error))
        finally:
            self._legacy_due = time.monotonic() + self._timing.legacy_interval

    async def _copy_while_changed(self) -> None:
        while self._resources_changed:
            self._resources_changed = False
            await asyncio.sleep(0)  # the rest of the same message may be its last word
            try:
                await self.answers.save_resources()
            except StoreError as error:
                log.error("remains were not stored", golem=self.live.golem.full_name, reason=str(error))
                self._resources_changed = self.live.connected
            if not self.live.dead:
                await asyncio.sleep(self._timing.archive_interval)
