"""SOMA's lines over time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.inks import Ink
from app.panes.pane import Scene
from app.screens.soma.formatting import dollars
from app.widgets.chart import Chart, ChartLine
from app.widgets.traces import Horizon, floats
from golem.amounts import USD, format_amount
from golem.extension.values import History, Point
from golem.history import Series
from golem.ledger.queries import Course

BUCKETS: Final = 160
NOTICEABLE_PARTS: Final = 20  # less than one in so many of a line is not worth a note
LEAST_CHART_ROWS: Final = 4


def joined(reported: Sequence[Point], ours: ChartLine) -> ChartLine:
    """Our record with its gaps, after the Golem's own account of the time before it began."""
    earlier = [point for point in reported if not ours.xs or point.at < ours.xs[0]]
    return replace(ours, xs=[*(p.at for p in earlier), *ours.xs], ys=[*(p.value for p in earlier), *ours.ys])


def figure_line(
    scene: Scene, figure: str, reported: History, ink: Ink, span: float | None = None
) -> ChartLine:
    curve = scene.read(Series(figure, span, BUCKETS, fit=True)).value
    ours = ChartLine.of_curve(curve, ink, filled=True) if curve else ChartLine((), (), ink, filled=True)
    line = joined([point for point in reported if span is None or point.at >= scene.now - span], ours)
    if ours.xs and ours.xs[0] - line.xs[0] > (line.xs[-1] - line.xs[0]) / NOTICEABLE_PARTS:
        scene.footnote = (Span(f"our own record from {scene.time(ours.xs[0])}", inks.LABEL),)
    return line


def draw_course(canvas: Canvas, chart: Chart, scene: Scene) -> None:
    """Draws a chart with axes where they fit, and else the bare shape of its first line."""
    line = chart.lines[0]
    if len(line.xs) < 2:
        since = f"Recorded since {scene.time(line.xs[0])}. " if line.xs else ""
        note = f"{since}A chart grows from the second reading."
        canvas.prose(max(canvas.height - 2, 0) // 2, note, inks.LABEL, align="centre")
    elif canvas.height >= LEAST_CHART_ROWS:
        chart.draw(canvas, scene)
    elif canvas.height:
        Horizon(resampled(line, 2 * canvas.width), line.ink).draw(canvas, scene)


def resampled(line: ChartLine, count: int) -> list[float | None]:
    """The line's values, evenly spaced in time. Its gaps stay gaps."""
    values = np.interp(np.linspace(line.xs[0], line.xs[-1], max(count, 1)), line.xs, floats(line.ys))
    return [None if np.isnan(value) else float(value) for value in values]


def profit_chart(courses: Sequence[Course], unit: str, cursor: float | None = None) -> Chart:
    """Realised profit in one unit, which steps at each trade."""
    course = next((course for course in courses if course.unit == unit), Course(unit, (), ()))
    totals = (0.0, *course.sums)
    xs = [at for at in course.times for _ in range(2)]
    ys = [total for index in range(len(course.times)) for total in totals[index : index + 2]]
    ink = inks.SUCCESS if totals[-1] >= 0 else inks.ROSE
    inside = cursor is not None and xs and xs[0] <= cursor <= xs[-1]
    write = dollars if unit == USD else lambda value: format_amount(round(value, 14), unit)
    return Chart([ChartLine(xs, ys, ink, filled=True)], write, cursor=cursor if inside else None)


def per_hour(value: float | None) -> str:
    return words.UNKNOWN if value is None else f"{words.money(value)}/h"
