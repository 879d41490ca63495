"""The hood and wisps that give the cloud its outline, and the light within.

The shape is a field of density, dithered against thresholds that are fixed to the screen. So when it
breathes or sways, only the few dots on its edge change.
"""

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.cells import INK_SHIFT, PAPER_MASK, PAPER_SHIFT, Cells, Glyphs
from app.canvas.dots import ACROSS, DOWN, GLYPH_OF_DOTS
from app.canvas.inks import Ink
from app.spectre.anatomy import Anatomy, Numbers
from app.spectre.layout import Layout, SpectreSize
from app.spectre.pose import Pose

Bytes = NDArray[np.uint8]

TONES: Final = 8
_SIDE: Final = 160
_EXTENT: Final = 1.5  # body radii from the centre to the field's edge
_SCALE: Final = _SIDE / (2 * _EXTENT)
_SHOULDER: Final = -0.1
_GLOWS: Final = (0.0, 0.2, 0.38, 0.56)
_BRAILLE_DOTS: Final = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
_TONE_BY_COUNT: Final = np.array([0, 4, 6.2, 6.2, 6.2, 6.2, 6.2, 6.2, 6.2])
_GLYPHS: Final = np.where(np.arange(256) == 0, 0, GLYPH_OF_DOTS[Glyphs.BRAILLE]).astype(np.uint64)
_COUNTS: Final = np.array([bits.bit_count() for bits in range(256)])
_STROKE: Final = _COUNTS >= 3


class _Grid(NamedTuple):
    xs: Numbers
    ys: Numbers
    braille_order: NDArray[np.intp]  # the dots, cell by cell and bit by bit
    row_starts: NDArray[np.intp]


@lru_cache(maxsize=512)
def tones_of(stops: tuple[Ink, ...], light: float) -> Cells:
    """The ink bits of each tone, from unseen to the brightest that this light allows."""
    tones = [inks.ramp(stops, light * tone / TONES) << INK_SHIFT for tone in range(TONES + 1)]
    return np.array(tones, np.uint64)


def draw_shroud(anatomy: Anatomy, layout: Layout, pose: Pose, amount: float) -> Cells:
    grid = _grid(layout)
    density, glow = _fields(anatomy, round(min(layout.across, layout.down)))
    down = (grid.ys - layout.rows_dropped(pose.drop) * DOWN) / (layout.down * pose.height)
    trailing = np.maximum(down - 0.15, 0) ** 2
    bend = trailing * (0.2 * _SCALE * np.sin(4 * down - pose.sway) - anatomy.curl * _SCALE)
    if pose.lean:
        bend += pose.lean * _SCALE * down
    rows = np.floor((down + _EXTENT) * _SCALE) * _SIDE
    across = grid.xs * (_SCALE / (layout.across * pose.width)) + _SIDE / 2
    # In place, since each new array of this size would push another viewer's out of the processor's cache.
    plane = across + bend[:, None]
    plane.clip(0.0, _SIDE - 1.0, out=plane)
    plane += rows[:, None]
    places = plane.astype(np.intp)

    worn = amount * (0.4 + 0.6 * round(pose.density * 16) / 16)
    lit = density.take(places, mode="clip") > _thresholds(layout, round(worn * 32))
    bits = np.packbits(lit.take(grid.braille_order), bitorder="little").reshape(layout.height, layout.width)
    cells: Cells = _strokes(layout, pose.stops, pose.light).take(grid.row_starts + bits)
    if layout.size >= SpectreSize.COMPACT:
        spaces = _spaces(pose.glow, round(amount * pose.light * 8) / 8)
        behind = spaces.take(glow.take(places[2::DOWN, ::ACROSS], mode="clip"))
        cells |= behind & PAPER_MASK
        np.maximum(cells, behind, out=cells)  # any stroke counts for more than a space
    return cells


def outline_of(shroud: Cells) -> NDArray[np.bool_]:
    """For each cell, flat, whether it is part of a stroke."""
    return _STROKE.take(shroud.ravel().astype(np.uint8))


@lru_cache(maxsize=128)
def _spaces(glow: Ink, light: float) -> Cells:
    """For each step of the glow, a space on its paper, so that no static shows through the body."""
    papers = (inks.mix(inks.VOID, glow, step * light) << PAPER_SHIFT for step in _GLOWS)
    return np.array([paper and paper | ord(" ") for paper in papers], np.uint64)


