"""Sums a selection that no stored sum covers, by reading its trades. A screen's panes share one walk."""

import asyncio
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Final, TypeVar

from golem.history import Trades
from golem.ledger.queries import Grouping
from golem.ledger.tally import TradeTally
from golem.view import GolemKey
from service.history.trades.listing import every_stored_page
from service.history.trades.rows import decode_trade, group_names
from service.store.database import Database

SLOT_SECONDS: Final = 900  # every zone's midnight is the edge of one
SHARED_SECONDS: Final = 5.0

K = TypeVar("K")
Names = tuple[tuple[Grouping, str], ...]


class ScanTotals:
    """A selection's sums by unit and names, and by unit and quarter of an hour."""

    def __init__(self) -> None:
        self.by_names: dict[tuple[str, Names], TradeTally] = {}
        self.by_slot: dict[tuple[str, int], TradeTally] = {}
        self.steps: list[tuple[float, str, float]] = []  # each trade's time, unit and result

    def add(self, bodies: Sequence[str]) -> None:
        names: defaultdict[tuple[str, Names], list[TradeTally]] = defaultdict(list)
        slots: defaultdict[tuple[str, int], list[TradeTally]] = defaultdict(list)
        for trade in map(decode_trade, bodies):
            tally = TradeTally.of(trade)
            names[trade.unit, tuple(group_names(trade).items())].append(tally)
            slots[trade.unit, int(trade.at // SLOT_SECONDS * SLOT_SECONDS)].append(tally)
            self.steps.append((trade.at, trade.unit, float(trade.pnl or 0)))
        _add_to(self.by_names, names)
        _add_to(self.by_slot, slots)


class TradeScans:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._recent: dict[Hashable, asyncio.Task[ScanTotals]] = {}

    async def of(self, key: GolemKey, log: Trades, version: Hashable) -> ScanTotals:
        """Return the selection's sums. `version` must change whenever the Golem's trades do."""
        name = (key, log, version)
        if name not in self._recent:
            task = self._recent[name] = asyncio.create_task(self._scan(key, log))
            task.add_done_callback(lambda _: self._forget_later(name, task))
        return await asyncio.shield(self._recent[name])

    def _forget_later(self, name: Hashable, task: asyncio.Task[ScanTotals]) -> None:
        failed = task.cancelled() or task.exception() is not None
        task.get_loop().call_later(0 if failed else SHARED_SECONDS, self._recent.pop, name)

    async def _scan(self, key: GolemKey, log: Trades) -> ScanTotals:
        totals = ScanTotals()
        async for rows in every_stored_page(self._database, [key], log):
            await asyncio.to_thread(totals.add, [row[1] for row in rows])
        return totals


def _add_to(sums: dict[K, TradeTally], parts: dict[K, list[TradeTally]]) -> None:
    for key, tallies in parts.items():
        if key in sums:
            tallies.append(sums[key])
        sums[key] = tallies[0] if len(tallies) == 1 else TradeTally.sum(tallies)
