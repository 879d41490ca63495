"""A cell as the terminal shows it: text, colours and style, worked out from its inks and cached."""

from collections.abc import Callable
from itertools import count
from typing import ClassVar, Final, NamedTuple
from weakref import WeakValueDictionary

from app.canvas import cells
from app.canvas.cells import GLYPH_MASK, INK_SHIFT, PAPER_SHIFT, STYLE_MASK, VEIL_SHIFT, Glyphs
from app.canvas.text import glyph_text, width_of
from app.frames.colour import Rgb, nearest_xterm
from app.frames.glyph_fallback import fallback
from app.frames.palette import Palette

MAX_STYLED_CELLS: Final = 50_000  # in all caches together, since moods and themes make many

# Style bits beside those of `cells`.
FAINT: Final = 1 << 0
REVERSE: Final = 1 << 1
ODD_WIDTH: Final = 1 << 2  # wide or combined: terminals disagree on where it leaves the cursor

NO_INK: Final = -1
_SEEN_ON_A_BLANK: Final = cells.UNDERLINE | cells.STRIKE | REVERSE


class StyledCell(NamedTuple):
    """A cell's text and colours: SGR codes with 16 colours or none. A wide glyph's right half is empty."""

    text: str
    fg: Rgb
    bg: Rgb
    style: int = 0


def blank(bg: Rgb) -> StyledCell:
    """An empty cell. It has no foreground, so that a change of palette need not send it again."""
    return StyledCell(" ", NO_INK, bg)


def styled(text: str, fg: Rgb, bg: Rgb, style: int) -> StyledCell:
    if text == " " and not style & _SEEN_ON_A_BLANK:
        return blank(bg)
    if not text.isascii() and (len(text) > 1 or width_of(text) > 1):
        style |= ODD_WIDTH
    return StyledCell(text, fg, bg, style)


def shown(colour: Rgb, indexed: bool) -> Rgb:
    return nearest_xterm(colour) if indexed else colour


def text_of(cell: int, glyphs: Glyphs) -> str:
    text = glyph_text(cell & GLYPH_MASK)
    return text if glyphs is Glyphs.BRAILLE else fallback(text, glyphs)


def style_cell(palette: Palette, glyphs: Glyphs, scanline: bool, cell: int) -> StyledCell:
    fg, bg = palette.colours(
        cell >> INK_SHIFT & 0xFFFF, cell >> PAPER_SHIFT, cell >> VEIL_SHIFT & 3, scanline
    )
    return styled(text_of(cell, glyphs), fg, bg, cell & STYLE_MASK)


class StyledCellCache(dict[int, StyledCell]):
    """The look of each cell, worked out the first time that it is looked up."""

    _all: ClassVar[WeakValueDictionary[int, "StyledCellCache"]] = WeakValueDictionary()
    _made: ClassVar = count()

    def __init__(self, styled_of: Callable[[int], StyledCell]) -> None:
        self._styled_of = styled_of
        self._all[id(self)] = self

    def __missing__(self, cell: int) -> StyledCell:
        if next(self._made) % MAX_STYLED_CELLS == 0:
            for cache in list(self._all.values()):
                cache.clear()
        result = self[cell] = self._styled_of(cell)
        return result
