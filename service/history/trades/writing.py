"""Merges trades into the store, and moves the stored sums by just what changed."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
from sqlalchemy import ColumnElement, and_, delete, or_, select, union
from sqlalchemy.ext.asyncio import AsyncSession

from golem.ledger.merging import PAIRING_SECONDS, MergeChange, merge
from golem.ledger.tally import TradeTally
from golem.state import Trade
from golem.view import GolemKey
from service.cluster.fence import still_leased
from service.history.books.reopening import reopen
from service.history.trades.rows import (
    ListCopy,
    TallyPlace,
    decode_tally,
    decode_trade,
    joined_spans,
    tally_places,
    trade_row,
)
from service.store.bulk import chunks, upsert
from service.store.database import Database
from service.store.queue import WritePriority
from service.store.tables.trades import ListCopyRow, TallyRow, TradeRow

MERGED_AT_ONCE = 200


async def write_trades(session: AsyncSession, key: GolemKey, trades: Sequence[Trade]) -> None:
    for chunk in chunks(trades, MERGED_AT_ONCE):
        if not (changes := merge(await _candidates(session, key, chunk), chunk)):
            continue
        moved = [old for old, new in changes if old and old.life != new.life]
        for life in {old.life for old in moved}:
            ids = TradeRow.id.in_([old.id for old in moved if old.life == life])
            await session.execute(
                delete(TradeRow).where(TradeRow.golem_id == key, TradeRow.life == life, ids)
            )
        await upsert(
            session, TradeRow, ["golem_id", "id", "life"], [trade_row(key, new) for _, new in changes]
        )
        await move_tallies(session, key, changes)
        await reopen(session, {key: min(trade.at for change in changes for trade in change if trade)})


async def read_list_copy(session: AsyncSession, key: GolemKey) -> ListCopy:
    body = await session.scalar(select(ListCopyRow.body).where(ListCopyRow.golem_id == key))
    return msgspec.json.decode(body, type=ListCopy) if body else ListCopy()


async def write_listed(
    database: Database, key: GolemKey, fence: int | None, trades: Sequence[Trade], copy: ListCopy
) -> None:
    """Stores a page of a Golem's own list, with how far the copy has come."""
    async with database.write(WritePriority.HISTORY) as session:
        if await still_leased(session, {key: fence}):
            await write_trades(session, key, trades)
            row = {"golem_id": key, "body": msgspec.json.encode(copy).decode()}
            await upsert(session, ListCopyRow, ["golem_id"], [row])


async def _candidates(session: AsyncSession, key: GolemKey, trades: Sequence[Trade]) -> list[Trade]:
    """Every stored trade that one of these could be another account of."""
    heard = [trade for trade in trades if trade.report_id is None]
    listed = [trade for trade in trades if trade.report_id is not None]
    ways: list[ColumnElement[bool]] = [TradeRow.id.in_({trade.id for trade in trades})]
    if hashes := {trade.tx_hash for trade in trades if trade.tx_hash}:
        ways.append(TradeRow.tx_hash.in_(hashes))
    if listed:
        times = [trade.at for trade in listed]
        near = TradeRow.at.between(min(times) - PAIRING_SECONDS, max(times) + PAIRING_SECONDS)
        ways += [TradeRow.report_id.in_({one.id for one in listed}), and_(near, TradeRow.report_id.is_(None))]
    if heard:
        could_match = or_(TradeRow.report_id.is_not(None), TradeRow.epoch < max(t.epoch or 0 for t in heard))
        spans = joined_spans((trade.at - PAIRING_SECONDS, trade.at + PAIRING_SECONDS) for trade in heard)
        ways += [and_(TradeRow.at.between(*span), could_match) for span in spans]
    selects = [select(TradeRow.serial, TradeRow.body).where(TradeRow.golem_id == key, way) for way in ways]
    return [decode_trade(body) for _, body in sorted(await session.execute(union(*selects)))]


async def move_tallies(session: AsyncSession, key: GolemKey, changes: Sequence[MergeChange]) -> None:
    parts: defaultdict[TallyPlace, list[TradeTally]] = defaultdict(list)
    for old, new in changes:
        for trade, tally in [
            (new, TradeTally.of(new)),
            *([(old, TradeTally.of(old).negated())] if old else []),
        ]:
            for place in tally_places(trade):
                parts[place].append(tally)
    columns = [getattr(TallyRow, name) for name in TallyPlace._fields]
    stored = select(*columns, TallyRow.body).where(
        TallyRow.golem_id == key,
        TallyRow.facet.in_({place.facet for place in parts}),
        TallyRow.start.in_({place.start for place in parts}),
        TallyRow.name.in_({place.name for place in parts}),
    )
    for *where, body in await session.execute(stored):
        if (place := TallyPlace(*where)) in parts:
            parts[place].append(decode_tally(body))
    sums = {place: TradeTally.sum(tallies) for place, tallies in parts.items()}
    rows = [
        {"golem_id": key, **place._asdict(), "trades": one.trades, "body": msgspec.json.encode(one).decode()}
        for place, one in sums.items()
    ]
    await upsert(session, TallyRow, ["golem_id", *TallyPlace._fields], rows)
    if not all(tally.trades for tally in sums.values()):
        await session.execute(delete(TallyRow).where(TallyRow.golem_id == key, TallyRow.trades == 0))
