"""The survival fan: projected vitality, with its median between the 5th and 95th percentiles."""

from collections.abc import Sequence

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import DOWN, Dots
from app.panes.pane import KeyBinding, Pane, Scene, Unavailable
from app.panes.timelines import timeline_modal
from app.widgets.chart import Chart, ChartLine
from golem.extension.fate import Mortality, Outlook
from golem.history import Figure, Series
from golem.values import Mode

AXIS_WIDTH = 4


def _chart(scene: Scene) -> Chart:
    prognosis = scene.get(Mortality())
    if prognosis is None or not (fan := prognosis.survival):
        curve = scene.need(Series(Figure.VITALITY, buckets=200), "its vitality")
        return Chart(
            [ChartLine.of_curve(curve, inks.ROSE, filled=True)], lambda value: f"{value:.2f}", y_span=(0, 1)
        )
    xs = [point.at for point in fan]
    lines = (
        ChartLine(xs, [point.alive for point in fan], inks.COOL, "still alive", dotted=True),
        ChartLine(xs, [point.low for point in fan], inks.ROSE, "5th"),
        ChartLine(xs, [point.high for point in fan], inks.DREAM_BRIGHT, "95th"),
        ChartLine(xs, [point.median for point in fan], inks.BONE, "median"),
    )
    return Chart(lines, words.percent, y_span=(0, 1))


def draw_fan(canvas: Canvas, fan: Sequence[Outlook]) -> None:
    plot = canvas.part(AXIS_WIDTH + 1, 0, None, canvas.height - 1)
    dots, top = Dots(plot), max(max(point.high for point in fan), 0.01)
    times, columns = [point.at for point in fan], np.arange(dots.width)
    at = np.linspace(times[0], times[-1], dots.width)
    low, median, high = (
        (1 - np.interp(at, times, values) / top) * (dots.height - 1)
        for values in zip(*((point.low, point.median, point.high) for point in fan), strict=True)
    )
    ys, xs = np.mgrid[: dots.height, : dots.width]
    inside = (ys > high) & (ys < low) & ((xs + ys) % 2 == 0)
    far = np.where(ys < median, (median - ys) / (median - high + 1e-6), (ys - median) / (low - median + 1e-6))
    shades = np.array([inks.ramp((inks.ROSE_DIM, inks.ROSE_EMBER, inks.DREAM_DIM), n / 5) for n in range(6)])
    dots.plot(xs[inside], ys[inside], shades[np.clip(far[inside] * 6, 0, 5).astype(int)])
    for heights, ink in ((low, inks.ROSE), (high, inks.DREAM_BRIGHT), (median, inks.BONE)):
        # A line ends where it reaches zero.
        dots.path(
            columns, np.where(np.roll(heights, 1) * (columns > 0) < dots.height - 1.01, heights, np.nan), ink
        )
    dots.flush()
    canvas.part(AXIS_WIDTH, 0, 1, plot.height).fill("│", inks.GHOST)
    for y in {0, plot.height // 2, plot.height - 1}:
        share = 1 - y * DOWN / max(dots.height - DOWN, 1)
        canvas.text(0, y, f"{top * share:.2f}", inks.LABEL)
    axis = canvas.part(AXIS_WIDTH, plot.height)
    axis.rule(0)
    axis.text(0, 0, "╰ now ", inks.LABEL)
    span = times[-1] - times[0]
    if axis.width > 36:
        axis.line(0, Span(f" +{words.duration(span / 2)} ", inks.LABEL), align="centre")
    axis.line(0, Span(f" +{words.duration(span)}", inks.LABEL), align="right")


class Survival(Pane):
    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if scene.state.mode is Mode.DEAD:
            raise Unavailable(f"{scene.golem.name} is dead.", "There is nothing left to project.")
        prognosis = scene.get(Mortality())
        if prognosis is None or len(prognosis.survival) < 2:
            self._draw_without_fan(canvas, scene)
            return
        roomy = canvas.height > 7
        draw_fan(canvas.part(0, int(not roomy)), prognosis.survival)
        median = (Span(words.hours(prognosis.hours_left_median), inks.BONE, BOLD), label(" median"))
        low = (Span(words.hours(prognosis.hours_left_low), inks.ROSE), label("    5th"))
        high = (Span(words.hours(prognosis.hours_left_high), inks.DREAM_BRIGHT), label("   95th"))
        for y, spans in enumerate((median, high, low) if roomy else (median,)):
            canvas.line(y, *spans, align="right")
        if prognosis.ticks_lived is not None and prognosis.tick_limit:
            scene.footnote = (
                Span(f"tick {prognosis.ticks_lived:,} of {prognosis.tick_limit:,}", inks.LABEL),
            )

    @staticmethod
    def _draw_without_fan(canvas: Canvas, scene: Scene) -> None:
        vitality = scene.state.vitality
        if vitality.composite is None:
            raise scene.unreported("its vitality")
        scene.dated(vitality.time_of("projected_life_hours"))
        odds = vitality.survival_probability
        canvas.line(
            0,
            Span(words.hours(vitality.projected_life_hours), inks.BONE, BOLD),
            label(" projected"),
            Span("" if odds is None else f"   {words.percent(odds, 1)} survival odds", inks.TEXT),
        )
        _chart(scene).draw(canvas.part(0, 1), scene)
        scene.footnote = (Span("no fan: vitality so far", inks.LABEL),)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        chart = timeline_modal("Survival", _chart)
        return (KeyBinding("enter", "read it", lambda later: later.actions.open(chart)),)
