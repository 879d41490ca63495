"""Colours the cells that changed, with scanlines, and brings in a new palette row by row."""

from functools import lru_cache, partial
from typing import Final, NamedTuple

from app.canvas.cells import Cells
from app.frames import basic_colours
from app.frames.capabilities import Capabilities, Colours
from app.frames.palette import palette_of
from app.frames.styled_cell import StyledCell, StyledCellCache, style_cell
from app.frames.tone import PaletteTone

SCANLINE_PITCH: Final = 3
REPAINT_SECONDS: Final = 0.2


class ColourSettings(NamedTuple):
    capabilities: Capabilities
    tone: PaletteTone
    roll: int  # which row of each three is the dark one


@lru_cache(maxsize=64)
def _caches(capabilities: Capabilities, tone: PaletteTone) -> tuple[StyledCellCache, StyledCellCache]:
    """The two caches of styled cells: for a plain row and for a scanline. Viewers share them."""
    colours, glyphs = capabilities
    if not colours.blends:
        styled_of = basic_colours.in_sixteen if colours is Colours.BASIC else basic_colours.in_none
        cache = StyledCellCache(partial(styled_of, glyphs, tone.high_contrast))
        return cache, cache
    palette = palette_of(tone, colours is Colours.INDEXED)
    plain = StyledCellCache(partial(style_cell, palette, glyphs, False))
    return plain, StyledCellCache(partial(style_cell, palette, glyphs, True)) if tone.scanline else plain


class CellColourizer:
    def __init__(self, cells: Cells, width: int, settings: ColourSettings) -> None:
        """`cells` is the whole screen, flat. Its owner changes it in place."""
        self._cells, height = cells.data, len(cells) // width
        self._width, self._height = width, height
        self._colour_settings = settings
        self._wanted = self._row_caches(settings)
        self._caches = list(self._wanted)
        self._repainted = float(height)

    @property
    def repainting(self) -> bool:
        return self._repainted < self._height

    def recolour(self, settings: ColourSettings) -> None:
        if settings != self._colour_settings:
            self._colour_settings, self._wanted, self._repainted = settings, self._row_caches(settings), 0.0

    def changes(self, places: list[int]) -> dict[int, StyledCell]:
        """The styled cells at these places."""
        cells, caches, width = self._cells, self._caches, self._width
        return {place: caches[place // width][cells[place]] for place in places}

    def repaint_rows(self, seconds: float) -> dict[int, StyledCell]:
        """Restyle the rows that the new palette reached in this time."""
        first, width = int(self._repainted), self._width
        self._repainted = min(self._repainted + self._height * seconds / REPAINT_SECONDS, self._height)
        styled: dict[int, StyledCell] = {}
        for row in range(first, int(self._repainted)):
            cache = self._caches[row] = self._wanted[row]
            start = row * width
            styled.update(enumerate(map(cache.__getitem__, self._cells[start : start + width]), start))
        return styled

    def _row_caches(self, settings: ColourSettings) -> list[StyledCellCache]:
        plain, dark = _caches(settings.capabilities, settings.tone)
        return [dark if row % SCANLINE_PITCH == settings.roll else plain for row in range(self._height)]
