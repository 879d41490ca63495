"""Widgets as text grids."""

from app.canvas.canvas import Canvas
from app.canvas.cells import INK_SHIFT, PAPER_SHIFT, Glyphs
from app.canvas.text import lines_of
from app.widgets.context import WidgetContext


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
