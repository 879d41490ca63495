"""Cases, thresholds, windows and channels, kept in memory by every process and answered at once.

A change is made here first, and stored afterwards. Until then it lies over whatever the store says.
"""

import asyncio
import dataclasses
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any, Final, Self

import msgspec
import structlog
from cachetools import LRUCache
from msgspec.structs import asdict, replace
from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.alerts import Alerts, Channel, ChannelKind, Rule, Setup, Severity, Threshold, Topic
from golem.oncall import Escalation, OnCall, Window
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.alerts.answers import SendResult
from service.alerts.channel_cache import CachedChannel
from service.alerts.incidents import alerts_for
from service.alerts.outbox import Outbox
from service.alerts.records import AlertRecord
from service.alerts.targets import sealed_fields
from service.alerts.windows import windows_after
from service.base.tasks import Tasks
from service.cluster.lease_assignment import LOTS, lot_of
from service.store.counters import read_counter
from service.store.tables.accounts import UserRow
from service.store.tables.alerts import AlertRow, ChannelRow, EscalationRow, ThresholdRow

ALERTS: Final = "alerts"
SETUP: Final = "alert-setup"
MAX_CLOSED_CASES: Final = 2000
MAX_RECENT_ALERTS: Final = 100
MAX_KEPT_ANSWERS: Final = 4096
MAX_UNSAVED_CASES: Final = 10_000  # past it the oldest closed ones are never stored

_VersionedAnswer = tuple[int, object, Alerts, Setup, OnCall]  # after their version and roster
Fields = dict[str, Any]  # of a row; those of a new row include its id
CachedChannelChange = tuple[bytes | None, Fields]  # it holds only while the channel has that sealed secret

log = structlog.get_logger()

_DOORS: Final = {
    kind.value: Channel(name=kind.value, kind=kind, topics=kind.usual_topics)
    for kind in ChannelKind
    if kind.is_door
}


