"""A pane in its place, with the cells that it last drew. It is repainted only when that is due."""

import math
from collections.abc import Callable
from typing import Final, NamedTuple

from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import DOUBLE, ROUNDED, Canvas, Span, label
from app.canvas.cells import BOLD, Glyphs, blank_cells
from app.canvas.inks import Ink
from app.panes.pane import Pane, Scene, Slot, Unavailable, ViewerState
from app.shell.frame import age_tag, draw_frame, draw_unavailable
from app.widgets.context import new_memory
from golem.left_out import describe

FOCUS_SECONDS: Final = 0.3
FOCUS_STEPS: Final = 3
DASHED: Final = "╭╮╯╰╌╎"


class PaintPass(NamedTuple):
    """One round of painting."""

    viewer_state: ViewerState
    glyphs: Glyphs
    edition: int  # raised when everything must be repainted
    poll: bool  # look for new data, as well as at the time
    report: Callable[[Exception], None]


class Tile:
    def __init__(
        self, slot: Slot, panes: Callable[[str], Pane] | None = None, paper: Ink = inks.VOID
    ) -> None:
        self.slot = slot
        self.pane = slot.make()
        self.canvas = Canvas.blank(0, 0)
        self.scene: Scene | None = None
        self.due = math.inf
        self._panes, self._paper = panes, paper
        self._memory = new_memory()
        self._placed: object = None
        self._framed: tuple[Span | None, int] | None = None  # with this tag and glow
        self._framed_in: int | None = None  # the second for which the frame is final
        self._focused_at: float | None = None
        self._failed = False

    def outdate(self) -> None:
        self._placed = None

    def release(self) -> None:
        """Drop the picture of a tile that is out of sight. It keeps its place."""
        if self.scene:
            self.scene.retire()
        self.canvas, self.scene, self._placed = Canvas.blank(0, 0), None, None
        self._memory.clear()

    def scene_for(self, viewer_state: ViewerState, *, focused: bool, locked: bool) -> Scene:
        return Scene(viewer_state, self._memory, self._panes, focused=focused, locked=locked)

    def update(
        self, round: PaintPass, region: Region, *, focused: bool = False, locked: bool = False
    ) -> bool:
        """Repaint if that is due. Returns whether its cells changed."""
        scene, placed = self.scene, (region, focused, locked, round.edition)
        changed = False
        if (
            scene is None
            or placed != self._placed
            or (round.viewer_state.now >= scene.due and not scene.in_past)
            or (round.poll and scene.is_outdated())
        ):
            self._placed, self._framed, self._framed_in, changed = placed, None, None, True
            scene = self._paint(round, region, focused, locked)
        self.due = math.inf if scene.in_past else scene.due
        if self.slot.framed or (region.height == 1 and self._panes):
            changed |= self._frame(round.viewer_state, scene)
        return changed

    def _paint(self, round: PaintPass, region: Region, focused: bool, locked: bool) -> Scene:
        if self.canvas.region != region or self.canvas.glyphs is not round.glyphs:
            self.canvas = Canvas(blank_cells(region.width, region.height), round.glyphs, region.x, region.y)
        self.canvas.clear(self._paper)
        if self.scene:
            self.scene.retire()
        scene = self.scene = self.scene_for(round.viewer_state, focused=focused, locked=locked)
        inner = self.canvas.inset(2, 1) if self.slot.framed else self.canvas.part()
        if inner.width and inner.height:
            try:
                self.pane.draw(inner, scene)
            except Exception as error:
                inner.clear(self._paper)
                scene.sprites.clear()
                scene.hotspots.clear()
                scene.links.clear()
                draw_unavailable(inner, self._explain(error, round))
                error.__traceback__ = None  # the pane's frame may hold the error
        if left_out := scene.left_out():
            scene.footnote = (Span(describe(left_out), inks.WARNING, BOLD), *scene.footnote)
        return scene

    def _explain(self, error: Exception, round: PaintPass) -> Unavailable:
        if isinstance(error, Unavailable):
            return error
        # One broken pane must not cost an operator the rest of the screen.
        if not self._failed:
            self._failed = True
            round.report(error)
        return Unavailable("This pane could not be drawn.", "The server's log has the cause.")

    def _frame(self, viewer_state: ViewerState, scene: Scene) -> bool:
        """Draw the frame if its glow or its age has moved on. Return whether it had."""
        if (second := int(viewer_state.now - viewer_state.stagger)) == self._framed_in:
            return False
        self._framed_in = second
        if not scene.focused:
            self._focused_at, glow = None, 0
        else:
            self._focused_at = min(self._focused_at or viewer_state.now, viewer_state.now)
            step = FOCUS_SECONDS / FOCUS_STEPS
            glow = (
                FOCUS_STEPS
                if scene.still
                else min(int((viewer_state.now - self._focused_at) / step) + 1, FOCUS_STEPS)
            )
            if glow < FOCUS_STEPS:
                self.due, self._framed_in = min(self.due, self._focused_at + glow * step), None
        tag = age_tag(scene, viewer_state)
        if (tag, glow) == self._framed:
            return False
        top_only, self._framed = self._framed is not None and self._framed[1] == glow, (tag, glow)
        name = self.slot.title.upper()
        title = Span(f"▸ {name}", inks.ROSE_BRIGHT, BOLD) if scene.focused else label(name)
        ink = inks.ROSE if scene.locked else inks.mix(inks.GHOST, inks.ROSE_DIM, glow / FOCUS_STEPS)
        strokes = DOUBLE if scene.locked else ROUNDED
        if scene.in_past:
            ink = inks.GOLD if scene.focused else inks.mix(inks.GHOST, inks.BONE_DIM, 0.5)
            strokes = DOUBLE if scene.locked else DASHED
            title = title._replace(ink=inks.GOLD if scene.focused else inks.BONE_DIM)
        draw_frame(self.canvas, title, ink, strokes, tag, scene.footnote, scene.affected, top_only=top_only)
        return True
