"""What any trading agent can serve, whatever it trades: its past fills, candles, log lines and locks."""

from typing import Annotated

from golem.extension.base import Paged, Resource
from golem.extension.values import Record
from golem.values import OLDEST_FIRST, Amount, Count, Direction, Effect, Id, Prose, Side, Time, words


class PastFill(Record, frozen=True, kw_only=True):
    """The body of a `trading.fill` event."""

    fill_id: Id
    filled_at: Time
    asset: str
    side: Side
    amount: Amount
    price: Amount
    unit: str = ""
    effect: Effect = ""
    fee: Amount | None = None
    pnl: Amount | None = None
    reason: str = ""
    venue: str = ""
    tx_hash: str = ""
    leverage: Amount | None = None
    position_id: str = ""
    position_side: Direction = ""
    position_tag: str = ""
    opened_at: Time | None = None
    closes: bool | None = None
    liquidated: bool | None = None


class Fills(Paged[PastFill], frozen=True, kw_only=True):
    """Every fill of its life, the last recorded first."""

    route = "fills"
    screens = ("soma.trades",)
    outdated_by = ("trading.",)


class Candle(Record, frozen=True, kw_only=True):
    at: Time  # when it opened
    open: float
    high: float
    low: float
    close: float
    volume: float | None = None


class Chart(Record, frozen=True, kw_only=True):
    seconds: Count  # that one candle covers
    candles: Annotated[tuple[Candle, ...], OLDEST_FIRST]


class Candles(Resource[Chart], frozen=True, kw_only=True):
    """The latest candles of one asset."""

    route = "candles"
    screens = ("soma.portfolio",)
    fresh_seconds = 15.0

    asset: str
    limit: int = 500


class LogLine(Record, frozen=True, kw_only=True):
    id: Id
    at: Time
    text: Prose
    level: Annotated[str, words("debug", "info", "warning", "error", "critical")] = ""
    source: str = ""


class Logs(Paged[LogLine], frozen=True, kw_only=True):
    """The agent's own log, newest first."""

    route = "logs"
    screens = ("hearth.overview",)
    fresh_seconds = 5.0


class Lock(Record, frozen=True, kw_only=True):
    """An asset that the agent will not enter for a while. `*` is every asset."""

    asset: str
    until: Time | None = None
    side: Direction = ""
    reason: str = ""


class Locks(Paged[Lock], frozen=True, kw_only=True):
    """The locks in force."""

    route = "locks"
    finite = True
    screens = ("soma.portfolio",)
    fresh_seconds = 10.0
    outdated_by = ("trading.",)
