"""Answers to history's questions. The database and a thread do the work, unless it is slight."""

import math
import time
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.history import (
    MAX_BUCKETS,
    MAX_PAGE_ROWS,
    MAX_SEARCH_WORDS,
    Curve,
    DerivedQuery,
    Events,
    Gaps,
    Log,
    LogPage,
    One,
    Series,
    Sort,
    Trades,
)
from golem.ledger.queries import Profit, TradeTotals
from golem.queries import Answer, Query, Status
from golem.state import Entry, Gap, Record
from golem.view import GolemKey
from service.base.tasks import off_loop_if
from service.history.buckets import FINEST, GRAINS, CurveWindow, curve, grain_for
from service.history.trades import listing, summing
from service.history.trades.scanning import TradeScans
from service.store.bulk import fetch_all, one_of
from service.store.database import Database
from service.store.tables.history import BucketRow, RecordRow

MAX_GAPS = 200  # with one answer
SHORTEST_SPAN = 60.0
MAX_ROWS_ON_LOOP = 100

R = TypeVar("R", bound=Record)

_NEWEST = (RecordRow.at.desc(), RecordRow.serial.desc())
_ORDERS: dict[Sort, tuple[Any, ...]] = {
    Sort.NEWEST: _NEWEST,
    Sort.OLDEST: (RecordRow.at, RecordRow.serial),
    Sort.AMOUNT: (RecordRow.amount.desc().nulls_last(), *_NEWEST),
    Sort.CATEGORY: (RecordRow.category.desc().nulls_last(), *_NEWEST),
    Sort.LABEL: (RecordRow.label.asc().nulls_last(), *_NEWEST),
}

# Each tick has every chart on a screen read again, so their statements are built once.
_ITS_BUCKET = BucketRow.golem_id == bindparam("key")
_BUCKETS = (
    select(BucketRow.start, BucketRow.body)
    .where(_ITS_BUCKET, BucketRow.step == bindparam("step"))
    .where(BucketRow.start.between(bindparam("first"), bindparam("last")))
    .order_by(BucketRow.start)
)
_COARSEST_FIRST = sorted(GRAINS, reverse=True)
_FIRST_STARTS = select(
    *(
        select(func.min(BucketRow.start)).where(_ITS_BUCKET, BucketRow.step == step).scalar_subquery()
        for step in _COARSEST_FIRST
    )
)
_GAPS = (
    select(RecordRow.body)
    .where(RecordRow.golem_id == bindparam("key"), RecordRow.log == Gaps.name)
    .where(RecordRow.at <= bindparam("until"))
    .order_by(*_NEWEST)
    .limit(MAX_GAPS)
)


