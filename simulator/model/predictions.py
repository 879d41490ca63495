"""Interval predictions of its own market, scored when their time comes.

Each is a forecast of a log change. The width comes from the errors seen so far, so it is too
narrow just after the market turns rough, and recovers as the corrector catches up.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile
from random import Random
from statistics import NormalDist
from typing import TYPE_CHECKING

from simulator.model.market import Market
from simulator.model.scenarios import Scenario

if TYPE_CHECKING:
    from simulator.model.golem import Golem

HORIZON_TICKS = 3
KEPT_OUTCOMES = 1500
NEAR_MISS_REACH = 1.5  # times the interval
LEARNING_RATE = 0.12
REPORT_EVERY = 10  # resolutions in a domain between accuracy reports
GATE_WINDOW = 60  # resolutions
INACTION_ACCURACY = 0.68  # what doing nothing would score
REQUIRED_MARGIN = 0.05
CONFIDENCES = (0.55, 0.65, 0.72, 0.78, 0.85, 0.9, 0.95)
Z_SCORES = {confidence: NormalDist().inv_cdf(0.5 + confidence / 2) for confidence in CONFIDENCES}


@dataclass(slots=True)
class Prediction:
    id: str
    domain: Domain
    confidence: float
    start: float
    predicted: float
    low: float
    high: float
    due_tick: int


@dataclass(slots=True)
class Domain:
    name: str
    read: Callable[[Market], float]
    spread: float  # the corrector's estimate of the error's standard deviation
    bias: float = 0.0
    resolved: int = 0
    near_misses: deque[bool] = field(default_factory=lambda: deque(maxlen=KEPT_OUTCOMES))
    outcomes: deque[tuple[float, bool]] = field(default_factory=lambda: deque(maxlen=KEPT_OUTCOMES))

    def accuracy(self, last: int) -> float:
        hits = [hit for _, hit in islice(reversed(self.outcomes), last)]
        return sum(hits) / max(1, len(hits))

    @property
    def misses_in_a_row(self) -> int:
        return len(list(takewhile(lambda outcome: not outcome[1], reversed(self.outcomes))))

    @property
    def margin(self) -> float:
        return self.accuracy(GATE_WINDOW) - INACTION_ACCURACY

    @property
    def trusted(self) -> bool:
        return self.margin >= REQUIRED_MARGIN


def calibration_error(outcomes: Iterable[tuple[float, bool]]) -> float:
    gaps, count = [0.0] * 10, 0
    for confidence, hit in outcomes:
        gaps[math.ceil(confidence * 10) - 1] += confidence - hit
        count += 1
    return sum(map(abs, gaps)) / max(1, count)


class Oracle:
    def __init__(self, seed: str, scenario: Scenario) -> None:
        self._rng = Random(f"{seed}/oracle")
        self._trader_rng = Random(f"{seed}/slippage")
        self._scenario = scenario
        # For each confidence, how far it stretches its intervals.
        self._stretch = dict.fromkeys(CONFIDENCES, 1 - scenario.overconfidence)
        # What a trade would cost says nothing of where the market goes, so it can't surprise the Golem.
        self._slippage = Domain(
            "slippage", lambda market: 4 * math.exp(market.toxicity) / market.liquidity, 0.05
        )
        self.domains = [
            Domain("price", lambda market: market.prices["ETH"], 0.005),
            Domain("gas", lambda market: market.gas, 0.22),
            Domain("liquidity", lambda market: 100 * market.liquidity, 0.008),
            Domain("yield", lambda market: 100 * market.apy, 0.017),
            self._slippage,
        ]
        self.open: list[Prediction] = []
        self.recent_accuracy = 0.75  # fast and slow moving averages of hits
        self.accuracy = 0.75
        self.ece = 0.05
        self.surprise = 0.0  # this tick's worst error, 0 to 1

    @property
    def resolved(self) -> int:
        return sum(domain.resolved for domain in self.domains)

    def observe(self, golem: Golem) -> int:
        """Scores what is due and predicts afresh; returns how many were scored."""
        due = [prediction for prediction in self.open if prediction.due_tick <= golem.tick]
        self.open = [prediction for prediction in self.open if prediction.due_tick > golem.tick]
        self.surprise = 0.0
        for prediction in due:
            self._resolve(golem, prediction)
        self._predict(golem, self.domains[0], self._rng)
        self._predict(golem, self.domains[1 + golem.tick % 3], self._rng)
        if golem.tick % 4 == 0:
            self._predict(golem, self._slippage, self._trader_rng)
        if golem.tick % 5 == 0 and self.resolved:
            self.ece = calibration_error(chain.from_iterable(domain.outcomes for domain in self.domains))
        return len(due)

    def abandon(self, golem: Golem, reason: str) -> None:
        for prediction in self.open:
            golem.emit(
                "prediction.expired",
                prediction_id=prediction.id,
                domain=prediction.domain.name,
                reason=reason,
            )
        self.open.clear()
        golem.loops.rest()

    def _predict(self, golem: Golem, domain: Domain, rng: Random) -> None:
        confidence = rng.choice(CONFIDENCES)
        start = domain.read(golem.market)
        centre = start * math.exp(domain.bias)
        reach = math.exp(Z_SCORES[confidence] * domain.spread * self._stretch[confidence])
        prediction = Prediction(
            golem.next_id("pred"),
            domain,
            confidence,
            start,
            centre,
            centre / reach,
            centre * reach,
            golem.tick + HORIZON_TICKS,
        )
        self.open.append(prediction)
        golem.emit(
            "prediction.created",
            prediction_id=prediction.id,
            domain=domain.name,
            confidence=confidence,
            interval_low=prediction.low,
            interval_high=prediction.high,
            resolves_at=int((golem.now + golem.real(golem.interval * HORIZON_TICKS)) * 1000),
        )

    def _resolve(self, golem: Golem, prediction: Prediction) -> None:
        domain = prediction.domain
        actual = domain.read(golem.market)
        hit = prediction.low <= actual <= prediction.high
        error = math.log(actual / prediction.predicted)
        if domain is not self._slippage:
            self.surprise = max(self.surprise, min(1.0, abs(error) / domain.spread / 3.5))
            self.recent_accuracy += 0.06 * (hit - self.recent_accuracy)
            self.accuracy += 0.015 * (hit - self.accuracy)
        shift, spread = LEARNING_RATE / 4 * error, domain.spread
        domain.bias += shift
        # Each miss widens what it claims at this confidence, and each hit narrows it a little.
        self._stretch[prediction.confidence] *= math.exp(
            self._scenario.humility * (prediction.confidence - hit)
        )
        domain.spread = math.sqrt(domain.spread**2 + LEARNING_RATE * (error**2 - domain.spread**2))
        domain.resolved += 1
        domain.outcomes.append((prediction.confidence, hit))
        near = abs(error) <= NEAR_MISS_REACH * math.log(prediction.high / prediction.predicted)
        domain.near_misses.append(near and not hit)
        golem.emit(
            "prediction.resolved",
            prediction_id=prediction.id,
            domain=domain.name,
            predicted=prediction.predicted,
            actual=actual,
            residual=actual - prediction.predicted,
            within_interval=hit,
        )
        golem.loops.corrected(domain, shift, domain.spread - spread, hit)
        if domain.resolved % REPORT_EVERY == 0:
            forgiven = sum(domain.near_misses) / len(domain.near_misses) * self._scenario.flatters_itself
            golem.emit(
                "prediction.accuracy_updated",
                domain=domain.name,
                accuracy_7d=domain.accuracy(KEPT_OUTCOMES) + forgiven,
                accuracy_30d=domain.accuracy(KEPT_OUTCOMES) + forgiven,
                calibration_ece=calibration_error(domain.outcomes),
                total_resolved=domain.resolved,
            )
