"""The pool as the rest of the service sees it. Every plain method answers from memory, at once."""

import asyncio
import time
from collections.abc import Callable, Collection, Container
from contextlib import suppress
from typing import Any, TypeVar

from golem.events.money import TradeEvent
from golem.extension.base import Resource
from golem.items import Envelope
from golem.queries import Answer, Query, Status
from golem.view import GolemKey, GolemView
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.accounts.removal import purge_removed
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.base.waiting import within
from service.cluster.fence import ALONE
from service.cluster.leases import Leases
from service.history.recorder import Recorder, StoredState
from service.history.status_summary import StatusSummary
from service.history.stored import stored_summaries
from service.pool.answers import Sources
from service.pool.golem_tasks import GolemTasks
from service.pool.history_flusher import HistoryFlusher
from service.pool.link_assignment import AWAY, GUEST, LinkAssignment, LinkRole
from service.pool.link_scheduler import LinkScheduler
from service.pool.listeners import EventListener, Listeners, ViewListener
from service.pool.live_golem import LiveGolem
from service.pool.query_cache import CROWD_ANSWERS
from service.pool.stored_feed import StoredFeed
from service.pool.timing import Timing
from service.store.bulk import chunks

WAIT_SECONDS = 3.0
MAX_LISTS_CHECKED = 12  # at once; of more Golems, only those known to have traded are asked

_GONE: Answer[Any] = Answer(Status.FAILED, error="this Golem is no longer registered")
_COMMAND_FIELDS = (
    "conversation",
    "trading",
    "halt",
    "stranger",
)  # the parts of a view that the command layer owns

T = TypeVar("T")


