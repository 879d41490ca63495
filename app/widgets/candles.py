"""Candles, with fills marked on them and named prices ruled across."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.widgets.chart import Chart
from app.widgets.context import WidgetContext
from golem.amounts import format_price
from golem.extension.agent import Candle

MAX_STRETCH: Final = 3.0  # a level is in view if the candles then keep so small a part of the height
LEAST_WIDTH_FOR_PRICES: Final = 64
# By what a cell's upper and lower halves hold: nothing, wick or body.
_STROKES: Final = (" ╷╻", "╵│╽", "╹╿┃")


class PriceLevel(NamedTuple):
    name: str
    price: float
    ink: Ink


class Mark(NamedTuple):
    at: float
    price: float
    glyph: str
    ink: Ink


def merged(candles: Sequence[Candle], seconds: float) -> list[Candle]:
    """Join candles into ones of `seconds`, on fixed boundaries so that they stand still as new ones come."""
    groups: dict[int, list[Candle]] = {}
    for candle in candles:
        groups.setdefault(round(candle.at) // max(round(seconds), 1), []).append(candle)
    return [
        Candle(
            at=group[0].at,
            open=group[0].open,
            high=max(one.high for one in group),
            low=min(one.low for one in group),
            close=group[-1].close,
        )
        for group in groups.values()
    ]


@dataclass(frozen=True)
class CandleChart:
    candles: Sequence[Candle]  # oldest first; those that don't fit are left out at the old end
    seconds: float  # of one candle
    levels: Sequence[PriceLevel] = ()
    marks: Sequence[Mark] = ()
    step: int = 1  # columns for each candle

    def _label(self, level: PriceLevel, width: int) -> str:
        return f"{level.name} {format_price(level.price)}" if width >= LEAST_WIDTH_FOR_PRICES else level.name

    def _margin(self, width: int) -> int:
        return max((len(self._label(level, width)) + 3 for level in self.levels), default=0)

    def columns(self, width: int) -> int:
        """About how many columns the candles have, between the axis and the levels' names."""
        return max(width - self._margin(width) - len(format_price(self.candles[-1].high)) - 3, 1)

    def _span(self, candles: Sequence[Candle], marks: Sequence[Mark], rows: int) -> tuple[float, float]:
        prices = [*(c.low for c in candles), *(c.high for c in candles), *(mark.price for mark in marks)]
        low, high = min(prices), max(prices)
        most = MAX_STRETCH * max(high - low, abs(high) * 1e-3)
        for level in sorted(self.levels, key=lambda level: abs(level.price - candles[-1].close)):
            if max(high, level.price) - min(low, level.price) <= most:
                low, high = min(low, level.price), max(high, level.price)
        room = (high - low) * 0.04 or abs(high) * 1e-3 or 1.0
        # A level that is out of view needs a row at that end for its name.
        row = (high - low) / max(rows - len(self.levels), 1)
        above = sum(level.price > high + room for level in self.levels)
        below = sum(level.price < low - room for level in self.levels)
        return low - max(room, 1.2 * row * below), high + max(room, 1.2 * row * above)

    def draw(self, canvas: Canvas, context: WidgetContext) -> float:
        """Draw the candles. Returns the time at which the picture begins."""
        margin, end = self._margin(canvas.width), self.candles[-1].at + self.seconds
        # Many agents serve only closed candles. A fill since then stands in the place of the next.
        if any(mark.at >= end for mark in self.marks):
            end += self.seconds
        columns = self.columns(canvas.width)
        # The axis's figures decide how many candles fit, and those decide its figures: twice settles it.
        for _ in range(2):
            start = end - max(columns // self.step, 1) * self.seconds
            candles = [candle for candle in self.candles if candle.at + self.seconds > start]
            candles = candles or [self.candles[-1]]
            marks = [mark for mark in self.marks if mark.at >= start]
            low, high = self._span(candles, marks, canvas.height - 1)
            canvas.clear()
            plot = Chart((), format_price).draw_axes(
                canvas.part(width=canvas.width - margin), (start, end), (low, high), context
            )
            columns = plot.width
        halves = 2 * plot.height

        def half(price: float) -> int:
            return min(max(int((high - price) / (high - low) * halves), 0), halves - 1)

        def column(at: float) -> int:
            back = max(math.ceil((end - at) / self.seconds - 1e-3), 1)
            return plot.width - 1 - (back - 1) * self.step

        names = canvas.part(canvas.width - margin + 1, 0, None, plot.height)
        self._draw_levels(
            plot, names, [half(level.price) // 2 for level in self.levels], (low, high), canvas.width
        )
        for candle in candles:
            ink = inks.SUCCESS if candle.close >= candle.open else inks.ROSE
            body = sorted((half(candle.open), half(candle.close)))
            wick = (half(candle.high), half(candle.low))
            ink = ink if context.live else inks.ASH
            for y in range(wick[0] // 2, wick[1] // 2 + 1):
                upper, lower = (
                    2 if body[0] <= h <= body[1] else int(wick[0] <= h <= wick[1]) for h in (2 * y, 2 * y + 1)
                )
                plot.put(column(candle.at), y, _STROKES[upper][lower], ink)
        for mark in marks:
            plot.put(column(mark.at), half(mark.price) // 2, mark.glyph, mark.ink, BOLD)
        return start

    def _draw_levels(
        self, plot: Canvas, names: Canvas, rows: Sequence[int], span: tuple[float, float], width: int
    ) -> None:
        """Draw the levels' names in order of price, a row each. One that is out of view points its way."""
        ranked = sorted(zip(self.levels, rows, strict=True), key=lambda pair: -pair[0].price)
        y = -1
        for place, (level, row) in enumerate(ranked):
            arrow = "↑" if level.price > span[1] else "↓" if level.price < span[0] else "◂"
            if arrow == "◂":
                plot.rule(row, inks.fade(level.ink, 0.55), "┈")
            if place + 1 < len(ranked) and ranked[place + 1][1] == row:
                row -= 1  # the next one's line covers this one's, so its name gets the row
            y = min(max(row, y + 1), names.height - len(ranked) + place)
            names.line(y, Span(f"{arrow} {self._label(level, width)}", level.ink))
