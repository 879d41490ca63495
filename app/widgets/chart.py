"""A line chart whose axes have units."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.canvas.text import width_of
from app.widgets.context import WidgetContext
from app.widgets.traces import Floats, Values, floats
from golem.extension.values import History
from golem.history import Curve

Format = Callable[[float], str]
GAP_FACTOR: Final = 8  # readings this many usual steps apart are not joined


@dataclass(frozen=True)
class ChartLine:
    xs: Sequence[float]
    ys: Values  # None breaks the line
    ink: Ink = inks.ROSE
    name: str = ""
    dotted: bool = False  # a projection, not a record
    filled: bool = False
    points: bool = False  # a scatter, not joined

    @classmethod
    def of_curve(
        cls, curve: Curve, ink: Ink = inks.ROSE, name: str = "", *, filled: bool = False
    ) -> "ChartLine":
        """A line from our record. It breaks where we did not hear, not between a slow figure's readings."""
        xs: list[float] = []
        ys: list[float | None] = []
        for index, value in enumerate(curve.values):
            at = curve.start + (index + 0.5) * curve.step
            if value is not None or any(gap.at <= at <= (gap.until or curve.end) for gap in curve.gaps):
                xs.append(at)
                ys.append(value)
        return cls(xs, ys, ink, name, filled=filled).broken_at_silences()

    @classmethod
    def of_history(
        cls,
        history: History,
        ink: Ink = inks.ROSE,
        name: str = "",
        *,
        dotted: bool = False,
        filled: bool = False,
    ) -> "ChartLine":
        return cls([p.at for p in history], [p.value for p in history], ink, name, dotted, filled)

    def broken_at_silences(self) -> "ChartLine":
        if len(self.xs) < 4:
            return self
        longest = GAP_FACTOR * median(later - earlier for earlier, later in pairwise(self.xs))
        xs, ys = [self.xs[0]], [self.ys[0]]
        for x, y in zip(self.xs[1:], self.ys[1:], strict=True):
            if x - xs[-1] > longest:
                xs.append(x)
                ys.append(None)
            xs.append(x)
            ys.append(y)
        return ChartLine(xs, ys, self.ink, self.name, self.dotted, self.filled, self.points)


