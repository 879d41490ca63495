"""The equity curve, with its drawdown beneath it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, label
from app.panes.pane import Scene
from app.panes.timelines import Timeline
from app.screens.books.choice import Scope, unit_note
from app.widgets.chart import Chart, ChartLine
from golem.books.queries import Book
from golem.books.wording import bare

LEAST_ROWS_FOR_TWO: Final = 9


def _falls(gains: Sequence[float]) -> list[float]:
    return [gain - top for gain, top in zip(gains, accumulate(gains, max), strict=True)]


def equity_chart(book: Book) -> Chart:
    times, gains = book.equity.times, book.equity.gains
    # Both charts' axes are written to one width, so that their times stand one above the other.
    ends = (min(_falls(gains)), max(gains), min(gains))
    width = max(len(bare(round(end * 1.1, 12), book.unit, signed=True)) for end in ends)
    ink = inks.SUCCESS if gains[-1] >= 0 else inks.ROSE
    return Chart(
        [ChartLine(times, gains, ink, filled=True)],
        lambda value: bare(round(value, 12), book.unit, signed=True).rjust(width),
    )


class EquityCurve(Timeline):
    def __init__(self, scope: Scope) -> None:
        super().__init__(lambda scene: equity_chart(scope.book(scene)))
        self._scope = scope

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        book = self._scope.book(scene)
        scene.footnote = (unit_note(book),)
        times, gains, rows = book.equity.times, book.equity.gains, max(canvas.height // 3, 3)
        falls = _falls(gains)
        if canvas.height < LEAST_ROWS_FOR_TWO or not any(falls):
            super().draw(canvas, scene)
            return
        below = replace(
            equity_chart(book),
            lines=[ChartLine(times, falls, inks.ROSE, filled=True)],
            y_span=(min(falls), 0),
        )
        # The lower chart takes the row of the upper one's axis, and has the only one.
        super().draw(canvas.part(height=canvas.height - rows), scene)
        canvas.part(0, canvas.height - rows - 1, None, 1).clear()
        canvas.line(canvas.height - rows - 1, label("drawdown"), align="right")
        below.draw(canvas.part(0, canvas.height - rows), scene)
