"""Single trades of many Golems, each placed in the book that counts it. Callers check the rights."""

import time
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import select

from golem.history import Trades
from golem.ledger.queries import Grouping
from golem.state import Trade
from golem.state.kinds import Money
from golem.view import GolemKey
from service.accounts.core import Core
from service.history.books.holders import Holder
from service.history.books.reading import counted_holders
from service.history.trades import listing
from service.store.bulk import one_of
from service.store.database import Database
from service.store.tables.trades import TallyRow, TradeRow


class Placed(NamedTuple):
    golem: GolemKey
    money: Money
    unit: str  # of its book
    trade: Trade


async def names(database: Database, keys: Sequence[GolemKey]) -> dict[Grouping, list[str]]:
    """The assets and the venues that these Golems have traded."""
    found: dict[Grouping, list[str]] = {Grouping.ASSET: [], Grouping.VENUE: []}
    wanted = (one_of(TallyRow.golem_id, keys), one_of(TallyRow.facet, [facet.value for facet in found]))
    async with database.read() as session:
        for facet, name in await session.execute(
            select(TallyRow.facet, TallyRow.name).where(*wanted).distinct()
        ):
            found[Grouping(facet)].append(name)
    return found


async def _holders(core: Core, keys: Sequence[GolemKey], asker_id: int) -> dict[GolemKey, Holder]:
    holders, _ = await counted_holders(core, keys, asker_id, time.time())
    return {holder.key: holder for holder in holders}


def _placed(core: Core, holders: dict[GolemKey, Holder], trades: listing.Keyed) -> Iterator[Placed]:
    for key, trade in trades:
        if golem := core.access.golems.get(key):
            heading, _ = holders[key].place(trade.life, trade.unit, trade.at)
            yield Placed(key, Money.of(golem.simulated, heading.paper), heading.unit, trade)


async def every_trade(
    core: Core, keys: Sequence[GolemKey], asker_id: int, logs: Sequence[Trades]
) -> AsyncIterator[Placed]:
    """Every trade that one of `logs` selects. A Golem that is registered twice counts once."""
    holders = await _holders(core, keys, asker_id)
    for log in logs if holders else ():
        async for page in listing.every_page(core.database, list(holders), log):
            for placed in _placed(core, holders, page):
                yield placed


async def first_trades(
    core: Core, keys: Sequence[GolemKey], asker_id: int, logs: Sequence[Trades]
) -> list[Placed]:
    """The first page of each log, read apart for each unit and kind of money, so that none crowds one out."""
    holders = await _holders(core, keys, asker_id)
    groups: dict[tuple[bool, bool, str], list[GolemKey]] = {}
    rows: list[Any] = []
    async with core.database.read() as session:
        units = select(TallyRow.golem_id, TallyRow.unit).where(
            *listing.tallies_of(list(holders), None, Grouping.KIND)
        )
        for number, unit in await session.execute(units.distinct()):
            if golem := core.access.golems.get(key := GolemKey(number)):
                groups.setdefault((golem.simulated, holders[key].summary.paper, unit), []).append(key)
        for (_, _, unit), some in groups.items():
            for log in logs:
                query = select(TradeRow.golem_id, TradeRow.body).where(
                    *listing.conditions(some, None, log), TradeRow.unit == unit
                )
                rows += await session.execute(query.order_by(*listing.order_of(log)).limit(log.limit))
    return list(_placed(core, holders, await listing.keyed(rows)))
