"""Three prices, gas, liquidity and yield, all driven by a regime that changes now and then."""

import math
from collections import deque
from random import Random
from typing import NamedTuple


class Regime(NamedTuple):
    drift: float  # of the log price, each step
    volatility: float
    gas: float  # USDC for one transaction
    toxicity: float  # share of one-sided order flow
    theta: float  # seconds between ticks
    quintile: int
    trend: str


REGIMES = {
    "calm_bull": Regime(0.00045, 0.0016, 0.012, 0.25, 90, 1, "Up"),
    "calm_bear": Regime(-0.00040, 0.0019, 0.012, 0.32, 60, 2, "Down"),
    "chop": Regime(0.0, 0.0024, 0.016, 0.35, 60, 3, "Sideways"),
    "volatile_bull": Regime(0.00070, 0.0036, 0.026, 0.45, 30, 4, "Up"),
    "volatile_bear": Regime(-0.00080, 0.0040, 0.030, 0.52, 30, 4, "Down"),
    "crash": Regime(-0.00220, 0.0070, 0.065, 0.72, 30, 5, "Down"),
}
# Opening price, and how strongly it follows the market as a whole.
ASSETS = {"ETH": (3400.0, 1.0), "cbBTC": (96_000.0, 0.7), "AERO": (1.35, 1.6)}
HISTORY_STEPS = 240
# Pulls prices home, so that days of one regime end neither at zero nor at the moon.
ANCHOR_PULL = 0.0012


class Market:
    def __init__(self, rng: Random, regimes: tuple[str, ...]) -> None:
        self._rng = rng
        self.regimes = regimes
        self.regime = rng.choice(regimes)
        self.regime_age = 0
        self._regime_lasts = rng.randint(25, 70)
        self.prices = {asset: price * rng.uniform(0.97, 1.03) for asset, (price, _) in ASSETS.items()}
        self.history = {asset: deque([price], maxlen=HISTORY_STEPS) for asset, price in self.prices.items()}
        self.move = 0.0  # ETH's last log return
        self.gas = self.conditions.gas
        self.toxicity = self.conditions.toxicity
        self.liquidity = 1.0  # against a normal day
        self.liquidity_move = 0.0
        self.apy = 0.052
        self.macd = 0.0  # the histogram, as a share of the price
        self.macd_crossed = False
        self._fast = self._slow = self.prices["ETH"]
        self._signal = 0.0
        self._gain = self._loss = 0.001

    @property
    def conditions(self) -> Regime:
        return REGIMES[self.regime]

    @property
    def rsi(self) -> float:
        return 100 * self._gain / (self._gain + self._loss)

    def change(self, asset: str, steps: int) -> float:
        history = self.history[asset]
        return history[-1] / history[max(0, len(history) - 1 - steps)] - 1

    def turn_to(self, regimes: tuple[str, ...]) -> None:
        self.regimes = regimes
        self._regime_lasts = 0

    def step(self) -> None:
        rng = self._rng
        self.regime_age += 1
        if self.regime_age >= self._regime_lasts:
            regime = rng.choice(self.regimes)
            self._regime_lasts = rng.randint(25, 70)
            if regime != self.regime:
                self.regime, self.regime_age = regime, 0
            self._regime_lasts += self.regime_age
        now = self.conditions
        shock = now.drift + rng.gauss(0, now.volatility) * (2.5 if rng.random() < 0.03 else 1.0)
        for asset, (home, beta) in ASSETS.items():
            price = self.prices[asset]
            own = rng.gauss(0, now.volatility * 0.3 * beta)
            self.prices[asset] = price * math.exp(beta * shock + own + ANCHOR_PULL * math.log(home / price))
            self.history[asset].append(self.prices[asset])
        self.move = math.log1p(self.change("ETH", 1))
        self.gas += 0.3 * (now.gas * math.exp(rng.gauss(0, 0.4) + 40 * abs(shock)) - self.gas)
        self.toxicity += 0.2 * (now.toxicity + rng.gauss(0, 0.15) - self.toxicity)
        self.liquidity_move = 1.2 * shock + rng.gauss(0, 0.003) + 0.01 * (1 - self.liquidity)
        self.liquidity *= 1 + self.liquidity_move
        self.apy += 0.03 * (0.04 + 0.006 * now.quintile - self.apy) + rng.gauss(0, 0.0005)
        self._update_indicators()

    def _update_indicators(self) -> None:
        price = self.prices["ETH"]
        self._gain += (max(self.move, 0) - self._gain) / 14
        self._loss += (max(-self.move, 0) - self._loss) / 14
        self._fast += (price - self._fast) * 2 / 13
        self._slow += (price - self._slow) * 2 / 27
        line = (self._fast - self._slow) / price
        self._signal += (line - self._signal) * 2 / 10
        self.macd_crossed = (line - self._signal) * self.macd < 0
        self.macd = line - self._signal
