"""Still Spectres of other Golems, kept once drawn, and the stones of the dead."""

from functools import lru_cache
from typing import Final, NamedTuple
from zlib import crc32

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import Cells, Glyphs
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.spectre import portrait
from app.widgets.context import WidgetContext

MAX_KEPT: Final = 256
STATIC_SECONDS: Final = 2.0


def chance_of(name: str, turn: int = 0) -> np.random.Generator:
    """A seeded generator for a picture's grain, which must be the same each time that it is drawn."""
    return np.random.default_rng([crc32(name.encode(errors="replace")), turn])


class StillSpectre(NamedTuple):
    seed: str
    phase: str | None = None
    emotion: str | None = None
    dead: bool = False
    dreaming: bool = False

    def draw(self, canvas: Canvas) -> None:
        if canvas.cells.size:
            cells = _cells(self, canvas.width, canvas.height, canvas.glyphs, canvas.paper)
            np.copyto(canvas.cells, cells, where=cells != 0)

    def draw_entombed(self, canvas: Canvas, context: WidgetContext) -> None:
        """Draw a Spectre in a round-headed stone, with a little static."""
        dots = Dots(canvas)
        right, foot = dots.width - 1, dots.height - 1
        shoulder, angles = min(right / 2, foot / 2.5), np.linspace(0, np.pi, 24)
        xs = [right, *(right / 2 * (1 + np.cos(angles))), 0, right]
        dots.path(xs, [foot, *(shoulder * (1 - np.sin(angles))), foot, foot], inks.fade(inks.ASH, 0.45))
        grain = chance_of(self.seed, 0 if context.still else context.every(STATIC_SECONDS))
        specks = canvas.cells.size // 16
        dots.plot(
            grain.uniform(2, max(right - 2, 2), specks),
            grain.uniform(shoulder, max(foot, shoulder), specks),
            inks.DIM,
        )
        dots.flush()
        self.draw(canvas.inset(1, 1 if canvas.height > 4 else 0))


@lru_cache(maxsize=MAX_KEPT)
def _cells(likeness: StillSpectre, width: int, height: int, glyphs: Glyphs, paper: Ink) -> Cells:
    canvas = Canvas(np.zeros((height, width), np.uint64), glyphs, paper=paper)
    portrait.draw(canvas, *likeness)
    return canvas.cells
