"""Cash and positions. NAV is always their sum, and also capital + profit - what was drawn out."""

import math
import statistics
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise

from simulator.model.market import Market
from simulator.model.records import PositionKind
from simulator.model.venues import VENUES, vault_yield

YEAR = 365 * 86_400
LOAN_TO_VALUE = 0.55
LIQUIDATION_RATIO = 0.83
LP_HALF_RANGE = 0.025
LP_FEE_APY = 0.9


@dataclass(slots=True)
class Position:
    id: str
    kind: PositionKind
    protocol: str
    asset: str
    entry_price: float
    price: float
    tick: int
    at: float
    reason: str
    cost: float = 0.0
    units: float = 0.0
    debt: float = 0.0
    earned: float = 0.0  # fees or interest, not yet claimed
    centre: float = 0.0  # of an LP's range
    values: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=80))  # time and value

    @property
    def value(self) -> float:
        return self.value_at(self.price)

    def unit_price(self, price: float) -> float:
        return math.sqrt(price) if self.kind == "lp" else price

    def value_at(self, price: float) -> float:
        held = self.units * self.unit_price(price)
        return max(0.0, held + self.earned - self.debt)

    @property
    def pnl(self) -> float:
        return self.value - self.cost

    @property
    def health(self) -> float | None:
        return self.units * self.price * LIQUIDATION_RATIO / self.debt if self.debt else None

    @property
    def range(self) -> tuple[float, float]:
        return self.centre * (1 - LP_HALF_RANGE), self.centre * (1 + LP_HALF_RANGE)

    @property
    def range_used(self) -> float:
        """0 in the middle of an LP's range, 1 at its edge."""
        return abs(self.price / self.centre - 1) / LP_HALF_RANGE if self.kind == "lp" else 0.0


class Portfolio:
    def __init__(self, capital: float) -> None:
        self.capital = capital
        self.cash = capital
        self.positions: dict[str, Position] = {}
        self.realised = 0.0
        self.drawn = 0.0  # moved to the credit balance
        self.peak = capital
        self.max_drawdown = 0.0
        self.hourly: deque[tuple[float, float]] = deque(maxlen=31 * 24)  # time, NAV + drawn

    @property
    def nav(self) -> float:
        return self.cash + sum(position.value for position in self.positions.values())

    def of_kind(self, kind: PositionKind) -> list[Position]:
        return [position for position in self.positions.values() if position.kind == kind]

    def add(self, position: Position, usd: float, slippage: float) -> None:
        borrowed = usd * LOAN_TO_VALUE / (1 - LOAN_TO_VALUE) if position.kind == "loan" else 0.0
        position.units += (usd + borrowed) * (1 - slippage) / position.unit_price(position.price)
        position.debt += borrowed
        position.cost += usd
        position.values.clear()
        self.cash -= usd
        self.positions[position.id] = position

    def reduce(self, position: Position, share: float, slippage: float) -> tuple[float, float]:
        """Returns the proceeds, and the profit in them."""
        proceeds = position.value * share * (1 - slippage)
        pnl = proceeds - position.cost * share
        self.cash += proceeds
        self.realised += pnl
        if share == 1:
            del self.positions[position.id]
        else:
            position.cost *= 1 - share
            position.units *= 1 - share
            position.debt *= 1 - share
            position.earned *= 1 - share
            position.values.clear()
        return proceeds, pnl

    def claim(self, position: Position) -> float:
        earned, position.earned = position.earned, 0.0
        self.cash += earned
        self.realised += earned
        return earned

    def mark(self, market: Market, seconds: float, now: float) -> None:
        for position in self.positions.values():
            position.price = market.prices.get(position.asset, 1.0)
            if position.kind == "vault":
                position.earned += (
                    position.cost * vault_yield(VENUES[position.protocol], market.apy) * seconds / YEAR
                )
            elif position.kind == "lp" and position.range_used < 1:
                position.earned += position.cost * LP_FEE_APY * seconds / YEAR
            position.values.append((now, position.value))
        self.note_worth(now, self.nav + self.drawn)

    def note_worth(self, at: float, worth: float) -> None:
        self.peak = max(self.peak, worth) if self.hourly else worth
        self.max_drawdown = max(self.max_drawdown, 1 - worth / self.peak)
        if not self.hourly or at - self.hourly[-1][0] >= 3600:
            self.hourly.append((at, worth))

    def pnl_since(self, at: float) -> float:
        then = next((worth for when, worth in self.hourly if when >= at), self.capital)
        return self.nav + self.drawn - then

    @property
    def sharpe(self) -> float:
        daily = [worth for _, worth in self.hourly][::24]
        returns = [after / before - 1 for before, after in pairwise(daily)]
        if len(returns) < 3 or not (spread := statistics.pstdev(returns)):
            return 0.0
        return statistics.fmean(returns) / spread * math.sqrt(365)
