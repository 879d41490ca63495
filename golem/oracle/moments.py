"""Mean, spread, skew and kurtosis of values that are not kept, in a form that can be merged."""

import math
from typing import Final

from msgspec import Struct

LARGEST: Final = 1e30  # beyond it, a fourth power could overflow
_FLAT: Final = 1e-14  # a spread this small beside the mean is rounding error


class Moments(Struct, frozen=True, array_like=True):
    """A population's moments. `m2` to `m4` are sums of powers of the distance from the mean."""

    count: int = 0
    centre: float = 0.0
    m2: float = 0.0
    m3: float = 0.0
    m4: float = 0.0

    def including(self, value: float | None) -> "Moments":
        return self + Moments(1, value) if value is not None and abs(value) < LARGEST else self

    def __add__(self, other: "Moments") -> "Moments":
        """Combine by Pébay's formulas, which keep their precision where plain sums of powers would not."""
        a, b = self.count, other.count
        if not a or not b:
            return self if a else other
        n = a + b
        gap = other.centre - self.centre
        step, weight = gap / n, gap * gap * a * b / n
        return Moments(
            n,
            self.centre + step * b,
            self.m2 + other.m2 + weight,
            self.m3 + other.m3 + weight * step * (a - b) + 3 * step * (a * other.m2 - b * self.m2),
            self.m4
            + other.m4
            + weight * step**2 * (a * a - a * b + b * b)
            + 6 * step**2 * (a * a * other.m2 + b * b * self.m2)
            + 4 * step * (a * other.m3 - b * self.m3),
        )

    @property
    def mean(self) -> float | None:
        return self.centre if self.count else None

    @property
    def std(self) -> float | None:
        return math.sqrt(self.m2 / self.count) if self.count else None

    @property
    def skew(self) -> float | None:
        return self._standardised(self.m3, 3)

    @property
    def kurtosis(self) -> float | None:
        """The kurtosis in excess of a normal distribution's."""
        fourth = self._standardised(self.m4, 4)
        return None if fourth is None else fourth - 3

    def _standardised(self, total: float, power: int) -> float | None:
        spread = self.std or 0.0
        if spread <= max(_FLAT * abs(self.centre), 1 / LARGEST):
            return None
        return total / self.count / spread**power
