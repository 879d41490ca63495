"""Predictions, and the signals that say how well they go."""

from golem.events.base import Event
from golem.values import Fraction, Time, Word


class PredictionEvent(Event, frozen=True):
    prediction_id: str | None = None
    domain: str | None = None


class PredictionCreated(PredictionEvent, frozen=True):
    tag = "prediction.created"
    confidence: Fraction | None = None
    interval_low: float | None = None
    interval_high: float | None = None
    resolves_at: Time | None = None


class PredictionResolved(PredictionEvent, frozen=True):
    tag = "prediction.resolved"
    predicted: float | None = None
    actual: float | None = None
    residual: float | None = None
    within_interval: bool | None = None


class PredictionExpired(PredictionEvent, frozen=True):
    tag = "prediction.expired"
    reason: str | None = None


class AccuracyUpdated(Event, frozen=True):
    tag = "prediction.accuracy_updated"
    domain: str | None = None
    accuracy_7d: Fraction | None = None
    accuracy_30d: Fraction | None = None
    calibration_ece: Fraction | None = None
    total_resolved: int | None = None


class SignalUpdated(Event, frozen=True):
    tag = "cortical.signal_updated"
    signal_name: Word | None = None
    old_value: float | None = None
    new_value: float | None = None
    source: str | None = None


class ThresholdCrossed(Event, frozen=True):
    tag = "cortical.threshold_crossed"
    signal_name: Word | None = None
    threshold: float | None = None
    direction: Word | None = None
    value: float | None = None


class Correction(Event, frozen=True):
    tag = "oracle.correction"
    category: str | None = None
    bias_shift: float | None = None
    interval_adjustment: float | None = None
    visible: bool | None = None


class Promotion(Event, frozen=True):
    tag = "oracle.promotion"
    heuristic_id: str | None = None
    direction: Word | None = None
    new_recommendation: Word | None = None


class Coherence(Event, frozen=True):
    tag = "oracle.coherence"
    score: float | None = None
    delta: float | None = None


class LoopState(Event, frozen=True):
    tag = "oracle.loop_state"
    loop_id: int | None = None
    active: bool | None = None
    last_result: str | None = None
