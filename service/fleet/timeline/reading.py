"""Gathers a timeline: picks its Golems, counts and lists each kind of happening, and sums up each Golem."""

import asyncio
import math
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Final

from msgspec.structs import replace
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Integer,
    Label,
    bindparam,
    cast,
    func,
    literal,
    literal_column,
    select,
)
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import InstrumentedAttribute

from golem.fleet import Contribution, doubles
from golem.history import DAY, Trades
from golem.ledger.tally import TradeTally
from golem.state import Gap
from golem.state.kinds import Money
from golem.state.parts import Worth
from golem.timeline import MAX_LISTED, GolemPeriod, Happening, HappeningKind, Lane, Timeline, TimelineQuery
from golem.times import format_duration
from golem.values import Mode
from golem.view import GolemKey, LinkStatus
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.alerts.daily_summary import KEPT_SECONDS
from service.fleet.timeline import navs
from service.fleet.timeline.sources import Source, sources, trade_source
from service.history.buckets import trimmed
from service.history.fleet_query import FleetQuery
from service.history.past.reading import moments_at
from service.history.status_summary import StatusSummary
from service.history.stored import stored_summaries
from service.history.trades import summing
from service.history.trades.rows import GRAINS, joined_spans
from service.store.bulk import chunks, one_of
from service.store.database import Database
from service.store.tables.accounts import GolemRow
from service.store.tables.trades import TallyRow, TradeRow

if TYPE_CHECKING:  # a local verb has no pool, and should not wait for its libraries
    from service.pool.pool import Pool

SLOTS: Final = 240  # along a lane
_SUMS_AT_ONCE: Final = 2000  # stored sums, which are decoded on the loop


async def read_timeline(core: Core, pool: "Pool | None", caller: Caller, query: TimelineQuery) -> Timeline:
    """Answer `query` for those of its Golems that the caller may see. A local verb has no `pool`."""
    asked = None if query.golems is None else set(query.golems)
    roster = [one for one in core.access.roster(caller) if asked is None or one.key in asked]
    keys, now = [one.key for one in roster], time.time()
    summaries = await (pool.status_summaries(keys) if pool else stored_summaries(core.database, keys, now))
    stakes = {
        one.key: summaries[one.key].stake(
            one.simulated, one.place, "" if one.owner == caller.name else one.owner, now
        )
        for one in roster
    }
    if query.absence:
        money = min((stake.money for stake in stakes.values()), key=list(Money).index, default=None)
        stakes = {key: stake for key, stake in stakes.items() if stake.money is money}
    return await _Reading(core.database, query, stakes, summaries, now).timeline(caller.user_id)


