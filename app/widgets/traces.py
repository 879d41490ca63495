"""Small pictures of a value over time, without axes. None is a gap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Final

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.dots import DOWN, Dots
from app.canvas.inks import Ink
from app.widgets.context import WidgetContext
from app.widgets.picture_cache import draw_cached
from golem.values import Phase

Values = Sequence[float | None]
Floats = NDArray[np.float64]

LEVELS: Final = " ▁▂▃▄▅▆▇█"
# The seconds between two glints of a trace's newest point. In Terminal it no longer glints.
GLINT_SECONDS: Final = {Phase.CONSERVATION: 2.0, Phase.DECLINING: 4.0, Phase.TERMINAL: 0.0}


def floats(values: Values) -> Floats:
    return np.array([np.nan if value is None else value for value in values], np.float64)


def thinned(values: Floats, count: int) -> Floats:
    """Keep at most `count` values: from each stretch the furthest from the mean, so spikes survive."""
    if len(values) <= count or not count or not np.isfinite(values).any():
        return values[-count:] if count else values[:0]
    reach = np.nan_to_num(np.abs(values - np.nanmean(values)), nan=-1.0)
    stretch = np.arange(len(values)) * count // len(values)
    order = np.lexsort((reach, stretch))
    kept: Floats = values[order[np.flatnonzero(np.diff(stretch, append=count))]]
    kept[-1] = values[-1]
    return kept


def glints(context: WidgetContext) -> bool:
    seconds = GLINT_SECONDS.get(context.phase or Phase.STABLE, 1.0)
    return bool(seconds and context.live and not context.still and context.every(seconds) % 2)


@dataclass(frozen=True)
class Sparkline:
    """A line as tall as its canvas. With no ink it is coloured by direction, peak and trough marked."""

    values: Values
    ink: Ink | None = None
    span: tuple[float, float] | None = None
    glinting: bool = False  # its newest point pulses, at the price of a repaint

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        glint = self.glinting and glints(context)
        draw_cached(canvas, replace(self, values=tuple(self.values), glinting=glint), Sparkline._trace)

    def _trace(self, canvas: Canvas) -> None:
        dots = Dots(canvas)
        values = thinned(floats(self.values), dots.width)
        if not np.isfinite(values).any():
            canvas.part(0, canvas.height - 1).fill("·", inks.GHOST, 0)
            return
        low, high = self.span or (float(np.nanmin(values)), float(np.nanmax(values)))
        heights = np.clip((values - low) / (high - low), 0, 1) if high > low else values * 0 + 0.4
        xs = np.linspace(0, dots.width - 1, len(values)) if len(values) > 1 else np.array([dots.width - 1.0])
        ys = (1 - heights) * (dots.height - 1)
        if self.ink is not None:
            dots.path(xs, ys, self.ink)
        else:
            dots.path(xs, ys, np.where(np.diff(values, prepend=values[0]) >= 0, inks.SUCCESS, inks.ROSE_DIM))
            if high > low:
                trough, peak = np.nanargmin(values), np.nanargmax(values)
                dots.plot(xs[[trough, peak]], ys[[trough, peak]], [inks.ROSE_BRIGHT, inks.BONE])
        if self.glinting:
            dots.plot(xs[-1], ys[-1], inks.BRIGHT)
        dots.flush()


@dataclass(frozen=True)
class WaveformTrace:
    """A column for each value, the newest at the right, as tall as its canvas."""

    values: Values
    ink: Ink = inks.ROSE
    span: tuple[float, float] | None = None  # from 0 to the largest, if not given
    flattens: bool = False  # a mood's trace sinks as the Golem declines; an amount's must not

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        values = self.values[-canvas.width :] if canvas.width else ()
        low, high = self.span or (0.0, max((value for value in values if value is not None), default=0.0))
        height = {Phase.DECLINING: 0.6, Phase.TERMINAL: 0.35}.get(context.phase or Phase.STABLE, 1.0)
        reach = canvas.height * 8 * (height if self.flattens else 1.0)
        levels = [
            None if value is None else max(round(min((value - low) / (high - low or 1), 1) * reach), 1)
            for value in values
        ]
        for row in range(canvas.height):
            gap = " " if row else "·"
            text = "".join(
                gap if level is None else LEVELS[min(max(level - row * 8, 0), 8)] for level in levels
            )
            ink = inks.fade(self.ink, 0.45 * (1 - (row + 1) / canvas.height))
            canvas.text(canvas.width - len(text), canvas.height - 1 - row, text, ink)


@dataclass(frozen=True)
class Horizon:
    """A line over a glow that thins toward the foot of its canvas."""

    values: Values
    ink: Ink = inks.ROSE
    span: tuple[float, float] | None = None
    least_range: float = 0.0  # so that a tremor doesn't fill the canvas

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        draw_cached(canvas, replace(self, values=tuple(self.values)), Horizon._trace)

    def _trace(self, canvas: Canvas) -> None:
        dots = Dots(canvas)
        values, span = thinned(floats(self.values), dots.width), self.span
        if len(values) > 1 and np.isfinite(values).any():
            low, high = float(np.nanmin(values)), float(np.nanmax(values))
            margin = max(self.least_range - (high - low), 0) / 2
            low, high = span = span or (low - margin, high + margin)
            if canvas.height > 1:
                self._draw_glow(dots, (values - low) / (high - low) if high > low else values * 0 + 0.4)
        Sparkline(self.values, self.ink, span)._trace(canvas)

    def _draw_glow(self, dots: Dots, heights: Floats) -> None:
        tops = np.interp(np.arange(dots.width), np.linspace(0, dots.width - 1, len(heights)), 1 - heights)
        ys, xs = np.nonzero(np.arange(dots.height)[:, None] > tops * (dots.height - 1))
        kept, rows = (xs + ys) % 2 == 0, dots.height // DOWN
        shades = np.array([inks.fade(self.ink, 0.5 + 0.3 * row / rows) for row in range(rows)])
        dots.plot(xs[kept], ys[kept], shades[ys[kept] // DOWN])
        dots.flush()
