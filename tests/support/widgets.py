"""Widgets as text grids."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import INK_SHIFT, PAPER_SHIFT, Glyphs
from app.canvas.inks import Ink
from app.canvas.text import lines_of
from app.widgets.context import WidgetContext
from app.widgets.phosphor import cooled


class Grid:
    def __init__(self, widget, width, height=1, glyphs=Glyphs.BRAILLE, **moment):
        self.moment = WidgetContext(**{"beat": 0.5, **moment})
        canvas = Canvas.blank(width, height, glyphs)
        widget.draw(canvas, self.moment)
        self.cells = canvas.cells
        self.lines = [line.rstrip() for line in lines_of(canvas.cells)]
        self.text = "\n".join(self.lines)

    def ink(self, x, y=0):
        return int(self.cells[y, x]) >> INK_SHIFT & 0xFFFF

    def paper(self, x, y=0):
        return int(self.cells[y, x]) >> PAPER_SHIFT

    def ink_of(self, word):
        y = next(y for y, line in enumerate(self.lines) if word in line)
        return self.ink(self.lines[y].index(word), y)


class PhosphorLine(NamedTuple):
    at: float
    text: str
    ink: Ink = inks.ROSE
    prefix: Span = Span("")  # such as the time; it doesn't cool


@dataclass(frozen=True)
class PhosphorLog:
    """The smallest widget that draws with `cooled`, newest line at the bottom."""

    lines: Sequence[PhosphorLine]

    def draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        shown = self.lines[-canvas.height :] if canvas.height else ()
        for y, line in enumerate(shown):
            canvas.line(
                y, line.prefix, Span(line.text, cooled(line.ink, line.at, moment, len(shown) - 1 - y))
            )