class _Reading:
    """One timeline while it is being gathered."""

    def __init__(
        self,
        database: Database,
        query: TimelineQuery,
        stakes: Mapping[GolemKey, Contribution],
        summaries: Mapping[GolemKey, StatusSummary],
        now: float,
    ) -> None:
        self._database, self._query, self._stakes, self._summaries = database, query, stakes, summaries
        self._now, self._until = now, min(now, math.inf if query.until is None else query.until)
        self._since = min(query.since, self._until)
        self._limit = min(max(query.limit, 0), MAX_LISTED)
        self._doubles = doubles(stakes)
        self._keys = [key for key in stakes if key not in self._doubles]
        self._units = {key: stake.worth.unit for key, stake in stakes.items() if stake.worth}

        self._listed: list[Happening] = []
        self._counts: defaultdict[GolemKey, Counter[HappeningKind]] = defaultdict(Counter)
        self._marks: defaultdict[GolemKey, list[tuple[float, HappeningKind, int]]] = defaultdict(list)
        self._stretches: defaultdict[GolemKey, list[tuple[float, float, HappeningKind]]] = defaultdict(list)
        self._tallies: defaultdict[GolemKey, dict[str, TradeTally]] = defaultdict(dict)

    async def timeline(self, user_id: int) -> Timeline:
        query, period = self._query, (self._since, self._until, self._now)
        if HappeningKind.GAP in query.kinds:
            await self._read_gaps()
        if HappeningKind.TRADE in query.kinds:
            await self._sum_trades()
        async with self._database.read() as session:
            for source in sources(query, self._keys, list(self._doubles), user_id):
                if source.kind in query.kinds:
                    await self._read(session, source)
            if any(counts[HappeningKind.TRADE] for counts in self._counts.values()):
                await self._read_trades(session)
            listed = sorted(self._listed, key=lambda one: -one.at)
            if not query.absence:
                listed = await navs.with_navs(session, self._units, listed, self._now)
            units = {key: unit for key, unit in self._units.items() if key not in self._doubles}
            courses = await navs.courses(session, units, *period) if query.lanes else {}
        opening, closing = await self._navs_at(units, end=False), await self._navs_at(units, end=True)
        totals = sum(self._counts.values(), Counter[HappeningKind]())
        return Timeline(
            since=self._since,
            until=self._until,
            happenings=tuple(listed),
            counts=_gravest_first(totals),
            golems=tuple(
                self._period(key, opening.get(key), closing.get(key), courses.get(key, ()))
                for key in self._keys
            ),
            notes=self._notes(),
        )

    async def _read(self, session: AsyncSession, source: Source) -> None:
        wanted, found = source.within(self._since, self._until), False
        for key, at, count in await self._by_slot(session, source.table, source.at, func.count(), wanted):
            self._counts[key][source.kind] += count
            self._marks[key].append((at, source.kind, count))
            found = True
        if found:
            await self._list(session, source, wanted)
        if found and self._query.lanes and source.kind is HappeningKind.MAINTENANCE:
            spans = select(source.table.golem_id, source.at, source.until).where(*wanted)
            for key, start, end in await session.execute(spans):
                self._stretches[self._doubles.get(key, key)].append((start, end, source.kind))

    async def _list(self, session: AsyncSession, source: Source, wanted: Sequence[Any]) -> None:
        # Sorting ids alone lets the database leave the bodies of all but the newest unread.
        (key,) = source.table.__table__.primary_key
        order = (source.at.desc(), key.desc())
        newest = select(key).where(*wanted).order_by(*order).limit(self._limit).correlate(None)
        rows = await session.execute(select(source.table.__table__).where(key.in_(newest)).order_by(*order))
        self._listed += await asyncio.to_thread(lambda: [source.happening(row) for row in rows])

    async def _by_slot(
        self, session: AsyncSession, table: Any, at: Any, count: Any, wanted: Sequence[ColumnElement[bool]]
    ) -> list[tuple[GolemKey, float, int]]:
        """Count rows by Golem and, for lanes, by slot. A double's rows go to the Golem that counts."""
        step = max(math.ceil((self._until - self._since) / SLOTS), 1)
        query = select(table.golem_id, _slot(at) if self._query.lanes else literal(0).label("slot"), count)
        query = query.where(*wanted).group_by(table.golem_id, literal_column("slot"))
        rows = await session.execute(query, {"seconds": step})
        return [
            (self._doubles.get(key, key), min(max((slot + 0.5) * step, self._since), self._until), int(found))
            for key, slot, found in rows.all()
        ]

    async def _sum_trades(self) -> None:
        log = Trades(since=max(self._since, 1e-9), until=self._until)
        days = min((self._until - self._since) / DAY, 400)
        for some in chunks(self._keys, max(int(_SUMS_AT_ONCE // (days + 48)), 1)):
            for (key, life, unit), tally in (await summing.by_trader(self._database, some, log)).items():
                if self._is_present(key, life):
                    own = self._tallies[key]
                    own[unit] = TradeTally.sum([own.get(unit, TradeTally()), tally])
                self._counts[key][HappeningKind.TRADE] += tally.trades

    def _is_present(self, key: GolemKey, life: str | None) -> bool:
        """Whether this is the id of the Golem that now answers at the address, as far as we know."""
        return not life or self._summaries[key].golem_id in (None, life)

    async def _read_trades(self, session: AsyncSession) -> None:
        source, since, until = trade_source(self._keys), self._since, self._until
        await self._list(session, source, source.within(await self._newest_trades_since(session), until))
        if not self._query.lanes:
            return
        hour = GRAINS["hour"]
        if until - since < SLOTS * hour / 2:
            slots = await self._by_slot(
                session, TradeRow, TradeRow.at, func.count(), source.within(since, until)
            )
        else:
            hours = (one_of(TallyRow.golem_id, self._keys), TallyRow.facet == "hour")
            wanted = (*hours, TallyRow.start.between(int(since - since % hour), int(until)))
            slots = await self._by_slot(session, TallyRow, TallyRow.start, func.sum(TallyRow.trades), wanted)
        for key, at, count in slots:
            self._marks[key].append((at, HappeningKind.TRADE, count))

    async def _newest_trades_since(self, session: AsyncSession) -> float:
        """A time after which there are enough trades to list, so that a year of them need not be sorted."""
        source, span = trade_source(self._keys), float(GRAINS["hour"])
        while self._until - span > self._since:
            count = select(func.count()).where(*source.within(self._until - span, self._until))
            if (await session.scalar(count) or 0) >= self._limit:
                return self._until - span
            span *= 8
        return self._since

    async def _read_gaps(self) -> None:
        """Read the closed gaps, and add the open one of each Golem that we don't hear."""
        gaps = await FleetQuery(self._database, self._keys).gaps(self._since, self._until)
        unheard = {
            key: summary
            for key in self._keys
            if (summary := self._summaries[key]).link is not LinkStatus.LIVE and summary.mode is not Mode.DEAD
        }
        async with self._database.read() as session:
            added = await session.execute(
                select(GolemRow.id, GolemRow.created_at).where(one_of(GolemRow.id, unheard))
            )
        for number, added_at in added:
            summary = unheard[key := GolemKey(number)]
            if (at := summary.heard_at or added_at) <= self._until:
                gaps.append((key, Gap("", at, reason=summary.reason or summary.link)))
        for key, gap in gaps:
            end = self._until if not gap.id else min(gap.until or gap.at, self._until)
            self._counts[key][HappeningKind.GAP] += 1
            self._stretches[key].append((max(gap.at, self._since), max(end, self._since), HappeningKind.GAP))
        self._listed += [_gap(*one) for one in sorted(gaps, key=lambda one: -one[1].at)[: self._limit]]

    async def _navs_at(self, units: navs.Units, *, end: bool) -> dict[GolemKey, Worth]:
        """The NAVs at one end of the period: as `status` gave them then, or else the nearest inside it."""
        if end and self._until == self._now:
            return {key: worth for key in units if (worth := self._stakes[key].worth)}
        moments = await moments_at(self._database, units, self._until if end else self._since)
        # Another Golem's NAV is no start for this one's.
        units = {
            key: unit
            for key, unit in units.items()
            if self._is_present(key, moments[key].view.state.identity.golem_id)
        }
        found = {
            key: worth
            for key, moment in moments.items()
            if key in units
            and moment.watched
            and moment.view.link.status is LinkStatus.LIVE
            and (worth := moment.view.state.performance.worth)
            and worth.unit == units[key]
        }
        lacking = {key: unit for key, unit in units.items() if key not in found}
        async with self._database.read() as session:
            return found | await navs.nearest(session, lacking, self._since, self._until, self._now, last=end)

    def _period(
        self, key: GolemKey, first: Worth | None, last: Worth | None, course: Sequence[tuple[float, float]]
    ) -> GolemPeriod:
        if first and last and trimmed(first.amount) == trimmed(last.amount):
            first = replace(first, amount=last.amount)  # a bucket's rounding is no change
        stretches = self._stretches[key]
        outages = joined_spans((a, b) for a, b, kind in stretches if kind is HappeningKind.GAP)
        period = GolemPeriod(
            golem=key,
            money=self._stakes[key].money,
            doubles=tuple(double for double, counted in self._doubles.items() if counted == key),
            unit=self._units.get(key, ""),
            nav_open=first.amount if first else None,
            nav_open_at=first.at if first else None,
            nav_close=last.amount if last else None,
            nav_close_at=last.at if last else None,
            counts=_gravest_first(self._counts[key]),
            tallies=self._tallies[key],
            outage_seconds=sum(end - start for start, end in outages),
        )
        if not self._query.lanes:
            return period
        lane = Lane(navs=tuple(course), marks=tuple(self._marks[key]), stretches=tuple(stretches))
        return replace(period, lane=lane)

    def _notes(self) -> tuple[str, ...]:
        if HappeningKind.ALERT in self._query.kinds and self._now - self._since > KEPT_SECONDS + DAY / 2:
            return (f"closed alerts are kept for {KEPT_SECONDS / DAY:.0f} days",)
        return ()


def _gravest_first(counts: Counter[HappeningKind]) -> dict[HappeningKind, int]:
    return {kind: counts[kind] for kind in HappeningKind if counts[kind]}


def _gap(key: GolemKey, gap: Gap) -> Happening:
    """A gap with no id is still open."""
    if gap.until is None:
        length = "of unknown length" if gap.id else "until now"
    else:
        length = f"for {format_duration(gap.until - gap.at)}"
    return Happening(
        kind=HappeningKind.GAP,
        golem=key,
        record_id=gap.id,
        at=gap.at,
        until=gap.until,
        ongoing=not gap.id,
        text=f"{length}: {gap.reason}",
    )


@cache
def _slot(at: InstrumentedAttribute[Any]) -> Label[int]:
    """Which slot of so many `seconds` a time is in. Built anew each time, it would leave reference cycles."""
    return (cast(at, BigInteger) // bindparam("seconds", type_=Integer)).label("slot")
