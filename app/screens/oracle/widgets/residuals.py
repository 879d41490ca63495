"""A histogram of residuals: cool to the left, where it predicted too high, and warm to the right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.screens.oracle.widgets.style import leaning, liveliness
from app.widgets.context import WidgetContext
from app.widgets.traces import LEVELS

EASE_SECONDS: Final = 0.1
REACH: Final = {-1: 0.7, 0: 0.87, 1: 1.0}  # of the height, by arousal


@dataclass(frozen=True)
class ResidualDistribution:
    counts: Sequence[int]  # equal bins from -1 to 1

    def draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        rows, half = canvas.height - 1, len(self.counts) // 2
        if rows < 1 or not half:
            return
        pitch = max((canvas.width - 1) // len(self.counts), 1)
        plot = canvas.part(
            (canvas.width - pitch * len(self.counts) - 1) // 2, 0, pitch * len(self.counts) + 1
        )
        reach = rows * 8 * REACH[leaning(moment.arousal)] / (max(self.counts) or 1)
        for index, count in enumerate(self.counts):
            height = float(max(round(count * reach), count > 0))
            if liveliness(moment):
                height = moment.eased(("residual", index, rows), height, EASE_SECONDS)
            warm = index >= half
            for row in range(-(-round(height) // 8)):
                ink = inks.fade(inks.ROSE if warm else inks.DREAM_BRIGHT, 0.45 * (1 - (row + 1) / rows))
                place = plot.part(index * pitch + warm, rows - 1 - row, pitch - (pitch > 2), 1)
                place.fill(LEVELS[min(round(height) - row * 8, 8)], ink, 0)
        middle = half * pitch
        plot.part(middle, 0, 1, rows).fill("│", inks.DIM, 0)
        plot.rule(rows)
        marks = {0: "-1", middle: "0", plot.width - 2: "+1"}
        marks |= {middle // 2 - 2: "-0.5", middle * 3 // 2 - 1: "+0.5"} if pitch > 1 else {}
        for x, text in marks.items():
            plot.spans(x, rows, [Span(text, inks.LABEL)])
