"""How a creature fits a region of any size."""

import math
from enum import IntEnum
from functools import lru_cache
from typing import Final, NamedTuple

from app.canvas.dots import ACROSS, DOWN
from app.spectre.anatomy import EYE_LINE

MAX_RADIUS: Final = 44.0  # dots


class SpectreSize(IntEnum):
    EYES = 0
    MINI = 1  # from 6×3: still
    COMPACT = 2  # from 10×6: no fringe or heartbeat
    STANDARD = 3  # from 18×9


class Layout(NamedTuple):
    """A Spectre's measurements, in braille dots, which are about square."""

    width: int  # cells
    height: int
    size: SpectreSize
    x: float  # the body's centre
    y: float
    across: float  # its radii
    down: float
    ring_across: float  # 0 without a ring
    ring_down: float
    eye_gap: int  # cells

    @property
    def middle(self) -> float:
        return (self.height * DOWN - 1) / 2

    def rows_dropped(self, drop: float) -> float:
        """How many rows the body sinks. A small body has no room to sink a whole row."""
        return drop * min(self.down / 22, 1) if self.size >= SpectreSize.COMPACT else 0.0

    def eye_row(self, drop: float) -> int:
        return int((self.y + 0.5 + EYE_LINE * self.down) / DOWN + self.rows_dropped(drop))

    @property
    def eye_columns(self) -> tuple[int, int]:
        left = round((self.x - 0.5) / ACROSS - self.eye_gap / 2)
        return left, left + self.eye_gap

    @property
    def column(self) -> int:
        return int(self.x / ACROSS)


@lru_cache(maxsize=256)
def layout_of(width: int, height: int, ringed: bool) -> Layout:
    size = _size(width, height)
    # A mouth needs a middle column. Where there is no mouth, an even width is better used whole.
    between = width % 2 == 0 and size <= SpectreSize.COMPACT
    x = width - 0.5 if between else (width - 1) // 2 * ACROSS + 0.5
    y = (height * DOWN - 1) / 2
    ring_across = ring_down = 0.0
    if ringed and size is SpectreSize.STANDARD:
        ring_down = min(y - 0.5, 1.1 * x, MAX_RADIUS * 1.5)
        ring_across = min(x - 0.5, ring_down * (1.45 if height < 12 else 1.0))
        down, across = 0.65 * ring_down, 0.6 * ring_across
    else:
        down = min(y * (0.76 if size is SpectreSize.STANDARD else 0.82), 1.25 * x, MAX_RADIUS)
        across = min(
            x * (0.9 if size is SpectreSize.STANDARD else 0.97),
            down * (1.02 if size > SpectreSize.MINI else 1.2),
        )
    # The eyes sit in the middle of a row, and the body is placed to suit them.
    eyes = y + (EYE_LINE - 0.14) * down
    clear_of_top = math.ceil(((1.04 + EYE_LINE) * down - 1.5) / DOWN) if size > SpectreSize.EYES else 0
    y = max(round((eyes - 1.5) / DOWN), clear_of_top) * DOWN + 1.5 - EYE_LINE * down
    gap = 0.4 * across if size > SpectreSize.EYES else min(width // 2, 3)
    eye_gap = 2 * int(gap / 2) + 1 if between else max(2 * round(gap / 2), 2)
    return Layout(width, height, size, x, y, across, down, ring_across, ring_down, eye_gap)


def _size(width: int, height: int) -> SpectreSize:
    fits = ((SpectreSize.STANDARD, 18, 9), (SpectreSize.COMPACT, 10, 6), (SpectreSize.MINI, 6, 3))
    return next(
        (size for size, columns, rows in fits if width >= columns and height >= rows), SpectreSize.EYES
    )
