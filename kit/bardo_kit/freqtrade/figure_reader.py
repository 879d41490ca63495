"""Reads a bot's figures, and knows when not to trust them: in the middle of a fill, or on frozen prices."""

import time
from decimal import Decimal

from bardo_kit.freqtrade.api import Api
from bardo_kit.freqtrade.figures import figures_of
from bardo_kit.freqtrade.reads import Reads
from bardo_kit.values import Json

SETTLE_SECONDS = 0.5
# One of cash and stakes has moved alone: a deposit, or an exchange that is slow to give the new balance.
SLOW_SETTLE_SECONDS = 3.0
OLD_SECONDS = 30.0  # of books that never settle, before the figures are marked as old
FROZEN_PASSES = 2  # in a row, before a price counts as frozen

Books = tuple[str, list[tuple[int, Decimal]]]  # cash, and the stake of each position


class FigureReader:
    """Cash and positions come from two requests, and a fill between them would move NAV by a whole stake.

    So the earlier figures stand until changed books have read the same twice.
    """

    def __init__(self, api: Api, reads: Reads) -> None:
        self._api, self._reads = api, reads
        self._prices = PriceWatch()
        self._figures: Json | None = None
        self._read_at: float | None = None  # when `_figures` were
        self._unreadable = False
        self._last_pass: float | None = None
        self._unrun_since: float | None = None  # its loop has not run, so its prices are a cache
        self._settled: Books | None = None
        self._seen: Books | None = None
        self._seen_since = 0.0

    @property
    def is_settled(self) -> bool:
        return self._settled is not None and self._settled == self._seen

    @property
    def latest(self) -> Json | None:
        """The arguments of the kit's `tick`."""
        if self._figures is None:
            return None
        is_old = self._unreadable or time.time() - (self._read_at or 0) > OLD_SECONDS
        doubts = (self._prices.frozen_since, self._unrun_since, self._read_at if is_old else None)
        return self._figures | {"prices_frozen_since": min(filter(None, doubts), default=None)}

    def note_failure(self) -> None:
        self._unreadable = True

    async def read(self, settings: Json, trades: list[Json], last_pass: float | None) -> None:
        figures = figures_of(settings, await self._api.ask("balance"), trades)
        if last_pass is not None and last_pass != self._last_pass:
            began = self._last_pass or last_pass
            had_errors = self._prices.any_unmoved(trades) and await self._reads.had_exchange_errors(began)
            self._prices.note_pass(trades, began, had_errors=had_errors)
        self._last_pass, self._unreadable = last_pass, False
        is_unrun = last_pass is None and settings["state"] == "stopped" and figures["positions"]
        self._unrun_since = (self._unrun_since or time.time()) if is_unrun else None
        books = (figures["cash"], [(t["trade_id"], t["stake_amount"]) for t in trades if t["amount"]])
        if self._settle(books):
            self._figures, self._read_at = figures, time.time()

    def _settle(self, books: Books) -> bool:
        now = time.monotonic()
        if books != self._seen:
            self._seen, self._seen_since = books, now
        is_one_sided = self._settled is not None and (
            books[0] == self._settled[0] or books[1] == self._settled[1]
        )
        if now - self._seen_since >= (SLOW_SETTLE_SECONDS if is_one_sided else SETTLE_SECONDS):
            self._settled = books
        return self.is_settled


class PriceWatch:
    """Tells a quiet market from an exchange that is down, in which freqtrade's loop goes on with old prices.

    A price is frozen when it is missing, or has not moved in passes in which the exchange gave errors.
    """

    def __init__(self) -> None:
        self._prices: dict[int, Decimal | None] = {}
        self._stuck: dict[int, tuple[float, int]] = {}  # by trade: since when, and for how many passes

    def any_unmoved(self, trades: list[Json]) -> bool:
        return any(self._is_unmoved(trade) for trade in trades if trade["amount"])

    def note_pass(self, trades: list[Json], began: float, *, had_errors: bool) -> None:
        stuck = {}
        for trade in trades:
            if trade["amount"] and (not trade["current_rate"] or (had_errors and self._is_unmoved(trade))):
                since, passes = self._stuck.get(trade["trade_id"], (began, 0))
                stuck[trade["trade_id"]] = (since, passes + 1 if trade["current_rate"] else FROZEN_PASSES)
        self._stuck = stuck
        self._prices = {trade["trade_id"]: trade["current_rate"] for trade in trades}

    @property
    def frozen_since(self) -> float | None:
        return min((since for since, passes in self._stuck.values() if passes >= FROZEN_PASSES), default=None)

    def _is_unmoved(self, trade: Json) -> bool:
        return bool(self._prices.get(trade["trade_id"]) == trade["current_rate"])
