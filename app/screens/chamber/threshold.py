"""What loosens as a Golem falls asleep and comes back as it wakes: the panes, their frames, and its eyes."""

from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import DASHED, SINGLE, Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.panes.scene import Scene
from app.screens.chamber.sight import Sight
from app.screens.chamber.soft import DOTTED_FRAME, card

FIRST_OPACITY: Final = 0.2
PEAK_OPACITY: Final = 0.8
FRAMES: Final = (SINGLE, DASHED, DOTTED_FRAME, None)
EYES: Final = "◉◎◇"
PANE_WIDTH: Final = 20


def opacity_at(depth: float) -> float:
    return FIRST_OPACITY + (PEAK_OPACITY - FIRST_OPACITY) * depth


def frame_at(depth: float) -> str | None:
    return FRAMES[min(int(depth * len(FRAMES)), len(FRAMES) - 1)]


def eye_at(depth: float) -> str:
    return EYES[min(int(depth * len(EYES)), len(EYES) - 1)]


def _facts(sight: Sight, scene: Scene) -> list[tuple[str, str]]:
    line = sight.dream.line
    asleep = ("ASLEEP AT", scene.time(line.started_at))
    if sight.replay:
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


def draw_waking_panes(canvas: Canvas, sight: Sight, scene: Scene, depth: float) -> None:
    """One in each corner. They have all but gone at the deepest."""
    frame, ink = frame_at(depth), inks.fade(inks.ROSE_BRIGHT, 0.8 * depth)
    right, bottom = canvas.width - PANE_WIDTH - 1, canvas.height - 3
    corners = ((1, 0), (right, 0), (1, bottom), (right, bottom))
    for (x, y), (name, value) in zip(corners, _facts(sight, scene), strict=False):
        if frame is None:
            canvas.text(x + 2, y + 1, value, ink)
            continue
        pane = card(PANE_WIDTH, 3, canvas)
        pane.box(inks.fade(inks.ROSE, depth), frame)
        pane.text(2, 0, f" {name} ", inks.fade(inks.TEXT, 0.6 * depth))
        pane.inset(2, 1).text(0, 0, value, ink)
        canvas.paste(x, y, pane.cells)


def draw_eyes(canvas: Canvas, row: int, depth: float, pulse: float = 0.0) -> None:
    """The lids sink with `depth`."""
    reach = 6 if canvas.height > 24 else 4
    ink = inks.mix(inks.ROSE_BRIGHT, inks.DREAM_BRIGHT, depth)
    dots, along = Dots(canvas), np.linspace(-1, 1, 8 * reach)
    arch = np.cos(along * np.pi / 2) * reach
    columns = (canvas.width // 2 - reach, canvas.width // 2 + reach - 1)
    for column in columns:
        across = 2 * column + 0.5 + along * (2 * reach - 3)
        dots.plot(across, 4 * row + 1.5 + arch * 0.85, inks.fade(ink, 0.25))
        dots.plot(across, 4 * row + 1.5 - arch * (1.15 - 0.65 * depth), ink)
    dots.flush()
    for column in columns:
        canvas.spans(column, row, [Span(eye_at(depth), inks.mix(ink, inks.BONE, pulse), BOLD)])
