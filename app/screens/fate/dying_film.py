"""A death in thirty seconds. The body comes apart; its dust draws the line of its life, then its stone."""

from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD, ITALIC
from app.canvas.dots import ACROSS, DOWN, Dots
from app.panes.pane import Scene
from app.screens.fate import graveyard_stone as stone
from app.screens.fate.dying_phases import PHASES, draw_phase_track, spaced
from app.screens.fate.film_player import Floats, caption, draw_pulse, shades, shown
from app.screens.fate.graveyard_graves import Grave, grave_of
from app.screens.fate.graveyard_lines import arcs
from app.spectre import birth_death_drawing
from app.spectre.birth_death import DEATH_SECONDS, progress
from app.widgets.still_spectre import chance_of

MOTES: Final = 420
# When each thing happens, in seconds.
BODY: Final = 2.5
LAST_BEATS: Final = (-3.4, -2.2, -1.0, 0.2, 1.5, 3.1, 5.2)
DUST: Final = 7.5
LINE: Final = 15.0
STONE: Final = 24.0
CARVED: Final = 27.0
END: Final = 30.0


def _eased(at: float, start: Floats, seconds: float) -> Floats:
    share = np.clip((at - start) / seconds, 0, 1)
    return share * share * (3 - 2 * share)


def _life_in_lines(grave: Grave) -> list[str]:
    life = grave.life
    lines = (
        (life.ticks_lived, f"It lived {words.number(life.ticks_lived)} ticks."),
        (life.total_trades, f"It made {words.count(life.total_trades or 0, 'trade')}."),
        (life.dream_cycles, f"It dreamt {words.count(life.dream_cycles or 0, 'time')}."),
        (life.knowledge_entries, f"It knew {words.count(life.knowledge_entries or 0, 'thing')}."),
    )
    return [line for known, line in lines if known]


class DeathFilm:
    seconds = END

    def __init__(self, grave: Grave) -> None:
        self._golem = grave.keeper
        self._chance = chance_of(grave.name).random((5, MOTES))

    def draw(self, canvas: Canvas, scene: Scene, at: float) -> None:
        grave, roomy = grave_of(scene, self._golem), canvas.height >= 28
        top, below = (4, 9) if roomy else (1, 5)
        stage = canvas.part(0, top, None, canvas.height - top - below)
        foot = canvas.part(0, canvas.height - below)
        name = grave.name + " (simulated)" * grave.keeper.simulated
        caption(
            canvas, top // 2, spaced(name) if len(name) < 24 else name, inks.BONE, shown(at, 0, CARVED), BOLD
        )
        height = min(stage.height, stone.HEIGHT + 6)
        width = stone.WIDTH + 4 + 2 * max(height - stone.HEIGHT, 0)
        plot = stage.part((stage.width - width) // 2, (stage.height - height) // 2, width, height)
        lines = arcs(grave, scene)
        if DUST < at < END - 1:
            self._draw_dust(stage, plot, np.array(lines[0].values if lines else [0.0, 0.0]), at)
        if cut := round(plot.height * progress(at, CARVED - 0.5, END - 1)):
            whole = Canvas.blank(plot.width, plot.height, plot.glyphs)
            whole.clear(marks=0)
            stone.draw_stone(whole, grave, lit=True)
            plot.paste(0, 0, whole.cells[:cut])
        if at < BODY + DEATH_SECONDS:
            body = stage.inset(max((stage.width - 72) // 2, 0))
            birth_death_drawing.death(body, grave.life.golem_id, at - BODY, grave.emotion)
        if lines:
            legend = f"{lines[0].name}  {lines[0].ends}"
            caption(stage, stage.height - 1, legend, inks.LABEL, shown(at, LINE + 3, STONE + 0.5))
        self._draw_words(foot, grave, scene, at)

    def _draw_dust(self, stage: Canvas, plot: Canvas, life: Floats, at: float) -> None:
        dots, (angle, reach, delay, sway, glint) = Dots(stage), self._chance
        order, radius = np.linspace(0, 1, MOTES), min(dots.height * 0.38, 44) * np.sqrt(reach)
        age = np.maximum(at - DUST - 4 * delay, 0)
        xs = dots.width / 2 + radius * np.cos(angle * 2 * np.pi)
        xs += (order - 0.5) * dots.width * 0.8 * (1 - np.exp(-age / 5)) + np.sin(age + 9 * sway) * age * 0.6
        ys = dots.height / 2 + radius * np.sin(angle * 2 * np.pi) - age * (0.3 + sway) * dots.height / 34
        heights = np.interp(order, np.linspace(0, 1, len(life)), life - life.min()) / (np.ptp(life) or 1)
        arch_x, arch_y = stone.outline(plot.width, plot.height, MOTES)
        shapes = (
            (LINE + 2.5 * order, (0.1 + 0.8 * order) * dots.width, (0.8 - 0.65 * heights) * dots.height),
            (
                STONE + order,
                arch_x + (plot.left - stage.left) * ACROSS,
                arch_y + (plot.top - stage.top) * DOWN,
            ),
        )
        for start, to_x, to_y in shapes:
            pull = _eased(at, start, 2.0)
            xs, ys = xs + (to_x - xs) * pull, ys + (to_y - ys) * pull
        settled = _eased(at, LINE + 2.5 * order, 2.0)
        lights = np.minimum(age, 1) * np.maximum(0.3 + 0.6 * glint, settled)
        ink = inks.ROSE_BRIGHT if at < STONE + 1.5 else inks.BONE_DIM
        colours = np.where(glint > 0.9 + settled, shades(inks.GOLD, lights), shades(ink, lights))
        dots.plot(xs[age > 0], ys[age > 0], colours[age > 0])
        dots.flush()

    @staticmethod
    def _draw_words(foot: Canvas, grave: Grave, scene: Scene, at: float) -> None:
        life, roomy = grave.life, foot.height > 5
        rows = 4 if roomy else 2
        draw_pulse(foot.part(height=rows), at, LAST_BEATS, inks.ROSE_BRIGHT, 1 - progress(at, 11, 15))
        lines = _life_in_lines(grave)
        each = (LINE + 2 - BODY) / max(len(lines), 1)
        for index, line in enumerate(lines):
            light = shown(at, BODY + index * each, BODY + (index + 1) * each, 0.8)
            caption(foot, rows + roomy, line, inks.BRIGHT, light)
        # One that was killed outright went through no phases.
        phase = grave.state(scene).death.phase
        if phase in PHASES and BODY < at < LINE + 2:
            reached = int((at - BODY) / (LINE + 2 - BODY) * len(PHASES))
            draw_phase_track(foot.part(0, foot.height - 2), min(reached, PHASES.index(phase)))
        last_words = life.death_testament_excerpt
        if last_words and at > LINE + 2:
            light = shown(at, LINE + 2, CARVED - 0.5, 1.5)
            caption(foot, 1, f"“{last_words}”", inks.BONE, light, ITALIC)
        light = progress(at, CARVED - 0.5, CARVED + 1)
        y = caption(foot, 1, life.cause_narrative, inks.BRIGHT, light, ITALIC)
        caption(foot, y + roomy, f"Died {scene.date(life.died_at)}", inks.LABEL, light)