@dataclass(frozen=True)
class Chart:
    lines: Sequence[ChartLine]
    y_text: Format  # writes a value with its unit
    x_text: Format | None = None  # without it, x is the time
    y_span: tuple[float, float] | None = None
    x_span: tuple[float, float] | None = None
    levels: Sequence[tuple[float, str]] = ()  # dotted rules across, each with a name
    pins: Sequence[tuple[float, float, Span]] = ()  # glyphs at points
    cursor: float | None = None

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        series = [(line, np.asarray(line.xs, float), floats(line.ys)) for line in self.lines if line.xs]
        series = [(line, xs, ys) for line, xs, ys in series if np.isfinite(ys).any()]
        if not series:
            canvas.line(canvas.height // 2, Span("No readings yet.", inks.LABEL), align="centre")
            return
        x0, x1 = self.x_span or _reach(np.concatenate([xs for _, xs, _ in series]), self.x_text is None)
        y0, y1 = self.y_span or _span(np.concatenate([ys for _, _, ys in series]), 0.06)
        named = [line for line, _, _ in series if line.name]
        if named and canvas.height > 5:
            keys = (Span(f"  {'┄' if line.dotted else '━'} {line.name}", line.ink) for line in named)
            canvas.line(0, *keys, align="right")
            canvas = canvas.part(0, 1)
        plot = self.draw_axes(canvas, (x0, x1), (y0, y1), context)
        dots = Dots(plot)

        def across(x: Floats | float) -> Floats:
            return np.asarray((x - x0) / (x1 - x0 or 1) * (dots.width - 1))

        def down(y: Floats | float) -> Floats:
            return np.asarray((y1 - y) / (y1 - y0 or 1) * (dots.height - 1))

        if self.cursor is not None:
            plot.part(int(across(self.cursor).round()) // ACROSS, 0, 1).fill("│", inks.ROSE_DIM, 0)
        for level, _ in self.levels:
            dots.segments(0, down(level), dots.width - 1, down(level), inks.DIM, every=4)
        for line, xs, ys in series:
            _draw_line(dots, line, across(xs), down(ys), float(np.clip(down(0.0), 0, dots.height - 1)))
        dots.flush()
        for level, name in self.levels:
            plot.text(1, int(down(level).round()) // DOWN, name, inks.LABEL)
        for x, y, pin in self.pins:
            plot.spans(int(across(x).round()) // ACROSS, int(down(y).round()) // DOWN, [pin])

    def draw_axes(
        self, canvas: Canvas, x_span: tuple[float, float], y_span: tuple[float, float], context: WidgetContext
    ) -> Canvas:
        """Draw the axes, and return the room inside them."""
        rows = canvas.height - 1
        if rows < 1:
            return canvas
        texts = {y: self.y_text(value) for y, value in _marks(y_span, rows).items()}
        if len(set(texts.values())) < len(texts):
            # Finer than its unit is written: the same figure at several heights would read as a fault.
            texts = {0: self.y_text(y_span[1]), rows - 1: self.y_text(y_span[0])}
            texts = texts if len(set(texts.values())) > 1 else {rows // 2: texts[0]}
        margin = max(map(width_of, texts.values())) + 1
        canvas.part(margin, 0, 1, rows).fill("│", inks.GHOST)
        for y, text in texts.items():
            canvas.text(margin - 1 - width_of(text), y, text, inks.LABEL)
            canvas.put(margin, y, "┤", inks.DIM)
        self._draw_x_axis(canvas.part(margin, rows), x_span, context)
        return canvas.part(margin + 1, 0, None, rows)

    def _draw_x_axis(self, row: Canvas, span: tuple[float, float], context: WidgetContext) -> None:
        length = span[1] - span[0]
        pattern = "%H:%M:%S" if length < 600 else "%H:%M" if length < words.DAY else "%b %d"
        pattern = "%a %H:%M" if words.DAY <= length < 5 * words.DAY else pattern
        write = self.x_text or (lambda at: words.moment(at, context.zone, pattern))
        last = write(span[1]) + ("" if self.x_text else words.moment(span[1], context.zone, " %Z"))
        row.rule(0)
        row.put(0, 0, "╰", inks.GHOST)
        first = width_of(write(span[0]))
        steps = max(row.width // (max(width_of(last), first) * 3 // 2 + 6), 1)
        for index in range(steps if row.width > first + width_of(last) + 4 else 0):
            text = f" {write(span[0] + length * index / steps)} "
            row.text(max(round(row.width * index / steps) - len(text) // 2, 1), 0, text, inks.LABEL)
        row.line(0, Span(f" {last}", inks.LABEL), align="right")


def _marks(span: tuple[float, float], rows: int) -> dict[int, float]:
    """The axis's marks: round values by their rows, or else the two ends."""
    low, high = span
    ends = {rows - 1: low, 0: high}
    if rows < 4 or not (math.isfinite(high - low) and high - low > 1e-12 * max(abs(low), 1)):
        return ends
    rough = (high - low) / min(rows // 2, 5)
    size = 10.0 ** math.floor(math.log10(rough))
    step = next(size * times for times in (1, 2, 5, 10, 20) if size * times >= rough * 0.999)
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    marks = {round((high - n * step) / (high - low) * (rows * DOWN - 1)) // DOWN: n * step for n in counts}
    return marks if len(marks) > 1 else ends


def _span(values: Floats, margin: float) -> tuple[float, float]:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = (high - low) * margin if high > low else max(abs(high) * 0.02, 1e-3)
    return (max(low - room, 0) if low >= 0 else low - room), high + room


def _reach(xs: Floats, is_time: bool) -> tuple[float, float]:
    """The span of time to draw. A lone reading stands at the end of a minute."""
    last = float(xs.max())
    return (last - words.MINUTE, last) if is_time and xs.min() == last else _span(xs, 0)


def _draw_line(dots: Dots, line: ChartLine, xs: Floats, ys: Floats, base: float) -> None:
    if line.points:
        dots.plot(xs, ys, line.ink)
        return
    if line.filled and len(xs) > 1:
        columns = np.arange(0, dots.width, ACROSS)
        tops = np.interp(columns, xs, ys, left=np.nan, right=np.nan)
        dots.segments(columns, base, columns, tops, inks.fade(line.ink, 0.68), every=2)
    if line.dotted:
        columns = np.arange(0, dots.width, 3)
        dots.plot(columns, np.interp(columns, xs, ys, left=np.nan, right=np.nan), line.ink)
    else:
        dots.path(xs, ys, line.ink)
