"""Amounts over time as columns, with axes that have units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.dots import ACROSS, Dots
from app.canvas.inks import Ink
from app.panes.pane import Scene
from app.widgets.traces import Values, WaveformTrace, floats

AXIS_WIDTH: Final = 11


@dataclass(frozen=True)
class ColumnChart:
    """One value for each column right of the axis. None is a gap, and is dotted."""

    values: Values
    start: float
    end: float
    write: Callable[[float], str]
    ink: Ink
    fine: bool = False  # strokes of dots, brighter as they rise, in place of blocks

    def _draw_strokes(self, canvas: Canvas, top: float) -> None:
        dots = Dots(canvas)
        xs, tips = (
            np.arange(len(self.values)) * ACROSS,
            (1 - floats(self.values) / (top or 1)) * (dots.height - 1),
        )
        ys, columns = np.nonzero(np.arange(dots.height)[:, None] >= tips)
        shades = np.array(
            [inks.mix(self.ink, inks.ROSE_EMBER, y / dots.height) for y in range(dots.height)], int
        )
        dots.plot(xs[columns], ys, shades[ys])
        dots.plot(xs, tips, inks.BONE)
        dots.flush()

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        rows = canvas.height - 1
        top = max((value for value in self.values if value is not None), default=0.0)
        plot, axis = canvas.part(AXIS_WIDTH, 0, None, rows), canvas.part(0, 0, AXIS_WIDTH - 2, rows)
        if self.fine:
            self._draw_strokes(plot, top)
        else:
            WaveformTrace(self.values, self.ink).draw(plot, scene)
        for x, value in enumerate(self.values):
            if not value:
                plot.put(x, rows - 1, "·" if value is None else "▁", inks.GHOST)
        canvas.part(AXIS_WIDTH - 1, 0, 1, rows).fill("│", inks.GHOST)
        axis.line(rows - 1, Span(self.write(0), inks.LABEL), align="right")
        axis.line(0, Span(self.write(top), inks.LABEL), align="right")
        foot = canvas.part(AXIS_WIDTH - 1, rows)
        foot.rule(0)
        foot.put(0, 0, "╰", inks.GHOST)
        foot.text(1, 0, f" {scene.time(self.start)} ", inks.LABEL)
        zone = words.moment(self.end, scene.zone, "%Z")
        foot.line(0, Span(f" {scene.time(self.end)} {zone}", inks.LABEL), align="right")
