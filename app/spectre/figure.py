"""One creature at one size: its layers put together."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

import numpy as np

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
from app.spectre.sprite_cells import SpriteCells

# The shroud and the aura drift by a dot or two a second. So they are worked out a few times a second, and
# the cells that differ are let through a few at a time, which is how they would have changed frame by frame.
DRIFT_SECONDS: Final = 0.19
DRIFT_FRAMES: Final = 12


@dataclass(frozen=True, slots=True, eq=False)
class _Features:
    """What lies over the body and the dots: the ring, the heartbeat and the face, by flat place."""

    cells: dict[int, int]


_NO_FEATURES: Final = _Features({})


class SpectreDrawing:
    """One Spectre at one size. `set_pose` takes each new pose; `move` follows the dots through frames."""

    def __init__(self, anatomy: Anatomy, layout: Layout, glyphs: Glyphs) -> None:
        self.anatomy, self.layout, self.glyphs = anatomy, layout, glyphs
        self.shown = SpriteCells(np.zeros((layout.height, layout.width), np.uint64))
        self._cloud = Cloud(anatomy, layout, glyphs)
        # The layers are flat. From the bottom: the body or its flash, the dots, the features.
        self._body: Cells = np.zeros(layout.height * layout.width, np.uint64)
        self._next_body = self._body.copy()
        self._flash: Cells | None = None
        self._outline = bytes(len(self._body))  # dots pass behind it, rather than bite holes in the hood
        self._features = _NO_FEATURES
        self._body_clock = -math.inf
        self._body_look: object = None
        self._waiting: list[int] = []  # cells of the next body that have not been let through
        self._instalment = 0
        self._touched: list[int] = []  # places where a layer has changed since the last move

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
            self._drift_to(self._body_of(pose, state).reshape(-1), at_once)
        flash = self._flash_of(pose, state)
        if flash is not None or self._flash is not None:
            self._touched += range(len(self._body))
        if features is not self._features:
            self._touched += _places_that_differ(self._features, features)
        self._features, self._flash = features, flash
        self._touched += self._cloud.set_pose(pose, state)

    def move(self, path: Places, first_frame: int = 0) -> SpriteCells:
        """Draw the next frames: one for each row of `path`, which has the dots' places."""
        strays, waiting, instalment = self._cloud.strays(path), self._waiting, self._instalment
        body, next_body = self._body.data, self._next_body.data
        shown = body if self._flash is None else self._flash.data
        cells, features, dots, outline = (
            self.shown.flat,
            self._features.cells,
            self._cloud.laid,
            self._outline,
        )
        for step in range(len(path)):
            touched = waiting[:instalment]
            del waiting[:instalment]
            for place in touched:
                body[place] = next_body[place]
            if step in strays:
                touched += self._cloud.follow(strays[step])
            if self._touched:
                touched += self._touched
                self._touched = []
            changes = {}
            for place in touched:
                cell = shown[place]
                if over := features.get(place) or (not outline[place] and dots.get(place)):
                    cell = cell & PAPER_MASK | over
                if cell != cells[place]:
                    cells[place] = changes[place] = cell
            if changes:
                self.shown.note(first_frame + step, changes)
        return self.shown

    def _body_of(self, pose: Pose, state: DrawState) -> Cells:
        if self.glyphs is Glyphs.BLOCKS:
            # Solid blocks would outshine the face.
            pose = pose._replace(light=pose.light * 0.625)
        shroud = draw_shroud(self.anatomy, self.layout, pose, state.life.shroud)
        outline, before = outline_of(shroud), self._outline
        self._outline = outline.tobytes()
        self._touched += (outline != np.frombuffer(before, bool)).nonzero()[0].tolist()
        body = in_tier(shroud, self.glyphs, solid=True)
        if self.layout.ring_down and (aura := draw_aura(self.anatomy, self.layout, state)) is not None:
            return np.where(body, body, in_tier(aura, self.glyphs))
        return body

    def _drift_to(self, body: Cells, at_once: bool) -> None:
        # Whatever is still waiting of the last body goes through now.
        start = body if at_once else self._next_body
        self._touched += (self._body != body).nonzero()[0].tolist() if at_once else self._waiting
        self._body, self._next_body = start, body
        differing = (start != body).nonzero()[0]
        # A change of colour costs more bytes than a cell, so cells of one colour go together.
        self._waiting = differing[(body[differing] >> INK_SHIFT).argsort(kind="stable")].tolist()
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
        return (
            cells if sparks is None else np.where(sparks.ravel(), in_tier(sparks, self.glyphs).ravel(), cells)
        )


@lru_cache(maxsize=512)
def _features(
    layout: Layout, glyphs: Glyphs, face: Face, row: int, ring: Ring | None, mark: Span | None
) -> _Features:
    cells = draw_face(face, layout, row, glyphs)
    cells = np.where(cells, cells, draw_ring(ring, layout)) if ring else cells.copy()
    if mark:
        lowest = layout.height - 1 - bool(layout.ring_down)
        line = min(int((layout.y + 1.42 * layout.down) / DOWN), lowest)
        Canvas(cells).spans(layout.column - len(mark.text) // 2, line, [mark])
    flat = in_tier(cells, glyphs).ravel()
    return _Features(dict(zip(np.flatnonzero(flat).tolist(), flat[flat != 0].tolist(), strict=True)))


@lru_cache(maxsize=256)
def _places_that_differ(before: _Features, after: _Features) -> tuple[int, ...]:
    return tuple(dict(before.cells.items() ^ after.cells.items()))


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
    return radii.ravel()
