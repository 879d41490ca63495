"""One creature at one size: the layers put together, and the dots laid over them."""

from functools import lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import ALL_BITS, GLYPH_MASK, INK_MASK, INK_SHIFT, PAPER_MASK, Cells, Glyphs
from app.canvas.dots import ACROSS, DOWN
from app.spectre import heart
from app.spectre.anatomy import Anatomy, Numbers, Places
from app.spectre.aura import draw_aura
from app.spectre.cues import Cue
from app.spectre.emotions import Mortality
from app.spectre.face import draw_face, face_of
from app.spectre.layout import Layout, Size
from app.spectre.moment import Moment
from app.spectre.pose import Pose, sleepiness
from app.spectre.ring import draw_ring, oracle_intensity, ring_of
from app.spectre.shroud import TONES, draw_shroud, tones_of
from app.spectre.targets import DOTS
from app.spectre.tiers import in_tier

# A dot keeps its cell until it is this far from the cell's middle: half a cell past the edge.
HOLD: Final = 1.0
MINI_DOTS: Final = 7
_BODY_SHARE: Final = 0.86  # the dots keep inside the hood
_DOTS_PER_CELL: Final = 0.42
_GLYPH: Final = np.uint64(GLYPH_MASK)
_PAPER: Final = np.uint64(PAPER_MASK)
_SPACE: Final = np.uint64(ord(" "))


class Drawing:
    """`dress` draws all but the dots, a few times a second; `move` follows the dots every frame.

    A cell of 0 is transparent. `cells` is the same object until it differs.
    """

    def __init__(self, anatomy: Anatomy, layout: Layout, glyphs: Glyphs) -> None:
        self.anatomy, self.layout, self.glyphs = anatomy, layout, glyphs
        self.cells: Cells = np.zeros((layout.height, layout.width), np.uint64)
        self._backdrop = self.cells
        self._open = self.cells.ravel() == 0
        self._chosen = _chosen(layout)
        self._dots: Cells = np.zeros(0, np.uint64)
        self._scale = np.tile((layout.across / ACROSS, layout.down / DOWN), DOTS) * _BODY_SHARE
        self._centre = np.zeros(2 * DOTS)
        self._held: Numbers = np.full(2 * DOTS, np.inf)  # the column and the row of each dot, in turn
        self._dressed = False

    def dress(self, pose: Pose, moment: Moment) -> None:
        layout = self.layout
        tones = tones_of(pose.stops, round(pose.light * 16) / 16)
        face = draw_face(face_of(moment), layout, layout.eye_row(pose.drop), self.glyphs)
        backdrop = np.zeros_like(self.cells)
        if layout.size > Size.EYES:
            backdrop = _over(
                self._surround(moment), draw_shroud(self.anatomy, layout, pose, moment.passage.shroud, tones)
            )
            _ripple(backdrop, layout, moment, tones)
        self._open = (face == 0).ravel()
        if layout.size is Size.STANDARD:
            canvas = Canvas(np.zeros_like(backdrop))
            row = min(int((layout.y + 1.22 * layout.down) / DOWN), layout.height - 1 - bool(layout.ring_down))
            heart.draw_under(canvas, layout.column, row, int(layout.across / 14), moment)
            face = _over(face, canvas.cells)
        self._open = (face == 0).ravel()
        backdrop = _over(backdrop, face)
        # A cell that is only lit from behind is a space, so that no static shows through the body.
        np.bitwise_or(backdrop, _SPACE, out=backdrop, where=(backdrop != 0) & (backdrop & _GLYPH == 0))
        self._backdrop = in_tier(backdrop, self.glyphs)
        self._dots = self._dots_of(pose, moment, tones)
        self._centre[::2] = (layout.x - 0.5) / ACROSS
        self._centre[1::2] = (layout.y - 1.5) / DOWN + layout.rows_dropped(pose.drop)
        self._dressed = True

    def move(self, places: Places) -> Cells:
        exact = places.view(np.float64) * self._scale + self._centre
        strayed = np.abs(exact - self._held) > HOLD
        if strayed.any():
            np.copyto(self._held, np.rint(exact), where=strayed)
        elif not self._dressed:
            return self.cells
        self._dressed = False
        cells = self._with_dots()
        if cells.tobytes() != self.cells.tobytes():
            self.cells = cells
        return self.cells

    def _surround(self, moment: Moment) -> Cells:
        cells = np.zeros_like(self.cells)
        if self.layout.ring_down and (ring := ring_of(moment)):
            draw_aura(Canvas(cells), self.anatomy, self.layout, moment)
            return _over(cells, draw_ring(ring, self.layout))
        return cells

    def _dots_of(self, pose: Pose, moment: Moment, tones: Cells) -> Cells:
        """The glyph and ink of each dot that shows, innermost first."""
        chosen = self._chosen
        floor = min(len(chosen), MINI_DOTS - 1)
        chosen = chosen[: max(round(len(chosen) * pose.density), floor) if pose.light > 0.03 else 0]
        band = _bands(self.anatomy)[chosen]
        if sleepiness(moment) > 0.5 or moment.passage.gathered < 0.3:
            band = np.maximum(band, 1)
        lift = moment.channels.inference_glow > 0.5
        dots = _DOT_GLYPHS[band] | tones[np.minimum(_DOT_TONES[band] + lift, TONES)]
        if moment.signs.mortality is Mortality.DREAD and not moment.grey:
            dots[::3] = ord("●") | inks.DREAM_DEEP << INK_SHIFT
        return in_tier(dots, self.glyphs)

    def _with_dots(self) -> Cells:
        layout, cells = self.layout, self._backdrop.copy()
        held = self._held.reshape(DOTS, 2)[self._chosen[: len(self._dots)]].astype(np.intp)
        columns, rows = held[:, 0], held[:, 1]
        places = rows * layout.width + columns
        shown = (held.view(np.uintp) < (layout.width, layout.height)).all(axis=1)
        shown &= self._open.take(places, mode="clip")
        places, flat = places[shown], cells.ravel()
        flat[places] = flat[places] & _PAPER | self._dots[shown]
        return cells


