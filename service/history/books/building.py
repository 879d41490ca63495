"""Works out sheets, and sums by name, from what is stored: trades, NAVs, costs and payments."""

import asyncio
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any, Final

from sqlalchemy import and_, func, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from golem.amounts import USD, exact_sum
from golem.books.names import NameSheet
from golem.books.queries import Mark, Payment
from golem.books.sheets import MARK_SECONDS, Heading, Sheet, SheetWriter
from golem.history import Trades
from golem.ledger.queries import Grouping
from golem.ledger.tally import TradeTally
from golem.view import GolemKey
from service.history.books.holders import Holder, mark_of
from service.history.books.payments import payments_of
from service.history.books.writing import slot_of
from service.history.trades.listing import conditions
from service.history.trades.rows import decode_trade
from service.history.trades.summing import TallyPart, parts_in
from service.store.bulk import one_of
from service.store.tables.books import AccountRow, CostRow, MarkRow
from service.store.tables.trades import TradeRow

ROWS_AT_ONCE: Final = 2500  # the loop takes them from the driver, and others wait meanwhile
_EARLIER: Final = aliased(MarkRow)  # made once, since each is a large cycle


NamedSpans = list[list[NameSheet]]  # a list for each span


async def build_sheets(
    session: AsyncSession, holders: Sequence[Holder], edges: Sequence[float], now: float
) -> dict[GolemKey, list[Sheet]]:
    keys, start, end = [holder.key for holder in holders], edges[0], edges[-1]
    # A sum of trades must not reach across the first NAV of an account.
    by_cuts: defaultdict[tuple[float, ...], list[GolemKey]] = defaultdict(list)
    for holder in holders:
        by_cuts[tuple(one.first.at for one in holder.accounts if start < one.first.at < end)].append(
            holder.key
        )
    parts: list[TallyPart] = []
    for cuts, some in by_cuts.items():
        parts += await parts_in(session, some, None, list(pairwise(sorted({*edges, *cuts}))))
    accounts = [
        one.heading.account
        for holder in holders
        for one in holder.accounts
        if one.first.at < end and (one.last_at >= start or not holder.has_ended(one))
    ]
    cells = (MarkRow.account_id, MarkRow.at, MarkRow.nav, MarkRow.unrealised, MarkRow.rough)
    latest = select(func.max(_EARLIER.start)).where(
        _EARLIER.account_id == AccountRow.id, _EARLIER.start < slot_of(start)
    )
    is_opening = and_(MarkRow.account_id == AccountRow.id, MarkRow.start == latest.scalar_subquery())
    openings = await _rows(
        session,
        select(*cells)
        .select_from(AccountRow)
        .join(MarkRow, is_opening)
        .where(one_of(AccountRow.id, accounts)),
    )
    within = (
        one_of(MarkRow.account_id, accounts),
        MarkRow.start >= slot_of(start),
        MarkRow.start < math.ceil(end),
    )
    marks = openings + await _rows(session, select(*cells).where(*within))
    spent = (
        one_of(CostRow.golem_id, keys),
        CostRow.start >= math.ceil(start),
        CostRow.start < math.ceil(end),
    )
    costs = await _rows(session, select(CostRow.golem_id, CostRow.start, CostRow.amount).where(*spent))
    payments = await payments_of(session, keys, min([slot_of(start), *(row[1] for row in openings)]), end)
    return await asyncio.to_thread(_sheets, holders, edges, now, parts, marks, costs, payments)


