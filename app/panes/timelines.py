"""A chart with a cursor that reads it: the Timeline modal, and any history tab."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, spans_width
from app.panes.pane import KeyBinding, Modal, ModalKind, Pane, Scene
from app.panes.segments import flowed
from app.widgets.chart import Chart, ChartLine

DATE_WIDTH = 24


def _reading(line: ChartLine, x: float) -> float | None:
    """The line's nearest reading, if `x` lies within it."""
    if not line.xs or not line.xs[0] <= x <= line.xs[-1]:
        return None
    before = bisect_right(line.xs, x) - 1  # at a step, the value that it steps to
    return line.ys[min(before, min(before + 1, len(line.xs) - 1), key=lambda index: abs(line.xs[index] - x))]


class Timeline(Pane):
    def __init__(self, chart: Callable[[Scene], Chart]) -> None:
        self._chart = chart
        self._cursor: float | None = None  # None rests on the newest record

    def _stops(self, chart: Chart) -> tuple[list[float], int]:
        stops = sorted({x for line in chart.lines for x in line.xs})
        recorded = (line.xs[-1] for line in chart.lines if line.xs and not line.dotted)
        at = max(recorded, default=0.0) if self._cursor is None else self._cursor
        return stops, min(bisect_left(stops, at), len(stops) - 1)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        chart = self._chart(scene)
        stops, index = self._stops(chart)
        if not stops or not scene.locked:
            chart.draw(canvas, scene)
            return
        at = stops[index]
        readings = [
            [Span(f"{line.name} {chart.y_text(value)}".lstrip(), line.ink)]
            for line in chart.lines
            if (value := _reading(line, at)) is not None
        ]
        roomy = sum(spans_width(reading) + 3 for reading in readings) + DATE_WIDTH <= canvas.width
        place = chart.x_text(at) if chart.x_text else scene.date(at) if roomy else scene.time(at)
        items = [[Span(place, inks.BRIGHT)], *(readings or [[Span("no data", inks.WARNING)]])]
        rows = flowed(items, canvas.width)
        for y, row in enumerate(rows):
            canvas.line(y, *row)
        replace(chart, cursor=at).draw(canvas.part(0, len(rows)), scene)

    def _move(self, steps: int, scene: Scene) -> None:
        stops, index = self._stops(self._chart(scene))
        if stops:
            self._cursor = stops[min(max(index + steps, 0), len(stops) - 1)]

    def _rewind(self, scene: Scene) -> None:
        stops, index = self._stops(self._chart(scene))
        if stops:
            scene.actions.rewind_here(min(stops[index], scene.present))

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        of_time = self._chart(scene).x_text is None
        return (
            *([KeyBinding("enter", "rewind to here", self._rewind)] if of_time else []),
            KeyBinding("left h", "read", partial(self._move, -1), "←→"),
            KeyBinding("right l", "later", partial(self._move, 1), ""),
            KeyBinding("pageup", "ten earlier", partial(self._move, -10), ""),
            KeyBinding("pagedown", "ten later", partial(self._move, 10), ""),
            KeyBinding("home", "first", partial(self._move, -(10**9)), ""),
            KeyBinding("end", "latest", lambda _: setattr(self, "_cursor", None), ""),
        )

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        chart = self._chart(scene)
        write = chart.x_text or scene.date
        return [
            {"series": line.name or words.UNKNOWN, "at": write(x), "value": y}
            for line in chart.lines
            for x, y in zip(line.xs, line.ys, strict=True)
        ]


def timeline(chart: Callable[[Scene], Chart]) -> Callable[[], Pane]:
    """A pane from a function that makes a chart, for a `Slot`."""
    return lambda: Timeline(chart)


def timeline_modal(title: str, chart: Callable[[Scene], Chart]) -> Modal:
    return Modal.of(title, timeline(chart), ModalKind.TIMELINE)
