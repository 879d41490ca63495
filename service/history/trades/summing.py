"""Answers `TradeTotals` and `Profit`: from the stored sums where they serve, else by walking the trades."""

import asyncio
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import UTC, date, tzinfo
from itertools import accumulate
from typing import Any, Final, NamedTuple

from sqlalchemy import ColumnElement, and_, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.history import Trades
from golem.ledger.queries import (
    MAX_LINES,
    PERIODS,
    Course,
    Grouping,
    Sums,
    SumsRow,
    TradeTotals,
    period_bounds,
    period_of,
)
from golem.ledger.tally import TradeTally
from golem.view import GolemKey
from service.base.tasks import off_loop_if
from service.history.trades.listing import (
    Lives,
    conditions,
    count_until,
    gaps_of,
    lives_of,
    selects_all,
    tallies_of,
)
from service.history.trades.rows import GRAINS, WEEK, decode_tally, decode_trade, joined_spans, weekly
from service.history.trades.scanning import ScanTotals, TradeScans
from service.store.bulk import chunks
from service.store.database import Database
from service.store.tables.trades import TallyRow, TradeRow

MAX_POINTS: Final = 600  # of a chart
SPANS_AT_ONCE: Final = 100  # in one statement
_OF_EVERY_TRADE: Final = (Grouping.KIND, Grouping.ASSET, Grouping.TAG, Grouping.VENUE)
_END_OF_TIME: Final = 200_000_000_000

Span = tuple[float, float]  # from the first up to, but not including, the second
ByTrader = dict[tuple[GolemKey, str, str], TradeTally]  # with a life and a unit


class TallyPart(NamedTuple):
    """The sums of a day, an hour or one trade, with the time at which it begins."""

    golem: GolemKey
    life: str
    unit: str
    at: float
    tally: TradeTally


class _Groups:
    """Tallies gathered by key and unit."""

    def __init__(self) -> None:
        self.parts: defaultdict[tuple[str, str], list[TradeTally]] = defaultdict(list)

    def lines(self) -> list[SumsRow]:
        """Return a line for each key and unit, the most traded first."""
        lines = (SumsRow(key, unit, TradeTally.sum(tallies)) for (key, unit), tallies in self.parts.items())
        return sorted(lines, key=lambda line: (-line.tally.trades, line.key, line.unit))


async def totals(database: Database, walks: TradeScans, key: GolemKey, question: TradeTotals) -> Sums:
    log, by, zone = question.log, question.by, question.zone or UTC
    limit = min(max(question.limit, 1), MAX_LINES)
    stored = selects_all(log, but_by_time=True)
    async with database.read() as session:
        sums = _StoredSums(session, key, await lives_of(session, key, log), log)
        other_lives = await sums.in_other_lives()
        gaps = tuple(gap for _, gap in await gaps_of(session, [key], log))
        version = None if stored else await sums.version()
        if stored and by is not None and by in _OF_EVERY_TRADE and sums.has_period:
            lines = await sums.by_name(by, limit)
            whole = _by_unit(lines)
        elif stored:
            whole, lines = await sums.whole(), []
            if by is not None:
                lines = await (sums.by_period(by, zone, limit) if by in PERIODS else sums.by_name(by, limit))
    if not stored:
        whole, lines = await asyncio.to_thread(_regrouped, await walks.of(key, log, version), by, zone)
    if by in PERIODS:
        lines.sort(key=lambda line: line.key, reverse=True)
    more = len(lines) > limit
    return Sums(
        totals=tuple(whole), lines=tuple(lines[:limit]), more=more, other_lives=other_lives, gaps=gaps
    )


async def by_trader(database: Database, keys: Sequence[GolemKey], log: Trades) -> ByTrader:
    """The sums of many Golems at once. Of `log` it heeds only the period."""
    grouped: defaultdict[tuple[GolemKey, str, str], list[TradeTally]] = defaultdict(list)
    async with database.read() as session:
        for part in await _parts_of(session, keys, None, log):
            grouped[part.golem, part.life, part.unit].append(part.tally)
    return {place: TradeTally.sum(tallies) for place, tallies in grouped.items()}


async def profit(database: Database, walks: TradeScans, key: GolemKey, log: Trades) -> tuple[Course, ...]:
    async with database.read() as session:
        sums = _StoredSums(session, key, await lives_of(session, key, log), log)
        steps = await sums.steps() if selects_all(log, but_by_time=not log.since) else []
        version = None if steps else await sums.version()
    steps = steps or (await walks.of(key, log, version)).steps
    return await off_loop_if(len(steps) > MAX_POINTS, _courses, steps)


def _courses(steps: Iterable[tuple[float, str, float]]) -> tuple[Course, ...]:
    by_unit: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for at, unit, pnl in steps:
        by_unit[unit].append((at, pnl))
    courses = []
    for unit, own in by_unit.items():
        times, sums = [at for at, _ in own], list(accumulate(pnl for _, pnl in own))
        kept = sorted({0, *range(len(own) - 1, 0, -math.ceil(len(own) / MAX_POINTS))})
        courses.append(Course(unit, tuple(times[i] for i in kept), tuple(sums[i] for i in kept)))
    return tuple(courses)


