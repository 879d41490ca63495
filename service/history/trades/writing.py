"""Merges trades into the store, and moves the stored sums by just what changed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Executable, bindparam, delete, select, union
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
from service.store.bulk import among, fetch_all, upsert
from service.store.database import Database
from service.store.queue import WritePriority
from service.store.tables.trades import ListCopyRow, TallyRow, TradeRow

MERGED_AT_ONCE = 200  # of one Golem

_TALLIES = select(
    TallyRow.golem_id, *(getattr(TallyRow, name) for name in TallyPlace._fields), TallyRow.body
).where(
    among(TallyRow.golem_id, "keys"),
    among(TallyRow.facet, "facets"),
    among(TallyRow.start, "starts"),
    among(TallyRow.name, "names"),
)


async def write_trades(session: AsyncSession, trades: Mapping[GolemKey, Sequence[Trade]]) -> None:
    """Merge in the trades of several Golems, which share all statements but the search for known ones."""
    for start in range(0, max(map(len, trades.values()), default=0), MERGED_AT_ONCE):
        changes: dict[GolemKey, list[MergeChange]] = {}
        for key, own in trades.items():
            chunk = own[start : start + MERGED_AT_ONCE]
            if chunk and (merged := merge(await _candidates(session, key, chunk), chunk)):
                changes[key] = merged
                await _delete_moved(session, key, merged)
        if changes:
            rows = [trade_row(key, new) for key, some in changes.items() for _, new in some]
            await upsert(session, TradeRow, ["golem_id", "id", "life"], rows)
            await move_tallies(session, changes)
            await reopen(
                session,
                {key: min(one.at for pair in some for one in pair if one) for key, some in changes.items()},
            )


async def _delete_moved(session: AsyncSession, key: GolemKey, changes: Sequence[MergeChange]) -> None:
    """Delete the old rows of trades that have passed to another life."""
    moved = [old for old, new in changes if old and old.life != new.life]
    for life in {old.life for old in moved}:
        ids = TradeRow.id.in_([old.id for old in moved if old.life == life])
        await session.execute(delete(TradeRow).where(TradeRow.golem_id == key, TradeRow.life == life, ids))


async def read_list_copy(session: AsyncSession, key: GolemKey) -> ListCopy:
    body = await session.scalar(select(ListCopyRow.body).where(ListCopyRow.golem_id == key))
    return msgspec.json.decode(body, type=ListCopy) if body else ListCopy()


class ListedPage(NamedTuple):
    """A page of a Golem's own list, with how far the copy has come."""

    fence: int | None
    trades: Sequence[Trade]
    copy: ListCopy


async def write_listed(database: Database, pages: Mapping[GolemKey, ListedPage]) -> None:
    async with database.write(WritePriority.HISTORY) as session:
        ours = await still_leased(session, {key: page.fence for key, page in pages.items()})
        await write_trades(session, {key: pages[key].trades for key in ours})
        rows = [{"golem_id": key, "body": msgspec.json.encode(pages[key].copy).decode()} for key in ours]
        await upsert(session, ListCopyRow, ["golem_id"], rows)


async def _candidates(session: AsyncSession, key: GolemKey, trades: Sequence[Trade]) -> list[Trade]:
    """Every stored trade that one of these could be another account of."""
    heard = [trade for trade in trades if trade.report_id is None]
    listed = [trade for trade in trades if trade.report_id is not None]
    values: dict[str, object] = {
        "key": key,
        "ids": {trade.id for trade in trades},
        "hashes": {trade.tx_hash for trade in trades if trade.tx_hash},
    }
    if listed:
        times = [trade.at for trade in listed]
        values["reports"] = {trade.id for trade in listed}
        values |= {"since": min(times) - PAIRING_SECONDS, "until": max(times) + PAIRING_SECONDS}
    spans = joined_spans((trade.at - PAIRING_SECONDS, trade.at + PAIRING_SECONDS) for trade in heard)
    for number, (since, until) in enumerate(spans):
        values |= {f"since{number}": since, f"until{number}": until}
    if heard:
        values["epoch"] = max(trade.epoch or 0 for trade in heard)
    found = await fetch_all(session, _candidate_query(len(spans), listed=bool(listed)), **values)
    return [decode_trade(body) for _, body in sorted(found)]


@lru_cache(maxsize=16)
def _candidate_query(spans: int, *, listed: bool) -> Executable:
    def near(span: object) -> ColumnElement[bool]:
        return TradeRow.at.between(bindparam(f"since{span}"), bindparam(f"until{span}"))

    ways = [among(TradeRow.id, "ids"), among(TradeRow.tx_hash, "hashes")]
    if listed:
        ways += [among(TradeRow.report_id, "reports"), near("") & TradeRow.report_id.is_(None)]
    could_match = TradeRow.report_id.is_not(None) | (TradeRow.epoch < bindparam("epoch"))
    ways += [near(number) & could_match for number in range(spans)]
    own = select(TradeRow.serial, TradeRow.body).where(TradeRow.golem_id == bindparam("key"))
    return union(*(own.where(way) for way in ways))


async def move_tallies(session: AsyncSession, changes: Mapping[GolemKey, Sequence[MergeChange]]) -> None:
    parts: defaultdict[tuple[GolemKey, TallyPlace], list[TradeTally]] = defaultdict(list)
    for key, some in changes.items():
        for old, new in some:
            for trade, tally in [
                (new, TradeTally.of(new)),
                *([(old, TradeTally.of(old).negated())] if old else []),
            ]:
                for place in tally_places(trade):
                    parts[key, place].append(tally)
    facets, starts, names, _, _ = map(set, zip(*(place for _, place in parts), strict=True))
    stored = await fetch_all(session, _TALLIES, keys=set(changes), facets=facets, starts=starts, names=names)
    for key, *where, body in stored:
        if tallies := parts.get((key, TallyPlace(*where))):
            tallies.append(decode_tally(body))
    rows = [
        {"golem_id": key, **place._asdict(), "trades": one.trades, "body": msgspec.json.encode(one).decode()}
        for (key, place), one in zip(parts, map(TradeTally.sum, parts.values()), strict=True)
    ]
    await upsert(session, TallyRow, ["golem_id", *TallyPlace._fields], rows)
    if emptied := {row["golem_id"] for row in rows if not row["trades"]}:
        await session.execute(delete(TallyRow).where(TallyRow.golem_id.in_(emptied), TallyRow.trades == 0))
