"""A cell is one 64-bit integer, so that whole screens copy and compare at NumPy's speed.

bits  0-20  glyph: a code point, a cluster id (see `text`), or 0 for the right half of a wide glyph
bits 21-24  bold, italic, underline, strike
bits 25-29  what effects may do here
bits 30-31  veil: how far the cell is dimmed
bits 32-47  ink
bits 48-63  paper (the background ink)
"""

from enum import IntEnum
from typing import Final

import numpy as np
from numpy.typing import NDArray

from app.canvas.inks import VOID, Ink

Cells = NDArray[np.uint64]

GLYPH_MASK: Final = (1 << 21) - 1
RIGHT_HALF: Final = 0

BOLD: Final = 1 << 21
ITALIC: Final = 1 << 22
UNDERLINE: Final = 1 << 23
STRIKE: Final = 1 << 24
STYLE_MASK: Final = BOLD | ITALIC | UNDERLINE | STRIKE

# A cell with none of these marks is protected: no effect may change its glyph or hide it.
EMPTY: Final = 1 << 25  # nothing was written here, so the atmosphere may show
DECAYS: Final = 1 << 26  # a label, frame or prose that corruption may eat
STAGE: Final = 1 << 27  # a sprite may draw here
FRAME: Final = 1 << 28  # a pane's frame, which flashes in a crisis
AFFECTED: Final = 1 << 29  # the frame of a pane that shows a failing clock
MARK_MASK: Final = EMPTY | DECAYS | STAGE | FRAME | AFFECTED

VEIL_SHIFT: Final = 30
VEIL_MASK: Final = 3 << VEIL_SHIFT
INK_SHIFT: Final = 32
INK_MASK: Final = 0xFFFF << INK_SHIFT
PAPER_SHIFT: Final = 48
PAPER_MASK: Final = 0xFFFF << PAPER_SHIFT
ALL_BITS: Final = (1 << 64) - 1


class Veil(IntEnum):
    NONE = 0
    BESIDE_LOCK = 1
    MINOR_IN_CRISIS = 2
    BEHIND_MODAL = 3


VEIL_BRIGHTNESS: Final = (1.0, 0.7, 0.5, 0.4)


class Glyphs(IntEnum):
    """How finely the terminal can draw."""

    BRAILLE = 1
    BLOCKS = 2
    ASCII = 3


def pack(glyph: int, ink: Ink, paper: Ink = VOID, marks: int = 0) -> int:
    return glyph | marks | ink << INK_SHIFT | paper << PAPER_SHIFT


def blank_cells(width: int, height: int) -> Cells:
    return np.full((height, width), pack(ord(" "), VOID, VOID, EMPTY), np.uint64)
