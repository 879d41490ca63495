"""Does it come true as often as it says? Bins are closed at the top, as scikit-learn's are."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Final, NamedTuple

from msgspec import Struct

BINS: Final = 10
_ROUNDING: Final = 1e-10  # what a mean of equal confidences may lie past their edge
Z_95: Final = 1.959963984540054
Z_ONE_SIDED: Final = 1.645


class Bin(NamedTuple):
    """Predictions of about the same confidence."""

    size: int
    hits: int
    confidence_sum: float

    @property
    def stated(self) -> float:
        return self.confidence_sum / self.size

    @property
    def observed(self) -> float:
        return self.hits / self.size

    @property
    def error(self) -> float:
        return abs(self.observed - self.stated)


class Calibration(Struct, frozen=True):
    """Stated confidence against outcomes, for the predictions whose confidence we heard."""

    bins: tuple[Bin, ...] = ()  # of equal width, without the empty ones
    size: int = 0
    ece: float | None = None
    ace: float | None = None  # the same over bins of equal size

    @property
    def worst(self) -> Bin | None:
        return max(self.bins, key=lambda one: one.error, default=None)

    @property
    def chance(self) -> float:
        """The ECE that even a perfect forecaster shows, about once in twenty records of this size."""
        variances = [one.confidence_sum * max(1 - one.stated, 0) for one in self.bins]
        usual = math.sqrt(2 / math.pi) * sum(map(math.sqrt, variances))
        return (usual + Z_ONE_SIDED * math.sqrt((1 - 2 / math.pi) * sum(variances))) / (self.size or 1)

    @property
    def lean(self) -> float | None:
        """Stated less observed: above zero it is overconfident."""
        return sum(one.confidence_sum - one.hits for one in self.bins) / self.size if self.size else None


def bin_of(confidence: float, bins: int = BINS) -> int:
    # Rounded first, so that 0.7 is on its edge and not just past it.
    return min(max(math.ceil(round(confidence * bins, 8)) - 1, 0), bins - 1)


def pooled(keyed: Iterable[tuple[int, Bin]]) -> dict[int, Bin]:
    sums: dict[int, Bin] = {}
    for key, one in keyed:
        old = sums.get(key)
        sums[key] = one if old is None else Bin(old[0] + one[0], old[1] + one[1], old[2] + one[2])
    return sums


def expected_error(bins: Iterable[Bin]) -> float | None:
    gaps = [(one.size, abs(one.hits - one.confidence_sum)) for one in bins]
    return sum(gap for _, gap in gaps) / sum(size for size, _ in gaps) if gaps else None


def calibration(groups: Iterable[Bin]) -> Calibration:
    """Work out calibration from single predictions, or from groups that each lie within one bin."""
    ordered = sorted((group[2] / group[0], group) for group in groups)
    if not ordered:
        return Calibration()
    stated, pieces = zip(*ordered, strict=True)
    even = _cut(stated, pieces, [edge / BINS for edge in range(1, BINS)])
    adaptive = _cut(stated, pieces, _quantiles(stated, [piece[0] for piece in pieces]))
    return Calibration(even, sum(one.size for one in even), expected_error(even), expected_error(adaptive))


def _cut(stated: Sequence[float], pieces: Sequence[Bin], edges: Sequence[float]) -> tuple[Bin, ...]:
    stops = [0, *(bisect_right(stated, edge + _ROUNDING) for edge in edges), len(pieces)]
    runs = (pieces[start:stop] for start, stop in pairwise(stops) if stop > start)
    return tuple(Bin._make(map(sum, zip(*run, strict=True))) for run in runs)


def _quantiles(values: Sequence[float], sizes: Sequence[int]) -> list[float]:
    """The bins' inner edges. Equal confidences stay in one bin, and no value lies between neighbours."""
    ends = list(accumulate(sizes))
    return [values[bisect_right(ends, (ends[-1] - 1) * edge // BINS)] for edge in range(1, BINS)]


def wilson(hits: int, size: int) -> tuple[float, float] | None:
    """The 95% interval for a share."""
    if not size:
        return None
    share, pull = hits / size, Z_95**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = Z_95 * math.sqrt(share * (1 - share) / size + pull / size / 4) / (1 + pull)
    return (centre - reach if hits else 0.0), (centre + reach if hits < size else 1.0)
