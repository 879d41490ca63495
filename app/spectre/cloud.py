"""The 80 dots as cells: which of them show, how they look, and which cell each one holds."""

from functools import lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.cells import INK_SHIFT, PAPER_MASK, Cells, Glyphs
from app.canvas.dots import ACROSS, DOWN
from app.canvas.inks import Ink
from app.spectre.anatomy import Anatomy, Numbers, Places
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
_PAPER: Final = np.uint64(PAPER_MASK)


class Cloud:
    def __init__(self, anatomy: Anatomy, layout: Layout, glyphs: Glyphs) -> None:
        self._anatomy, self._layout, self._glyphs = anatomy, layout, glyphs
        self._chosen = chosen(layout)
        self._looks: Cells = np.zeros(0, np.uint64)
        self._outline = np.zeros(layout.width * layout.height, bool)
        # These hold the column and the row of each dot in turn, as complex numbers do in memory.
        self._scale = np.tile((layout.across / ACROSS, layout.down / DOWN), DOTS) * _BODY_SHARE
        self._centre = np.tile(((layout.x - 0.5) / ACROSS, (layout.y - 1.5) / DOWN), DOTS)
        self._held: Numbers = np.full(2 * DOTS, np.inf)
        self._anchors = self._held.copy()  # the middles of the held cells, on the body
        self._leeway = self._held.copy()  # how far from its anchor each may go; no limit if it never shows
        self._leeway.reshape(DOTS, 2)[self._chosen] = HOLD / self._scale[:2]
        self._dropped = 0.0
        self._places: NDArray[np.intp] | None = None
        self._shown = self._looks

    def keep_off(self, outline: NDArray[np.bool_]) -> None:
        """Make dots pass behind these cells, rather than bite holes in the hood."""
        self._outline, self._places = outline, None

    def set_pose(self, pose: Pose, state: DrawState) -> None:
        total = len(self._chosen)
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
        if looks is not self._looks:
            self._looks, self._places = looks, None
        dropped = self._layout.rows_dropped(pose.drop)
        if abs(dropped - self._dropped) > 0.05:
            self._centre[1::2] += dropped - self._dropped
            self._anchors = (self._held - self._centre) / self._scale
            self._dropped = dropped

    def follow(self, places: Places) -> bool:
        """Whether the dots need laying again."""
        numbers = places.view(np.float64)
        strayed = np.abs(numbers - self._anchors) > self._leeway
        if np.count_nonzero(strayed):
            np.copyto(self._held, np.rint(numbers * self._scale + self._centre), where=strayed)
            self._anchors = (self._held - self._centre) / self._scale
            self._places = None
        return self._places is None

    def lay(self, cells: Cells) -> None:
        if self._places is None:
            held = self._held.reshape(DOTS, 2)[self._chosen[: len(self._looks)]].astype(np.intp)
            columns, rows = held.T
            places = rows * self._layout.width + columns
            # Seen as unsigned, a place left of or above the region is far beyond it.
            shown = (columns.view(np.uintp) < self._layout.width) & (places.view(np.uintp) < cells.size)
            shown &= ~self._outline.take(places, mode="clip")
            self._places, self._shown = places[shown], self._looks[shown]
        cells.put(self._places, cells.take(self._places) & _PAPER | self._shown)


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
) -> Cells:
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
    return in_tier(looks, tier)


def _crowding(layout: Layout) -> int:
    """One inner dot in how many keeps its heavy glyph. Side by side they would look like teeth."""
    return DOTS if layout.size < SpectreSize.STANDARD else 2 if layout.across < 26 else 1
