"""Pleasure, arousal and dominance."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import ACROSS, DOWN, Dots
from app.widgets.bars import signed_bar
from app.widgets.context import WidgetContext
from app.widgets.picture_cache import draw_cached

AXES: Final = (("Pleasure", inks.ROSE), ("Arousal", inks.WARNING), ("Dominance", inks.DREAM_BRIGHT))
LEAST_DIAL_ROWS: Final = 5
_ANGLES: Final = np.radians([-90.0, 30.0, 150.0])

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class PadBars:
    pad: Triple | None

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        names = 10 if canvas.width >= 30 else 2
        figures = 6 if canvas.width >= 14 else 0
        for y, (name, ink) in enumerate(AXES):
            value = self.pad[y] if self.pad else None
            canvas.line(y, label(name if names > 2 else name[0]))
            signed_bar(canvas.part(names, y, canvas.width - names - figures), value, ink)
            if figures:
                canvas.line(y, Span(words.number(value, 2, signed=True), ink), align="right")


@dataclass(frozen=True)
class PadDial:
    """Three axes from -1 at the centre to 1 at the rim. Three bars where there is no room for it."""

    pad: Triple | None
    baseline: Triple | None = None

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        if self.pad is None or canvas.height < LEAST_DIAL_ROWS or canvas.width < 2 * LEAST_DIAL_ROWS:
            PadBars(self.pad).draw(canvas, context)
        else:
            draw_cached(canvas, self, PadDial._trace)

    def _trace(self, canvas: Canvas) -> None:
        dots = Dots(canvas)
        x, y, radius = (dots.width - 1) / 2, (dots.height - 1) / 2, min(dots.width, dots.height) / 2 - 1
        dots.ellipse(x, y, radius, radius, inks.DIM, every=3)
        rim_x, rim_y = x + radius * np.cos(_ANGLES), y + radius * np.sin(_ANGLES)
        dots.segments(x, y, rim_x, rim_y, inks.GHOST, every=2)
        for values, ink, every in ((self.baseline, inks.DREAM, 3), (self.pad, inks.ROSE_BRIGHT, 1)):
            if values is not None:
                reach = (np.array(values) + 1) / 2
                xs, ys = x + (rim_x - x) * reach, y + (rim_y - y) * reach
                dots.segments(xs, ys, np.roll(xs, 1), np.roll(ys, 1), ink, every)
        dots.flush()
        for (name, ink), end_x, end_y in zip(AXES, rim_x, rim_y, strict=True):
            canvas.text(round(end_x) // ACROSS, round(end_y) // DOWN, name[0], ink, BOLD)
