"""The watchdog's rounds: weigh each Golem that has changed, write down what follows, wake the courier."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from typing import Final

import structlog
from sqlalchemy import delete, select

from golem.alerts import ChannelKind, Severity, Topic
from golem.extension.soma import Holdings, Portfolio
from golem.freshness import tick_interval
from golem.holdings import from_snapshot
from golem.view import GolemKey, GolemView, Trading
from service.accounts.caller import Caller
from service.cluster.fence import upheld
from service.errors import StoreError
from service.pool.pool import Pool
from service.store.tables.alerts import AlertRow
from service.tasks import Tasks
from service.watchdog.board import Board
from service.watchdog.cases import Case, Cleared, Finding, Raised
from service.watchdog.clerk import Clerk
from service.watchdog.conditions import Verdict, conditions, crossing, dated
from service.watchdog.courier import Courier
from service.watchdog.happenings import halt_sent_at, happenings
from service.watchdog.judge import ROUND_SECONDS, Judge
from service.watchdog.summary import summarise

DAY: Final = 86_400
KEPT_SECONDS: Final = 30 * DAY
FULL_ROUND_SECONDS: Final = 10.0
DETAIL_SECONDS: Final = 60.0  # how often the figures in open alerts are brought up to date
MAX_UNWRITTEN: Final = 10_000  # happenings kept while the store is down; the oldest go
MAX_NEWS_PER_MINUTE: Final = 30  # from one Golem
HEALTHY_SECONDS: Final = 30.0
SETTLING_SECONDS: Final = 120.0  # a summary waits this long after a start, for the links to come up

log = structlog.get_logger()


@dataclass
class _Seen:
    view: GolemView
    since: float  # what is older was heard before we began, or before it was registered
    halted_at: float = 0.0
    minute: float = 0.0
    news: int = 0  # in that minute


class Watchdog:
    def __init__(self, board: Board, pool: Pool, now: Callable[[], float] = time.time) -> None:
        self.board = board
        self.courier = Courier(board.core, pool.rest, self._may_ping)
        self._core, self._pool, self.now = board.core, pool, now
        self._began_at = now()
        self._judge = Judge()
        self._tasks = Tasks()
        self._seen: dict[GolemKey, _Seen] = {}
        self._changed: set[GolemKey] = set()
        self._happened: deque[Raised] = deque(maxlen=MAX_UNWRITTEN)
        self._thresholds: object = None
        self._detailed_at = self._full_round_at = self._finished_at = self._summarised_day = -math.inf
        self._summarised_for: object = None  # the leases
        self._broken = False
        self._behind = False  # the board lacks what we wrote
        self._turn = asyncio.Lock()

    def start(self) -> None:
        for key in self._core.access.golems:
            if view := self._pool.view(key):
                self._see(key, view)
        self._pool.listen_views(self._see)
        self._pool.listen_anew(self._forget)
        self._pool.hold_back(self._unsettled)
        self._finished_at = time.monotonic()
        self._tasks.start(self._keep_time())
        self._tasks.start(self._run())
        self.courier.start()

    async def stop(self) -> None:
        await self._tasks.stop()
        try:
            if self._happened:
                await self.round()
        except StoreError as error:
            log.error("the last alerts were not stored", reason=str(error))
        finally:
            await self.courier.stop()

    def is_watching(self) -> bool:
        return time.monotonic() - self._finished_at < HEALTHY_SECONDS

    def all_watch(self) -> bool:
        """This worker's watchdog, and every other's."""
        return self.is_watching() and self._pool.leases.others_watch

    def holdings(self, key: GolemKey) -> Holdings | None:
        view = self._pool.view(key)
        if view is None or view.link.extended is None:
            return None
        if view.link.extended and (held := self._pool.read(key, Portfolio()).value) is not None:
            return held
        performance = view.state.performance
        if view.link.extended or performance.nav_usdc is None or performance.positions is None:
            return None
        return from_snapshot(performance, (), performance.nav_usdc)

    def _may_ping(self) -> bool:
        leases = self._pool.leases
        return self.all_watch() and bool(leases.alone or leases.held)

    def _unsettled(self) -> Container[GolemKey]:
        return () if self._broken else {raised.golem for raised in self._happened if raised.golem}

    def _forget(self, key: GolemKey) -> None:
        self._seen.pop(key, None)

    def _see(self, key: GolemKey, view: GolemView) -> None:
        if not self._pool.keeps(key):
            return
        self._changed.add(key)
        seen = self._seen.get(key)
        if seen is None:
            since = min(view.state.heard_at or math.inf, self.now())
            self._seen[key] = _Seen(view, since, halt_sent_at(view))
            return
        before, seen.view = seen.view, view
        if view.trading is Trading.HALTED and before.trading is not Trading.HALTED:
            seen.halted_at = self.now()
        for finding in happenings(before, view, seen.since, seen.halted_at):
            if (minute := self.now() // 60) != seen.minute:
                seen.minute, seen.news = minute, 0
            if finding.severity or (seen.news < MAX_NEWS_PER_MINUTE and self._is_wanted(key, finding.topic)):
                seen.news += 1
                self._happened.append(Raised(key, finding))

    def _is_wanted(self, key: GolemKey, topic: Topic) -> bool:
        """Trades are many, and have a log of their own, so they are stored only for someone who asks."""
        grants = self._core.access.directory.grants
        return topic in ChannelKind.TERMINAL.usual_topics or any(
            key in grants.get(user_id, ()) and any(topic in channel.topics for channel in channels.values())
            for user_id, channels in self.board.channels.items()
        )

    async def _keep_time(self) -> None:
        """Links are read while a round waits for the store, so that wait must not pass for a stall."""
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            self._judge.note_time(self.now())

    async def _run(self) -> None:
        failing = False
        while True:
            await asyncio.sleep(ROUND_SECONDS)
            try:
                await self.round()
            except Exception as error:
                if not failing:
                    log.error(
                        "the watchdog failed", reason=str(error), exc_info=not isinstance(error, StoreError)
                    )
                failing, self._broken = True, not isinstance(error, StoreError)
            else:
                failing = self._broken = False

    async def round(self) -> None:
        async with self._turn:
            if self._behind and not await self._core.changes.catch_up():
                raise StoreError("The store is unreachable.")
            self._behind, now = False, self.now()
            self._judge.note_time(now)
            full = abs(now - self._full_round_at) >= FULL_ROUND_SECONDS
            if full or self.board.thresholds is not self._thresholds:
                self._full_round_at, self._thresholds = now, self.board.thresholds
                self._changed.update(self._seen, self._core.access.golems)
            keys, self._changed = self._changed.union(self._judge.doubted), set()
            for key in keys:
                self._weigh(key)
            await self._write(now)
            self._finished_at = time.monotonic()

    def _weigh(self, key: GolemKey) -> None:
        view, cases = self._pool.view(key), self.board.open.get(key, {})
        if view is None or not self._pool.keeps(key):
            self._forget(key)
            self._judge.weigh(key, (), cases, 0)
            return
        self._judge.weigh(key, self._verdicts(key, view), cases, tick_interval(view.state))

    def _verdicts(self, key: GolemKey, view: GolemView) -> Iterator[tuple[str, Verdict | None]]:
        cases = self.board.open.get(key, {})
        yield from conditions(view, cases)
        for threshold in self.board.thresholds.get(key, ()):
            if threshold.user_id in self._core.access.directory.users:
                held = self.holdings(key) if threshold.rule.position else None
                yield threshold.id, dated(crossing(threshold, view.state, held, threshold.id in cases), view)

    def _new_details(self, touched: Container[int]) -> Iterator[tuple[Case, str]]:
        """So that an old alert, or its repeat, does not pass off the figure that raised it as today's."""
        for key, cases in self.board.open.items():
            view = self._pool.view(key) if self._pool.keeps(key) else None
            for name, verdict in self._verdicts(key, view) if view else ():
                if (case := cases.get(name)) and isinstance(verdict, Finding):
                    same = verdict.topic is case.topic and case.id not in touched
                    if same and verdict.detail != case.detail:
                        yield case, verdict.detail

    async def _write(self, now: float) -> None:
        leases, judged = self._pool.leases, self._judge.rulings()
        fences = {key: self._pool.fence(key) for ruling in judged if (key := _golem_of(ruling))}
        happened, day = list(self._happened), (now - self._core.settings.summary_hour * 3600) / DAY
        held, settled = leases.held, now - self._began_at >= SETTLING_SECONDS
        new_day = settled and (math.floor(day) != self._summarised_day or held is not self._summarised_for)
        # A server that was down at that hour still sends the summary, but not half a day late.
        news = happened + (await self._summaries(math.floor(day)) if new_day and day % 1 < 0.25 else [])
        rulings: list[Raised | Cleared] = [*judged, *self._unheard(news)]
        due, details = self._due(rulings, now), []
        if due or abs(now - self._detailed_at) >= DETAIL_SECONDS:
            self._detailed_at, details = now, list(self._new_details(_touched(rulings)))
        if rulings or due or details:
            self._behind = True
            async with self.board.writing() as (session, revision):
                if not leases.alone:
                    # A ruling needs the lease. News and repeats need only that nobody has told them yet.
                    ours = await upheld(session, fences)
                    await self.board.load_cases()
                    rulings = [*(one for one in judged if _golem_of(one) in ours), *self._unheard(news)]
                    due = self._due(rulings, now)
                clerk = Clerk(self.board, session, revision, now)
                await clerk.record(rulings)
                await clerk.refresh(details)
                await clerk.amend(
                    self._with_their_incidents(due), "repeated", told_at=now, snoozed_until=None
                )
                await clerk.post()
        for raised in happened:
            if self._happened and self._happened[0] is raised:  # or a newer one has pushed it out
                self._happened.popleft()
        if new_day:
            self._summarised_day, self._summarised_for = math.floor(day), held
            async with self._core.database.write() as session:
                await session.execute(delete(AlertRow).where(AlertRow.closed_at < now - KEPT_SECONDS))

    def _due(self, rulings: list[Raised | Cleared], now: float) -> list[Case]:
        touched = _touched(rulings)
        kept = (cases for key, cases in self.board.open.items() if self._pool.keeps(key))
        return [c for cases in kept for c in cases.values() if c.is_due_again(now) and c.id not in touched]

    def _with_their_incidents(self, due: list[Case]) -> list[Case]:
        """So that a Golem which joined an incident late does not repeat on a beat of its own."""
        numbers, ids = {case.number for case in due}, {case.id for case in due}
        cases = (case for cases in self.board.open.values() for case in cases.values())
        return [
            c
            for c in cases
            if c.id in ids or (c.number in numbers and not (c.acknowledged_by or c.snoozed_until))
        ]

    def _unheard(self, happened: list[Raised]) -> list[Raised]:
        """Without what is already on the board: a replay after a crash brings some of it again."""
        if not happened:
            return []
        told = {
            (case.golem_id, case.user_id, case.key): case
            for case in sorted(self.board.cases.values(), key=lambda case: case.id)
            if case.closed_at is None or case.topic is not Topic.HALTED_TRADE
        }
        fresh = {}
        for raised in happened:
            finding, place = raised.finding, (raised.golem, raised.finding.user_id, raised.finding.key)
            case = told.get(place)
            registered = raised.golem is None or raised.golem in self._core.access.golems
            if registered and (case is None or finding.stage > case.stage):
                fresh[place] = Raised(
                    raised.golem, finding, case if case and case.closed_at is None else None
                )
        return list(fresh.values())

    async def _summaries(self, day: int) -> list[Raised]:
        access, summaries, key = self._core.access, [], f"summary:{day}"
        async with self._core.database.read() as session:  # the board keeps only the latest news
            told = set(await session.scalars(select(AlertRow.user_id).where(AlertRow.key == key)))
        for user_id, user in access.directory.users.items():
            channels = self.board.channels.get(user_id, {}).values()
            ours = self._pool.leases.fence_of(user_id) is not None and user_id not in told
            caller = Caller(user_id=user_id, name=user.name)
            if (
                ours
                and any(Topic.SUMMARY in one.topics for one in channels)
                and (roster := access.roster(caller))
            ):
                standings = await self._pool.standings([one.key for one in roster])
                golems = [(one, standings[one.key]) for one in roster]
                finding = Finding(
                    key=key,
                    topic=Topic.SUMMARY,
                    severity=Severity.INFO,
                    text="Daily summary",
                    detail=summarise(golems, len(self.board.alerts_of(caller).open)),
                    user_id=user_id,
                )
                summaries.append(Raised(None, finding))
        return summaries


def _golem_of(ruling: Raised | Cleared) -> GolemKey | None:
    return ruling.case.golem_id if isinstance(ruling, Cleared) else ruling.golem


def _touched(rulings: list[Raised | Cleared]) -> set[int]:
    return {case.id for one in rulings if (case := one.case if isinstance(one, Cleared) else one.replaces)}
