"""Reports each of a bot's fills once, whether it came just now, while nobody listened, or long ago."""

import time
from collections.abc import Callable

from bardo_kit import Golem, values
from bardo_kit.freqtrade.api import Api
from bardo_kit.freqtrade.fills import fills_of, is_booked
from bardo_kit.freqtrade.memory import Remembered
from bardo_kit.values import Json

FIRST_PAGE, PAGE = 5, 500  # closed trades
PAGE_SECONDS = 60.0
MAX_TRADES = 100_000  # closed ones, read in one go; the newest are kept
BOOKING_SECONDS = 10.0  # how long a fill waits for its trade's totals


class FillRecovery:
    def __init__(self, api: Api, golem: Golem, bot: Remembered, complain: Callable[[str], None]) -> None:
        self._api, self._golem, self._bot, self._complain = api, golem, bot, complain
        self._unbooked: dict[int, float] = {}  # by trade, since when

    @property
    def is_waiting(self) -> bool:
        return any(time.monotonic() - since < BOOKING_SECONDS for since in self._unbooked.values())

    async def catch_up(self, open_trades: list[Json]) -> None:
        """`open_trades` were read first, so a trade that closes meanwhile is among the closed."""
        now = time.monotonic()
        self._unbooked = {
            trade["trade_id"]: self._unbooked.get(trade["trade_id"], now)
            for trade in open_trades
            if not is_booked(trade)
        }
        waiting = {key for key, since in self._unbooked.items() if now - since < BOOKING_SECONDS}
        closed, total = await self._newly_closed()
        trades = {trade["trade_id"]: trade for trade in open_trades if trade["trade_id"] not in waiting}
        fills = [fill for trade in (trades | closed).values() for fill in self._unrecorded(trade)]
        fills.sort(key=lambda fill: fill["at"])
        self._golem.add_past(fill for fill in fills if fill["at"] < self._bot.watched_since)
        for fill in fills:
            if fill["at"] >= self._bot.watched_since:
                self._golem.trade(**fill)
        self._bot.closed_trades = total

    async def _newly_closed(self) -> tuple[dict[int, Json], int]:
        """Reads back from the latest closed until the count is met: an exchange may date a close early."""
        found: dict[int, Json] = {}
        offset, limit, total = 0, FIRST_PAGE, None
        while True:
            path = f"trades?order_by_id=false&limit={limit}&offset={offset}"
            page = await self._api.ask(path, seconds=PAGE_SECONDS)
            total = page["total_trades"] if total is None else total
            new = {trade["trade_id"]: trade for trade in page["trades"] if self._unrecorded(trade)}
            found |= new
            offset += limit
            ends_in_news = bool(new) and page["trades"][-1]["trade_id"] in new
            if offset >= page["total_trades"] or (
                len(found) >= total - self._bot.closed_trades and not ends_in_news
            ):
                return found, total
            if offset >= MAX_TRADES:
                self._complain(f"Only the latest {offset:,} of its {total:,} closed trades were read.")
                return found, total
            limit = PAGE

    def _unrecorded(self, trade: Json) -> list[Json]:
        try:
            fills = fills_of(trade, self._golem.recorded_fill)
            values.FILL.read_all(fills, "fills")
        except (ArithmeticError, KeyError, TypeError, ValueError) as error:
            self._complain(f"Trade {trade['trade_id']} cannot be read, and is left out: {error!r}")
            return []
        return fills
