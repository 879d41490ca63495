"""Log lines that glow as they arrive and cool as they age."""

from typing import Final

from app.canvas import inks
from app.canvas.inks import Ink
from app.widgets.context import WidgetContext
from golem.values import Phase

TIER_INKS: Final = (inks.LABEL, inks.ROSE, inks.ROSE_BRIGHT, inks.BONE)
COOLING_SECONDS: Final = (0.17, 1.0, 3.0, 6.0, 10.0)
LIT_IN_TERMINAL: Final = 4


def tier_ink(tier: int | None) -> Ink:
    return inks.LABEL if tier is None else TIER_INKS[min(max(tier, 0), 3)]


def cooled(ink: Ink, at: float, context: WidgetContext, from_newest: int = 0) -> Ink:
    """A log line's ink by age: from white heat, through its own, toward the dimmest that can be read."""
    if context.phase is Phase.TERMINAL and from_newest >= LIT_IN_TERMINAL:
        return inks.LABEL
    age = context.now - at
    stage = len(COOLING_SECONDS) if context.still else sum(age >= edge for edge in COOLING_SECONDS)
    if stage < len(COOLING_SECONDS):
        context.again_in(COOLING_SECONDS[stage] - age)
    if stage < 2:
        return inks.mix(ink, inks.BRIGHT, 0.0 if context.gentle else (0.8, 0.4)[stage])
    return inks.mix(ink, inks.LABEL, (stage - 2) * 0.15)
