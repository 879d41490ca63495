"""The figures that can be asked for: where each is found, how it reads, and which screen shows it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any, Final

from app import words
from golem.amounts import format_amount, format_price
from golem.books.queries import Line
from golem.books.wording import shown
from golem.hermes.intent import Topic
from golem.state import GolemState
from golem.state.kinds import is_agent
from golem.state.parts import USDC
from golem.values import Mode

Value = Decimal | float
Dated = tuple[Value | None, float | None]  # a value, and when it was true


@dataclass(frozen=True)
class Measure:
    name: str
    screen: str
    show: Callable[[Any], str] | None = None  # without it, an amount in the Golem's own unit
    read: Callable[[GolemState], Dated] | None = None
    booked: Callable[[Line], Value | None] | None = None
    signed: bool = False
    least: str = ""  # what the lowest does, where there is a better way to say it than "has the lowest"
    most: str = ""

    def text(self, value: Value | None, unit: str) -> str:
        if self.show:
            return self.show(None if value is None else float(value))
        return format_amount(value, unit, signed=self.signed)


def unit_of(state: GolemState) -> str:
    """The unit of a Golem's own amounts. A mortal one's USDC is written as dollars."""
    worth = state.performance.worth
    if is_agent(state):
        return worth.unit if worth else ""
    return "USD" if worth is None or worth.unit == USDC else worth.unit


def _field(part: str, field: str) -> Callable[[GolemState], Dated]:
    return lambda state: (getattr(getattr(state, part), field), getattr(state, part).time_of(field))


def _nav(state: GolemState) -> Dated:
    worth = state.performance.worth
    return (worth.amount, worth.at) if worth else (None, None)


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


def _silence(state: GolemState) -> Dated:
    return (
        None if state.heard_at is None else max(time.time() - state.heard_at, 0) / words.HOUR
    ), state.heard_at


def _paid(line: Line, amount: Decimal | None) -> Decimal | None:
    """Nothing was paid without trades; with trades that state no cost, it is unknown."""
    return amount if line.tally.trades else Decimal(0)


_ratio = partial(words.number, decimals=2)
_fine_percent = partial(words.percent, decimals=1)

# fmt: off
MEASURES: Final = {
    Topic.PNL: Measure("profit", "soma.books", booked=lambda line: shown(line.result, line), signed=True),
    Topic.REALISED: Measure("realised profit", "soma.books", booked=lambda line: line.realised, signed=True),
    Topic.FEES: Measure("fee bill", "soma.books", booked=lambda line: _paid(line, line.tally.fees)),
    Topic.GAS: Measure("gas bill", "soma.books", booked=lambda line: _paid(line, line.tally.gas)),
    Topic.COST: Measure("running cost", "soma.books", booked=lambda line: line.running_costs),
    Topic.DEPOSITS: Measure("money paid in", "soma.books", booked=lambda line: line.paid_in),
    Topic.WITHDRAWALS: Measure("money paid out", "soma.books", booked=lambda line: line.paid_out),
    Topic.TRADE_COUNT: Measure("trade count", "soma.trades", words.number,
                               booked=lambda line: line.tally.trades),
    Topic.VOLUME: Measure("volume", "soma.trades"),
    Topic.WIN_RATE: Measure("win rate", "soma.books", words.percent, booked=lambda line: line.tally.win_rate),
    Topic.PROFIT_FACTOR: Measure("profit factor", "soma.books", _ratio,
                                 booked=lambda line: line.tally.profit_factor),
    Topic.EXPECTANCY: Measure("expectancy", "soma.books", booked=lambda line: line.tally.expectancy,
                              signed=True),
    Topic.DRAWDOWN: Measure("drawdown", "soma.books", _fine_percent,
                            booked=lambda line: line.drawdown.ratio if line.drawdown else None),
    Topic.EXPOSURE: Measure("exposure", "soma.portfolio"),
    Topic.UNREALISED: Measure("unrealised profit", "soma.portfolio", signed=True),
    Topic.STOP: Measure("stop price", "soma.portfolio", format_price),
    Topic.LIQUIDATION_PRICE: Measure("liquidation price", "soma.portfolio", format_price),
    Topic.LEVERAGE: Measure("leverage", "soma.portfolio", lambda value: f"{value:.3g}x"),
    Topic.ENTRY_PRICE: Measure("entry price", "soma.portfolio", format_price),
    Topic.LOAN_HEALTH: Measure("loan health", "soma.portfolio", _ratio),
    Topic.NAV: Measure("NAV", "soma.portfolio", read=_nav, booked=lambda line: line.nav_close),
    Topic.CASH: Measure("cash", "soma.portfolio", read=_field("performance", "cash")),
    Topic.BALANCE: Measure("credit balance", "soma.budget", words.money, _field("economic", "balance_usdc")),
    Topic.BURN: Measure("burn rate", "soma.budget", lambda value: f"{words.money(value)} an hour",
                        _field("economic", "burn_rate_per_hour")),
    Topic.RUNWAY: Measure("runway", "soma.budget", words.hours, _runway,
                          least="runs out of credit first, in", most="has credit for the longest,"),
    Topic.LIFE: Measure("projected life", "fate.mortality", words.hours, _life,
                        least="expects to die first, in", most="expects to live the longest,"),
    Topic.VITALITY: Measure("vitality", "fate.mortality", words.percent, _field("vitality", "composite")),
    Topic.SHARPE: Measure("30-day Sharpe ratio", "soma.portfolio", _ratio,
                          _field("performance", "sharpe_30d"), signed=True),
    Topic.ACCURACY: Measure("self-reported 7-day accuracy", "fate.overview", words.percent,
                            lambda state: (state.oracle.accuracy, state.oracle.time_of("domains"))),
    Topic.AGE: Measure("age", "hearth.status", words.hours, _age, least="is the youngest, at",
                       most="is the oldest, at"),
    Topic.LAST_SEEN: Measure("time since we last heard it", "hearth.status",
                             lambda hours: words.duration(hours * words.HOUR), _silence),
}
# What a Golem may say of itself for a rolling period.
OWN: Final[dict[tuple[Topic, float], Callable[[GolemState], Dated]]] = {
    (Topic.PNL, words.DAY): _field("performance", "pnl_24h"),
    (Topic.PNL, 7 * words.DAY): _field("performance", "pnl_7d"),
    (Topic.PNL, 30 * words.DAY): _field("performance", "pnl_30d"),
    (Topic.DRAWDOWN, 30 * words.DAY): _field("performance", "max_drawdown_30d"),
    (Topic.WIN_RATE, 30 * words.DAY): _field("performance", "win_rate_30d"),
}
# fmt: on
