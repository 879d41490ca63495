"""The creature in a terminal that has no braille, or nothing beyond ASCII."""

from typing import Final

import numpy as np

from app.canvas.cells import ALL_BITS, GLYPH_MASK, Cells, Glyphs

_LAST: Final = 0x2A00
_UPPER_DOTS: Final = 0x1B
_ASCII: Final = str.maketrans("◉◎●⊚◯○—◊◇✦✶◌†•∙·◆▴∿─╌", "@O00oo-^~**c+*..#^~--")


def _fine_to(tier: Glyphs, bits: int) -> str:
    count = bits.bit_count()
    if tier is Glyphs.BLOCKS:
        return " ··░░▒▒▓▓"[count]
    return "'" if 0 < count <= 2 and not bits & ~_UPPER_DOTS else " ..::++##"[count]


def _table(tier: Glyphs) -> Cells:
    table = np.arange(_LAST, dtype=np.uint64)
    table[0x2800:0x2900] = [ord(_fine_to(tier, bits)) for bits in range(256)]
    if tier is Glyphs.ASCII:
        table[list(_ASCII)] = list(_ASCII.values())
    return table


_TABLES: Final = {tier: _table(tier) for tier in (Glyphs.BLOCKS, Glyphs.ASCII)}


def in_tier(cells: Cells, tier: Glyphs) -> Cells:
    if tier is Glyphs.BRAILLE:
        return cells
    glyphs = (cells & np.uint64(GLYPH_MASK)).astype(np.intp)
    return cells & np.uint64(ALL_BITS ^ GLYPH_MASK) | _TABLES[tier].take(glyphs)