class AlertCache:
    def __init__(self, core: Core) -> None:
        self.core = core
        self.cases: dict[int, AlertRecord] = {}
        self.open: dict[GolemKey | None, dict[str, AlertRecord]] = {}  # under None, those about Bardo itself
        self.dormant: dict[tuple[GolemKey | None, str], AlertRecord] = {}  # by Golem and key
        self.thresholds: dict[GolemKey, list[Threshold]] = {}
        self.windows: dict[GolemKey, list[Window]] = {}  # those that had not ended when they were read
        self.escalations: dict[GolemKey, Escalation] = {}
        self.channels: dict[int, dict[int, Channel]] = {}  # by user, then by id
        self.cached_channels: dict[int, CachedChannel] = {}  # by channel
        self.tried_at: dict[int, float] = {}  # when each was last tested here
        self.outbox = Outbox()
        self.sender: str | None = None  # this worker's name; None in a process that delivers nothing
        self.shared = False  # other workers open cases too
        self.unsaved_cases: dict[int, Fields] = {}
        self.unsaved_channels: dict[int, CachedChannelChange] = {}
        self.unsaved_audits: list[Callable[[AsyncSession], None]] = []
        self.saving = asyncio.Lock()
        self.save_wanted = asyncio.Event()
        self.tasks = Tasks()
        self.version = 0
        self._revision = self._last_id = 0
        self._loading = asyncio.Lock()
        self._answers = LRUCache[tuple[Caller, ChannelKind], _VersionedAnswer](MAX_KEPT_ANSWERS)
        self._acknowledged: set[tuple[int, float | None]] = set()
        self._listeners: list[Callable[[AlertRecord], None]] = []

    @classmethod
    async def load(cls, core: Core) -> Self:
        cache = cls(core)
        core.changes.listen(ALERTS, cache.load_cases)
        core.changes.listen(SETUP, cache._load_setup)
        core.access.on_change(cache._index)
        await cache.load_cases()
        await cache._load_setup()
        return cache

    def alerts_of(self, caller: Caller, door: ChannelKind = ChannelKind.TERMINAL) -> Alerts:
        """Return the caller's alerts, as the same object until they change."""
        return self._answer(caller, door)[0]

    def setup_of(self, caller: Caller) -> Setup:
        return self._answer(caller, ChannelKind.TERMINAL)[1]

    def on_call_of(self, caller: Caller) -> OnCall:
        return self._answer(caller, ChannelKind.TERMINAL)[2]

    def in_maintenance(self, now: float) -> set[GolemKey]:
        return {key for key, windows in self.windows.items() if any(one.covers(now) for one in windows)}

    def open_counts(self) -> Counter[Severity]:
        """Count all users' open incidents by severity. Their alerts about the store count as one."""
        worst: dict[int, Severity] = {}
        for cases in self.open.values():
            for case in cases.values():
                number = 0 if case.topic is Topic.STORE else case.number
                worst[number] = max(case.severity, worst.get(number, Severity.INFO))
        return Counter(worst.values())

    def channels_of(self, user_id: int) -> Mapping[str, Channel]:
        return _DOORS | {channel.name: channel for channel in self.channels.get(user_id, {}).values()}

    @property
    def has_unsaved(self) -> bool:
        unsaved = (self.unsaved_cases, self.unsaved_channels, self.unsaved_audits)
        return any((*unsaved, self.outbox.unsaved, self.outbox.to_delete))

    def on_acknowledged(self, listener: Callable[[AlertRecord], None]) -> None:
        """Call `listener` with each case that is acknowledged, in whichever process, now or later."""
        self._listeners.append(listener)
        for case in list(self.cases.values()):
            if case.acknowledged_by:
                listener(case)

    def user_of(self, key: GolemKey | None, user_id: int | None) -> int:
        """The user whose lease covers a case: its Golem's owner, or else its reader."""
        golem = self.core.access.golems.get(key) if key else None
        return golem.owner_id if golem else user_id or 0

    def add(self, fields: Fields) -> AlertRecord:
        """Open a case under the next free id. Call `announce` after a batch of changes."""
        self._last_id += 1
        if self.shared:  # each lease has ids of its own, so that workers need no store to keep them apart
            lot = lot_of(self.user_of(fields["golem_id"], fields["user_id"]))
            self._last_id += (lot - self._last_id) % LOTS
        case = self.cases[self._last_id] = AlertRecord(id=self._last_id, **fields)
        self.unsaved_cases[case.id] = asdict(case)
        return case

    def change(self, case: AlertRecord, fields: Mapping[str, Any]) -> AlertRecord:
        case = self.cases[case.id] = replace(self.cases.get(case.id, case), **fields)
        self.unsaved_cases[case.id] = self.unsaved_cases.get(case.id, {}) | dict(fields)
        return case

    def announce(self) -> None:
        """Show the changes so far, and have them stored."""
        if (surplus := len(self.unsaved_cases) - MAX_UNSAVED_CASES) > 0:
            closed = [n for n, fields in self.unsaved_cases.items() if "id" in fields and fields["closed_at"]]
            for number in closed[:surplus]:
                del self.unsaved_cases[number]
        self._index()
        self.save_wanted.set()

    def note_attempt(
        self,
        channel: CachedChannel,
        attempt: SendResult,
        *,
        not_before: float | None = None,
        proves: bool = False,
    ) -> None:
        """Keep what an attempt showed of its channel. If it `proves`, its success counts as a test."""
        present = self.cached_channels.get(channel.id)
        if present is None or present.sealed != channel.sealed:
            return  # it was removed or given a new secret meanwhile
        fields: Fields = {} if not_before is None else {"not_before": not_before}
        if attempt.error != self.channels[channel.user_id][channel.id].error:
            said = "channel is failing" if attempt.error else "channel works again"
            log.warning(said, channel=channel.name, reason=attempt.error)
            fields["error"] = attempt.error
        if proves and not attempt.error:
            fields["tested_at"] = time.time()
        if attempt.moved_to:
            fields |= sealed_fields(self.core.keyring.sealer, channel.user_id, channel.id, attempt.moved_to)
            fields["place"] = attempt.moved_to.chat
            present = dataclasses.replace(present, target=attempt.moved_to)
        if fields:
            _, earlier = self.unsaved_channels.get(channel.id, (None, {}))
            self.unsaved_channels[channel.id] = (channel.sealed, earlier | fields)
            self._overlay(present)
            self.version += 1
            self.save_wanted.set()

    async def note_saved(
        self,
        cases: Mapping[int, Fields],
        cached_channels: Mapping[int, CachedChannelChange],
        taken: Collection[int],
    ) -> None:
        """Forget the changes that are now in the store. Cases whose ids were `taken` get others."""
        async with self._loading:  # or a read from before the commit would undo them
            for number, saved in cases.items():
                fields = self.unsaved_cases.pop(number, {})
                if number in taken:
                    self.cases.pop(number, None)
                    self._revision = 0  # the row that has its id was passed over
                    self._last_id = max(self._last_id, *taken)
                    self.add({name: one for name, one in (fields or saved).items() if name != "id"})
                elif later := {name: new for name, new in fields.items() if saved.get(name, ...) != new}:
                    self.unsaved_cases[number] = later
            for channel_id, change in cached_channels.items():
                if self.unsaved_channels.get(channel_id) is change:
                    del self.unsaved_channels[channel_id]

    def _answer(self, caller: Caller, door: ChannelKind) -> tuple[Alerts, Setup, OnCall]:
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
        thresholds = (t for one in roster for t in self.thresholds.get(one.key, ()))
        setup = Setup(
            tuple(channels.values()), tuple(t for t in thresholds if t.user_id in (None, caller.user_id))
        )
        windows = (window for one in roster for window in self.windows.get(one.key, ()))
        on_call = OnCall(
            tuple(sorted(windows, key=lambda window: window.starts_at)),
            tuple(self.escalations[one.key] for one in roster if one.key in self.escalations),
        )
        if kept:
            alerts, setup = kept[2] if kept[2] == alerts else alerts, kept[3] if kept[3] == setup else setup
            on_call = kept[4] if kept[4] == on_call else on_call
        self._answers[caller, door] = (self.version, roster, alerts, setup, on_call)
        return alerts, setup, on_call

    async def load_cases(self, _: int | None = None) -> None:
        query = select(AlertRow)
        async with self._loading, self.core.database.read() as session:
            if self._revision:
                rows = list(await session.scalars(query.where(AlertRow.revision > self._revision)))
                self._revision = max((row.revision for row in rows), default=self._revision)
            else:
                newest = await session.scalar(select(func.max(AlertRow.revision))) or 0
                closed = query.where(AlertRow.closed_at.is_not(None)).order_by(AlertRow.revision.desc())
                unfinished = AlertRow.closed_at.is_(None) | AlertRow.snoozed_stage.is_not(None)
                rows = list(await session.scalars(query.where(unfinished)))
                rows += await session.scalars(closed.limit(MAX_CLOSED_CASES))
                self._revision = newest
                self._last_id = max(self._last_id, await _last_id(session))
            for row in rows:
                self._last_id = max(self._last_id, row.id)
                if "id" not in (unsaved := self.unsaved_cases.get(row.id, {})):
                    self.cases[row.id] = replace(
                        msgspec.convert(row, AlertRecord, from_attributes=True), **unsaved
                    )
            self._index()

    def _index(self) -> None:
        directory = self.core.access.directory
        ended = [case for case in self.cases.values() if case.closed_at]
        self.dormant = {(case.golem_id, case.key): case for case in ended if case.is_dormant}
        closed = sorted((case.closed_at, case.id) for case in ended if not case.is_dormant)
        for _, number in closed[:-MAX_CLOSED_CASES]:
            del self.cases[number]
        by_golem: defaultdict[GolemKey | None, dict[str, AlertRecord]] = defaultdict(dict)
        for case in self.cases.values():
            owned = case.user_id is None or case.user_id in directory.users
            registered = case.golem_id is None or case.golem_id in directory.golems
            if case.closed_at is None and registered and owned:
                by_golem[case.golem_id][case.key] = case
        self.open = dict(by_golem)
        self.version += 1
        answered = {(case.id, case.acknowledged_at) for case in self.cases.values() if case.acknowledged_by}
        news, self._acknowledged = answered - self._acknowledged, answered
        for case in [self.cases[number] for number, _ in news]:
            for listener in self._listeners:
                listener(case)

    async def _load_setup(self, _: int | None = None) -> None:
        thresholds: defaultdict[GolemKey, list[Threshold]] = defaultdict(list)
        channels: defaultdict[int, dict[int, Channel]] = defaultdict(dict)
        cached_channels: dict[int, CachedChannel] = {}
        with_users = select(ChannelRow, UserRow.created_at).join(UserRow).order_by(ChannelRow.id)
        async with self._loading, self.core.database.read() as session:
            for row in await session.scalars(select(ThresholdRow).order_by(ThresholdRow.id)):
                thresholds[GolemKey(row.golem_id)].append(threshold_of(row))
            self.windows = await windows_after(session, time.time())
            self.escalations = await _load_escalations(session)
            for one, created_at in await session.execute(with_users):
                channel = self.cached_channels.get(one.id)
                if channel is None or channel.sealed != one.sealed_target:
                    channel = CachedChannel.of(one, created_at, self.core.keyring.sealer)
                cached_channels[one.id] = dataclasses.replace(channel, not_before=one.not_before)
                channels[one.user_id][one.id] = Channel(
                    name=one.name,
                    kind=ChannelKind(one.kind),
                    topics=frozenset(map(Topic, one.topics.split())),
                    place=one.place,
                    tested_at=one.tested_at,
                    error=one.error,
                )
            self.thresholds, self.channels, self.cached_channels = (
                dict(thresholds),
                dict(channels),
                cached_channels,
            )
            for channel_id, (sealed, _fields) in list(self.unsaved_channels.items()):
                if channel_id in cached_channels and cached_channels[channel_id].sealed == sealed:
                    self._overlay(cached_channels[channel_id])
                else:
                    del self.unsaved_channels[channel_id]
            self.version += 1
            self.outbox.changed.set()

    def _overlay(self, channel: CachedChannel) -> None:
        """Show a channel with the changes that the store has yet to get."""
        _, fields = self.unsaved_channels[channel.id]
        self.cached_channels[channel.id] = dataclasses.replace(
            channel, not_before=fields.get("not_before", channel.not_before)
        )
        shown = {name: fields[name] for name in ("error", "tested_at", "place") if name in fields}
        channels = self.channels[channel.user_id]
        channels[channel.id] = replace(channels[channel.id], **shown)


def threshold_of(row: ThresholdRow) -> Threshold:
    key, rule = GolemKey(row.golem_id), msgspec.json.decode(row.rule, type=Rule)
    return Threshold(id=f"t-{row.id}", user_id=row.user_id, golem=key, rule=rule, by=row.author)


async def _load_escalations(session: AsyncSession) -> dict[GolemKey, Escalation]:
    named = select(EscalationRow.golem_id, UserRow.name, EscalationRow.seconds).join(UserRow)
    return {
        GolemKey(key): Escalation(golem=GolemKey(key), to=name, seconds=seconds)
        for key, name, seconds in await session.execute(named)
    }


async def _last_id(session: AsyncSession) -> int:
    """Return the highest id ever given to an alert, so that an old page's id never names a new one."""
    connection, table = await session.connection(), AlertRow.metadata.tables[AlertRow.__tablename__]
    return max(
        await connection.run_sync(read_counter, table), await session.scalar(func.max(AlertRow.id)) or 0
    )
