"""Two cells that say whether a category may be acted on."""

from dataclasses import dataclass
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.screens.oracle.widgets.style import flickers, leaning, liveliness
from app.widgets.context import WidgetContext

TURN_SECONDS: Final = 0.2


@dataclass(frozen=True)
class ActionGateIndicator:
    category: str
    is_open: bool

    def draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        canvas.line(0, self.span(moment))

    def span(self, moment: WidgetContext) -> Span:
        previous, age = moment.change(("gate", self.category), self.is_open)
        if previous is not None and age < TURN_SECONDS and liveliness(moment):
            moment.again_in(TURN_SECONDS / 2)
            # It fills from its edges inward, and drains from its middle outward.
            thin = (age < TURN_SECONDS / 2) == self.is_open
            return Span("▏▕" if thin else "▌▐", inks.mix(inks.ROSE_DIM, inks.SUCCESS, 0.3 if thin else 0.7))
        if self.is_open:
            return Span("▮▮", inks.SUCCESS)
        wavers = leaning(moment.dominance) < 0 and flickers(moment)
        return Span("▯▯", inks.ROSE_EMBER if wavers else inks.ROSE_DIM)
