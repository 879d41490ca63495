"""Where a figure turns from good to fair to poor, and how much of the Oracle a user is shown."""

from enum import IntEnum
from typing import Final

from golem.oracle.calibration import Z_95
from golem.oracle.moments import Moments

THIN_UNDER: Final = 30  # samples
INTERMEDIATE_FROM: Final = 50  # resolved predictions
EXPERT_FROM: Final = 200
EXPERT_ACCURACY_OVER: Final = 0.55


class Grade(IntEnum):
    GOOD = 0
    FAIR = 1
    POOR = 2


class Level(IntEnum):
    NOVICE = 0
    INTERMEDIATE = 1
    EXPERT = 2


def accuracy_grade(accuracy: float) -> Grade:
    return Grade.GOOD if accuracy > 0.7 else Grade.FAIR if accuracy >= 0.5 else Grade.POOR


def ece_grade(ece: float) -> Grade:
    return Grade.GOOD if ece < 0.05 else Grade.FAIR if ece <= 0.1 else Grade.POOR


def is_thin(size: int) -> bool:
    return size < THIN_UNDER


def level_earned(resolved: int, hits: int) -> Level:
    if resolved >= EXPERT_FROM and hits / resolved > EXPERT_ACCURACY_OVER:
        return Level.EXPERT
    return Level.INTERMEDIATE if resolved >= INTERMEDIATE_FROM else Level.NOVICE


def bias_of(residuals: Moments) -> str | None:
    """Its bias: cool where it predicts too high, warm where too low, neutral while chance explains it."""
    if residuals.mean is None or residuals.std is None:
        return None
    if residuals.count < 2 or abs(residuals.mean) <= Z_95 * residuals.std / (residuals.count - 1) ** 0.5:
        return "neutral"
    return "cool" if residuals.mean < 0 else "warm"
