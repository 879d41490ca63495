"""An asset's candles, with the agent's entries and exits, and its position's entry, stop and liquidation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import KeyBinding, Pane, Scene, Unavailable
from app.widgets.candles import CandleChart, Mark, PriceLevel, merged
from golem.extension.agent import Candles
from golem.history import Trades
from golem.state import Position

MAX_MARKS: Final = 1000
# How many of its candles make one of ours, and how many columns that takes. The closest first.
ZOOMS: Final = ((1, 2), (1, 1), (2, 1), (3, 1), (5, 1), (10, 1), (15, 1), (30, 1))


class ChartSubject(NamedTuple):
    asset: str
    held: Position | None = None
    since: float | None = None  # the chart reaches back to it where it can


def _levels(held: Position | None) -> Iterator[PriceLevel]:
    if held is not None:
        for name, price, ink in (
            ("now", held.price, inks.BRIGHT),
            ("entry", held.entry_price, inks.GOLD),
            ("stop", held.stop_price, inks.WARNING),
            ("liq.", held.liquidation_price, inks.ALARM),
        ):
            if price is not None:
                yield PriceLevel(name, float(price), ink)


class PriceChart(Pane):
    def __init__(self, subject: Callable[[Scene], ChartSubject]) -> None:
        self._subject = subject
        self._chosen: int | None = None  # a place in `ZOOMS`; None fits the position
        self._zoom = 0

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        asset, held, since = self._subject(scene)
        served = scene.need(Candles(asset=asset), f"the candles of {asset}")
        if not served.candles or not served.seconds:
            raise Unavailable(f"{scene.golem.name} has no candles of {asset}.")
        candles = sorted(served.candles, key=lambda candle: candle.at)
        fills = scene.read(Trades(asset=asset, limit=MAX_MARKS)).value
        marks = [
            Mark(
                fill.at,
                float(fill.price),
                "▼" if fill.side == "sell" else "▲",
                inks.GOLD if fill.opens else inks.COOL,
            )
            for fill in reversed(fills.items if fills else ())
            if fill.price is not None
        ]
        chart = CandleChart(candles, served.seconds, list(_levels(held)), marks)
        reach = (candles[-1].at - max(since or candles[-1].at, candles[0].at)) / served.seconds + 4
        columns = chart.columns(canvas.width)
        fitting = (place for place, (joined, step) in enumerate(ZOOMS) if columns // step * joined >= reach)
        self._zoom = next(fitting, len(ZOOMS) - 1) if self._chosen is None else self._chosen
        joined, step = ZOOMS[self._zoom]
        seconds = served.seconds * joined
        shown = merged(candles, seconds) if joined > 1 else candles
        start = replace(chart, candles=shown, seconds=seconds, step=step).draw(canvas.part(0, 1), scene)
        end = canvas.line(0, Span(asset, inks.BRIGHT, BOLD), Span(f" {words.duration(seconds)}", inks.LABEL))
        if since is not None and since < start:
            key = [Span("opened before these", inks.WARNING)]
        else:
            key = [Span("▲ buy ▼ sell  ", inks.LABEL), Span("entry ", inks.GOLD), Span("exit", inks.COOL)]
        if sum(len(span.text) for span in key) < canvas.width - end:
            canvas.line(0, *key, align="right")

    def _step(self, step: int, _: Scene) -> None:
        self._chosen = self._zoom = min(max(self._zoom + step, 0), len(ZOOMS) - 1)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return (
            KeyBinding("up k", "zoom", partial(self._step, -1), "↑↓"),
            KeyBinding("down j", "zoom out", partial(self._step, 1), ""),
        )
