"""A film in the whole body of the screen. The bars, the sidebar and every toast stay in sight."""

from collections.abc import Sequence
from typing import Final, Protocol

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.panes.pane import KeyBinding, Modal, ModalKind, Pane, Run, Scene
from app.spectre.birth_death import progress

Floats = NDArray[np.float64]

FRAME_SECONDS: Final = 1 / 15
STILL_SECONDS: Final = 4.0  # with reduced motion, how long the last picture stands
BEAT_DOTS: Final = 44  # the width of one heartbeat's trace


class Film(Protocol):
    seconds: float

    def draw(self, canvas: Canvas, scene: Scene, at: float) -> None: ...


class FilmPlayer(Pane):
    def __init__(self, title: str, playing: Film, then: Run | None) -> None:
        self._title, self._film, self._then = title, playing, then
        self._began: float | None = None

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._began = self._began or scene.now
        elapsed, length = max(scene.now - self._began, 0) * scene.speed, self._film.seconds
        share = elapsed / (STILL_SECONDS if scene.still else length)
        if share < 1:
            scene.every(1 if scene.still else FRAME_SECONDS)
        elif (top := scene.actions.topmost()) and top.title == self._title:
            self._end(scene)
        canvas.clear(inks.VOID, 0)
        self._film.draw(
            canvas.part(height=canvas.height - 1), scene, length if scene.still else min(elapsed, length)
        )
        foot = canvas.part(2, canvas.height - 1, canvas.width - 4)
        foot.part(width=round((foot.width - 13) * min(share, 1))).fill("─", inks.ROSE_DEEP, 0)
        foot.line(0, Span("Space", inks.TEXT, BOLD), Span(" skips", inks.LABEL), align="right")

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("space enter", "skip", self._end)]

    def _end(self, scene: Scene) -> None:
        scene.actions.close()
        if self._then is not None:
            self._then(scene)


def film(title: str, playing: Film, then: Run | None = None) -> Modal:
    return Modal.of(title, lambda: FilmPlayer(title, playing, then), ModalKind.FULL)


def shown(at: float, start: float, end: float, fade: float = 1.0) -> float:
    """1 between the two times, and easing from and to 0 inside them."""
    return min(progress(at, start, start + fade), 1 - progress(at, end - fade, end))


def caption(canvas: Canvas, y: int, text: str, ink: Ink, light: float, marks: int = 0) -> int:
    if light <= 0:
        return y
    page = canvas.inset(max((canvas.width - 70) // 2, 1))
    return page.prose(y, text, inks.fade(ink, 1 - light), marks, "centre")


def shades(ink: Ink, lights: Floats) -> NDArray[np.int64]:
    """For each light from 0 to 1, that much of the ink."""
    table = np.array([inks.fade(ink, 1 - step / 8) for step in range(9)], np.int64)
    return table[np.rint(np.clip(lights, 0, 1) * 8).astype(np.intp)]


def draw_pulse(canvas: Canvas, at: float, beats: Sequence[float], ink: Ink, light: float) -> None:
    """A heart's trace that runs leftwards from the middle, with a beat at each of these times."""
    if light <= 0 or not canvas.height:
        return
    dots = Dots(canvas)
    xs = np.arange(dots.width, dtype=float)
    head = dots.width * 0.62
    times, wave = at - (head - xs) / BEAT_DOTS, np.zeros(dots.width)
    for beat in beats:
        for delay, width, height in (
            (-0.2, 0.05, 0.15),
            (0, 0.035, 1),
            (0.08, 0.035, -0.7),
            (0.3, 0.08, 0.25),
        ):
            wave += height * np.exp(-(((times - beat - delay) / width) ** 2))
    middle = (dots.height - 1) * 0.58
    ys = middle - np.where(xs <= head, wave, 0) * middle
    glow = np.where(xs <= head, (xs / head) ** 1.2, 0.3 * (dots.width - xs) / (dots.width - head))
    dots.path(xs, ys, shades(ink, glow * light))
    dots.flush()
