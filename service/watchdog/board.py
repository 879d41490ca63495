"""Open and recent cases, thresholds and channels, kept in memory by every process and answered at once."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Final, Self

import msgspec
from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.alerts import Alerts, Channel, ChannelKind, Rule, Setup, Severity, Threshold, Topic
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.core import Core
from service.store.changes import publish
from service.store.tables.alerts import AlertRow, ChannelRow, ThresholdRow
from service.store.tables.server import ChangeRow
from service.watchdog.cases import Case
from service.watchdog.incidents import alerts_for

ALERTS: Final = "alerts"
SETUP: Final = "alert-setup"
MAX_CLOSED_CASES: Final = 2000
MAX_RECENT_ALERTS: Final = 100
MAX_KEPT_ANSWERS: Final = 4096

_DOORS: Final = {
    kind.value: Channel(name=kind.value, kind=kind, topics=kind.usual_topics)
    for kind in ChannelKind
    if kind.is_door
}


class Board:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.cases: dict[int, Case] = {}
        self.open: dict[GolemKey, dict[str, Case]] = {}
        self.thresholds: dict[GolemKey, list[Threshold]] = {}
        self.channels: dict[int, dict[int, Channel]] = {}  # by user, then by id
        self.version = 0
        self._revision = 0
        self._loading = asyncio.Lock()
        self._answers: dict[tuple[Caller, ChannelKind], tuple[int, object, Alerts, Setup]] = {}

    @classmethod
    async def load(cls, core: Core) -> Self:
        board = cls(core)
        core.changes.listen(ALERTS, board.load_cases)
        core.changes.listen(SETUP, board._load_setup)
        core.access.on_change(board._index)
        await board.load_cases()
        await board._load_setup()
        return board

    def alerts_of(self, caller: Caller, door: ChannelKind = ChannelKind.TERMINAL) -> Alerts:
        """The same object until it changes."""
        return self._answer(caller, door)[0]

    def setup_of(self, caller: Caller) -> Setup:
        return self._answer(caller, ChannelKind.TERMINAL)[1]

    def open_counts(self) -> Counter[Severity]:
        """Incidents, whoever they concern."""
        worst: dict[int, Severity] = {}
        for cases in self.open.values():
            for case in cases.values():
                worst[case.number] = max(case.severity, worst.get(case.number, Severity.INFO))
        return Counter(worst.values())

    def channels_of(self, user_id: int) -> Mapping[str, Channel]:
        return _DOORS | {channel.name: channel for channel in self.channels.get(user_id, {}).values()}

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[tuple[AsyncSession, int]]:
        """A transaction, and the revision that each case written in it must carry."""
        async with self.core.database.write() as session:
            await publish(session, ALERTS)
            yield session, await session.scalar(select(func.max(ChangeRow.id))) or 0
        await self.core.changes.catch_up()

    def _answer(self, caller: Caller, door: ChannelKind) -> tuple[Alerts, Setup]:
        access = self.core.access
        roster, kept = access.roster(caller), self._answers.get((caller, door))
        if kept and kept[0] == self.version and kept[1] is roster:
            return kept[2:]
        keys = {None, *(listing.key for listing in roster)}
        found = alerts_for(access, caller, (case for case in self.cases.values() if case.golem_id in keys))
        channels = self.channels_of(caller.user_id)
        still_open = (alert for alert in found if alert.closed_at is None)
        closed = sorted(
            (alert for alert in found if alert.closed_at), key=lambda alert: -(alert.closed_at or 0)
        )
        alerts = Alerts(
            tuple(
                sorted(still_open, key=lambda a: (a.acknowledged_by is not None, -a.severity, -a.opened_at))
            ),
            tuple(closed[:MAX_RECENT_ALERTS]),
            frozenset(Topic) - channels[door].topics,
        )
        own = (t for one in roster for t in self.thresholds.get(one.key, ()) if t.user_id == caller.user_id)
        setup = Setup(tuple(channels.values()), tuple(own))
        if kept:
            alerts, setup = kept[2] if kept[2] == alerts else alerts, kept[3] if kept[3] == setup else setup
        elif len(self._answers) >= MAX_KEPT_ANSWERS:
            del self._answers[next(iter(self._answers))]
        self._answers[caller, door] = (self.version, roster, alerts, setup)
        return alerts, setup

    async def load_cases(self, _: int | None = None) -> None:
        query = select(AlertRow)
        async with self._loading, self.core.database.read() as session:
            if self._revision:
                rows = list(await session.scalars(query.where(AlertRow.revision > self._revision)))
                self._revision = max((row.revision for row in rows), default=self._revision)
            else:
                newest = await session.scalar(select(func.max(AlertRow.revision))) or 0
                closed = query.where(AlertRow.closed_at.is_not(None)).order_by(AlertRow.revision.desc())
                rows = list(await session.scalars(query.where(AlertRow.closed_at.is_(None))))
                rows += await session.scalars(closed.limit(MAX_CLOSED_CASES))
                self._revision = newest
            self.cases |= {row.id: case_of(row) for row in rows}
            self._index()

    def _index(self) -> None:
        directory = self.core.access.directory
        closed = sorted((case.closed_at, case.id) for case in self.cases.values() if case.closed_at)
        for _, number in closed[:-MAX_CLOSED_CASES]:
            del self.cases[number]
        by_golem: defaultdict[GolemKey, dict[str, Case]] = defaultdict(dict)
        for case in self.cases.values():
            owned = case.user_id is None or case.user_id in directory.users
            if case.closed_at is None and case.golem_id and case.golem_id in directory.golems and owned:
                by_golem[case.golem_id][case.key] = case
        self.open = dict(by_golem)
        self.version += 1

    async def _load_setup(self, _: int | None = None) -> None:
        thresholds: defaultdict[GolemKey, list[Threshold]] = defaultdict(list)
        channels: defaultdict[int, dict[int, Channel]] = defaultdict(dict)
        async with self.core.database.read() as session:
            for row in await session.scalars(select(ThresholdRow).order_by(ThresholdRow.id)):
                key, rule = GolemKey(row.golem_id), msgspec.json.decode(row.rule, type=Rule)
                thresholds[key].append(Threshold(id=f"t-{row.id}", user_id=row.user_id, golem=key, rule=rule))
            for one in await session.scalars(select(ChannelRow).order_by(ChannelRow.id)):
                channels[one.user_id][one.id] = Channel(
                    name=one.name,
                    kind=ChannelKind(one.kind),
                    topics=frozenset(map(Topic, one.topics.split())),
                    place=one.place,
                    tested_at=one.tested_at,
                    error=one.error,
                )
        self.thresholds, self.channels = dict(thresholds), dict(channels)
        self.version += 1


def case_of(row: AlertRow) -> Case:
    return msgspec.convert(row, Case, from_attributes=True)
