"""Sums over the whole record of trades. `history.Trades` says which trades, and lists them."""

from calendar import monthrange
from datetime import date, timedelta, tzinfo
from enum import StrEnum
from typing import Final, NamedTuple

from msgspec import Struct

from golem.history import DerivedQuery, Trades
from golem.ledger.tally import TradeTally
from golem.state import Gap, Trade
from golem.times import day_bounds, day_of

MAX_LINES: Final = 5000


class Grouping(StrEnum):
    KIND = "kind"
    ASSET = "asset"
    TAG = "tag"
    REASON = "reason"  # of exits: only trades with a result are grouped by it
    VENUE = "venue"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


PERIODS: Final = (Grouping.DAY, Grouping.WEEK, Grouping.MONTH)


class SumsRow(NamedTuple):
    key: str  # a name, which may be empty, or the first day of a period as 2030-01-31
    unit: str
    tally: TradeTally

    @property
    def first_day(self) -> date:
        """The first day of a line that sums a period."""
        return date.fromisoformat(self.key)


class Sums(Struct, frozen=True, kw_only=True):
    totals: tuple[SumsRow, ...]  # one for each unit, the most traded first
    lines: tuple[SumsRow, ...] = ()  # the most traded first, or the latest period
    more: bool = False  # there are lines past the limit; the totals hold them
    other_lives: int = 0  # trades left out because another Golem made them at this address
    gaps: tuple[Gap, ...] = ()  # periods whose trades may be missing

    @property
    def trades(self) -> int:
        return sum(line.tally.trades for line in self.totals)


class TradeTotals(DerivedQuery[Sums], frozen=True):
    """The sums of every trade that `log` selects, whatever its limit."""

    log: Trades = Trades()
    by: Grouping | None = None
    zone: tzinfo | None = None  # of days, weeks and months; UTC without one
    limit: int = 200


class Course(NamedTuple):
    """Realised profit in one unit as it stood after each of some moments, the last trade among them."""

    unit: str
    times: tuple[float, ...]
    sums: tuple[float, ...]


class Profit(DerivedQuery[tuple[Course, ...]], frozen=True):
    log: Trades = Trades()


def names_of(trade: Trade) -> dict[Grouping, str]:
    """The group that a trade belongs to under each grouping by name."""
    names = {
        Grouping.KIND: trade.kind,
        Grouping.ASSET: trade.asset or "",
        Grouping.TAG: trade.position_tag or "",
        Grouping.VENUE: trade.venue or "",
    }
    return names if trade.pnl is None else names | {Grouping.REASON: trade.reason or ""}


def period_of(at: float, by: Grouping, zone: tzinfo) -> date:
    """The first day of the day, week or month that holds `at`. A week begins on Monday."""
    day = day_of(at, zone)
    if by is Grouping.WEEK:
        return day - timedelta(day.weekday())
    return day.replace(day=1) if by is Grouping.MONTH else day


def period_bounds(first: date, by: Grouping, zone: tzinfo) -> tuple[float, float]:
    """A period's first and last instant."""
    days = {Grouping.WEEK: 7, Grouping.MONTH: monthrange(first.year, first.month)[1]}
    return day_bounds(first, zone, days.get(by, 1))
