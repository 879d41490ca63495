"""The creature in a terminal that has no braille, or nothing beyond ASCII."""

from functools import cache
from typing import Final

import numpy as np

from app.canvas.cells import ALL_BITS, GLYPH_MASK, Cells, Glyphs

_BRAILLE: Final = 0x2800
_UPPER_DOTS: Final = 0x1B
_ASCII: Final = str.maketrans("◉◎●⊚◯○—◊◇✦✶◌†•∙·◆▴∿─╌…╰╯╭╮", "@O00oo-^~**c+*..#^~--.\\//\\")


def in_tier(cells: Cells, tier: Glyphs, solid: bool = False) -> Cells:
    """Redraw cells in coarser glyphs. `solid` is for the outline, which becomes a stroke, not specks."""
    if tier is Glyphs.BRAILLE:
        return cells
    glyphs = (cells & np.uint64(GLYPH_MASK)).astype(np.intp)
    return cells & np.uint64(ALL_BITS ^ GLYPH_MASK) | _table(tier, solid).take(glyphs)


@cache
def _table(tier: Glyphs, solid: bool) -> Cells:
    table = np.arange(_BRAILLE + 256, dtype=np.uint64)
    table[_BRAILLE:] = [ord(_coarse(bits, tier, solid)) for bits in range(256)]
    if tier is Glyphs.ASCII:
        table[list(_ASCII)] = list(_ASCII.values())
    return table


def _coarse(bits: int, tier: Glyphs, solid: bool) -> str:
    upper, lower = (bits & _UPPER_DOTS).bit_count(), (bits & ~_UPPER_DOTS).bit_count()
    if tier is Glyphs.ASCII:
        return "#" if solid and upper + lower > 2 else ":" if upper and lower else "'" if upper else "."
    if solid and max(upper, lower) > 1:
        return "█" if upper and lower else "▀" if upper else "▄"
    return "•" if upper + lower > 3 else "·"
