"""The hood and wisps that give the cloud its outline, and the light within.

The shape is a field of density, dithered against thresholds that are fixed to the screen. So when it
breathes or sways, only the few dots on its edge change.
"""

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.cells import INK_SHIFT, PAPER_SHIFT, Cells, Glyphs
from app.canvas.dots import ACROSS, DOWN, GLYPH_OF_DOTS
from app.canvas.inks import Ink
from app.spectre.anatomy import Anatomy, Numbers
from app.spectre.layout import Layout, Size
from app.spectre.pose import Pose

Bytes = NDArray[np.uint8]

TONES: Final = 8
_SIDE: Final = 160
_EXTENT: Final = 1.5  # body radii from the centre to the field's edge
_SCALE: Final = _SIDE / (2 * _EXTENT)
_SHOULDER: Final = -0.1
_GLOWS: Final = (0.0, 0.25, 0.45, 0.65)
_BRAILLE_BITS: Final = np.array([0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80], np.uint8)
_GLYPHS: Final = np.where(np.arange(256) == 0, 0, GLYPH_OF_DOTS[Glyphs.BRAILLE]).astype(np.uint64)
_COUNTS: Final = np.array([bits.bit_count() for bits in range(256)])


class _Grid(NamedTuple):
    xs: Numbers
    ys: Numbers
    thresholds: Numbers
    shade: Numbers  # of each row: the hood is lit from above


@lru_cache(maxsize=512)
def tones_of(stops: tuple[Ink, ...], light: float) -> Cells:
    """The ink bits of each tone, from unseen to the brightest that this light allows."""
    tones = [inks.ramp(stops, light * tone / TONES) << INK_SHIFT for tone in range(TONES + 1)]
    return np.array(tones, np.uint64)


def draw_shroud(anatomy: Anatomy, layout: Layout, pose: Pose, amount: float, tones: Cells) -> Cells:
    grid = _grid(layout)
    density, glow = _fields(anatomy, round(min(layout.across, layout.down)))
    down = (grid.ys - layout.rows_dropped(pose.drop) * DOWN) / (layout.down * pose.height)
    trailing = np.maximum(down - 0.15, 0) ** 2
    bend = trailing * (0.16 * np.sin(3.2 * down - pose.sway) - anatomy.curl) + pose.lean * down
    rows = (np.clip((down + _EXTENT) * _SCALE, 0, _SIDE - 1)).astype(np.intp) * _SIDE
    across = (grid.xs / (layout.across * pose.width) + _EXTENT) * _SCALE
    places = (across + (bend * _SCALE)[:, None]).astype(np.intp).clip(0, _SIDE - 1) + rows[:, None]

    worn = amount * (0.22 + 0.78 * round(pose.density * 16) / 16)
    lit = density.take(places) > grid.thresholds / max(worn, 1e-3)
    by_cell = lit.reshape(layout.height, DOWN, layout.width, ACROSS).transpose(0, 2, 1, 3)
    bits = by_cell.reshape(layout.height, layout.width, DOWN * ACROSS).view(np.uint8) @ _BRAILLE_BITS
    shade = _shades(layout)[np.arange(layout.height)[:, None], _COUNTS.take(bits)]
    cells: Cells = _GLYPHS.take(bits) | tones.take(shade) * (bits != 0)
    if layout.size >= Size.COMPACT:
        cells |= _papers(pose.glow, round(amount * pose.light * 8) / 8).take(
            glow.take(places[2::DOWN, ::ACROSS])
        )
    return cells


@lru_cache(maxsize=128)
def _papers(glow: Ink, light: float) -> Cells:
    return np.array([inks.mix(inks.VOID, glow, step * light) << PAPER_SHIFT for step in _GLOWS], np.uint64)


@lru_cache(maxsize=64)
def _shades(layout: Layout) -> NDArray[np.intp]:
    """The tone of a cell, by its row and by how many of its dots are lit."""
    by_count = np.array([0, 3.4, 5, 6, 6.6, 7, 7, 7, 7])
    return np.rint(by_count * _grid(layout).shade[:, None]).astype(np.intp)


@lru_cache(maxsize=64)
def _grid(layout: Layout) -> _Grid:
    xs, ys = np.arange(layout.width * ACROSS), np.arange(layout.height * DOWN)
    # The plastic number's sequence spreads dots as evenly as blue noise does.
    thresholds = 4 + 200 * ((xs * 0.7548776662 + ys[:, None] * 0.5698402910) % 1)
    rows = (ys[2::DOWN] - layout.y) / layout.down
    return _Grid(
        xs - layout.x, ys - layout.y, thresholds, np.interp(rows, (-0.8, 0.2, 1.2), (1.12, 0.95, 0.7))
    )


@lru_cache(maxsize=256)
def _fields(anatomy: Anatomy, radius: int) -> tuple[Bytes, Bytes]:
    """The density of the shroud and the step of the glow, flat, for a body of this radius in dots."""
    axis = (np.arange(_SIDE) + 0.5) / _SCALE - _EXTENT
    x, y = axis[None, :], axis[:, None]
    peak, tilt, squareness = anatomy.crown
    above = np.maximum(_SHOULDER - y, 0) / (0.92 - peak / 2 + peak * np.exp(-np.abs(x - tilt) * 3))
    below = np.maximum(y - _SHOULDER, 0)
    side = x / (1 - 0.36 * np.minimum(below, 1.4) ** 2)
    depth = (1 - (np.abs(side) ** squareness + above**squareness) ** (1 / squareness)) * radius

    count = len(anatomy.wisps)
    along = (np.clip(side, -1, 1) + 1) / 2 * (count - 1)
    nearest = np.rint(along).astype(np.intp)
    ends = np.array(anatomy.wisps)[nearest] - 0.3 * np.abs(2 * nearest / (count - 1) - 1) ** 2
    left = np.clip((ends - y) / 0.5, 0, 1)
    apart = np.abs(along - nearest) * 2 / (count - 1) * radius
    wisps = (
        np.clip((0.5 + left * radius / 14) - apart, 0, 1) * np.sqrt(left) * np.clip((y - 0.35) / 0.5, 0, 1)
    )

    rim = np.clip(1.5 + radius / 30 - depth, 0, 1)
    mist = 0.42 * np.exp(-np.maximum(depth, 0) / (0.1 * radius)) if radius > 9 else 0
    density = np.maximum(np.maximum(rim, mist) * left, wisps * (radius > 9)) * (depth > 0)
    inside = np.clip(depth / radius * 2.6 + 0.15, 0, 1) * np.clip((1.0 - y) / 1.0, 0, 1)
    glow = np.rint(inside * (len(_GLOWS) - 1))
    for field in (density, glow):
        field[[0, -1]] = field[:, [0, -1]] = 0
    return (density * 255).astype(np.uint8).ravel(), glow.astype(np.uint8).ravel()
