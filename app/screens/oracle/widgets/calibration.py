"""Stated confidence against observed accuracy. Under the diagonal, it is overconfident."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.screens.oracle.widgets.style import leaning, liveliness
from app.widgets.context import WidgetContext
from app.widgets.traces import Floats
from golem.oracle.calibration import Bin, wilson
from golem.oracle.grades import is_thin

COMPACT_ROWS: Final = 10
FULL_ROWS: Final = 20
MARGIN: Final = 5  # for the figures of the upright axis
FADE_SECONDS: Final = 0.5

Points = tuple[tuple[float, float], ...]


def tolerance(moment: WidgetContext) -> float:
    """How far the curve may stray before the gap is filled. A commanding Golem is stricter."""
    return {1: 0.08, 0: 0.10, -1: 0.12}[leaning(moment.dominance)]


def _points(bins: Sequence[Bin]) -> Points:
    return tuple((round(one.stated, 2), round(one.observed, 2)) for one in bins)


def _trace(dots: Dots, points: Points, ink: Ink) -> None:
    if points:
        stated, observed = np.array(points).T
        dots.path(stated * (dots.width - 1), (1 - observed) * (dots.height - 1), ink)


@dataclass(frozen=True)
class AccuracyCalibrationCurve:
    bins: Sequence[Bin]
    rows: int = FULL_ROWS  # of the plot, at most; it is twice as many cells across
    overlays: Sequence[tuple[Sequence[Bin], Ink]] = ()

    def draw(self, canvas: Canvas, moment: WidgetContext) -> int:
        """Draws the calibration curve, and returns the width that it took."""
        rows = max(min(self.rows, canvas.height - 1, (canvas.width - MARGIN) // 2), 1)
        plot = canvas.part(MARGIN, 0, 2 * rows, rows)
        self._draw_axes(canvas, plot)
        dots, points = Dots(plot), _points(self.bins)
        dots.segments(0, dots.height - 1, dots.width - 1, 0, inks.DIM, every=2)
        if points and not self.overlays:
            self._fill(dots, points, tolerance(moment))
        previous, age = moment.change(("calibration", self.rows), points)
        share = min(age / FADE_SECONDS, 1) if previous and liveliness(moment) else 1
        if previous and share < 1:
            moment.again_in(FADE_SECONDS / 3)
            _trace(dots, previous, inks.mix(inks.ROSE_DIM, inks.PHOSPHOR, share))
        for bins, ink in self.overlays:
            _trace(dots, _points(bins), ink)
        whole = inks.BRIGHT if self.overlays else inks.mix(inks.ROSE_DIM, inks.ROSE, share)
        _trace(dots, points, whole)
        dots.flush()
        for one, (stated, observed) in zip(self.bins, points, strict=True):
            x, y = round(stated * (dots.width - 1)), round((1 - observed) * (dots.height - 1))
            mark = "○" if is_thin(one.size) else "●"
            plot.put(x // ACROSS, y // DOWN, mark, inks.BRIGHT if self.overlays else inks.ROSE_BRIGHT)
        return MARGIN + plot.width

    def _fill(self, dots: Dots, points: Points, beyond: float) -> None:
        stated, observed = np.array(points).T
        columns = np.arange(round(stated[0] * (dots.width - 1)), round(stated[-1] * (dots.width - 1)) + 1)
        ideal = columns / (dots.width - 1)
        actual = np.interp(ideal, stated, observed)
        astray = np.abs(actual - ideal).round(9) > beyond

        def down(shares: Floats) -> Floats:
            return (1 - shares) * (dots.height - 1)

        xs = columns[astray]
        dots.segments(
            xs, down(actual[astray]), xs, down(ideal[astray]), inks.fade(inks.WARNING, 0.3), every=2
        )
        if self.rows > COMPACT_ROWS:
            ends = np.array([wilson(one.hits, one.size) for one in self.bins])
            places = stated * (dots.width - 1)
            dots.segments(places, down(ends[:, 0]), places, down(ends[:, 1]), inks.ROSE_DIM)

    @staticmethod
    def _draw_axes(canvas: Canvas, plot: Canvas) -> None:
        rows = plot.height
        canvas.part(MARGIN - 1, 0, 1, rows).fill("│", inks.GHOST)
        canvas.part(MARGIN, 0, plot.width).rule(rows)
        canvas.put(MARGIN - 1, rows, "╰", inks.GHOST)
        for y, text in ((rows // 2, "50%"), (rows - 1, "0%"), (0, "100%")):
            canvas.text(0, y, f"{text:>4}", inks.LABEL)
        foot = canvas.part(MARGIN, rows, plot.width, 1)
        foot.line(0, Span(" 100%", inks.LABEL), align="right")
        if plot.width >= 18:
            foot.line(0, label(" stated "), align="centre")
        if rows >= COMPACT_ROWS + 2:
            plot.line(1, label("  underconfident", inks.DIM))
            plot.line(rows - 2, label("overconfident  ", inks.DIM), align="right")