def _regrouped(walked: ScanTotals, by: Grouping | None, zone: tzinfo) -> tuple[list[SumsRow], list[SumsRow]]:
    whole, groups = _Groups(), _Groups()
    for (unit, names), tally in walked.by_names.items():
        whole.parts["", unit].append(tally)
        if by is not None and (name := dict(names).get(by)) is not None:
            groups.parts[name, unit].append(tally)
    if by is not None and by in PERIODS:
        for (unit, start), tally in walked.by_slot.items():
            groups.parts[period_of(start, by, zone).isoformat(), unit].append(tally)
    return whole.lines(), groups.lines()


def _by_unit(lines: Iterable[SumsRow]) -> list[SumsRow]:
    groups = _Groups()
    for line in lines:
        groups.parts["", line.unit].append(line.tally)
    return groups.lines()


def _named_lines(tallies: Sequence[Any], trades: Sequence[Any]) -> list[SumsRow]:
    groups = _Groups()
    for name, unit, body in tallies:
        groups.parts[name, unit].append(decode_tally(body))
    for name, unit, body in trades:
        groups.parts[name, unit].append(TradeTally.of(decode_trade(body)))
    return groups.lines()


class _StoredSums:
    """Reads one Golem's stored sums. Of `log` it heeds only the period."""

    def __init__(self, session: AsyncSession, key: GolemKey, lives: Lives, log: Trades) -> None:
        self._session, self._key, self._lives = session, key, lives
        self._log, self.has_period = log, bool(log.since) or log.until is not None

    async def version(self) -> Hashable:
        return self._lives, frozenset(
            await self._rows(Grouping.KIND, TallyRow.name, TallyRow.unit, TallyRow.body)
        )

    async def in_other_lives(self) -> int:
        if not self._lives or self._log.lives != "present":
            return 0
        others = (
            *tallies_of([self._key], None, Grouping.KIND),
            *(TallyRow.life != one for one in self._lives),
        )
        return int(await self._session.scalar(select(func.sum(TallyRow.trades)).where(*others)) or 0)

    async def whole(self) -> list[SumsRow]:
        groups = _Groups()
        for part in await _parts_of(self._session, [self._key], self._lives, self._log):
            groups.parts["", part.unit].append(part.tally)
        return groups.lines()

    async def by_name(self, by: Grouping, limit: int) -> list[SumsRow]:
        """Sum by name. Past `limit` it gives at least one more line, if there is one."""
        if self.has_period:
            return await self._by_name_in_period(by)
        wanted = tallies_of([self._key], self._lives, by)
        most = select(TallyRow.name).where(*wanted).group_by(TallyRow.name)
        most = most.order_by(func.sum(TallyRow.trades).desc(), TallyRow.name).limit(limit + 1)
        query = select(TallyRow.name, TallyRow.unit, TallyRow.body).where(*wanted, TallyRow.name.in_(most))
        groups = _Groups()
        for name, unit, body in await self._session.execute(query):
            groups.parts[name, unit].append(decode_tally(body))
        return groups.lines()

    async def _by_name_in_period(self, by: Grouping) -> list[SumsRow]:
        """Every name's line: from the whole weeks' stored sums, and the trades at the period's ends."""
        weeks, ends = _cut([_span_of(self._log)], WEEK)
        stored: Sequence[Any] = ()
        single: Sequence[Any] = ()
        if weeks:
            within = _within(TallyRow.start, weeks, *tallies_of([self._key], self._lives, weekly(by)))
            query = select(TallyRow.name, TallyRow.unit, TallyRow.body).where(within)
            stored = (await self._session.execute(query)).all()
        if ends:
            name = getattr(TradeRow, by)
            wanted = (*conditions([self._key], self._lives, Trades()), name.is_not(None))
            trades = select(name, TradeRow.unit, TradeRow.body).where(_within(TradeRow.at, ends, *wanted))
            single = (await self._session.execute(trades)).all()
        return await asyncio.to_thread(_named_lines, stored, single)

    async def by_period(self, by: Grouping, zone: tzinfo, limit: int) -> list[SumsRow]:
        """The latest periods that have a trade; past `limit`, at least one more if there is one."""
        (since, until), day = _span_of(self._log), GRAINS["day"]
        starts = sorted({start for (start,) in await self._rows("day", TallyRow.start)}, reverse=True)
        periods: set[date] = set()
        lines: list[SumsRow] = []
        # A UTC day lies in one or two of the zone's periods, and one of the two may prove empty.
        for some in chunks([start for start in starts if since - day < start < until], limit + 1):
            found = {period_of(start + step, by, zone) for start in some for step in (0, day - 1)} - periods
            periods |= found
            bounds = {first: period_bounds(first, by, zone) for first in found}
            spans = {(max(a, since), min(round(b), until)): str(first) for first, (a, b) in bounds.items()}
            lines += await self._between({span: name for span, name in spans.items() if span[0] < span[1]})
            if len(lines) > limit:
                break
        return lines

    async def steps(self) -> list[tuple[float, str, float]]:
        """What each hour or day realised, by its end. Empty while single trades are few enough to draw."""
        if await count_until(self._session, self._key, self._lives, self._log.until) <= MAX_POINTS:
            return []
        times = select(TradeRow.at).where(*conditions([self._key], self._lives, self._log)).limit(1)
        first = await self._session.scalar(times.order_by(TradeRow.at)) or 0.0
        last = await self._session.scalar(times.order_by(TradeRow.at.desc())) or 0.0
        grain = "hour" if last - first <= 2 * MAX_POINTS * GRAINS["hour"] else "day"
        seconds, keys = GRAINS[grain], [self._key]
        cut = last // seconds * seconds  # the period may end inside its last hour or day
        whole = and_(*tallies_of(keys, self._lives, grain), TallyRow.start < cut)
        parts = await _stored_parts(self._session, whole)
        parts += await parts_in(self._session, keys, self._lives, [(cut, _span_of(self._log)[1])])
        gains: defaultdict[tuple[float, str], float] = defaultdict(float)
        for part in parts:
            gains[min(part.at + seconds, last), part.unit] += float(part.tally.realised or 0)
        ends = sorted((at, unit, gain) for (at, unit), gain in gains.items())
        return [(first, ends[0][1], 0.0), *ends]

    async def _between(self, names: dict[Span, str]) -> list[SumsRow]:
        spans, groups = sorted(names), _Groups()
        starts = [since for since, _ in spans]
        for part in await parts_in(self._session, [self._key], self._lives, spans):
            groups.parts[names[spans[bisect_right(starts, part.at) - 1]], part.unit].append(part.tally)
        return groups.lines()

    async def _rows(self, facet: str, *columns: Any) -> list[tuple[Any, ...]]:
        query = select(*columns).where(*tallies_of([self._key], self._lives, facet))
        return [tuple(row) for row in await self._session.execute(query)]


