"""Soft focus: the Chamber's words, frames, dissolves and ash. Nothing here is as sharp as waking."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Final

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import ALL_BITS, EMPTY, GLYPH_MASK, INK_MASK, INK_SHIFT, Cells, Glyphs
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.screens.chamber.backdrop import Mask

TEXT_OPACITY: Final = 0.85
SOFT_FRAME: Final = "╭╮╯╰╌╎"
DOTTED_FRAME: Final = "······"
DAGGER: Final = "†"
_ASHES: Final = 9


def soft(ink: Ink) -> Ink:
    return inks.fade(ink, 1 - TEXT_OPACITY)


WORDS: Final = soft(inks.BRIGHT)
QUIET: Final = inks.LABEL  # as dim as words may be, so it is not softened


def said(text: str, ink: Ink = inks.BRIGHT, marks: int = 0) -> Span:
    return Span(text, soft(ink), marks)


def result_ink(pnl: float | None) -> Ink:
    return inks.BRIGHT if not pnl else inks.SUCCESS if pnl > 0 else inks.ALARM


@lru_cache(maxsize=1024)
def chance(*names: object) -> float:
    """A number from 0 to 1, always the same for the same names, so that a dream stores no seeds."""
    return (zlib.crc32(repr(names).encode()) * 2654435761 >> 11) % 65521 / 65521


def card(width: int, height: int, glyphs: Glyphs, paper: Ink = inks.VOID) -> Canvas:
    """A canvas to draw on aside and paste, so that an edge cuts it off and does not squeeze it."""
    aside = Canvas.blank(max(width, 1), max(height, 1), glyphs)
    aside.clear(paper, 0)
    return aside


def written(cells: Cells) -> Mask:
    lit: Mask = cells & np.uint64(GLYPH_MASK) != ord(" ")
    return lit


def turn_to(cells: Cells, where: Mask, glyph: str, ink: Ink) -> None:
    kept = np.uint64(ALL_BITS ^ GLYPH_MASK ^ INK_MASK)
    cells[where] = cells[where] & kept | np.uint64(ord(glyph) | ink << INK_SHIFT)


def loosen(canvas: Canvas, cells: Cells, xs: np.ndarray, ys: np.ndarray) -> None:
    """Set each cell down at a place of its own."""
    inside = (xs >= 0) & (xs < canvas.width) & (ys >= 0) & (ys < canvas.height)
    canvas.cells[ys[inside], xs[inside]] = cells[inside]


def lay_over(canvas: Canvas, x: int, y: int, cells: Cells) -> None:
    """Paste only what is written, so that what lies behind shows between the letters."""
    target = canvas.part(x, y, cells.shape[1], cells.shape[0]).cells
    left, top = max(-x, 0), max(-y, 0)
    source = cells[top : top + target.shape[0], left : left + target.shape[1]]
    np.copyto(target, source, where=source & np.uint64(EMPTY) == 0)


def let_ash_fall(dots: Dots, under: Sequence[Region], seconds: float) -> None:
    """Draws falling ash under each thing that came from the dead."""
    if under:
        x, y, width, height = np.array(under).T[:, :, None]
        flake = np.arange(_ASHES)
        fallen = (seconds * 0.3 + flake * 0.37) % 1
        across = 2 * (x + width * (flake * 0.618 % 1)) + np.sin(fallen * 5 + flake)
        ink = np.where(fallen < 0.5, inks.ASH, inks.fade(inks.ASH, 0.5))
        dots.plot(across, 4 * (y + height) + fallen * 12, ink)
