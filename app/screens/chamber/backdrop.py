"""The living background. A phase gives a smooth field, and the line where it crosses zero is drawn."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import INK_SHIFT, PAPER_MASK, PAPER_SHIFT, Cells, Glyphs
from app.canvas.dots import ACROSS, DOWN, GLYPH_OF_DOTS, bits_of
from app.canvas.inks import Ink

Field = NDArray[np.float32]
Mask = NDArray[np.bool_]

STEPS_PER_SECOND: Final = 12
# Each step renews one row in so many, as a tube does. That keeps a whole moving field within a slow link.
LACES: Final = 3
# A half block or a letter covers far more of its cell than a dot does.
_COARSE_OPACITY: Final = {Glyphs.BRAILLE: 1.0, Glyphs.BLOCKS: 0.4, Glyphs.ASCII: 0.8}


class Plane(NamedTuple):
    """Places measured from the centre, in units of half the height. Shared: never write to them."""

    unit: float  # in dots
    x: Field  # one row of dots
    y: Field  # one column of dots
    radius: Field
    angle: Field
    cell_x: Field
    cell_y: Field
    cell_radius: Field


@lru_cache(maxsize=8)
def plane_of(width: int, height: int) -> Plane:
    unit = max(height * DOWN / 2, 1.0)
    x = ((np.arange(width * ACROSS) - width * ACROSS / 2 + 0.5) / unit).astype(np.float32)[None, :]
    y = ((np.arange(height * DOWN) - height * DOWN / 2 + 0.5) / unit).astype(np.float32)[:, None]
    cell_x, cell_y = x[:, ::ACROSS] + 0.5 / unit, y[::DOWN] + 1.5 / unit
    return Plane(unit, x, y, np.hypot(x, y), np.arctan2(y, x), cell_x, cell_y, np.hypot(cell_x, cell_y))


def crossings(values: Field) -> Mask:
    above = values > 0
    edge = np.zeros(values.shape, bool)
    edge[:, :-1] = above[:, :-1] != above[:, 1:]
    edge[:-1] |= above[:-1] != above[1:]
    return edge


def toward(start: Ink, end: Ink, amounts: ArrayLike) -> Cells:
    """`inks.mix` for many amounts at once."""
    steps = np.rint(np.clip(amounts, 0, 1) * inks.MIX_STEPS).astype(np.intp)
    mixed: Cells = _mixes(start, end)[steps]
    return mixed


@lru_cache(maxsize=128)
def _mixes(start: Ink, end: Ink) -> Cells:
    steps = range(inks.MIX_STEPS + 1)
    return np.array([inks.mix(start, end, step / inks.MIX_STEPS) for step in steps], np.uint64)


def shaded(tokens: ArrayLike, opacity: ArrayLike, glyphs: Glyphs) -> Cells:
    """Each token at its opacity over the void, in eighths, since few pens make short frames."""
    # Inks mix by perceived lightness, where a fifth of the way is as good as black; light adds up sooner.
    eighths = np.rint(np.sqrt(np.clip(opacity, 0, 1)) * 8 * _COARSE_OPACITY[glyphs]).astype(np.uint64)
    steps = np.minimum(inks.MIX_STEPS - 2 * eighths, inks.MIX_STEPS - 1)
    faded: Cells = np.asarray(tokens, np.uint64) | steps << np.uint64(2 * inks.TOKEN_BITS)
    return faded


def dotted(lit: Mask, cell_inks: Cells, glyphs: Glyphs, shown: Mask | None = None) -> Cells:
    """The cells that show these dots."""
    bits = bits_of(lit)
    if shown is not None:
        bits *= shown
    cells = GLYPH_OF_DOTS[glyphs][bits] | cell_inks << np.uint64(INK_SHIFT)
    return np.where(bits != 0, cells, np.uint64(ord(" ")))


def glow(canvas: Canvas, papers: Cells) -> None:
    """Puts light behind everything that was drawn on the void."""
    bare = canvas.cells & np.uint64(PAPER_MASK) == 0
    canvas.cells |= (papers << np.uint64(PAPER_SHIFT)) * bare


@lru_cache(maxsize=32)
def grain(width: int, height: int, seed: int = 0) -> Field:
    """A fixed chance for each cell, from 0 to 1."""
    return np.random.default_rng(seed).random((height, width), np.float32)


class Backdrop:
    def __init__(self) -> None:
        self._cells: Cells | None = None
        self._step = 0
        self._edition: Hashable = None

    def paint(
        self, canvas: Canvas, seconds: float, make: Callable[[], Cells], edition: Hashable = None
    ) -> None:
        """Paints the backdrop. A new `edition` renews every row at once."""
        step, edition = int(seconds * STEPS_PER_SECOND), (edition, canvas.cells.shape, canvas.glyphs)
        if self._cells is None or edition != self._edition or not 0 <= step - self._step < 2 * LACES:
            self._cells = make()
        elif step != self._step:
            fresh = make()
            for lace in {missed % LACES for missed in range(self._step, step)}:
                self._cells[lace::LACES] = fresh[lace::LACES]
        self._step, self._edition = step, edition
        canvas.cells[:] = self._cells
