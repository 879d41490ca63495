"""One creature at one size: its layers put together."""

import math
from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import ALL_BITS, INK_MASK, INK_SHIFT, PAPER_MASK, PAPER_SHIFT, Cells, Glyphs
from app.canvas.dots import ACROSS, DOWN
from app.spectre import heart
from app.spectre.anatomy import Anatomy, Numbers, Places
from app.spectre.aura import draw_aura, draw_sparks
from app.spectre.cloud import Cloud
from app.spectre.cues import Cue
from app.spectre.draw_state import DrawState
from app.spectre.face import Face, draw_face
from app.spectre.glyph_fallback import in_tier
from app.spectre.layout import Layout, SpectreSize
from app.spectre.pose import Pose
from app.spectre.ring import Ring, draw_ring, oracle_intensity, ring_of
from app.spectre.shroud import TONES, draw_shroud, outline_of, tones_of

# The shroud and the aura drift by a dot or two a second. So they are worked out a few times a second, and
# the cells that differ are let through a few at a time, which is how they would have changed frame by frame.
DRIFT_SECONDS: Final = 0.19
DRIFT_FRAMES: Final = 12

_PAPER: Final = np.uint64(PAPER_MASK)
_NONE: Final = np.zeros(0, np.intp)


class SpectreDrawing:
    """One Spectre at one size. `set_pose` takes each new pose; `move` follows the dots every frame.

    A cell of 0 is transparent. `cells` is the same object until it differs.
    """

    def __init__(self, anatomy: Anatomy, layout: Layout, glyphs: Glyphs) -> None:
        self.anatomy, self.layout, self.glyphs = anatomy, layout, glyphs
        self.cells: Cells = np.zeros((layout.height, layout.width), np.uint64)
        self._cloud = Cloud(anatomy, layout, glyphs)
        self._body = self._next_body = self.cells.copy()
        self._body_clock = -math.inf
        self._body_look: object = None
        self._waiting: NDArray[np.intp] = _NONE  # cells of the next body that have not been let through
        self._instalment = 0
        self._features = _features(layout, glyphs, Face(), 0, None, None)
        self._flash: Cells | None = None
        self._changed = True

    def set_pose(self, pose: Pose, face: Face, state: DrawState, at_once: bool = False) -> None:
        layout = self.layout
        ring = ring_of(state) if layout.ring_down else None
        mark = heart.mark_of(state, int(layout.across / 14)) if layout.size is SpectreSize.STANDARD else None
        features = _features(layout, self.glyphs, face, layout.eye_row(pose.drop), ring, mark)
        look = (pose.stops, pose.light, state.life.shroud, round(pose.density * 16))
        if layout.size is SpectreSize.MINI:
            # A mini holds still: only its colour and its wear change.
            pose = pose._replace(width=1, height=1, lean=0, sway=0)
        at_once |= look != self._body_look
        drifted = layout.size > SpectreSize.MINI and state.clock - self._body_clock > DRIFT_SECONDS
        if layout.size > SpectreSize.EYES and (at_once or drifted):
            self._body_clock, self._body_look = state.clock, look
            self._drift_to(self._body_of(pose, state), at_once)
        flash = self._flash_of(pose, state)
        self._changed |= features is not self._features or flash is not self._flash
        self._features, self._flash = features, flash
        self._cloud.set_pose(pose, state)

    def move(self, places: Places) -> Cells:
        changed = self._cloud.follow(places) or self._changed
        if len(self._waiting):
            due, self._waiting = self._waiting[: self._instalment], self._waiting[self._instalment :]
            self._body.put(due, self._next_body.take(due))
        elif not changed:
            return self.cells
        self._changed = False
        cells = (self._body if self._flash is None else self._flash).copy()
        self._cloud.lay(cells)
        places_taken, features = self._features
        cells.put(places_taken, cells.take(places_taken) & _PAPER | features)
        if cells.tobytes() != self.cells.tobytes():
            self.cells = cells
        return self.cells

    def _body_of(self, pose: Pose, state: DrawState) -> Cells:
        if self.glyphs is Glyphs.BLOCKS:
            # Solid blocks would outshine the face.
            pose = pose._replace(light=pose.light * 0.625)
        shroud = draw_shroud(self.anatomy, self.layout, pose, state.life.shroud)
        self._cloud.keep_off(outline_of(shroud))
        body = in_tier(shroud, self.glyphs, solid=True)
        if self.layout.ring_down and (aura := draw_aura(self.anatomy, self.layout, state)) is not None:
            return np.where(body, body, in_tier(aura, self.glyphs))
        return body

    def _drift_to(self, body: Cells, at_once: bool) -> None:
        self._changed = self._changed or at_once or len(self._waiting) > 0
        self._body, self._next_body = body if at_once else self._next_body, body
        differing = np.flatnonzero(self._body != body)
        # A change of colour costs more bytes than a cell, so cells of one colour go together.
        self._waiting = differing[np.argsort(body.take(differing) >> np.uint64(INK_SHIFT), kind="stable")]
        self._instalment = math.ceil(len(differing) / DRIFT_FRAMES)

    def _flash_of(self, pose: Pose, state: DrawState) -> Cells | None:
        """The body with a ripple or sparks on it, while there are any."""
        if not state.flashes or self.layout.size < SpectreSize.COMPACT:
            return None
        front = ripple(state)
        sparks = draw_sparks(self.anatomy, self.layout, state) if self.layout.ring_down else None
        if front is None and sparks is None:
            return None
        cells = self._body.copy()
        if front is not None:
            reach, light = front
            wave = (np.abs(_radii(self.layout) - reach) < 0.15) & (cells != 0)
            paper = inks.fade(inks.ROSE_DEEP, 1 - light)
            lit = tones_of(pose.stops, pose.light)[TONES] | np.uint64(paper << PAPER_SHIFT)
            cells[wave] = cells[wave] & np.uint64(ALL_BITS ^ INK_MASK ^ PAPER_MASK) | lit
        return cells if sparks is None else np.where(sparks, in_tier(sparks, self.glyphs), cells)