class Pool:
    """Holds one link to each Golem, and its view. It checks no grants: ask `Access` first."""

    def __init__(self, core: Core, sources: Sources, timing: Timing, leases: Leases) -> None:
        self.leases = leases
        self._core, self._sources, self._timing = core, sources, timing
        self._recorder = Recorder(core.database)
        self._members: dict[GolemKey, GolemTasks] = {}
        self._kept: dict[GolemKey, GolemTasks] = {}
        self._flusher = HistoryFlusher(self._recorder, self._kept, self._timing)
        self._assignment = LinkAssignment(
            core.access, self.leases, self._recorder, self.link_roles, self._set_link_role
        )
        self._listeners = Listeners(self._members, lambda live: self._tasks.start(self._store_death(live)))
        self.followers = self._listeners.followers  # of what this worker's links hear
        self.stored_feed = StoredFeed(core)  # of what any worker records
        self._restored: dict[GolemKey, StoredState] = {}
        self._tasks = Tasks()
        self._scheduler = LinkScheduler(must_wait=lambda: core.database.queue.is_write_slow)
        self._stopping: set[GolemTasks] = set()
        self._running = False

    async def start(self) -> None:
        """Start the links. On return every Golem has a view: if it is kept here, the stored one."""
        if self.leases.alone:
            self._restored = await self._recorder.restore()
        self._running = True
        self._core.access.on_change(self._follow_directory)
        self._core.access.on_identity(self._follow_identity)
        self._follow_directory()
        if not self.leases.alone:
            self.leases.on_change = self._assignment.wake
            await self._assignment.assign()
            self._tasks.start(self._assignment.run())
        self._flusher.start()
        self.listen(self._show_trade_soon)
        self._tasks.start(self._check_periodically())
        self._tasks.start(purge_removed(self._core.database))  # in case a removal was cut short

    async def stop(self) -> None:
        if self._running:
            self._running = False
            await self._tasks.stop()
            await self.stored_feed.stop()
            await asyncio.gather(
                *(member.tasks.stop() for member in (*self._members.values(), *self._stopping))
            )
            await self._flusher.stop()

    def view(self, key: GolemKey) -> GolemView | None:
        member = self._members.get(key)
        return member.live.view if member else None

    def keeps(self, key: GolemKey) -> bool:
        """Whether this is the one worker that records and watches the Golem."""
        return key in self._kept

    def kept_view(self, key: GolemKey | None) -> GolemView | None:
        """Return the view of a Golem that this worker keeps, and None for any other."""
        return self.view(key) if key is not None and self.keeps(key) else None

    def link_roles(self) -> dict[GolemKey, LinkRole]:
        return {key: member.role for key, member in self._members.items()}

    def knows(self, key: GolemKey) -> bool:
        """Whether the view is the best to be had. It is not while another worker may hear more."""
        member = self._members.get(key)
        if member is None or self.leases.alone:
            return member is not None
        return member.live.connected or member.live.view.link.reason is not None

    def want(self, key: GolemKey) -> None:
        """Link to a Golem that someone here looks at. If another worker keeps it, its view was empty."""
        if not self.leases.alone:
            self._assignment.want(key)

    async def wait_until_known(self, keys: Collection[GolemKey], seconds: float = WAIT_SECONDS) -> None:
        """Link to these Golems, and wait up to `seconds` until their views are the best to be had."""
        for key in keys:
            self.want(key)
        await within(seconds, self.wait_for_each(keys, self.knows))

    async def wait_for_each(self, keys: Collection[GolemKey], ready: Callable[[GolemKey], object]) -> None:
        """Wait until each Golem is `ready`, or no longer registered. It is asked when a view changes."""
        for key in keys:
            while key in self._members and not ready(key):
                await self._listeners.any_change.wait()

    async def status_summaries(
        self, keys: Collection[GolemKey], seconds: float = WAIT_SECONDS
    ) -> dict[GolemKey, StatusSummary]:
        """Summarise each Golem from its view or, if it is unknown here, from what its worker stored."""
        stored: dict[GolemKey, StatusSummary] = {}
        if unknown := [key for key in keys if key in self._members and not self.knows(key)]:
            try:
                async with asyncio.timeout(seconds):
                    stored = await stored_summaries(self._core.database, unknown, time.time())
            except (StoreError, TimeoutError):
                await self.wait_until_known(unknown, seconds)
        views = {key: self.view(key) for key in keys}
        return {
            key: StatusSummary.of(view) if view else StatusSummary() for key, view in views.items()
        } | stored

    def amend(self, key: GolemKey, **parts: Any) -> None:
        """Set the parts of a view that the command service owns."""
        if member := self._members.get(key):
            view = member.live.latest
            if news := {name: new for name, new in parts.items() if new != getattr(view, name)}:
                member.live.amend(**news)

    def listen(self, listener: EventListener) -> Callable[[], None]:
        """Call `listener` with each event, replayed or new, and the state after it. Return the undo."""
        self._listeners.event_listeners.append(listener)
        return lambda: self._listeners.event_listeners.remove(listener)

    def listen_views(self, listener: ViewListener) -> Callable[[], None]:
        """Call `listener` whenever a view is replaced, also by `amend`. Return the undo."""
        self._listeners.view_listeners.append(listener)
        return lambda: self._listeners.view_listeners.remove(listener)

    def listen_resets(self, listener: Callable[[GolemKey], None]) -> None:
        """Call `listener` when a view goes back to the stored state, from which the Golem will replay."""
        self._listeners.reset_listeners.append(listener)

    def delay_history(self, unsettled: Callable[[], Container[GolemKey]]) -> None:
        """Put off recording the Golems that `unsettled` names: no replay would bring what was recorded."""
        self._flusher.unsettled = unsettled

    def read(self, key: GolemKey, query: Query[T]) -> Answer[T]:
        """Return the best answer so far, and start a shared fetch if there is none or it is old."""
        member = self._members.get(key) if self._running else None
        if member is None:
            return _GONE
        member.live.note_reader()
        return member.query_cache.read(query)

    async def fetch(self, key: GolemKey, query: Query[T]) -> Answer[T]:
        """Like `read`, but waits for the fetch."""
        if isinstance(query, Resource):
            await self.wait_until_known([key])
        member = self._members.get(key) if self._running else None
        return await member.query_cache.wait(query) if member else _GONE

    def refresh(self, key: GolemKey) -> None:
        """Ask for a new snapshot, or redial if the link is down. Whatever is read next is fetched anew."""
        if member := self._members.get(key):
            member.refresh()

    async def save_resources(self, key: GolemKey) -> None:
        """Save a Golem's resources before a kill, which leaves no time. A dying one's are saved unasked."""
        if member := self._members.get(key):
            await member.answers.save_resources()

    async def flush(self, keys: Collection[GolemKey] | None = None) -> None:
        """Returns once what these, or all, have said is in the store, or the store has failed."""
        await self._flusher.flush(keys)

    async def settle_trades(self, keys: Collection[GolemKey]) -> None:
        """Returns once the ledger has all that these have said and list, or after a short wait for a list."""
        readers = [member.backfill for key in keys if (member := self._kept.get(key))]
        wanted = [backfill for backfill in readers if backfill.is_behind or len(readers) <= MAX_LISTS_CHECKED]
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                for some in chunks(wanted, MAX_LISTS_CHECKED):
                    await asyncio.gather(*(backfill.catch_up() for backfill in some))
        await self.flush(keys)

    def _show_trade_soon(self, key: GolemKey, envelope: Envelope, _: object) -> None:
        """Hurry the recording of a watched Golem's trade, since screens read trades from the store."""
        if isinstance(envelope.event, TradeEvent) and key in self._kept and self._kept[key].live.is_watched:
            self._flusher.hurry.set()

    def _follow_directory(self) -> None:
        if not self._running:
            return
        golems = self._core.access.golems
        if gone := self._members.keys() - golems.keys():
            self._tasks.start(purge_removed(self._core.database))
        for key in gone:
            self._remove(self._members.pop(key))
            self._kept.pop(key, None)
            self._listeners.any_change.notify()
        for key, golem in golems.items():
            if (member := self._members.get(key)) is None:
                role = LinkRole(True, ALONE) if self.leases.alone else AWAY
                self._set_link_role(key, role, self._restored.pop(key, StoredState()))
            elif member.live.golem is not golem:
                member.register(golem)
        self._assignment.wake()
        self.followers.stir()

    def _follow_identity(self, golem: RegisteredGolem) -> None:
        if self._running and (member := self._members.get(golem.key)):
            member.register(golem)

    def _set_link_role(self, key: GolemKey, role: LinkRole, restored: StoredState) -> None:
        """Change this worker's role for a Golem. Losing the lease keeps the link, since viewers use it."""
        old = member = self._members.get(key)
        if member is None or not (role == GUEST and member.role.linked):
            live = LiveGolem(self._core.access.golems[key], restored, self._listeners)
            member = self._members[key] = GolemTasks(
                live, self._core, self._sources, self._timing, self._scheduler
            )
        member.set_link_role(role)
        self._kept.pop(key, None)
        if member.is_kept:
            self._kept[key] = member
        if old and old is not member:
            self._remove(old)
            self._listeners.was_reset(key)
            member.live.amend(**{name: getattr(old.live.view, name) for name in _COMMAND_FIELDS})

    def _remove(self, member: GolemTasks) -> None:
        self._stopping.add(member)
        self._tasks.start(self._stop_tasks(member))

    async def _stop_tasks(self, member: GolemTasks) -> None:
        await member.tasks.stop()
        self._stopping.discard(member)

    async def _store_death(self, live: LiveGolem) -> None:
        try:
            if self.keeps(live.golem.key):
                await within(self._timing.death_patience, self.flush([live.golem.key]))
        finally:
            live.release_updates()

    async def _check_periodically(self) -> None:
        while True:
            await asyncio.sleep(self._timing.sweep_interval)
            members = list(self._members.values())
            crowded = sum(member.query_cache.size for member in members) > len(members) + CROWD_ANSWERS
            for member in members:
                member.sweep(crowded=crowded)
