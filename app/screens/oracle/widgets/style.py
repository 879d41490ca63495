"""What the widgets share: the inks of good, fair and poor, and how mood and phase bear on motion."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Span
from app.canvas.inks import Ink
from app.widgets.context import WidgetContext
from golem.oracle.grades import THIN_UNDER, accuracy_grade, ece_grade, is_thin
from golem.values import Phase

MARKED: Final = 0.4  # a feeling beyond this, either way, is high or low
SPELL_SECONDS: Final = 4.0  # in Declining, motion comes and goes in spells of this length
ACCURACY_INKS: Final = (inks.ROSE, inks.WARNING, inks.ROSE_BRIGHT)
ECE_INKS: Final = (inks.SUCCESS, inks.WARNING, inks.ROSE_BRIGHT)
TRENDS: Final = {1: Span("↑", inks.SUCCESS), 0: Span("→", inks.LABEL), -1: Span("↓", inks.ROSE_BRIGHT)}
THIN_NOTE: Final = Span(f"* under {THIN_UNDER} samples", inks.LABEL)
_DIRECTION_INKS: Final = {
    "cris": inks.ROSE_BRIGHT,
    "crash": inks.ROSE_BRIGHT,
    "bull": inks.GOLD,
    "bear": inks.COOL,
}


def leaning(feeling: float) -> int:
    return (feeling > MARKED) - (feeling < -MARKED)


def liveliness(moment: WidgetContext) -> float:
    """How much widgets move: less in Conservation, fitfully in Declining, and not in Terminal."""
    if moment.still or not moment.live or moment.phase is Phase.TERMINAL:
        return 0.0
    if moment.phase is Phase.DECLINING:
        return 0.6 * (moment.every(SPELL_SECONDS) % 2)
    return 0.6 if moment.phase is Phase.CONSERVATION else 1.0


def flickers(moment: WidgetContext, seconds: float = 0.7) -> bool:
    return not moment.gentle and liveliness(moment) > 0 and moment.every(seconds) % 3 == 0


def accuracy_ink(accuracy: float | None) -> Ink:
    return inks.LABEL if accuracy is None else ACCURACY_INKS[accuracy_grade(accuracy)]


def ece_ink(ece: float | None) -> Ink:
    return inks.LABEL if ece is None else ECE_INKS[ece_grade(ece)]


def ece_dot(ece: float | None) -> Span:
    return Span(words.UNKNOWN if ece is None else "●◐○"[ece_grade(ece)], ece_ink(ece))


def direction_ink(regime: str) -> Ink:
    """A regime's colour by the market's direction. The ribbon's `regime_ink` goes by volatility."""
    return next((ink for part, ink in _DIRECTION_INKS.items() if part in regime), inks.TEXT)


def samples(size: int) -> str:
    return f"{size:,}{'*' * is_thin(size)}"


def between(interval: tuple[float, float] | None) -> str:
    return words.UNKNOWN if interval is None else f"{interval[0] * 100:.0f}–{interval[1]:.0%}"
