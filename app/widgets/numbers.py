"""Figures that show their changes. Decline alters how they are lit, never what they say."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Final

from textual.renderables.digits import DIGITS, DIGITS3X3

from app import words
from app.canvas import inks
from app.canvas.canvas import Align, Canvas, Span
from app.canvas.cells import BOLD, Glyphs
from app.canvas.inks import Ink
from app.canvas.text import width_of
from app.widgets.context import WidgetContext
from golem.amounts import USD, format_amount
from golem.values import Phase

RESIDUE_SECONDS: Final = 2.5
STALE_SECONDS: Final = {Phase.CONSERVATION: 45.0, Phase.DECLINING: 30.0, Phase.TERMINAL: 15.0}
COUNT_SECONDS: Final = 2.0
BIG_ROWS: Final = 3
_BIG: Final = dict(zip(DIGITS, zip(*[iter(DIGITS3X3)] * BIG_ROWS, strict=False), strict=False))


def gain_ink(value: Decimal | float | None) -> Ink:
    return inks.TEXT if not value else inks.SUCCESS if value > 0 else inks.ROSE_BRIGHT


def gain(value: Decimal | float | None, unit: str = USD) -> Span:
    """A profit or a loss, with its sign."""
    return Span(format_amount(value, unit, signed=True), gain_ink(value))


@dataclass(frozen=True)
class FlashNumber:
    """A number that flashes when it changes, and dims when it has not changed for long."""

    name: str  # tells it from the pane's other numbers
    value: float | None
    text: str
    ink: Ink = inks.BRIGHT
    align: Align = "left"

    def draw(self, canvas: Canvas, context: WidgetContext) -> int:
        """Draw the number. Returns the next free column."""
        previous, age = context.change(("flash", self.name), self.value)
        end = canvas.line(0, Span(self.text, self._ink(age, context)), align=self.align)
        if self.value is not None and previous is not None and (glow := self._glow(age, context)):
            colour = inks.SUCCESS if self.value > previous else inks.ROSE_BRIGHT
            width = min(width_of(self.text), canvas.width)
            canvas.part(end - width, 0, width, 1).tint(inks.mix(canvas.paper, colour, glow))
        return end

    def _ink(self, age: float, context: WidgetContext) -> Ink:
        stale = STALE_SECONDS.get(context.phase or Phase.STABLE, 60.0)
        if age < stale:
            context.again_in(stale - age)
            return self.ink
        flickers = context.phase is Phase.DECLINING and not (context.still or context.gentle)
        return inks.mix(self.ink, inks.LABEL, 0.8 if flickers and context.every(1) % 3 == 0 else 0.45)

    @staticmethod
    def _glow(age: float, context: WidgetContext) -> float:
        if context.still or context.gentle or context.phase is Phase.TERMINAL:
            return 0.0
        hold, fade = (0.15, 0.3) if context.aroused else (0.2, 0.4)
        strength = 0.7 if context.phase is Phase.CONSERVATION else 1.0
        for until, glow in ((hold, 0.45), (hold + fade, 0.25), (hold + fade + RESIDUE_SECONDS, 0.12)):
            if age < until:
                context.again_in(until - age)
                return glow * strength
        return 0.0


def big_width(text: str) -> int:
    return sum(3 if character in _BIG else 1 for character in text)


def big_number(
    canvas: Canvas, text: str, ink_at: Callable[[int], Ink] = lambda _: inks.BONE, align: Align = "centre"
) -> None:
    """Draw a number three rows tall where that fits, and otherwise plain. `ink_at` lights each character."""
    if canvas.height < BIG_ROWS or big_width(text) > canvas.width or canvas.glyphs is Glyphs.ASCII:
        spans = (Span(character, ink_at(index), BOLD) for index, character in enumerate(text))
        canvas.line(min(canvas.height, BIG_ROWS) // 2, *spans, align=align)
        return
    for y in range(BIG_ROWS):
        parts = (_BIG[c][y].ljust(3) if c in _BIG else c if y == BIG_ROWS - 1 else " " for c in text)
        canvas.line(y, *(Span(part, ink_at(index)) for index, part in enumerate(parts)), align=align)


@dataclass(frozen=True)
class VitalityNumber:
    """Vitality, counting to each new value with no flash. Near death its digits gutter, from the right."""

    value: float | None

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        if self.value is None:
            canvas.line(min(canvas.height, BIG_ROWS) // 2, Span(words.UNKNOWN, inks.LABEL), align="centre")
            return
        value = self.value
        text = f"{context.eased('vitality', round(value, 3), COUNT_SECONDS, 0.25):.3f}"
        flickers = value < 0.2 and context.live and not (context.still or context.gentle)
        guttering = context.every(0.5) * 7 % (2 * len(text)) if flickers else -1
        spent = len(text) - min(int((0.05 - value) / 0.0125) + 1, 3) if value < 0.05 else len(text)
        big_number(canvas, text, lambda at: inks.BONE_DIM if at >= spent or at == guttering else inks.BONE)
