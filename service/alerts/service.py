"""The alert service's rounds: evaluate each Golem that has changed, and raise or clear its alerts.

A round touches only memory. Its notifications leave at once, and are stored beside that.
"""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Final

import structlog
from msgspec.structs import replace

from golem.alerts import Topic
from golem.extension.soma import Holdings, Portfolio
from golem.freshness import tick_interval
from golem.queries import Answer, Status
from golem.values import Mode
from golem.view import GolemKey, GolemView
from service.accounts.caller import Caller
from service.alerts.cache import AlertCache
from service.alerts.conditions import MOOT, Verdict, as_heard, conditions, store_condition
from service.alerts.daily_summary import DailyJobs
from service.alerts.debounce import ROUND_SECONDS, AlertDebouncer
from service.alerts.delivery import NotificationSender
from service.alerts.escalation import escalations_due
from service.alerts.event_collector import EventCollector
from service.alerts.events import death_figures
from service.alerts.maintenance import in_maintenance
from service.alerts.records import CONTACT, UNKNOWN, AlertRecord, Cleared, Finding, Raised
from service.alerts.saving import keep_saving, save
from service.alerts.thresholds import threshold_verdicts
from service.alerts.writer import AlertWriter
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.history.stored import abandoned
from service.net.http import HttpClient
from service.pool.pool import Pool

FULL_ROUND_SECONDS: Final = 10.0
DETAIL_SECONDS: Final = 60.0  # how often the figures in open alerts are brought up to date
HEALTHY_SECONDS: Final = 30.0
SETTLING_SECONDS: Final = 120.0  # a summary waits this long after a start, for the links to come up
SYNC_SECONDS: Final = 1.0  # the longest that a page waits for word of the other workers
OVERDUE_SECONDS: Final = 60.0  # after which any worker repeats an alert that another should have
UNTOLD_STAGE: Final = -1  # below any finding's, which is then news

# Given a Golem, or None for Bardo itself, and its open cases, it returns verdicts by key.
VerdictSource = Callable[[GolemKey | None, Mapping[str, AlertRecord]], Mapping[str, Verdict | None]]

log = structlog.get_logger()