def _sheets(
    holders: Sequence[Holder],
    edges: Sequence[float],
    now: float,
    parts: Sequence[TallyPart],
    mark_rows: Sequence[Any],
    costs: Sequence[Any],
    payments: Sequence[tuple[GolemKey, Payment]],
) -> dict[GolemKey, list[Sheet]]:
    by_key = {holder.key: holder for holder in holders}
    writers: dict[GolemKey, dict[Heading, SheetWriter]] = {key: {} for key in by_key}

    def writer(key: GolemKey, heading: Heading) -> SheetWriter:
        if heading not in writers[key]:
            writers[key][heading] = SheetWriter(heading, edges)
        return writers[key][heading]

    for key, life, unit, at, tally in parts:
        heading, valued = by_key[key].place(life, unit, at)
        writer(key, heading).add_trades(at, tally, before_nav=not valued)
    # Slots that lie in one span and one account are placed together.
    cuts = sorted({*edges, *(slot_of(one.first.at) for holder in holders for one in holder.accounts)})
    stretches = {start: bisect_right(cuts, start) for start in {row[1] for row in costs}}
    spent: defaultdict[tuple[GolemKey, int], list[str]] = defaultdict(list)
    for key, start, amount in costs:
        spent[key, stretches[start]].append(amount)
    for (key, stretch), amounts in spent.items():
        at = cuts[stretch - 1]
        holder, last = by_key[key], at + MARK_SECONDS - 1
        life = then.life if (then := holder.heading_at(last)) else ""
        writer(key, holder.place(life, USD, last)[0]).add_cost(at, exact_sum(map(Decimal, amounts)))
    for key, payment in payments:
        writer(key, by_key[key].place(payment.life, payment.unit, payment.at)[0]).add_payment(payment)
    marks: defaultdict[int, list[Mark]] = defaultdict(list)
    for account, at, nav, unrealised, rough in mark_rows:
        marks[account].append(mark_of(at, nav, unrealised, rough))
    for holder in holders:
        if (closing := holder.closing) and (then := holder.heading_at(closing.at)) and closing.at >= edges[0]:
            marks[then.account].append(closing)
        for one in holder.accounts:
            if readings := marks.get(one.heading.account):
                ended = holder.has_ended(one)
                writer(holder.key, one.heading).add_navs(
                    sorted([one.first, *readings], key=lambda mark: mark.at),
                    until=one.last_at if ended else now,
                    ended=ended,
                    patience=2 * MARK_SECONDS + holder.summary.nav_lifetime,
                )
    return {key: [one.sheet() for one in own.values()] for key, own in writers.items()}


async def build_names(
    session: AsyncSession, holders: Sequence[Holder], edges: Sequence[float], facet: Grouping, token: str = ""
) -> dict[GolemKey, NamedSpans]:
    """Sum the trades of each span by one of their names. It reads every one of them."""
    by_key, name = {holder.key: holder for holder in holders}, getattr(TradeRow, facet.value)
    wanted = conditions(list(by_key), None, Trades(token=token))
    query = select(TradeRow.golem_id, name, TradeRow.body).where(
        *wanted, name.is_not(None), TradeRow.at >= edges[0], TradeRow.at < edges[-1]
    )
    return await asyncio.to_thread(_names, by_key, edges, await _rows(session, query))


def _names(
    holders: Mapping[GolemKey, Holder], edges: Sequence[float], rows: Sequence[Any]
) -> dict[GolemKey, NamedSpans]:
    groups: defaultdict[tuple[GolemKey, int, Heading], defaultdict[str, list[TradeTally]]]
    groups = defaultdict(lambda: defaultdict(list))
    for key, name, body in rows:
        trade = decode_trade(body)
        heading, _ = holders[key].place(trade.life, trade.unit, trade.at)
        groups[key, bisect_right(edges, trade.at) - 1, heading][name].append(TradeTally.of(trade))
    spans: dict[GolemKey, NamedSpans] = {key: [[] for _ in edges[1:]] for key in holders}
    for (key, span, heading), tallies in groups.items():
        spans[key][span].append(NameSheet.of(heading, tallies))
    return spans


async def _rows(session: AsyncSession, query: Any) -> list[Any]:
    result = await (await session.connection()).stream(query)
    rows: list[Any] = []
    async for some in result.partitions(ROWS_AT_ONCE):
        rows += some
    return rows
