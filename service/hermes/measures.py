"""The figures that can be asked for: where each is in the state, how it reads, and which screen shows it."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Final

from app import words
from golem.amounts import format_amount
from golem.hermes.intent import Topic
from golem.history import Figure
from golem.ledger.tally import TradeTally
from golem.state import GolemState
from golem.state.kinds import is_agent
from golem.state.parts import USDC
from golem.values import Mode

Dated = tuple[float | None, float | None]  # a value, and when it was true


@dataclass(frozen=True)
class Measure:
    name: str
    show: Callable[[float | None], str]
    screen: str
    read: Callable[[GolemState], Dated] | None = None
    flow: Figure | None = None  # or else, summed from our history over the span that was asked
    tallied: Callable[[TradeTally], Decimal | float | None] | None = None  # or else, from the ledger
    in_its_unit: bool = False  # an amount of whatever the Golem keeps its books in
    high_is_good: bool = True
    adds_up: bool = False
    signed: bool = False
    least: str = ""  # what the lowest does, where there is a better way to say it than "has the lowest"
    most: str = ""

    def text(self, value: Decimal | float | None, unit: str) -> str:
        """Format a value, in the measure's own unit unless another is given."""
        if unit:
            return format_amount(value, unit, signed=self.signed)
        return self.show(None if value is None else float(value))


def reported(measure: Measure, state: GolemState) -> tuple[float | None, str, float | None]:
    """The Golem's own figure, its unit unless that is the measure's own, and when it was true."""
    value, at = measure.read(state) if measure.read else (None, None)
    worth = state.performance.worth
    if not (measure.in_its_unit and worth):
        return value, "", at
    if measure is MEASURES[Topic.NAV]:
        value, at = worth.amount, worth.at
    return value, "" if worth.unit == USDC and not is_agent(state) else worth.unit, at


def _field(part: str, field: str) -> Callable[[GolemState], Dated]:
    return lambda state: (getattr(getattr(state, part), field), getattr(state, part).time_of(field))


def _runway(state: GolemState) -> Dated:
    times = (
        state.economic.time_of("projected_ttl_hours"),
        state.economic.time_of("balance_usdc"),
        state.vitality.time_of("projected_life_hours"),
    )
    return None if state.mode is Mode.DEAD else state.runway_hours, next(filter(None, times), None)


def _life(state: GolemState) -> Dated:
    hours, at = _field("vitality", "projected_life_hours")(state)
    return _runway(state) if hours is None else (hours, at)


def _age(state: GolemState) -> Dated:
    born, at = state.identity.created_at, state.heard_at
    return (None if born is None or at is None else (at - born) / words.HOUR), at


def _hourly(value: float | None) -> str:
    return f"{words.money(value)} an hour"


def _profit(period: str, field: str) -> Measure:
    show = partial(words.money, signed=True)
    read = _field("performance", field)
    return Measure(f"{period} P&L", show, "soma.portfolio", read, in_its_unit=True, adds_up=True, signed=True)


_PROFITS: Final = {
    words.DAY: _profit("24-hour", "pnl_24h"),
    7 * words.DAY: _profit("7-day", "pnl_7d"),
    30 * words.DAY: _profit("30-day", "pnl_30d"),
}

# fmt: off
MEASURES: Final = {
    Topic.RUNWAY: Measure("runway", words.hours, "soma.budget", _runway,
                          least="runs out of credit first, in", most="has credit for the longest,"),
    Topic.LIFE: Measure("projected life", words.hours, "fate.mortality", _life,
                        least="expects to die first, in", most="expects to live the longest,"),
    Topic.BALANCE: Measure("credit balance", words.money, "soma.budget", _field("economic", "balance_usdc"),
                           adds_up=True),
    Topic.BURN: Measure("burn rate", _hourly, "soma.budget", _field("economic", "burn_rate_per_hour"),
                        high_is_good=False, adds_up=True),
    Topic.NAV: Measure("NAV", words.money, "soma.portfolio", _field("performance", "nav_usdc"),
                       in_its_unit=True, adds_up=True),
    Topic.PNL: _PROFITS[words.DAY],
    Topic.VITALITY: Measure("vitality", words.percent, "fate.mortality", _field("vitality", "composite")),
    Topic.COST: Measure("running cost today", words.money, "hearth.operations",
                        _field("heartbeat", "daily_cost_usdc"), high_is_good=False, adds_up=True),
    Topic.GAS: Measure("gas bill", words.money, "soma.trades", tallied=lambda tally: tally.gas,
                       in_its_unit=True, high_is_good=False, adds_up=True),
    Topic.DRAWDOWN: Measure("30-day drawdown", partial(words.percent, decimals=1), "soma.portfolio",
                            _field("performance", "max_drawdown_30d"), high_is_good=False),
    Topic.WIN_RATE: Measure("30-day win rate", words.percent, "soma.trades",
                            _field("performance", "win_rate_30d")),
    Topic.SHARPE: Measure("30-day Sharpe ratio", partial(words.number, decimals=2), "soma.portfolio",
                          _field("performance", "sharpe_30d"), signed=True),
    Topic.ACCURACY: Measure("self-reported 7-day accuracy", words.percent, "fate.overview",
                            lambda state: (state.oracle.accuracy, state.oracle.time_of("domains"))),
    Topic.TRADE_COUNT: Measure("24-hour trade count", words.number, "soma.trades",
                               _field("performance", "trade_count_24h"), adds_up=True),
    Topic.AGE: Measure("age", words.hours, "hearth.status", _age, least="is the youngest, at",
                       most="is the oldest, at"),
}
_RECORDED: Final = {
    Topic.COST: Measure("cost of ticks", words.money, "hearth.operations", flow=Figure.COST,
                        high_is_good=False, adds_up=True),
    Topic.TRADE_COUNT: Measure("trade count", words.number, "soma.trades", tallied=lambda tally: tally.trades,
                               adds_up=True),
}
# For an agent, which does not report the figure itself.
FROM_LEDGER: Final = {
    Topic.PNL: Measure("realised profit", partial(words.money, signed=True), "soma.trades",
                       tallied=lambda tally: tally.realised, in_its_unit=True, adds_up=True, signed=True),
    Topic.TRADE_COUNT: _RECORDED[Topic.TRADE_COUNT],
    Topic.WIN_RATE: Measure("win rate", words.percent, "soma.trades", tallied=lambda tally: tally.win_rate),
}
# fmt: on


def measure_of(topic: Topic, span: float | None = None) -> Measure:
    """Return a topic's measure. P&L is reported for three periods; any other gets the next longer."""
    if span and topic is Topic.PNL:
        return _PROFITS[next((period for period in _PROFITS if period >= span), max(_PROFITS))]
    return _RECORDED[topic] if span and span != words.DAY and topic in _RECORDED else MEASURES[topic]


def covers(topic: Topic, span: float) -> bool:
    """Whether the figure is of just that period."""
    if topic is Topic.PNL:
        return span in _PROFITS
    return topic in _RECORDED or MEASURES[topic].read is None
