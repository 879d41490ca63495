"""What loosens as a Golem falls asleep and comes back as it wakes: the panes, their frames, and its eyes."""

from functools import lru_cache
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import DASHED, SINGLE, Canvas
from app.canvas.cells import BOLD, Cells, Glyphs
from app.canvas.dots import Dots
from app.panes.pane import Scene
from app.screens.chamber.phase_view import PhaseContext
from app.screens.chamber.soft_focus import DOTTED_FRAME, lay_over

FIRST_OPACITY: Final = 0.2
PEAK_OPACITY: Final = 0.8
FRAMES: Final = (SINGLE, DASHED, DOTTED_FRAME, None)
EYES: Final = "◉◎◇"
PANE_WIDTH: Final = 20
_DEPTH_STEPS: Final = 24


def opacity_at(depth: float) -> float:
    return FIRST_OPACITY + (PEAK_OPACITY - FIRST_OPACITY) * depth


def frame_at(depth: float) -> str | None:
    return FRAMES[min(int(depth * len(FRAMES)), len(FRAMES) - 1)]


def eye_at(depth: float) -> str:
    return EYES[min(int(depth * len(EYES)), len(EYES) - 1)]


def _facts(context: PhaseContext, scene: Scene) -> list[tuple[str, str]]:
    line = context.dream.line
    asleep = ("ASLEEP AT", scene.time(line.started_at))
    if context.replay:
        # Today's figures have no place in last night's dream.
        slept = None if line.ended_at is None else line.ended_at - line.started_at
        return [asleep, ("BECAUSE", words.word(line.trigger)), ("SLEPT", words.duration(slept))]
    state = scene.state
    return [
        ("LAST TICK", words.number(state.tick)),
        ("VITALITY", words.percent(state.vitality.composite)),
        ("MOOD", words.word(state.mood.label)),
        asleep,
    ]


def draw_waking_panes(canvas: Canvas, context: PhaseContext, scene: Scene, depth: float) -> None:
    """Draws a fading pane in each corner. They have all but gone at the deepest."""
    right, bottom = canvas.width - PANE_WIDTH - 1, canvas.height - 3
    corners = ((1, 0), (right, 0), (1, bottom), (right, bottom))
    for (x, y), (name, value) in zip(corners, _facts(context, scene), strict=False):
        lay_over(canvas, x, y, _pane(name, value, _stepped(depth)))


def _stepped(depth: float) -> float:
    return int(depth * _DEPTH_STEPS) / _DEPTH_STEPS


@lru_cache(maxsize=64)
def _pane(name: str, value: str, depth: float) -> Cells:
    pane = Canvas.blank(PANE_WIDTH, 3)
    if frame := frame_at(depth):
        pane.clear(marks=0)
        pane.box(inks.fade(inks.ROSE, depth), frame, 0)
        pane.text(2, 0, f" {name} ", inks.fade(inks.TEXT, 0.6 * depth))
    pane.inset(2, 1).text(0, 0, value, inks.fade(inks.ROSE_BRIGHT, 0.8 * depth))
    return pane.cells


def draw_eyes(canvas: Canvas, row: int, depth: float, beating: bool = False) -> None:
    eyes = _eyes(6 if canvas.height > 24 else 4, _stepped(depth), beating, canvas.glyphs)
    lay_over(canvas, (canvas.width - eyes.shape[1]) // 2, row - eyes.shape[0] // 2, eyes)


@lru_cache(maxsize=64)
def _eyes(reach: int, depth: float, beating: bool, glyphs: Glyphs) -> Cells:
    """Two eyes, whose lids sink with `depth`, and whose pupils brighten with each heartbeat."""
    face, ink = Canvas.blank(4 * reach, 5, glyphs), inks.mix(inks.ROSE_BRIGHT, inks.DREAM_BRIGHT, depth)
    dots, along = Dots(face), np.linspace(-1, 1, 8 * reach)
    arch, columns = np.cos(along * np.pi / 2) * reach, (reach, 3 * reach - 1)
    for column in columns:
        across = 2 * column + 0.5 + along * (2 * reach - 3)
        dots.plot(across, 9.5 + arch * 0.85, inks.fade(ink, 0.25))
        dots.plot(across, 9.5 - arch * (1.15 - 0.65 * depth), ink)
    dots.flush()
    for column in columns:
        face.put(column, 2, eye_at(depth), inks.BONE if beating else ink, BOLD)
    return face.cells
