"""Chart indicators. Each takes a series and gives one of the same length."""

import math
from collections.abc import Sequence
from itertools import pairwise

Series = Sequence[float]


def average(values: Series, span: int) -> list[float]:
    """Exponentially weighted."""
    level, weight = values[0], 2 / (span + 1)
    return [level := level + weight * (value - level) for value in values]


def returns(prices: Series) -> list[float]:
    return [0.0, *(math.log(after / before) for before, after in pairwise(prices))]


def deviation(values: Series, span: int) -> list[float]:
    squares = [(value - mean) ** 2 for value, mean in zip(values, average(values, span), strict=True)]
    return [math.sqrt(square) for square in average(squares, span)]


def ratio(above: Series, below: Series, otherwise: float = 0.0) -> list[float]:
    return [top / bottom if bottom > 1e-12 else otherwise for top, bottom in zip(above, below, strict=True)]


def gap(first: Series, second: Series) -> list[float]:
    return [one - other for one, other in zip(first, second, strict=True)]


def rsi(prices: Series, span: int = 14) -> list[float]:
    moves = returns(prices)
    # Wilder's smoothing over n periods is an exponential average over 2n - 1.
    gains = average([max(move, 0) for move in moves], 2 * span - 1)
    whole = average([abs(move) for move in moves], 2 * span - 1)
    return [100 * share for share in ratio(gains, whole, 0.5)]


def macd(prices: Series) -> list[float]:
    """The histogram, in basis points of the price."""
    line = gap(average(prices, 12), average(prices, 26))
    return [10_000 * share for share in ratio(gap(line, average(line, 9)), prices)]


def band_position(prices: Series, span: int = 20) -> list[float]:
    """Deviations from the average."""
    return ratio(gap(prices, average(prices, span)), deviation(prices, span))


def band_width(prices: Series, span: int = 20) -> list[float]:
    """Against its own long average."""
    widths = deviation(prices, span)
    return ratio(widths, average(widths, 3 * span), 1.0)


def trend(prices: Series) -> list[float]:
    """The fast average over the slow, in basis points."""
    return [10_000 * share for share in ratio(gap(average(prices, 10), average(prices, 40)), prices)]


def surge(values: Series) -> list[float]:
    return ratio(average(values, 3), average(values, 40), 1.0)
