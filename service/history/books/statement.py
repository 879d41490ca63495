"""The accountant's file: opening NAVs, every trade and payment in order of time, then closing figures."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Iterator

from msgspec.structs import replace
from sqlalchemy import select

from golem.books.export import (
    BYTE_ORDER_MARK,
    ENTRY_COLUMNS,
    Row,
    closing_entries,
    csv_text,
    payment_entry,
    trade_entry,
    when,
)
from golem.books.queries import Books, By, Payment
from golem.history import Trades
from golem.state import Trade
from golem.state.kinds import Money
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.history.books.payments import payments_of
from service.history.books.reading import counted_holders, read_books
from service.history.rows import oldest_first
from service.history.trades import listing
from service.store.tables.trades import TradeRow


async def statement(core: Core, caller: Caller, question: Books, now: float) -> AsyncIterator[str]:
    """Yield the CSV in parts. It stops with an error if the caller loses one of the Golems meanwhile."""
    report = await read_books(core, replace(question, by=By.GOLEM), caller.user_id, now)
    holders = {
        one.key: one for one in (await counted_holders(core, question.golems or (), caller.user_id, now))[0]
    }
    golems, zone = {key: core.access.check(caller, key) for key in holders}, question.zone

    def source(key: GolemKey, money: Money, at: float) -> dict[str, object]:
        return when(at, zone) | {"golem": golems[key].name, "owner": golems[key].owner, "money": money.value}

    def entry(key: GolemKey, one: Trade | Payment) -> Row:
        heading, _ = holders[key].place(one.life, one.unit, one.at)
        fields = (
            trade_entry(one, heading.unit) if isinstance(one, Trade) else payment_entry(one, heading.unit)
        )
        return source(key, Money.of(golems[key].simulated, heading.paper), one.at) | fields

    def balances(*, opening: bool) -> Iterator[Row]:
        for book in report.books:
            for line in book.lines:
                at, key = report.since if opening else report.until, line.golems[0]
                shared = source(key, book.money, at) | {
                    "unit": book.unit,
                    "life": line.life or holders[key].life,
                }
                if not opening:
                    yield from (shared | dict(row) for row in closing_entries(line))
                elif line.nav_open is not None:
                    yield shared | {"entry": "opening NAV", "booked": line.nav_open}

    def written(trades: listing.Keyed) -> str:
        rows = []
        for key, trade in trades:
            while payments and payments[0][1].at <= trade.at:
                rows.append(entry(*payments.popleft()))
            rows.append(entry(key, trade))
        return csv_text(ENTRY_COLUMNS, rows)

    end = max((book.total.until for book in report.books), default=report.until)
    async with core.database.read() as session:
        payments = deque(await payments_of(session, holders, report.since, math.nextafter(end, math.inf)))
    yield BYTE_ORDER_MARK + ",".join(ENTRY_COLUMNS) + "\n" + csv_text(ENTRY_COLUMNS, balances(opening=True))
    wanted = listing.conditions(list(holders), None, Trades(since=report.since, until=end))
    query = select(TradeRow.golem_id, TradeRow.body).where(*wanted)
    async for rows in oldest_first(core.database, query, TradeRow, listing.PAGE_ROWS):
        for key in {row[0] for row in rows}:
            core.access.check(caller, key)
        yield await asyncio.to_thread(written, await listing.keyed(rows))
    yield csv_text(ENTRY_COLUMNS, [*(entry(*one) for one in payments), *balances(opening=False)])