class _Features(NamedTuple):
    places: NDArray[np.intp]
    cells: Cells


@lru_cache(maxsize=512)
def _features(
    layout: Layout, glyphs: Glyphs, face: Face, row: int, ring: Ring | None, mark: Span | None
) -> _Features:
    """What lies over the body and the dots: the ring, the heartbeat and the face."""
    cells = draw_face(face, layout, row, glyphs)
    cells = np.where(cells, cells, draw_ring(ring, layout)) if ring else cells.copy()
    if mark:
        lowest = layout.height - 1 - bool(layout.ring_down)
        line = min(int((layout.y + 1.42 * layout.down) / DOWN), lowest)
        Canvas(cells).spans(layout.column - len(mark.text) // 2, line, [mark])
    flat = in_tier(cells, glyphs).ravel()
    return _Features(np.flatnonzero(flat), flat[flat != 0])


def ripple(state: DrawState) -> tuple[float, float] | None:
    """How far out the wave of light from a gut feeling or a correction has come, and how bright it is."""
    if (marker := state.ages[Cue.MARKER]) < 0.3:
        return 0.4 + 0.8 * marker / 0.3, 1.0
    if (corrected := state.ages[Cue.CORRECTED]) < 0.7 and (power := oracle_intensity(state)):
        # It rises for 200 ms, then dies away over 500.
        light = corrected / 0.2 if corrected < 0.2 else math.exp((0.2 - corrected) / 0.25)
        return 0.5 + 0.6 * corrected / 0.7, power * light
    return None


@lru_cache(maxsize=64)
def _radii(layout: Layout) -> Numbers:
    rows, columns = np.mgrid[: layout.height, : layout.width]
    across, down = columns * ACROSS + 0.5 - layout.x, rows * DOWN + 1.5 - layout.y
    radii: Numbers = np.hypot(across / layout.across, down / layout.down)
    return radii
