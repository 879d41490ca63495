"""Lists trades from the store, and the periods whose trades it may lack."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from typing import Any, Final

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.history import MAX_PAGE_ROWS, MAX_SEARCH_WORDS, Gaps, LogPage, Sort, Trades
from golem.ledger.queries import Grouping
from golem.state import Gap, Trade
from golem.view import GolemKey
from service.history.rows import oldest_first
from service.history.status_summary import StatusSummary
from service.history.trades.rows import GRAINS, ListCopy, decode_trade
from service.store.bulk import one_of
from service.store.database import Database
from service.store.tables.history import RecordRow, StateRow
from service.store.tables.trades import ListCopyRow, TallyRow, TradeRow

PAGE_ROWS: Final = 1000  # of a walk through the record
DECODED_ON_LOOP: Final = 250

_NEWEST: Final = (TradeRow.at.desc(), TradeRow.serial.desc())
_ORDERS: Final[dict[Sort, tuple[Any, ...]]] = {
    Sort.OLDEST: (TradeRow.at, TradeRow.serial),
    Sort.AMOUNT: (TradeRow.pnl.desc().nulls_last(), *_NEWEST),
    Sort.LOSS: (TradeRow.pnl.asc().nulls_last(), *_NEWEST),
    Sort.SIZE: (TradeRow.value.desc().nulls_last(), *_NEWEST),
    Sort.COST: (TradeRow.cost.desc().nulls_last(), *_NEWEST),
}
_EQUAL: Final = {
    **{name: name for name in ("tick", "asset", "tag", "reason", "venue", "unit", "side", "position_id")},
    "category": "kind",
    "label": "permit_id",
}

Lives = tuple[str, ...] | None  # None is all of them
Keyed = list[tuple[GolemKey, Trade]]


async def lives_of(session: AsyncSession, key: GolemKey, log: Trades) -> Lives:
    """Return the lives that `log` asks for. A trade heard before the Golem gave its id is the present's."""
    if log.lives == "all":
        return None
    body = await session.scalar(select(StateRow.standing).filter_by(golem_id=key))
    life = msgspec.json.decode(body, type=StatusSummary).golem_id if body else None
    if log.lives == "present":
        return (life, "") if life else None
    others = select(TallyRow.life).where(
        *tallies_of([key], None, Grouping.KIND), TallyRow.life != (life or "")
    )
    return tuple(set(await session.scalars(others)) - {""}) if life else ()


def conditions(keys: Sequence[GolemKey], lives: Lives, log: Trades) -> list[ColumnElement[bool]]:
    wanted: list[ColumnElement[bool]] = [one_of(TradeRow.golem_id, keys)]
    if lives is not None:
        wanted.append(one_of(TradeRow.life, lives))
    for name, column in _EQUAL.items():
        if (value := getattr(log, name)) is not None:
            wanted.append(getattr(TradeRow, column) == value)
    if log.id is not None:
        ways = (TradeRow.id, TradeRow.report_id, TradeRow.tx_hash)
        wanted = [*wanted[1:], or_(*(one_of(TradeRow.golem_id, keys) & (way == log.id) for way in ways))]
    if log.since:
        wanted.append(TradeRow.at >= log.since)
    if log.until is not None and log.until < math.inf:
        wanted.append(TradeRow.at <= log.until)
    if log.result is not None:
        wanted.append(
            {"profit": TradeRow.pnl > 0, "loss": TradeRow.pnl < 0}.get(log.result, TradeRow.pnl.is_not(None))
        )
    if log.token:
        wanted.append(TradeRow.asset.icontains(log.token, autoescape=True))
    words = log.search.split()[:MAX_SEARCH_WORDS]
    return wanted + [TradeRow.body.icontains(word, autoescape=True) for word in words]


def order_of(log: Trades) -> tuple[Any, ...]:
    return _ORDERS.get(log.sort, _NEWEST)


def selects_all(log: Trades, *, but_by_time: bool = False) -> bool:
    """Whether it names every trade, so that the stored sums answer for it."""
    unfiltered = Trades(limit=log.limit, offset=log.offset, sort=log.sort, lives=log.lives)
    return log == (replace(unfiltered, since=log.since, until=log.until) if but_by_time else unfiltered)


def tallies_of(keys: Sequence[GolemKey], lives: Lives, facet: str) -> list[ColumnElement[bool]]:
    wanted = [one_of(TallyRow.golem_id, keys), TallyRow.facet == str(facet)]
    return [*wanted, one_of(TallyRow.life, lives)] if lives is not None else wanted


