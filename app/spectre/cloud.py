"""The 80 dots as cells: which of them show, how they look, and which cell each one holds."""

from functools import lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.cells import INK_SHIFT, Glyphs
from app.canvas.dots import ACROSS, DOWN
from app.canvas.inks import Ink
from app.spectre.anatomy import Anatomy, Places
from app.spectre.draw_state import DrawState
from app.spectre.emotions import MortalEmotion
from app.spectre.glyph_fallback import in_tier
from app.spectre.layout import Layout, SpectreSize
from app.spectre.pose import Pose, sleepiness
from app.spectre.shroud import TONES, tones_of
from app.spectre.targets import DOTS

# A dot keeps its cell until it is this far from the cell's middle: half a cell past the edge.
HOLD: Final = 1.0
MINI_DOTS: Final = 7
_BODY_SHARE: Final = 0.86  # the dots keep inside the hood
_DOTS_PER_CELL: Final = 0.35
_ROOM_FOR_ALL: Final = 125  # cells

_BANDS: Final = (0.55, 0.75)
_GLYPHS: Final = np.array([ord(glyph) for glyph in "•∙·"], np.uint64)
_TONES: Final = np.array([3, 4, 4])
_TWINKLE: Final = np.resize([0, 1, 0, 0, 1], DOTS)
# The fringe sits off the middle of its cells, or the cloud would fall into rows.
_SPECKS: Final = np.resize(np.array([ord(glyph) for glyph in "⠁·⢀⠐⡀⠈⠄"], np.uint64), DOTS)
_NOWHERE: Final = -1


class Cloud:
    """The dots of one drawing. A few move in a second, so each is followed by itself."""

    def __init__(self, anatomy: Anatomy, layout: Layout, glyphs: Glyphs) -> None:
        self._anatomy, self._layout, self._glyphs = anatomy, layout, glyphs
        self.laid: dict[int, int] = {}  # the glyph and ink at each flat place that a dot holds
        self._ranks = {dot: rank for rank, dot in enumerate(chosen(layout).tolist())}
        self._looks: tuple[int, ...] = ()
        self._places = [_NOWHERE] * len(self._ranks)
        self._scale = layout.across / ACROSS * _BODY_SHARE, layout.down / DOWN * _BODY_SHARE
        self._centre = [(layout.x - 0.5) / ACROSS, (layout.y - 1.5) / DOWN]
        self._dropped = 0.0
        # These hold the column and the row of each dot in turn, as complex numbers do in memory.
        self._held = [0] * (2 * DOTS)
        # Where the middle of that column or row is on the body. A dot that never shows is never far from NaN.
        self._middles = np.full(2 * DOTS, np.nan)
        self._middles.reshape(-1, 2)[chosen(layout)] = np.inf
        self._reach = np.tile(np.divide(HOLD, self._scale), DOTS)

    def set_pose(self, pose: Pose, state: DrawState) -> list[int]:
        """Take a pose, and return the places that may look different for it."""
        total = len(self._places)
        looks = _looks(
            self._anatomy,
            self._layout,
            self._glyphs,
            max(round(total * pose.density), min(total, MINI_DOTS - 1)) if pose.light > 0.03 else 0,
            pose.stops,
            pose.light,
            fine=sleepiness(state) > 0.5,
            lift=2 if state.life.shroud < 1 else int(state.channels.inference_glow > 0.5),
            dread=state.signs.mortality is MortalEmotion.DREAD and not state.grey,
        )
        dropped = self._layout.rows_dropped(pose.drop)
        if abs(fall := dropped - self._dropped) > 0.05:
            self._centre[1] += fall
            self._middles[1::2] -= fall / self._scale[1]
            self._dropped = dropped
        if looks is self._looks:
            return []
        self._looks = looks
        return self._lay(self._places)

    def strays(self, path: Places) -> dict[int, list[tuple[int, float]]]:
        """What `follow` needs, for each frame of a path in which a dot is far from its present cell."""
        numbers = path.view(np.float64)
        strayed = (np.abs(numbers - self._middles) > self._reach).tobytes()
        found: dict[int, list[tuple[int, float]]] = {}
        at = -1
        while (at := strayed.find(1, at + 1)) >= 0:
            frame, index = divmod(at, 2 * DOTS)
            found.setdefault(frame, []).append((index, numbers.item(at)))
        return found

    def follow(self, strays: list[tuple[int, float]]) -> list[int]:
        """Move the dots that are still far from their cells, and return the places left and taken."""
        moves: list[int] = []
        for index, number in strays:
            if abs(number - self._middles.item(index)) > self._reach.item(index):
                moves += self._hold(index, number)
        return self._lay(moves) if moves else moves

    def _hold(self, index: int, number: float) -> tuple[int, int]:
        """Put a dot in its nearest column or row. Return its place before and after."""
        dot, axis = divmod(index, 2)
        scale, centre, layout = self._scale[axis], self._centre[axis], self._layout
        held = self._held[index] = round(number * scale + centre)
        self._middles[index] = (held - centre) / scale
        column, row, rank = self._held[2 * dot], self._held[2 * dot + 1], self._ranks[dot]
        inside = 0 <= column < layout.width and 0 <= row < layout.height
        before, self._places[rank] = self._places[rank], row * layout.width + column if inside else _NOWHERE
        return before, self._places[rank]

    def _lay(self, moves: list[int]) -> list[int]:
        """Give each of these places the look of the outermost dot that holds it, if one does."""
        places, shown = [place for place in moves if place != _NOWHERE], self._places[: len(self._looks)]
        shown.reverse()
        for place in places:
            if place in shown:
                self.laid[place] = self._looks[-1 - shown.index(place)]
            else:
                self.laid.pop(place, None)
        return places


def chosen(layout: Layout) -> NDArray[np.intp]:
    """As many of the dots as the body has cells for, evenly from the centre outward."""
    if layout.size <= SpectreSize.MINI:
        return np.linspace(20, 62, MINI_DOTS if layout.size is SpectreSize.MINI else 0).astype(np.intp)
    room = np.pi * layout.across * layout.down / (ACROSS * DOWN)
    reach = DOTS if layout.size is SpectreSize.STANDARD else DOTS * 3 // 4
    count = reach if room >= _ROOM_FOR_ALL else min(int(room * _DOTS_PER_CELL), reach)
    return np.linspace(0, reach - 1, count).astype(np.intp)


@lru_cache(maxsize=2048)
def _looks(
    anatomy: Anatomy,
    layout: Layout,
    tier: Glyphs,
    count: int,
    stops: tuple[Ink, ...],
    light: float,
    fine: bool,
    lift: int,
    dread: bool,
) -> tuple[int, ...]:
    """The glyph and ink of each dot that shows, innermost first."""
    dots = chosen(layout)[:count]
    bands = np.digitize(anatomy.radii[dots], _BANDS) if not fine else np.full(count, 2)
    glyphs = _GLYPHS[bands]
    if tier is Glyphs.BRAILLE:
        glyphs = np.where((bands == 2) | (dots % _crowding(layout) > 0), _SPECKS[dots], glyphs)
    looks = (
        glyphs
        | tones_of(stops, light)[np.minimum(_TONES[bands] + _TWINKLE[dots] * (1 + bands) + lift, TONES)]
    )
    if dread:
        looks[::3] = ord("●") | inks.DREAM_DEEP << INK_SHIFT
    return tuple(in_tier(looks, tier).tolist())


def _crowding(layout: Layout) -> int:
    """One inner dot in how many keeps its heavy glyph. Side by side they would look like teeth."""
    return DOTS if layout.size < SpectreSize.STANDARD else 2 if layout.across < 26 else 1
