"""The seal: the rings in which a Spectre will stand, empty until there is one. It shows no data."""

from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, Glyphs
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.panes.pane import Scene

STEP_SECONDS: Final = 0.25
TURN_SECONDS: Final = 40.0
BUSY_TURN_SECONDS: Final = 5.0
RAYS: Final = 72
LETTER_WIDTH: Final = 0.62  # as a share of its height
LETTER_PITCH: Final = 1.05

Stroke = list[tuple[float, float]]


def _bowl(top: float, bottom: float, reach: float) -> Stroke:
    """A letter's bowl: from the stem, round to the right, and back to the stem."""
    half = (bottom - top) / 2
    radius = min(half / LETTER_WIDTH, reach)
    angles = np.linspace(-np.pi / 2, np.pi / 2, 9)
    curve = [(reach - radius * (1 - np.cos(a)), top + half * (1 + np.sin(a))) for a in angles]
    return [(0, top), *curve, (0, bottom)]


_STEM: Final[Stroke] = [(0, 0), (0, 1)]
_WORD: Final[tuple[list[Stroke], ...]] = (
    [_STEM, _bowl(0, 0.46, 0.85), _bowl(0.46, 1, 1)],
    [[(-0.1, 1), (0.5, 0), (1.1, 1)], [(0.12, 0.68), (0.88, 0.68)]],
    [_STEM, _bowl(0, 0.54, 0.95), [(0.4, 0.54), (1, 1)]],
    [_STEM, _bowl(0, 1, 1.05)],
    [[(0.5 + 0.65 * np.cos(a), 0.5 + 0.5 * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 25)]],
)


def _rings(dots: Dots, scene: Scene, across: float, down: float, ink: Ink, turn_seconds: float) -> None:
    x, y = dots.width / 2 - 0.5, dots.height / 2 - 0.5
    rays = np.arange(RAYS)
    cos, sin = np.cos(rays * 2 * np.pi / RAYS), np.sin(rays * 2 * np.pi / RAYS)
    far = 0.9 + 0.1 * (rays % 3 == 0) + 0.04 * (rays % 2 == 0) * (rays % 3 > 0)
    ends = (x + across * 0.86 * cos, y + down * 0.86 * sin, x + across * far * cos, y + down * far * sin)
    dots.segments(*ends, inks.fade(ink, 0.55), 2)
    dots.ellipse(x, y, across * 0.68, down * 0.68, inks.fade(ink, 0.62), 4)
    dots.ellipse(x, y, across * 0.77, down * 0.77, inks.fade(ink, 0.35))
    turn = 0.62 if scene.still else scene.every(STEP_SECONDS) * STEP_SECONDS / turn_seconds % 1
    for tail, light in ((0.16, ink), (0.08, inks.mix(ink, inks.BONE, 0.5)), (0.03, inks.BONE)):
        angles = 2 * np.pi * np.linspace(turn - tail, turn, 24)
        dots.path(x + across * 0.77 * np.cos(angles), y + down * 0.77 * np.sin(angles), light)


def draw_seal(canvas: Canvas, scene: Scene, ink: Ink, *, busy: bool) -> None:
    """Draws the round seal with two closed eyes. Its light runs faster while we wait."""
    if canvas.glyphs is not Glyphs.BRAILLE:
        return
    dots = Dots(canvas)
    radius = min(dots.width, dots.height) / 2 - 1
    _rings(dots, scene, radius, radius, ink, BUSY_TURN_SECONDS if busy else TURN_SECONDS)
    lid = np.linspace(0.15 * np.pi, 0.85 * np.pi, 12)
    for side in (-1, 1):
        x, y = dots.width / 2 + side * radius * 0.22, dots.height / 2 - radius * 0.12
        dots.path(x + radius * 0.14 * np.cos(lid), y + radius * 0.12 * np.sin(lid), inks.BONE)
    dots.flush()


def draw_name(canvas: Canvas, scene: Scene) -> None:
    """BARDO, in the seal drawn wide. Coarser glyphs than braille would only blot it."""
    if canvas.glyphs is not Glyphs.BRAILLE or canvas.height < 7 or canvas.width < 50:
        canvas.line(canvas.height // 2, Span("B  A  R  D  O", inks.ROSE_BRIGHT, BOLD), align="centre")
        return
    dots = Dots(canvas)
    down = dots.height / 2 - 1
    across = min(dots.width / 2 - 1, down * 3.6)
    _rings(dots, scene, across, down, inks.ROSE, TURN_SECONDS)
    size = round(min(down * 0.56, across * 0.19))
    left = dots.width / 2 - size * (LETTER_PITCH * (len(_WORD) - 1) + LETTER_WIDTH) / 2
    for place, strokes in enumerate(_WORD):
        for xs, ys in (np.array(stroke).T for stroke in strokes):
            x, y = round(left + place * size * LETTER_PITCH), (dots.height - size) // 2
            dots.path(x + xs * size * LETTER_WIDTH, y + ys * size, inks.ROSE_BRIGHT)
    dots.flush()