@lru_cache(maxsize=128)
def _strokes(layout: Layout, stops: tuple[Ink, ...], light: float) -> Cells:
    """The cells by row and braille pattern: fuller ones are brighter, and the hood is lit from above."""
    rows = _grid(layout).ys[2::DOWN] / layout.down
    shade = np.interp(rows, (-0.8, 0.2, 1.2), (1.12, 1.0, 0.85))
    tones = np.rint(_TONE_BY_COUNT[_COUNTS] * shade[:, None]).astype(np.intp)
    by_pattern: Cells = tones_of(stops, light)[tones] * (_COUNTS > 0) | _GLYPHS
    return by_pattern


@lru_cache(maxsize=128)
def _thresholds(layout: Layout, thirty_seconds: int) -> Bytes:
    ys, xs = np.mgrid[: layout.height * DOWN, : layout.width * ACROSS]
    # The plastic number's sequence spreads dots as evenly as blue noise does.
    evenly = 4 + 200 * ((xs * 0.7548776662 + ys * 0.5698402910) % 1)
    thresholds: Bytes = np.minimum(evenly * 32 / max(thirty_seconds, 1e-3), 255).astype(np.uint8)
    return thresholds


@lru_cache(maxsize=64)
def _grid(layout: Layout) -> _Grid:
    xs, ys = np.arange(layout.width * ACROSS), np.arange(layout.height * DOWN)
    corners = (ys[::DOWN, None] * len(xs) + xs[::ACROSS]).ravel()
    order = corners[:, None] + [row * len(xs) + column for column, row in _BRAILLE_DOTS]
    return _Grid(
        xs.astype(float) - layout.x,
        ys.astype(float) - layout.y,
        order.ravel(),
        np.arange(layout.height)[:, None] * 256,
    )


@lru_cache(maxsize=256)
def _fields(anatomy: Anatomy, radius: int) -> tuple[Bytes, Bytes]:
    """The density of the shroud and the step of the glow, flat, for a body of this radius in dots."""
    axis = (np.arange(_SIDE) + 0.5) / _SCALE - _EXTENT
    x, y = axis[None, :], axis[:, None]
    peak, tilt, squareness = anatomy.crown
    above = np.maximum(_SHOULDER - y, 0) / (0.92 - peak / 2 + peak * np.exp(-np.abs(x - tilt) * 3))
    below = np.maximum(y - _SHOULDER, 0)
    side = x / (1 - 0.2 * below**2)
    depth = (1 - (np.abs(side) ** squareness + above**squareness) ** (1 / squareness)) * radius

    # Below the face the robe parts into wisps, and the two outermost carry on the line of the hood.
    lengths = np.array(anatomy.wisps)[: max(radius // 3, 3)]
    gaps = len(lengths) - 1
    along = (np.clip(side / (1 - 0.8 / radius), -1, 1) + 1) / 2 * gaps
    nearest = np.rint(along).astype(np.intp)
    ends = lengths[nearest] - 0.15 * (2 * nearest / gaps - 1) ** 2
    left = np.clip((ends - y) / 0.6, 0, 1)
    apart = np.abs(along - nearest) * 2 / gaps * radius
    wisps = np.clip(0.9 + left * radius / 30 - apart, 0, 1) * np.clip(3 * left, 0, 1)
    wisps *= np.clip((y - 0.42) / 0.3, 0, 1)

    rim = np.clip(1.7 + radius / 40 - depth, 0, 1) * np.clip(3 * left, 0, 1)
    mist = 0.4 * np.exp(-np.maximum(depth, 0) / (0.13 * radius)) * left * (radius > 12)
    density = np.maximum(np.maximum(rim, mist), wisps) * (depth > 0)
    inside = np.clip((depth - 0.5) / radius * 2.4, 0, 1) * np.clip((0.95 - y) / 1.1, 0, 1)
    glow = np.rint(inside * (len(_GLOWS) - 1))
    for field in (density, glow):
        field[[0, -1]] = field[:, [0, -1]] = 0
    return (density * 255).astype(np.uint8).ravel(), glow.astype(np.uint8).ravel()
