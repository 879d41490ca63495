"""The void and the scanlines: lights the cells that changed, and brings in a new palette row by row."""

from functools import partial
from typing import Final, NamedTuple

import numpy as np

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


def _lamps(capabilities: Capabilities, tone: PaletteTone) -> tuple[StyledCellCache, StyledCellCache]:
    """For a plain row and for a scanline."""
    colours, glyphs = capabilities
    if not colours.blends:
        light_of = basic_colours.in_sixteen if colours is Colours.BASIC else basic_colours.in_none
        lamp = StyledCellCache(partial(light_of, glyphs, tone.high_contrast))
        return lamp, lamp
    palette = palette_of(tone, colours is Colours.INDEXED)
    plain = StyledCellCache(partial(style_cell, palette, glyphs, False))
    return plain, StyledCellCache(partial(style_cell, palette, glyphs, True)) if tone.scanline else plain


class CellColourizer:
    def __init__(self, width: int, height: int, lighting: ColourSettings) -> None:
        self._width, self._height = width, height
        self._lighting = lighting
        self._wanted = self._row_lamps(lighting)
        self._lamps = list(self._wanted)
        self._swept = float(height)
        # No real cell has every bit set, so the first picture differs everywhere.
        self._cells: Cells = ~np.zeros(width * height, np.uint64)

    @property
    def sweeping(self) -> bool:
        return self._swept < self._height

    def relight(self, lighting: ColourSettings) -> None:
        if lighting != self._lighting:
            self._lighting, self._wanted, self._swept = lighting, self._row_lamps(lighting), 0.0

    def changes(self, cells: Cells) -> dict[int, StyledCell]:
        """`cells` is the whole screen, flat."""
        changed = (cells != self._cells).nonzero()[0]
        values = self._cells[changed] = cells[changed]
        lamps, width = self._lamps, self._width
        return {
            index: lamps[index // width][cell]
            for index, cell in zip(changed.tolist(), values.tolist(), strict=True)
        }

    def sweep(self, seconds: float) -> dict[int, StyledCell]:
        """The rows that the new palette reached in this time."""
        first, width = int(self._swept), self._width
        self._swept = min(self._swept + self._height * seconds / REPAINT_SECONDS, self._height)
        lights: dict[int, StyledCell] = {}
        for row in range(first, int(self._swept)):
            lamp = self._lamps[row] = self._wanted[row]
            start = row * width
            lights.update(
                enumerate(map(lamp.__getitem__, self._cells[start : start + width].tolist()), start)
            )
        return lights

    def _row_lamps(self, lighting: ColourSettings) -> list[StyledCellCache]:
        plain, dark = _lamps(lighting.capabilities, lighting.tone)
        return [dark if row % SCANLINE_PITCH == lighting.roll else plain for row in range(self._height)]
