"""Drawing finer than a cell: two dots across and four down, shown as braille, half blocks or ASCII."""

from functools import lru_cache
from typing import Final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.canvas.canvas import Canvas
from app.canvas.cells import INK_SHIFT, PAPER_SHIFT, Glyphs
from app.canvas.inks import Ink

ACROSS: Final = 2
DOWN: Final = 4
MAX_DOTS_PER_SEGMENT: Final = 2048

# Braille numbers its dots down the left column, then the right, and the bottom row last.
_BIT: Final = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint8)
_UPPER: Final = 0x1B
_DENSITY: Final = " .:+*%#@@"


def _ascii_glyph(bits: int) -> str:
    if bits.bit_count() == 2 and bits in (0x09, 0x12, 0x24, 0xC0):
        return "-"
    return _DENSITY[bits.bit_count()]


def _block_glyph(bits: int) -> str:
    return " ▀▄█"[bool(bits & _UPPER) + 2 * bool(bits & ~_UPPER)]


GLYPH_OF_DOTS: Final = {
    Glyphs.BRAILLE: np.arange(0x2800, 0x2900, dtype=np.uint64),
    Glyphs.BLOCKS: np.array([ord(_block_glyph(bits)) for bits in range(256)], np.uint64),
    Glyphs.ASCII: np.array([ord(_ascii_glyph(bits)) for bits in range(256)], np.uint64),
}
# The same, for a cell whose dots are numbered in reading order.
_IN_READING_ORDER: Final = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_GLYPH_OF_ROWS: Final = {
    tier: glyphs[_IN_READING_ORDER @ _BIT.ravel()] for tier, glyphs in GLYPH_OF_DOTS.items()
}


@lru_cache(maxsize=256)
def _offsets(width: int, height: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """What a dot's column and its row add to its number. Dots are numbered cell by cell."""
    xs, ys, size = np.arange(width * ACROSS), np.arange(height * DOWN), ACROSS * DOWN
    return xs // ACROSS * size + xs % ACROSS, ys // DOWN * width * size + ys % DOWN * ACROSS


def bits_of(lit: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """A whole plane of dots at once, as one index into `GLYPH_OF_DOTS` for each cell."""
    dots = lit.view(np.uint8)
    bits = np.zeros((dots.shape[0] // DOWN, dots.shape[1] // ACROSS), np.uint8)
    for (row, column), bit in np.ndenumerate(_BIT):
        bits |= dots[row::DOWN, column::ACROSS] * bit
    return bits


class Dots:
    """A plane of dots: plot, then `flush` onto the canvas. A cell takes the ink of its last dot.

    Dots are about square, so a circle in dot coordinates looks round.
    """

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self.width = canvas.width * ACROSS
        self.height = canvas.height * DOWN
        self._lit = np.zeros(self.width * self.height, bool)
        self._inks = np.zeros(canvas.height * canvas.width, np.uint64)

    def plot(self, xs: ArrayLike, ys: ArrayLike, ink: Ink | ArrayLike) -> None:
        """Plot dots, but for NaN and those outside the canvas. `ink` is one ink, or one for each dot."""
        x, y, inks = np.rint(np.atleast_1d(xs)), np.rint(ys), np.asarray(ink)
        if x.shape != y.shape or (inks.ndim and inks.shape != x.shape):
            x, y, inks = np.broadcast_arrays(x, y, inks)
        inside = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        columns, rows = _offsets(self._canvas.width, self._canvas.height)
        dots = columns[x[inside].astype(np.intp)] + rows[y[inside].astype(np.intp)]
        self._lit[dots] = True
        self._inks[dots >> 3] = inks[inside] if inks.ndim else inks

    def segments(
        self, x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, ink: Ink | ArrayLike, every: int = 1
    ) -> None:
        """Plot straight lines, any number at once. `every` above 1 makes them dotted."""
        x0, y0, x1, y1, inks = np.broadcast_arrays(np.atleast_1d(x0), y0, x1, y1, ink)
        length = np.maximum(np.abs(x1 - x0), np.abs(y1 - y0))
        steps = np.ceil(np.fmin(length, MAX_DOTS_PER_SEGMENT)).astype(np.intp)
        counts = np.where(np.isfinite(length), steps // every + 1, 0)
        owner = np.repeat(np.arange(len(counts)), counts)
        along = (np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]) * every
        share = along / np.maximum(steps, 1)[owner]
        self.plot(x0[owner] + (x1 - x0)[owner] * share, y0[owner] + (y1 - y0)[owner] * share, inks[owner])

    def path(self, xs: ArrayLike, ys: ArrayLike, ink: Ink | ArrayLike, every: int = 1) -> None:
        """Join the points in order. A NaN breaks the line, which is how a gap is drawn."""
        x, y, inks = np.broadcast_arrays(np.asarray(xs, float), np.asarray(ys, float), ink)
        self.segments(x[:-1], y[:-1], x[1:], y[1:], inks[1:], every)
        self.plot(x, y, inks)

    def ellipse(self, x: float, y: float, across: float, down: float, ink: Ink, every: int = 1) -> None:
        count = max(int(7 * max(across, down)) // every, 4)
        angles: NDArray[np.float64] = np.linspace(0, 2 * np.pi, count, endpoint=False)
        self.plot(x + across * np.cos(angles), y + down * np.sin(angles), ink)

    def flush(self, marks: int = 0) -> None:
        canvas, bits = self._canvas, np.packbits(self._lit, bitorder="little")
        lit, look = bits.nonzero()[0], marks | canvas.paper << PAPER_SHIFT
        glyphs = _GLYPH_OF_ROWS[canvas.glyphs].take(bits[lit])
        canvas.cells.flat[lit] = glyphs | self._inks[lit] << INK_SHIFT | look
