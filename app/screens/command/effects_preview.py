"""A sample of each kind of thing that the settings change. The frame engine adds its effects over it."""

from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.panes.pane import Scene
from app.panes.reader import NOBODY
from app.spectre.sprite import SpriteKind

RAMP: Final = (
    inks.DREAM_DEEP,
    inks.DREAM_BRIGHT,
    inks.ROSE,
    inks.ROSE_BRIGHT,
    inks.BONE,
    inks.WARNING,
    inks.SUCCESS,
)
WAVE_STEP_SECONDS: Final = 0.125
SAMPLE_ROWS: Final = 7


def _waves(canvas: Canvas, scene: Scene) -> None:
    turn = (
        0.0 if scene.still else scene.every(WAVE_STEP_SECONDS) * WAVE_STEP_SECONDS * scene.speed % (2 * np.pi)
    )
    dots = Dots(canvas)
    xs = np.arange(dots.width)
    swell = np.sin(np.pi * xs / max(dots.width - 1, 1))
    for pace, ink in ((1, inks.DREAM_BRIGHT), (2, inks.ROSE_BRIGHT)):
        dots.path(xs, (1 + swell * np.sin(xs / (14 / pace) - pace * turn)) * (dots.height - 1) / 2, ink)
    dots.flush()


def draw_preview(canvas: Canvas, scene: Scene) -> None:
    above = canvas.height - SAMPLE_ROWS - 1
    if above >= 5 and scene.golem is not NOBODY:
        scene.sprite(canvas.part(0, 0, None, above), SpriteKind.RINGED_SPECTRE)
        sample = canvas.part(0, above + 1)
    else:
        sample = canvas
    rows = max(sample.height - 4, 0)
    _waves(sample.part(0, 0, None, rows), scene)
    for x in range(sample.width):
        sample.put(x, rows, "▄", inks.ramp(RAMP, x / max(sample.width - 1, 1)))
    words_of_status = (
        ("gain", inks.SUCCESS),
        ("warning", inks.WARNING),
        ("alarm", inks.ALARM),
        ("dream", inks.DREAM_BRIGHT),
    )
    sample.line(rows + 1, *(Span(f"{word} ", ink) for word, ink in words_of_status), align="centre")
    sample.line(rows + 2, label("labels decay, "), Span("sums never", inks.BONE, BOLD), align="centre")
    scene.every(1)
    sample.line(rows + 3, Span(words.moment(scene.now, scene.zone, "%a %d %b %H:%M:%S %Z")), align="centre")