class AlertService:
    def __init__(
        self, cache: AlertCache, pool: Pool, http: HttpClient, now: Callable[[], float] = time.time
    ) -> None:
        """Make it before the pool starts, so that it misses nothing that a link hears."""
        self.alert_cache = cache
        self.sender = NotificationSender(cache, http, self._may_ping)
        self._core, self._pool, self.now = cache.core, pool, now
        self._began_at = now()
        self._debouncer = AlertDebouncer()
        self._events = EventCollector(cache, lambda: self.now())
        self._daily_jobs = DailyJobs(cache, pool)
        self._tasks = Tasks()
        self._changed: set[GolemKey | None] = set()
        self._sources: list[VerdictSource] = []
        self._thresholds: object = None
        self._in_maintenance: set[GolemKey] = set()
        self._detailed_at = self._full_round_at = self._finished_at = -math.inf
        self._syncing: asyncio.Task[Container[int] | None] | None = None
        self._broken = False
        self._lock = asyncio.Lock()
        cache.sender, cache.shared = pool.leases.name, not pool.leases.alone
        pool.listen_views(self._see)
        pool.listen_resets(self._events.forget)
        pool.delay_history(self._with_unsaved_alerts)

    async def doubt_lost_contacts(self) -> None:
        """Have a Golem's lost contact told again, if the last server could not store all that it told.

        That server may have said that the Golem was back. Call it before the pool starts.
        """
        cache = self.alert_cache
        for key in await abandoned(self._core.database, time.time() if cache.shared else math.inf):
            if case := cache.open.get(key, {}).get(CONTACT):
                cache.change(case, {"stage": UNTOLD_STAGE})

    def see_all(self) -> None:
        """Note each Golem's stored state, which is no news. Call it as soon as the pool has started."""
        for key in self._core.access.golems:
            if view := self._pool.view(key):
                self._see(key, view)

    def add_source(self, source: VerdictSource) -> None:
        """Have each round ask another part of the service for its verdicts."""
        self._sources.append(source)

    def reconsider(self, keys: Iterable[GolemKey]) -> None:
        """Evaluate these Golems in the next round, since a source has news of them."""
        self._changed.update(keys)

    def start(self) -> None:
        self._finished_at = time.monotonic()
        self._tasks.start(self._track_lag())
        self._tasks.start(self._run())
        self._tasks.start(self._run_daily_jobs())
        self._tasks.start(
            keep_saving(self.alert_cache, self._pool.leases.holds, self._pool.leases.other_workers)
        )
        self.sender.start()

    async def stop(self) -> None:
        await self._tasks.stop()
        await self.sender.stop()

    async def close(self) -> None:
        """Store what the links heard last, for the next start to tell. Call it once the pool has stopped."""
        await self.alert_cache.tasks.stop()
        writer = AlertWriter(self.alert_cache, self.now())
        writer.record(self._events.take())
        writer.post()
        try:
            await save(self.alert_cache)
        except StoreError as error:
            log.error("the last alerts were not stored", reason=str(error))

    def is_watching(self) -> bool:
        return time.monotonic() - self._finished_at < HEALTHY_SECONDS

    def all_watch(self) -> bool:
        """Whether the alert service is running on this worker and on every other."""
        return self.is_watching() and self._pool.leases.others_watch

    def portfolio(self, key: GolemKey) -> Answer[Holdings] | None:
        """Return a Golem's holdings, or None if its positions are those of its snapshot."""
        view = self._pool.view(key)
        if view is None or view.link.extended is None:
            return Answer(Status.LOADING)
        answer = self._pool.read(key, Portfolio()) if view.link.extended else None
        return None if answer and answer.status is Status.UNSUPPORTED else answer

    async def round(self) -> None:
        async with self._lock:
            now = self.now()
            self._debouncer.note_time(now)
            full = abs(now - self._full_round_at) >= FULL_ROUND_SECONDS
            if full or self.alert_cache.thresholds is not self._thresholds:
                self._full_round_at, self._thresholds = now, self.alert_cache.thresholds
                self._changed.update(self._core.access.golems)
            before, self._in_maintenance = self._in_maintenance, self.alert_cache.in_maintenance(now)
            self._changed.update(before ^ self._in_maintenance)
            rulings, held = self._evaluate(), None
            if self.alert_cache.shared and (rulings or self._events.pending or self._anything_due(now)):
                held = await self._sync_with_workers()
                rulings = self._evaluate()
            self._publish(rulings, held, now)
            self._finished_at = time.monotonic()

    def _may_ping(self, user_id: int) -> bool:
        return (
            self._pool.leases.holds(user_id) and self.all_watch() and self._core.database.health.fault is None
        )

    def _with_unsaved_alerts(self) -> Container[GolemKey]:
        """The Golems whose history must wait for their alerts, since no replay brings what was recorded."""
        if self._broken:
            return ()
        unsaved = (self.alert_cache.cases.get(number) for number in self.alert_cache.unsaved_cases)
        keys = (*(one.golem for one in self._events.pending), *(case.golem_id for case in unsaved if case))
        return set(filter(None, keys))

    def _see(self, key: GolemKey, view: GolemView) -> None:
        if self._pool.keeps(key):
            self._changed.add(key)
            self._events.see(key, view.state)

    async def _track_lag(self) -> None:
        """Keep the debouncer's clock running, so that a round's wait for other workers is not lag."""
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            self._debouncer.note_time(self.now())

    async def _run(self) -> None:
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            try:
                await self.round()
            except Exception:
                if not self._broken:
                    log.exception("the alert service failed")
                self._broken = True
            else:
                self._broken = False

    async def _run_daily_jobs(self) -> None:
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            if self.now() - self._began_at >= SETTLING_SECONDS:
                with suppress(StoreError):
                    summaries = await self._daily_jobs.run_if_due(self.now())
                    self._events.pending.extend(Raised(None, finding) for finding in summaries)

    async def _sync_with_workers(self) -> Container[int] | None:
        """Read what the other workers have told. Returns the users whose leases are still ours.

        It is None when the store does not say in time. The last known holder then sends: a double is
        better than none.
        """

        async def ask() -> Container[int] | None:
            with suppress(StoreError):
                await self.alert_cache.load_cases()
                return await self._pool.leases.confirmed_users()
            return None

        if self._syncing and not self._syncing.done():
            return None
        self._syncing = self._tasks.start(ask())
        await asyncio.wait([self._syncing], timeout=SYNC_SECONDS)
        return self._syncing.result() if self._syncing.done() else None

    def _evaluate(self) -> list[Raised | Cleared]:
        keys, self._changed = self._changed.union(self._debouncer.pending_golems), set()
        for key in keys | {None}:
            view = self._pool.kept_view(key)
            if key is not None and view is None:
                self._events.forget(key)
            interval = tick_interval(view.state) if view else 0
            self._debouncer.observe(key, self._verdicts(key), self.alert_cache.open.get(key, {}), interval)
        return self._debouncer.rulings()

    def _verdicts(self, key: GolemKey | None) -> Iterator[tuple[str, Verdict | None]]:
        cases, users = self.alert_cache.open.get(key, {}), self._core.access.directory.users
        if key is None:
            yield from self._store_verdicts(bool(cases))
            for source in self._sources:
                yield from source(None, cases).items()
        if key is None or (view := self._pool.kept_view(key)) is None:
            return
        now = time.time()  # the clock of the figures' own stamps
        verdicts = dict(conditions(view, cases, now))
        for source in self._sources:
            verdicts.update(source(key, cases))
        for threshold in self.alert_cache.thresholds.get(key, ()):
            if threshold.user_id is None or threshold.user_id in users:
                portfolio = self.portfolio(key) if threshold.rule.position else None
                verdicts.update(threshold_verdicts(threshold, view, portfolio, cases, now))
        for name, case in cases.items():
            if case.topic is Topic.THRESHOLD and name.removesuffix(UNKNOWN) not in verdicts:
                verdicts[name] = MOOT  # its threshold was removed
        if key in self._in_maintenance:
            verdicts = {name: in_maintenance(name, verdict) for name, verdict in verdicts.items()}
        for name, verdict in verdicts.items():
            yield (
                name,
                replace(verdict, paper=True)
                if view.state.paper and isinstance(verdict, Finding)
                else verdict,
            )

    def _store_verdicts(self, any_open: bool) -> Iterator[tuple[str, Verdict]]:
        """Yield a verdict on the store for each user whose lease this worker holds."""
        access, fault = self._core.access, self._core.database.health.fault
        for user_id, user in access.directory.users.items() if fault or any_open else ():
            concerned = user.admin or access.roster(Caller(user_id=user_id, name=user.name))
            if self._pool.leases.holds(user_id):
                yield store_condition(fault if concerned else None, user_id)

    def _publish(self, evaluated: list[Raised | Cleared], held: Container[int] | None, now: float) -> None:
        """Write a round's rulings, events and repeats. Only the events need no lease."""
        cache = self.alert_cache
        if held is not None:
            evaluated = [one for one in evaluated if cache.user_of(*_subject(one)) in held]
        rulings = [*evaluated, *self._events.take()]
        due, details = self._due(rulings, now), []
        if held is not None:
            due = [case for case in due if cache.user_of(case.golem_id, case.user_id) in held]
        if due or abs(now - self._detailed_at) >= DETAIL_SECONDS:
            self._detailed_at, details = now, list(self._new_details(_touched(rulings)))
        if rulings or due or details or self._anything_due(now):
            writer = AlertWriter(cache, now)
            writer.record(rulings)
            for case, to in escalations_due(cache, now):
                if self._is_ours(case, held) and cache.cases[case.id] is case:
                    writer.escalate(case, to)
            for case in self._ended_snoozes(now):
                if self._is_ours(case, held) and cache.cases[case.id] is case:
                    writer.amend([case], "recovered", snoozed_until=None, snoozed_stage=None)
            for case, detail in details:
                writer.amend([case], None, detail=detail)
            repeats = self._with_their_incidents(due)
            writer.amend(repeats, "repeated", told_at=now, snoozed_until=None, snoozed_stage=None)
            writer.post()

    def _is_ours(self, case: AlertRecord, held: Container[int] | None = None) -> bool:
        user_id = self.alert_cache.user_of(case.golem_id, case.user_id)
        return self._pool.leases.holds(user_id) and (held is None or user_id in held)

    def _ended_snoozes(self, now: float) -> list[AlertRecord]:
        """The cases that recovered under a snooze which is now over, unless their cause may be back."""
        ended = [case for case in self.alert_cache.dormant.values() if not case.is_snoozed(now)]
        unsure = self._in_maintenance.union(self._debouncer.pending_golems) if ended else ()
        return [case for case in ended if case.golem_id not in unsure]

    def _anything_due(self, now: float) -> bool:
        """Whether time alone has brought a repeat, an escalation or a snooze's end."""
        escalating = (case for case, _ in escalations_due(self.alert_cache, now))
        return any(map(self._is_ours, (*escalating, *self._ended_snoozes(now)))) or bool(self._due([], now))

    def _new_details(self, touched: Container[int]) -> Iterator[tuple[AlertRecord, str]]:
        """Yield fresh details for open cases, so that an old figure does not pass for today's."""
        for key, cases in self.alert_cache.open.items():
            verdicts, view = dict(self._verdicts(key)), self._pool.kept_view(key)
            for name, case in cases.items():
                verdict, detail = verdicts.get(name), case.detail
                if isinstance(verdict, Finding) and verdict.topic is case.topic:
                    detail = verdict.detail
                elif view and case.topic is Topic.DEATH and view.state.mode is not Mode.DEAD:
                    detail = as_heard(death_figures(view.state, time.time()), view) or detail
                if detail != case.detail and case.id not in touched:
                    yield case, detail

    def _due(self, rulings: list[Raised | Cleared], now: float) -> list[AlertRecord]:
        """Return the cases to repeat. A shared incident is repeated by the worker with its first case."""
        touched, incidents = _touched(rulings), defaultdict[int, list[AlertRecord]](list)
        for cases in self.alert_cache.open.values():
            for case in cases.values():
                if case.is_due_again(now) and case.id not in touched:
                    incidents[case.number].append(case)
        return [
            case
            for cases in incidents.values()
            for place, case in enumerate(sorted(cases, key=lambda one: one.id))
            if self._is_ours(case) and (place == 0 or case.is_due_again(now - OVERDUE_SECONDS))
        ]

    def _with_their_incidents(self, due: list[AlertRecord]) -> list[AlertRecord]:
        """Add the other cases of each due incident, so that they all repeat together."""
        numbers, ids = {case.number for case in due}, {case.id for case in due}
        cases = (case for cases in self.alert_cache.open.values() for case in cases.values())
        return [
            c
            for c in cases
            if c.id in ids or (c.number in numbers and not (c.acknowledged_by or c.snoozed_until))
        ]


def _subject(ruling: Raised | Cleared) -> tuple[GolemKey | None, int | None]:
    if isinstance(ruling, Cleared):
        return ruling.case.golem_id, ruling.case.user_id
    return ruling.golem, ruling.finding.user_id


def _touched(rulings: list[Raised | Cleared]) -> set[int]:
    return {case.id for one in rulings if (case := one.case if isinstance(one, Cleared) else one.replaces)}