_DOT_GLYPHS: Final = np.array([ord(glyph) for glyph in "•∙·"], np.uint64)
_DOT_TONES: Final = np.array([5, 5, 6])


@lru_cache(maxsize=1024)
def _bands(anatomy: Anatomy) -> NDArray[np.intp]:
    return np.digitize(anatomy.radii, (0.55, 0.75))


def _chosen(layout: Layout) -> NDArray[np.intp]:
    """As many of the dots as the body has cells for, evenly from the centre outward."""
    if layout.size <= Size.MINI:
        return np.linspace(20, 55, MINI_DOTS if layout.size is Size.MINI else 0).astype(np.intp)
    cells = np.pi * layout.across * layout.down / (ACROSS * DOWN)
    reach = DOTS if layout.size is Size.STANDARD else DOTS * 2 // 3
    count = min(int(cells * _DOTS_PER_CELL * (1.25 if cells > 125 else 0.8)), reach)
    return np.linspace(0, reach - 1, count).astype(np.intp)


def _over(below: Cells, above: Cells) -> Cells:
    """The glyphs of `above` win; the light behind them is that of either."""
    return np.where(above & _GLYPH, above | below & _PAPER, below | above)


def _ripple(cells: Cells, layout: Layout, moment: Moment, tones: Cells) -> None:
    """A correction or a gut feeling sends a wave of light out from the core."""
    marker, corrected = moment.ages[Cue.MARKER], moment.ages[Cue.CORRECTED]
    if marker < 0.3 and moment.flashes:
        reach = 0.4 + 0.8 * marker / 0.3
    elif corrected < 0.7 and oracle_intensity(moment):
        reach = 0.5 + 0.6 * corrected / 0.7
    else:
        return
    rows, columns = np.ogrid[: layout.height, : layout.width]
    radii = np.hypot(
        (columns * ACROSS - layout.x) / layout.across, (rows * DOWN + 1.5 - layout.y) / layout.down
    )
    wave = (np.abs(radii - reach) < 0.15) & (cells != 0)
    keep = np.uint64(ALL_BITS ^ INK_MASK ^ PAPER_MASK)
    cells[wave] = cells[wave] & keep | tones[TONES] | np.uint64(inks.ROSE_DEEP << 48)
