"""Parts of a whole as a ring, with their figures beside or below it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.widgets.bars import SERIES_INKS, Breakdown, Portion, stacked_bar
from app.widgets.context import WidgetContext

LEAST_RING_ROWS: Final = 6
HOLE: Final = 0.68  # of the radius
SEAM: Final = 0.008  # of the circle, left dark between two parts


@dataclass(frozen=True)
class RingChart:
    portions: Sequence[Portion]
    total: str
    caption: str

    def draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        count, ring_rows = len(self.portions), canvas.height - len(self.portions) - 1
        beside = min(2 * canvas.height, canvas.width - 38)
        if beside // 2 > max(ring_rows, LEAST_RING_ROWS):
            self._ring(canvas.part(0, 0, beside))
            legend = canvas.part(beside + 3, max(canvas.height - count, 0) // 2)
        elif ring_rows >= LEAST_RING_ROWS:
            self._ring(canvas.part(0, 0, None, ring_rows))
            legend = canvas.part(0, ring_rows + 1)
        else:
            legend = canvas.part(0, min(max(ring_rows + 1, 0), 2))
            if ring_rows >= 0:
                stacked_bar(
                    canvas.part(height=1), [(p.value, self._ink(i)) for i, p in enumerate(self.portions)]
                )
        Breakdown(self.portions).draw(legend, moment)

    @staticmethod
    def _ink(index: int) -> int:
        return SERIES_INKS[index % len(SERIES_INKS)]

    def _ring(self, canvas: Canvas) -> None:
        dots = Dots(canvas)
        values = np.maximum([portion.value for portion in self.portions], 0)
        ys, xs = np.mgrid[: dots.height, : dots.width]
        across, down = xs - (dots.width - 1) / 2, ys - (dots.height - 1) / 2
        reach = np.hypot(across, down) / (min(dots.width, dots.height) / 2)
        ring = (reach <= 1) & (reach >= HOLE)
        if values.sum() > 0:
            turn = np.arctan2(across[ring], -down[ring]) / (2 * np.pi) % 1
            ends = np.cumsum(values) / values.sum()
            part = np.minimum(np.searchsorted(ends, turn), len(ends) - 1)
            lit = ends[part] - turn > SEAM
            tones = np.array([self._ink(index) for index in range(len(ends))])
            dots.plot(xs[ring][lit], ys[ring][lit], tones[part[lit]])
        else:
            dots.plot(xs[ring], ys[ring], inks.GHOST)
        dots.flush()
        middle = (canvas.height - 1) // 2
        canvas.line(middle, Span(self.total, inks.BRIGHT, BOLD), align="centre")
        canvas.line(middle + 1, Span(self.caption, inks.LABEL), align="centre")
