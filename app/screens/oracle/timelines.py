"""Accuracy over time, a line for each category, with the market's changes of regime across them all."""

from collections.abc import Sequence
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.panes.pane import Modal, Scene, drawing
from app.screens.oracle.record import report_of, span_of
from app.screens.oracle.widgets.style import accuracy_ink, direction_ink
from app.widgets.ribbon import Stretch, TimelineRibbon
from app.widgets.traces import Sparkline
from golem.oracle.report import PeriodScore, Report, Scores

MONTH: Final = 30 * words.DAY
NAME_WIDTH: Final = 11
RIBBON_ROWS: Final = 3


def month_of(report: Report, scores: Scores) -> tuple[Sequence[PeriodScore], str]:
    """The last thirty days, or all of a younger record, and how long that is."""
    readings = scores.timeline[-int(MONTH // report.step) :]
    return readings, words.duration(len(readings) * report.step)


def regime_changes(readings: Sequence[PeriodScore]) -> list[tuple[int, str]]:
    """The index at which each regime begins."""
    changes: list[tuple[int, str]] = []
    for index, reading in enumerate(readings):
        if reading.regime and (not changes or reading.regime != changes[-1][1]):
            changes.append((index, reading.regime))
    return changes


def _column(index: int, count: int, width: int) -> int:
    return round(max(index - 0.5, 0) / max(count - 1, 1) * (width - 1))


def draw_regime_changes(canvas: Canvas, readings: Sequence[PeriodScore]) -> None:
    for index, _ in regime_changes(readings)[1:]:
        canvas.part(_column(index, len(readings), canvas.width), 0, 1).fill("┊", inks.GHOST, 0)


def draw_over_time(canvas: Canvas, scene: Scene) -> None:
    report = report_of(scene)
    count = len(report.categories)
    below = RIBBON_ROWS if canvas.height >= 2 * count + RIBBON_ROWS else 0
    rows = max((canvas.height - below) // count, 1)
    plot = canvas.part(NAME_WIDTH, 0, canvas.width - NAME_WIDTH - 5)
    draw_regime_changes(plot.part(height=rows * count), report.whole.timeline)
    for rank, scores in enumerate(report.categories):
        ink, y = inks.mix(inks.ROSE_BRIGHT, inks.ROSE_DIM, rank / max(count - 1, 1)), rank * rows
        canvas.part(0, y + (rows - 1) // 2, NAME_WIDTH - 1).text(0, 0, scores.name, inks.TEXT)
        Sparkline([one.accuracy for one in scores.timeline], ink, (0, 1)).draw(
            plot.part(0, y, None, rows), scene
        )
        figure = Span(words.percent(scores.accuracy), accuracy_ink(scores.accuracy))
        canvas.line(y + (rows - 1) // 2, figure, align="right")
    if below:
        changes = regime_changes(report.whole.timeline)
        starts = [report.start + max(index - 0.5, 0) * report.step for index, _ in changes]
        ends = [*starts[1:], report.end - report.step]
        stretches = [
            Stretch(start, end, regime, inks.fade(direction_ink(regime), 0.45))
            for start, end, (_, regime) in zip(starts, ends, changes, strict=False)
        ]
        canvas.line(rows * count, label("regime"))
        TimelineRibbon(stretches).draw(plot.part(0, rows * count), scene)
    scene.footnote = (label(f"0–100% over {span_of(report)}, by {words.duration(report.step)}"),)


def over_time_modal(_: Scene | None = None) -> Modal:
    return Modal.of("Accuracy over time", drawing(draw_over_time))