def _span_of(log: Trades) -> Span:
    last = _END_OF_TIME if log.until is None else min(log.until, _END_OF_TIME)
    return log.since or 0.0, math.nextafter(last, math.inf)


async def _parts_of(
    session: AsyncSession, keys: Sequence[GolemKey], lives: Lives, log: Trades
) -> list[TallyPart]:
    """Sums that together hold each trade of the log's period once."""
    if log.since or log.until is not None:
        return await parts_in(session, keys, lives, [_span_of(log)])
    return await _stored_parts(session, and_(*tallies_of(keys, lives, Grouping.KIND)))


async def parts_in(
    session: AsyncSession, keys: Sequence[GolemKey], lives: Lives, spans: list[Span]
) -> list[TallyPart]:
    """Covers spans that don't overlap with the coarsest sums that lie wholly inside one, then with trades."""
    parts: list[TallyPart] = []
    for grain, seconds in GRAINS.items():
        inside, spans = _cut(spans, seconds)
        for some in chunks(joined_spans(inside), SPANS_AT_ONCE):
            parts += await _stored_parts(
                session, _within(TallyRow.start, some, *tallies_of(keys, lives, grain))
            )
    for some in chunks(joined_spans(spans), SPANS_AT_ONCE):
        within = _within(TradeRow.at, some, *conditions(keys, lives, Trades()))
        rows = (await session.execute(select(TradeRow.golem_id, TradeRow.body).where(within))).all()
        parts += await asyncio.to_thread(_single_parts, rows) if rows else []
    return parts


async def _stored_parts(session: AsyncSession, wanted: ColumnElement[bool]) -> list[TallyPart]:
    query = select(TallyRow.golem_id, TallyRow.life, TallyRow.unit, TallyRow.start, TallyRow.body)
    rows = await session.execute(query.where(wanted))
    return [
        TallyPart(GolemKey(key), life, unit, at, decode_tally(body)) for key, life, unit, at, body in rows
    ]


def _single_parts(rows: Sequence[Any]) -> list[TallyPart]:
    trades = ((key, decode_trade(body)) for key, body in rows)
    return [TallyPart(key, trade.life, trade.unit, trade.at, TradeTally.of(trade)) for key, trade in trades]


def _cut(spans: Iterable[Span], seconds: int) -> tuple[list[Span], list[Span]]:
    """The parts of the spans that are whole multiples of `seconds`, and what is left at their ends."""
    inside: list[Span] = []
    left: list[Span] = []
    for since, until in spans:
        first, last = math.ceil(since / seconds) * seconds, math.floor(until / seconds) * seconds
        if first < last:
            inside.append((first, last))
            left += [span for span in ((since, first), (last, until)) if span[0] < span[1]]
        else:
            left.append((since, until))
    return inside, left


def _within(column: Any, spans: Sequence[Span], *wanted: ColumnElement[bool]) -> ColumnElement[bool]:
    """Match the spans. Each repeats the conditions, so that the database looks it up in its index."""
    return or_(*(and_(*wanted, column >= since, column < until) for since, until in spans))
