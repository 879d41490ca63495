"""One phase of the Dream Chamber on a dream that the test writes, in made-up time."""

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import GLYPH_MASK, INK_SHIFT, Glyphs
from app.canvas.text import lines_of
from app.panes.pane import Scene, ViewerState
from app.preferences import Preferences
from app.screens.chamber.phase_view import PhaseContext
from golem.extension.dreams import Dream, DreamLine


def dream_of(**parts):
    return Dream(line=DreamLine(id="dream-1", started_at=0.0, phase="rem"), **parts)


class Shown:
    def __init__(self, stage, dream, seconds, *, size=(110, 32), progress=0.5, still=False, gentle=False):
        canvas = Canvas.blank(*size, Glyphs.BRAILLE)
        self.sight = PhaseContext(dream, seconds, progress, False, False, still, gentle)
        foot = stage.draw(canvas, self.sight, Scene(ViewerState(None, Preferences(), actions=None)))
        self.cells, self.lines = canvas.cells, lines_of(canvas.cells)
        self.text = "\n".join(self.lines)
        self.foot = "\n".join("".join(span.text for span in line) for line in foot)

    def place(self, words):
        return next((line.index(words), y) for y, line in enumerate(self.lines) if words in line)

    def ink(self, words, offset=0):
        x, y = self.place(words)
        return int(self.cells[y, x + offset]) >> INK_SHIFT & 0xFFFF

    def dots_in(self, ink):
        braille = (self.cells & np.uint64(GLYPH_MASK)) >> np.uint64(8) == 0x28
        return int((braille & (self.cells >> np.uint64(INK_SHIFT) & np.uint64(0xFFFF) == ink)).sum())


def token(ink):
    return inks.nearest_token(ink)
