"""SOMA's lines over time."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Span
from app.canvas.inks import Ink
from app.panes.scene import Scene
from app.screens.soma.marks import dollars
from app.widgets.chart import Chart, Line
from golem.extension.soma import Trade
from golem.extension.values import History
from golem.history import Figure, Series

BUCKETS: Final = 160


def figure_line(scene: Scene, figure: Figure, reported: History, ink: Ink, span: float | None = None) -> Line:
    """Our record, with its gaps. Only for the time before it began do we draw the Golem's own account."""
    curve = scene.read(Series(figure, span, BUCKETS, fit=True)).value
    ours = Line.of_curve(curve) if curve else Line((), ())
    began = ours.xs[0] if ours.xs else scene.now
    earlier = [p for p in reported if p.at < began and (span is None or p.at >= scene.now - span)]
    if earlier and ours.xs and began - earlier[0].at > (ours.xs[-1] - began) / 20:
        scene.footnote = (Span(f"its own account before {scene.time(began)}", inks.LABEL),)
    xs = [*(point.at for point in earlier), *ours.xs]
    return Line(xs, [*(point.value for point in earlier), *ours.ys], ink, filled=True)


def profit_chart(trades: Sequence[Trade], cursor: float | None = None) -> Chart:
    """Realised profit, which steps at each trade. `trades` are newest first."""
    past = trades[::-1]
    totals = list(accumulate((trade.pnl_usd or 0.0 for trade in past), initial=0.0))
    xs = [trade.at for trade in past for _ in range(2)]
    ys = [total for index in range(len(past)) for total in totals[index : index + 2]]
    ink = inks.SUCCESS if totals[-1] >= 0 else inks.ROSE
    inside = cursor is not None and xs and xs[0] <= cursor <= xs[-1]
    return Chart([Line(xs, ys, ink, filled=True)], dollars, cursor=cursor if inside else None)


def per_hour(value: float | None) -> str:
    return words.UNKNOWN if value is None else f"{words.money(value)}/h"
