"""How well a Golem's model of the world holds together, as its aura and its breathing show it."""

import math
from enum import StrEnum
from typing import Final

from golem.state import GolemState
from golem.values import Phase

COHERENT_ABOVE: Final = 0.7
TURBULENT_BELOW: Final = 0.4
LEARNING_ABOVE: Final = 0.01  # coherence gained per minute

SECOND_HARMONIC: Final = {
    Phase.THRIVING: 0.15,
    Phase.STABLE: 0.15,
    Phase.CONSERVATION: 0.10,
    Phase.DECLINING: 0.05,
    Phase.TERMINAL: 0.0,
}


class Aura(StrEnum):
    COHERENT = "coherent"
    UNSETTLED = "unsettled"
    TURBULENT = "turbulent"

    @classmethod
    def of(cls, score: float) -> "Aura":
        if score > COHERENT_ABOVE:
            return cls.COHERENT
        return cls.TURBULENT if score < TURBULENT_BELOW else cls.UNSETTLED


def clamp(value: float, least: float = 0.0, most: float = 1.0) -> float:
    return least if value < least else most if value > most else value


def coherence(accuracy: float, ece: float, momentum: float) -> float:
    """The coherence score, from 0 to 1. A calibration error of 0.1 or more earns nothing."""
    return 0.5 * clamp(accuracy) + 0.3 * clamp(1 - 10 * ece) + 0.2 * clamp(momentum)


def is_learning(delta: float | None) -> bool:
    """Whether it is improving, whatever its level: a turbulent Golem can be learning."""
    return delta is not None and delta > LEARNING_ABOVE


def breathing(angle: float, delta: float | None, phase: Phase = Phase.THRIVING) -> float:
    """The breath's sine, with a second harmonic that turns against it while coherence falls."""
    if delta is None:
        return math.sin(angle)
    harmonic = SECOND_HARMONIC[phase] * math.sin(2 * angle)
    return math.sin(angle) + (harmonic if delta >= 0 else -harmonic)


def phi(accuracy: float, retrieval_hit_rate: float, wasted_context: float) -> float:
    return clamp(accuracy) * clamp(retrieval_hit_rate) * (1 - clamp(wasted_context))


def recent_accuracy(state: GolemState, count: int = 50) -> float | None:
    """The share of its latest resolved predictions that fell inside their intervals."""
    hits = [each.within_interval for each in state.predictions if each.within_interval is not None][-count:]
    return sum(hits) / len(hits) if hits else None


def accuracy_of(state: GolemState) -> float | None:
    """Its accuracy, by its own figure where it gives one. None until it has predicted something."""
    for figure in (state.cortical.value("aggregate_accuracy"), state.oracle.accuracy):
        if figure is not None:
            return clamp(figure)
    return recent_accuracy(state)


def coherence_of(state: GolemState) -> float | None:
    """Its coherence: its own score, else the formula. None while accuracy or calibration is unknown."""
    if state.oracle.coherence is not None:
        return clamp(state.oracle.coherence)
    errors = [
        (row.calibration_ece, max(row.total_resolved or 1, 1))
        for row in (state.oracle.domains or {}).values()
        if row.calibration_ece is not None
    ]
    accuracy = accuracy_of(state)
    if accuracy is None or not errors:
        return None
    ece = sum(error * count for error, count in errors) / sum(count for _, count in errors)
    return coherence(accuracy, ece, state.cortical.value("compounding_momentum") or 0.0)
