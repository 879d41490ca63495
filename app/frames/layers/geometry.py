"""What the layers know of a picture, worked out at most once for each."""

from functools import cached_property
from typing import Final

import numpy as np
from numpy.typing import NDArray
from textual.geometry import Region

from app.canvas.cells import (
    ALL_BITS,
    EMPTY,
    GLYPH_MASK,
    INK_MASK,
    INK_SHIFT,
    PAPER_MASK,
    STAGE,
    VEIL_MASK,
    Cells,
)
from app.canvas.inks import Ink
from app.frames.picture import Picture
from app.spectre.sprite import SpriteKind

Places = NDArray[np.intp]
Mask = NDArray[np.bool_]

GLYPH: Final = np.uint64(GLYPH_MASK)
BUT_GLYPH: Final = np.uint64(ALL_BITS ^ GLYPH_MASK)
BUT_INK: Final = np.uint64(ALL_BITS ^ INK_MASK)
_BACKDROP: Final = np.uint64(PAPER_MASK | VEIL_MASK | EMPTY)


def stroke(glyph: str, ink: Ink) -> int:
    return ord(glyph) | ink << INK_SHIFT


class PictureGeometry:
    """Where effects may draw on a picture. All of it is flat: a cell's place is `row * width + column`."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.height: int = picture.cells.shape[0]
        self.width: int = picture.cells.shape[1]
        self.cells: Cells = picture.cells.reshape(-1)

    @cached_property
    def body(self) -> Region | None:
        """Where the largest Spectre of the picture's own Golem stands."""
        own = (one for one in self.picture.sprites if one.golem == self.picture.golem)
        regions = (one.region for one in own if one.figure is not SpriteKind.PULSE)
        return max(regions, key=lambda region: region.area, default=None)

    @cached_property
    def empty(self) -> Mask:
        empty: Mask = self.cells & np.uint64(EMPTY | STAGE) == np.uint64(EMPTY)
        return empty

    @cached_property
    def open(self) -> Mask:
        """Which cells are empty, with their neighbours: a speck beside a figure could pass for a sign."""
        empty = self.empty
        clear = empty.copy()
        clear[1:] &= empty[:-1]
        clear[:-1] &= empty[1:]
        return clear

    def scatter(self, scene: Cells, places: Places, strokes: Cells) -> None:
        """Draw each stroke whose place is open, on the paper and under the veil that are there."""
        free = self.open[places]
        places = places[free]
        scene[places] = scene[places] & _BACKDROP | strokes[free]