async def count_until(session: AsyncSession, key: GolemKey, lives: Lives, until: float | None) -> int:
    """Count a Golem's trades from the stored sums. Only those of the last day are counted one by one."""
    summed = select(func.coalesce(func.sum(TallyRow.trades), 0))
    if until is None or until == math.inf:
        return int(await session.scalar(summed.where(*tallies_of([key], lives, Grouping.KIND))) or 0)
    midnight = int(until // GRAINS["day"] * GRAINS["day"])
    days = summed.where(*tallies_of([key], lives, "day"), TallyRow.start < midnight)
    rest = select(func.count()).where(*conditions([key], lives, Trades(since=midnight, until=until)))
    return int(await session.scalar(select(days.scalar_subquery() + rest.scalar_subquery())) or 0)


async def page(database: Database, key: GolemKey, log: Trades) -> LogPage[Trade]:
    limit = min(max(log.limit, 0), MAX_PAGE_ROWS)
    async with database.read() as session:
        lives = await lives_of(session, key, log)
        wanted = conditions([key], lives, log)
        query = select(TradeRow.body).where(*wanted).order_by(*order_of(log))
        bodies = (await session.scalars(query.limit(limit).offset(max(log.offset, 0)))).all()
        total = len(bodies)
        if total == limit or log.offset:
            if selects_all(log, but_by_time=not log.since):
                total = await count_until(session, key, lives, log.until)
            else:
                total = await session.scalar(select(func.count()).where(*wanted)) or 0
        gaps = tuple(gap for _, gap in await gaps_of(session, [key], log))
    return LogPage(tuple(await decoded(bodies)), total, gaps)


async def newest(database: Database, keys: Sequence[GolemKey], log: Trades) -> tuple[Keyed, int]:
    """The latest trades of many Golems, in all their lives, and how many there are."""
    wanted = conditions(keys, None, log)
    query = select(TradeRow.golem_id, TradeRow.body).where(*wanted).order_by(*_NEWEST).limit(log.limit)
    async with database.read() as session:
        rows = (await session.execute(query)).all()
        full = len(rows) == log.limit
        total = await session.scalar(select(func.count()).where(*wanted)) if full else len(rows)
    return await keyed(rows), total or 0


async def every_page(database: Database, keys: Sequence[GolemKey], log: Trades) -> AsyncIterator[Keyed]:
    """Every match, oldest first. No transaction stays open while a slow reader takes a page.

    For several Golems it covers all their lives.
    """
    async for rows in every_stored_page(database, keys, log):
        yield await keyed(rows)


async def every_stored_page(
    database: Database, keys: Sequence[GolemKey], log: Trades
) -> AsyncIterator[Sequence[Any]]:
    """Like `every_page`, but yield rows, each of which begins with its Golem and its body."""
    async with database.read() as session:
        lives = await lives_of(session, keys[0], log) if len(keys) == 1 else None
    query = select(TradeRow.golem_id, TradeRow.body).where(*conditions(keys, lives, log))
    async for rows in oldest_first(database, query, TradeRow, PAGE_ROWS):
        yield rows


async def stored_gaps(
    database: Database, keys: Sequence[GolemKey], log: Trades
) -> list[tuple[GolemKey, Gap]]:
    async with database.read() as session:
        return await gaps_of(session, keys, log)


async def gaps_of(session: AsyncSession, keys: Sequence[GolemKey], log: Trades) -> list[tuple[GolemKey, Gap]]:
    """Periods that we did not hear and that the Golem's own list has not made good, oldest first."""
    stored = select(ListCopyRow.golem_id, ListCopyRow.body).where(one_of(ListCopyRow.golem_id, keys))
    copies = {key: msgspec.json.decode(body, type=ListCopy) for key, body in await session.execute(stored)}
    query = select(RecordRow.golem_id, RecordRow.body).where(
        one_of(RecordRow.golem_id, keys),
        RecordRow.log == Gaps.name,
        or_(RecordRow.amount.is_(None), RecordRow.amount >= (log.since or 0)),
    )
    rows = await session.execute(query.order_by(RecordRow.at, RecordRow.serial))
    gaps = [(key, Gap("list", 0, reason=copy.problem)) for key, copy in copies.items() if copy.problem]
    gaps += [(key, msgspec.json.decode(body, type=Gap)) for key, body in rows]
    return [
        (GolemKey(key), gap)
        for key, gap in gaps
        if gap.at <= (log.until or math.inf)
        and (gap.until or math.inf) >= (log.since or 0)
        and not (key in copies and copies[key].covers(gap))
    ]


async def decoded(bodies: Sequence[str]) -> list[Trade]:
    if len(bodies) <= DECODED_ON_LOOP:
        return list(map(decode_trade, bodies))
    return await asyncio.to_thread(lambda: [decode_trade(body) for body in bodies])


async def keyed(rows: Sequence[Any]) -> Keyed:
    trades = await decoded([row[1] for row in rows])
    return [(GolemKey(row[0]), trade) for row, trade in zip(rows, trades, strict=True)]
