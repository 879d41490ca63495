"""Where a counterfactual tree stands on the screen, and the field of colour that its strangeness stirs."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import Cells
from app.canvas.dots import ACROSS, DOWN, MAX_DOTS_PER_SEGMENT, Dots
from app.screens.chamber.backdrop import Field, Plane, crossings, dotted, plane_of, shaded, toward
from app.screens.chamber.tree import WILD_FROM, Forest

SPECTRUM: Final = np.array(
    [inks.MAGENTA, inks.ELECTRIC, inks.COOL, inks.SUCCESS, inks.GOLD, inks.ALARM], np.uint64
)
CARD_ROWS: Final = 5
MAX_SOURCES: Final = 12
_GAP: Final = 6
_DECISION: Final = 4  # columns between the real path and the first branches, besides the gap
_SPORES: Final = 18
_REACH: Final = 3.0  # spreads from its source, where a ripple has fallen to a ten-thousandth


def lay_out(forest: Forest, chosen: str, width: int, height: int) -> dict[str, Region]:
    """The chosen node's tree: the real root at the left, and the view moved until the node is in sight."""
    root = forest.roots[chosen]
    places = forest.places(root)
    wide = min(max((width - _DECISION - 2) // 4 - _GAP + 2, 20), 34)
    leaves = int(max(row for _, row in places.values())) + 1
    pitch = min(max(height // leaves, CARD_ROWS), CARD_ROWS + 4)
    tall = (leaves - 1) * pitch + CARD_ROWS

    def left_of(depth: int) -> int:
        return 1 + depth * (wide + _GAP - 1) + _DECISION * (depth > 0)

    depth, row = places[chosen]
    shift = max(left_of(depth) + wide - width, 0)
    top = (height - tall) // 2
    if tall > height:
        top = min(max((height - CARD_ROWS) // 2 - round(row * pitch), height - tall), 0)
    regions = {
        node: Region(left_of(depth) - shift, top + round(row * pitch), wide, CARD_ROWS)
        for node, (depth, row) in places.items()
    }
    # The real path hangs below its root, so the root stands as high as that needs.
    path_rows = min(len(forest.paths[root]) * (CARD_ROWS + 1) - 1, height - 2)
    highest = max(min((height - CARD_ROWS) // 2, height - path_rows), 1)
    regions[root] = regions[root]._replace(y=highest)
    return regions


class Ripples:
    """Every imagined node sends out rings, wider the stranger it is, and they interfere."""

    def __init__(self, canvas: Canvas, sources: Mapping[Region, float]) -> None:
        plane = plane_of(canvas.width, canvas.height)
        self._real, self._imaginary = np.zeros((2, *plane.radius.shape), np.float32)
        self._strength = np.zeros(plane.cell_radius.shape, np.float32)
        wild = np.zeros_like(self._strength)
        strangest = sorted(sources.items(), key=lambda source: -source[1])[:MAX_SOURCES]
        for region, distance in strangest:
            x = (region.center[0] - canvas.width / 2) * ACROSS / plane.unit
            y = (region.center[1] - canvas.height / 2) * DOWN / plane.unit
            self._add(plane, x, y, distance, wild)
        self._bearing = plane.cell_x * 1.3 + plane.cell_y * 0.9 + np.minimum(self._strength, 1.5) * 2
        self._glyphs, self._shown = canvas.glyphs, self._strength > 0.03
        self._shades = shaded(0, np.minimum(0.04 + 0.4 * self._strength, 0.45), canvas.glyphs)
        self.papers = toward(inks.VOID, inks.MAGENTA, np.minimum(wild, 1) * 0.13)

    def _add(self, plane: Plane, x: float, y: float, distance: float, wild: Field) -> None:
        """Adds one source's rings, as far out as they can show."""
        scale, height = plane.unit / 64, min(distance, 1)
        spread = 0.12 + 0.42 * height**2
        across, down = (plane.x[0] - x) ** 2 * (scale**2 / 2), (plane.y[:, 0] - y) ** 2 * scale**2
        columns = _cells_within(across[::ACROSS], (_REACH * spread) ** 2)
        rows = _cells_within(down[::DOWN], (_REACH * spread) ** 2)
        dots = np.s_[rows.start * DOWN : rows.stop * DOWN, columns.start * ACROSS : columns.stop * ACROSS]
        across, down = across[dots[1]], down[dots[0], None]
        reach = np.exp(-across / spread**2) * (np.exp(-down / spread**2) * height)
        turns = np.sqrt(across + down) * 30
        self._real[dots] += reach * np.cos(turns)
        self._imaginary[dots] += reach * np.sin(turns)
        self._strength[rows, columns] += reach[1::DOWN, ::ACROSS]
        if distance >= WILD_FROM:
            wild[rows, columns] += reach[1::DOWN, ::ACROSS]

    def cells(self, seconds: float) -> Cells:
        turn = seconds * 0.6
        lit = crossings(self._real * math.cos(turn) + self._imaginary * math.sin(turn))
        hues = SPECTRUM.take(np.floor(self._bearing - seconds * 0.12).astype(np.intp) % len(SPECTRUM))
        return dotted(lit, hues | self._shades, self._glyphs, self._shown)


def _cells_within(squares: NDArray[np.floating], limit: float) -> slice:
    near = (squares < limit).nonzero()[0]
    return slice(near[0], near[-1] + 1) if len(near) else slice(0, 0)


class Vine(NamedTuple):
    start: tuple[int, int]  # cells
    end: tuple[int, int]
    ink: int
    grown: float  # 0 to 1


@lru_cache(maxsize=16)
def _curves(vines: tuple[Vine, ...]) -> NDArray[np.float64]:
    """Rows of x, y, ink and the count along its vine, for every dot."""
    curves = []
    for (x0, y0), (x1, y1), ink, grown in vines:
        count = min(max(2 * abs(x1 - x0), 4 * abs(y1 - y0), 4) * 2, MAX_DOTS_PER_SEGMENT)
        steps = np.arange(int(count * grown))
        along = steps / (count - 1)
        bend = along * along * (3 - 2 * along)
        curves.append(
            [2 * (x0 + (x1 - x0) * along), 4 * (y0 + (y1 - y0) * bend) + 1.5, 0 * along + ink, steps]
        )
    return np.concatenate(curves, axis=1)


def draw_vines(dots: Dots, vines: tuple[Vine, ...], seconds: float) -> None:
    """Dashed curves, whose dashes flow away from reality."""
    if vines:
        curves = _curves(vines)
        x, y, ink, _ = curves[:, (curves[3] - int(seconds * 6)) % 12 < 9]
        dots.plot(x, y, ink)


def draw_spores(dots: Dots, seconds: float) -> None:
    """Pairs that split and rejoin in bursts, and change colour as they go."""
    spore, trail = np.arange(2 * _SPORES)[:, None], np.arange(5)[None, :]
    pair, time = spore // 2, seconds - trail * 0.12
    time = time + 0.7 * np.sin(time * 1.3 + pair)
    apart = (spore % 2 - 0.5) * 9 * np.maximum(np.sin(time * 0.7 + pair * 2), 0)
    x = (pair * 0.618 + time * 0.012 + 0.02 * np.sin(time + pair * 3)) % 1 * dots.width
    y = (pair * 0.377 + 0.06 * np.sin(time * 0.5 + pair * 5)) % 1 * dots.height
    dots.plot(x, y + apart, SPECTRUM[(pair + int(seconds / 2)) % len(SPECTRUM)])