class HistoryReader:
    def __init__(self, database: Database) -> None:
        self._database, self._scans = database, TradeScans(database)

    async def answer(self, key: GolemKey, query: Query[Any], end: float | None = None) -> Answer[Any] | None:
        """Answer a query about the record, or return None for any other. A series ends at `end`, or now."""
        now = time.time()
        match query:
            case Log():
                return Answer(Status.READY, await self.page(key, query), now)
            case DerivedQuery():
                return Answer(Status.READY, await self.derive(key, query), now)
            case Series():
                return Answer(Status.READY, await self.series(key, query, end or now), now)
        return None

    async def page(self, key: GolemKey, log: Log[R]) -> LogPage[R]:
        if isinstance(log, Trades):
            return cast(LogPage[R], await listing.page(self._database, key, log))
        wanted = conditions([key], log)
        limit = min(max(log.limit, 0), MAX_PAGE_ROWS)
        query = select(RecordRow.body).where(*wanted).order_by(*_ORDERS[log.sort])
        async with self._database.read() as session:
            bodies = (await session.scalars(query.limit(limit).offset(max(log.offset, 0)))).all()
            total = len(bodies)
            if total == limit or log.offset:
                total = await session.scalar(select(func.count()).where(*wanted)) or 0
            items = await off_loop_if(len(bodies) > MAX_ROWS_ON_LOOP, _records, bodies, log.record)
            # A last page also owns the gaps before its oldest row.
            since = min((item.at for item in items), default=0) if log.offset + limit < total else log.since
            return LogPage(items, total, await _gaps(session, key, since or 0, log.until or math.inf))

    async def one(self, key: GolemKey, one: One[R]) -> R | None:
        return next(iter((await self.page(key, replace(one.log, limit=1))).items), None)

    async def derive(self, key: GolemKey, question: DerivedQuery[Any]) -> Any:
        match question:
            case TradeTotals():
                return await summing.totals(self._database, self._scans, key, question)
            case Profit():
                return await summing.profit(self._database, self._scans, key, question.log)
        return await self.one(key, cast(One[Any], question))

    async def series(self, key: GolemKey, series: Series, now: float) -> Curve:
        """Read a figure's curve. `now` is the end of the record: the present, or the Golem's death."""
        size = min(max(series.buckets, 1), MAX_BUCKETS)
        end = min(series.until or now, now)
        async with self._database.read() as session:
            span = math.inf if series.span is None else max(series.span, FINEST)
            if series.fit or series.span is None:
                span = min(span, max(end - await _recorded_since(session, key, now), SHORTEST_SPAN))
            if span == series.span:
                # On round edges a chart holds still, and its sums are whole buckets.
                end = math.ceil(end / (span / size)) * (span / size)
            known = min(series.until or now, now) if series.whole_buckets else now
            frame = CurveWindow(end - span, end, size, known)
            step = grain_for(span / size, now - frame.start)
            last = frame.now - step if series.whole_buckets else end
            first = int(frame.start - step - 10 * SHORTEST_SPAN)
            rows = await fetch_all(session, _BUCKETS, key=key, step=step, first=first, last=int(last))
            gaps = await _gaps(session, key, frame.start, end)
        return await off_loop_if(len(rows) > MAX_ROWS_ON_LOOP, curve, series.figure, frame, step, rows, gaps)

    async def events_after(
        self, keys: Sequence[GolemKey], serial: int, limit: int
    ) -> list[tuple[int, GolemKey, Entry | Gap]]:
        """Events and gaps in the order of their recording, for a follower in another process."""
        query = select(RecordRow).where(
            RecordRow.serial > serial,
            # The sum keeps the planner on the serial, which is the short way.
            (RecordRow.golem_id + 0).in_(keys),
            RecordRow.log.in_([Events.name, Gaps.name]),
        )
        async with self._database.read() as session:
            rows = (await session.scalars(query.order_by(RecordRow.serial).limit(limit))).all()
        kinds: dict[str, type[Record]] = {Events.name: Entry, Gaps.name: Gap}
        return [(row.serial, GolemKey(row.golem_id), _records([row.body], kinds[row.log])[0]) for row in rows]

    async def last_serial(self) -> int:
        async with self._database.read() as session:
            return await session.scalar(select(func.max(RecordRow.serial))) or 0


def conditions(keys: Sequence[GolemKey], log: Log[Any]) -> list[ColumnElement[bool]]:
    wanted = [one_of(RecordRow.golem_id, keys), RecordRow.log == log.name]
    for name in ("id", "tick", "category", "label"):
        if (value := getattr(log, name)) is not None:
            wanted.append(getattr(RecordRow, name) == value)
    if log.since is not None:
        wanted.append(RecordRow.at >= log.since)
    if log.until is not None and log.until < math.inf:
        wanted.append(RecordRow.at <= log.until)
    words = log.search.split()[:MAX_SEARCH_WORDS]
    return wanted + [RecordRow.body.icontains(word, autoescape=True) for word in words]


def _records(bodies: Sequence[str], kind: type[Record]) -> tuple[Any, ...]:
    return tuple(map(msgspec.json.Decoder(kind).decode, bodies))


async def _gaps(session: AsyncSession, key: GolemKey, since: float, until: float) -> tuple[Gap, ...]:
    bodies = [body for (body,) in await fetch_all(session, _GAPS, key=key, until=until)]
    return tuple(gap for gap in reversed(_records(bodies, Gap)) if (gap.until or math.inf) >= since)


async def _recorded_since(session: AsyncSession, key: GolemKey, now: float) -> float:
    """The first bucket of the finest grain that still reaches back to the beginning."""
    since: tuple[int, int] | None = None
    [starts] = await fetch_all(session, _FIRST_STARTS, key=key)
    for step, first in zip(_COARSEST_FIRST, starts, strict=True):
        if first is None or (since is not None and now - first > GRAINS[step] - step):
            break
        if since is not None and first >= since[0] + since[1]:
            break
        since = (first, step)
    return since[0] if since else now
