"""The fifteen seconds of a birth: dust spirals in, eyes open, and a flat line begins to beat."""

from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD, ITALIC
from app.canvas.dots import Dots
from app.panes.pane import Scene
from app.screens.fate.dying_phases import spaced
from app.screens.fate.film_player import caption, draw_pulse, shades, shown
from app.spectre import birth_death_drawing
from app.spectre.birth_death import progress

MOTES: Final = 360
ARMS: Final = 3
GATHERED: Final = 8.0
FIRST_BEATS: Final = (8.3, 9.9, 11.2, 12.4, 13.6, 14.8)


class BirthFilm:
    """The film of the selected Golem's birth."""

    seconds = 15.0

    def __init__(self) -> None:
        self._chance = np.random.default_rng(0).random((3, MOTES))

    def draw(self, canvas: Canvas, scene: Scene, at: float) -> None:
        golem, identity, roomy = scene.golem, scene.state.identity, canvas.height >= 28
        below, rows = (9, 4) if roomy else (5, 2)
        stage, foot = canvas.part(height=canvas.height - below), canvas.part(0, canvas.height - below)
        parent = next((each for each in scene.roster if each.key == golem.parent), None)
        if at < GATHERED:
            self._draw_spiral(stage, at, inks.BONE if parent else inks.ROSE_BRIGHT)
        birth_death_drawing.birth(
            stage.inset(max((stage.width - 72) // 2, 0), 2 * roomy), identity.golem_id or golem.name, at
        )
        draw_pulse(foot.part(height=rows), at, FIRST_BEATS, inks.ROSE_BRIGHT, progress(at, 4, 7))
        y = rows + roomy
        opening = f"What {parent.name} knew is looking for a shape." if parent else "Something gathers."
        caption(foot, y, opening, inks.TEXT, shown(at, 1, 7.5, 1.5), ITALIC)
        caption(foot, y, spaced(golem.name), inks.BONE, progress(at, 8.3, 9.8), BOLD)
        facts = (
            None if identity.generation_number is None else f"generation {identity.generation_number}",
            f"heir of {parent.name}" if parent else None,
            identity.strategy_family and words.word(identity.strategy_family),
            "simulated" * golem.simulated,
        )
        caption(foot, y + 1 + roomy, " · ".join(filter(None, facts)), inks.TEXT, progress(at, 10, 11.5))

    def _draw_spiral(self, stage: Canvas, at: float, ink: inks.Ink) -> None:
        dots, (far, scatter, glint) = Dots(stage), self._chance
        reach = (0.15 + far) * np.clip(1 - at / (GATHERED * (0.55 + 0.45 * far)), 0, 1) ** 0.7
        angle = np.arange(MOTES) % ARMS * 2 * np.pi / ARMS + 0.7 * scatter - 3.2 * reach + 0.35 * at
        xs = dots.width / 2 * (1 + reach * np.cos(angle))
        ys = dots.height / 2 * (1 + reach * np.sin(angle))
        lights = min(at / 1.5, 1) * (0.3 + 0.7 * glint)
        dots.plot(xs[reach > 0], ys[reach > 0], shades(ink, lights)[reach > 0])
        dots.flush()
