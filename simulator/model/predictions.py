"""Interval predictions of its own market, scored when their time comes.

Each is a forecast of a log change. The width comes from the errors seen so far, so it is too
narrow just after the market turns rough, and recovers as the corrector catches up.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from statistics import NormalDist
from typing import TYPE_CHECKING

from simulator.model.market import Market

if TYPE_CHECKING:
    from simulator.model.golem import Golem

HORIZON_TICKS = 3
LEARNING_RATE = 0.12
REPORT_EVERY = 10  # resolutions in a domain between accuracy reports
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
    outcomes: deque[tuple[float, bool]] = field(default_factory=lambda: deque(maxlen=400))

    def accuracy(self, last: int) -> float:
        outcomes = list(self.outcomes)[-last:]
        return sum(hit for _, hit in outcomes) / max(1, len(outcomes))

    @property
    def calibration_error(self) -> float:
        gaps = [0.0] * 10
        for confidence, hit in self.outcomes:
            gaps[min(9, int(confidence * 10))] += confidence - hit
        return sum(map(abs, gaps)) / max(1, len(self.outcomes))


class Oracle:
    def __init__(self, rng: Random, overconfidence: float) -> None:
        self._rng = rng
        self._narrowing = 1 - overconfidence
        self.domains = [
            Domain("price", lambda market: market.prices["ETH"], 0.005),
            Domain("gas", lambda market: market.gas, 0.22),
            Domain("liquidity", lambda market: 100 * market.liquidity, 0.008),
            Domain("yield", lambda market: 100 * market.apy, 0.017),
        ]
        self.open: list[Prediction] = []
        self.recent_accuracy = 0.75  # fast and slow moving averages of hits
        self.accuracy = 0.75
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
        self._predict(golem, self.domains[0])
        self._predict(golem, self.domains[1 + golem.tick % (len(self.domains) - 1)])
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

    def _predict(self, golem: Golem, domain: Domain) -> None:
        confidence = self._rng.choice(CONFIDENCES)
        start = domain.read(golem.market)
        centre = start * math.exp(domain.bias)
        reach = math.exp(Z_SCORES[confidence] * domain.spread * self._narrowing)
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
        self.surprise = max(self.surprise, min(1.0, abs(error) / domain.spread / 3.5))
        domain.bias += LEARNING_RATE / 4 * error
        domain.spread = math.sqrt(domain.spread**2 + LEARNING_RATE * (error**2 - domain.spread**2))
        domain.resolved += 1
        domain.outcomes.append((prediction.confidence, hit))
        self.recent_accuracy += 0.06 * (hit - self.recent_accuracy)
        self.accuracy += 0.015 * (hit - self.accuracy)
        golem.emit(
            "prediction.resolved",
            prediction_id=prediction.id,
            domain=domain.name,
            predicted=prediction.predicted,
            actual=actual,
            residual=actual - prediction.predicted,
            within_interval=hit,
        )
        if domain.resolved % REPORT_EVERY == 0:
            golem.emit(
                "prediction.accuracy_updated",
                domain=domain.name,
                accuracy_7d=domain.accuracy(100),
                accuracy_30d=domain.accuracy(400),
                calibration_ece=domain.calibration_error,
                total_resolved=domain.resolved,
            )
