"""Sums of resolved predictions. They stand in for the predictions themselves once those are a week old."""

from collections.abc import Iterable
from itertools import chain
from typing import Final

from msgspec import Struct

from golem.oracle.calibration import BINS, Bin, bin_of, pooled
from golem.oracle.moments import Moments

FINE_BINS: Final = 1000  # so that bins of equal size can still be cut from a whole life's sums
RESIDUAL_BINS: Final = 20  # from -1 to 1
WINDOW: Final = 20  # the latest outcomes, whose accuracy the pulse and the trend follow
TREND_FROM: Final = 0.1


class Streak(Struct, frozen=True, array_like=True):
    size: int = 0
    hits: int = 0
    latest: int = 0  # a bit for each outcome in the window, the newest lowest

    def including(self, hit: bool) -> "Streak":
        return Streak(self.size + 1, self.hits + hit, (self.latest << 1 | hit) & (1 << WINDOW) - 1)

    @property
    def accuracy(self) -> float | None:
        return self.hits / self.size if self.size else None

    @property
    def lately(self) -> float | None:
        return self.latest.bit_count() / min(self.size, WINDOW) if self.size else None

    @property
    def misses_in_a_row(self) -> int:
        return (self.latest & -self.latest).bit_length() - 1 if self.latest else min(self.size, WINDOW)

    @property
    def trend(self) -> int:
        """1, 0 or -1: the window against the whole."""
        gap = round((self.lately or 0) - (self.accuracy or 0), 9)
        return (gap >= TREND_FROM) - (gap <= -TREND_FROM)

    def pulse(self, hit: bool) -> int:
        """1, 0 or -1: what this outcome would do to the window's accuracy."""
        before, after = self.lately, self.including(hit).lately
        return 0 if before is None or after is None else (after > before) - (after < before)


class PredictionTally(Struct, omit_defaults=True):
    """One category in one period, or in the whole record."""

    size: int = 0
    hits: int = 0
    bins: dict[int, Bin] = {}
    residuals: Moments = Moments()  # actual less predicted, in the category's own unit
    scaled: Moments = Moments()  # the same in widths of the stated interval, which all categories share
    shape: dict[int, int] = {}  # a histogram of `scaled`; only for the whole record
    regimes: dict[str, int] = {}

    def add_outcome(self, hit: bool, residual: float | None, regime: str) -> None:
        self.size += 1
        self.hits += hit
        self.residuals = self.residuals.including(residual)
        self.regimes[regime] = self.regimes.get(regime, 0) + 1

    def add_claim(self, hit: bool, confidence: float | None, scaled: float | None, *, fine: bool) -> None:
        """Count the part that needs both events, and so may come after the outcome."""
        if confidence is not None:
            key = bin_of(confidence, FINE_BINS if fine else BINS)
            size, hits, total = self.bins.get(key, (0, 0, 0.0))
            self.bins[key] = Bin(size + 1, hits + hit, total + confidence)
        self.scaled = self.scaled.including(scaled)
        if fine and scaled is not None:
            key = min(int((min(max(scaled, -1), 1) + 1) / 2 * RESIDUAL_BINS), RESIDUAL_BINS - 1)
            self.shape[key] = self.shape.get(key, 0) + 1


def merged(tallies: Iterable[PredictionTally]) -> PredictionTally:
    parts, whole = list(tallies), PredictionTally()
    whole.bins = pooled(chain.from_iterable(part.bins.items() for part in parts))
    for part in parts:
        whole.size += part.size
        whole.hits += part.hits
        whole.residuals += part.residuals
        whole.scaled += part.scaled
        for key, count in part.shape.items():
            whole.shape[key] = whole.shape.get(key, 0) + count
        for name, count in part.regimes.items():
            whole.regimes[name] = whole.regimes.get(name, 0) + count
    return whole
