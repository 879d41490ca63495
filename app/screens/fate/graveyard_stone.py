"""A tombstone: an arch of dots, the Spectre as it last was, and a few cut words."""

from functools import lru_cache
from typing import Final

import numpy as np
from numpy.typing import NDArray

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, INK_MASK, INK_SHIFT, ITALIC, Cells, Glyphs
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.screens.fate.graveyard_graves import Grave
from app.spectre import portrait
from app.widgets.still_spectre import chance_of

Floats = NDArray[np.float64]

WIDTH: Final = 20
HEIGHT: Final = 15
SPECKS: Final = 5


def outline(width: int, height: int, count: int) -> tuple[Floats, Floats]:
    """`count` points round a stone of so many cells, in dots: up one side, over the arch and down."""
    left, right, foot = 2.0, width * ACROSS - 3.0, height * DOWN - 3.0
    radius = (right - left) / 2
    rise = min(radius * 0.75, foot / 3)
    angles = np.linspace(np.pi, 0, 40)
    xs = np.concatenate([[left], left + radius + radius * np.cos(angles), [right]])
    ys = np.concatenate([[foot], rise - rise * np.sin(angles), [foot]])
    along = np.concatenate([[0], np.cumsum(np.hypot(np.diff(xs), np.diff(ys)))])
    steps = np.linspace(0, along[-1], count)
    return np.interp(steps, along, xs), np.interp(steps, along, ys)


@lru_cache(maxsize=128)
def _likeness(seed: str, emotion: str | None, width: int, height: int, glyphs: Glyphs, paper: Ink) -> Cells:
    canvas = Canvas.blank(width, height, glyphs)
    canvas.clear(paper, 0)
    portrait.draw(canvas, seed, emotion=emotion)
    # Drained of colour; what is not a dot, its eyes, stays the lightest.
    dot = (canvas.cells & np.uint64(0x1FFF00)) == 0x2800
    grey = np.where(dot, inks.fade(inks.ASH, 0.3), inks.BRIGHT).astype(np.uint64)
    canvas.cells[:] = canvas.cells & ~np.uint64(INK_MASK) | grey << np.uint64(INK_SHIFT)
    canvas.tint(paper)
    return canvas.cells


def _inscription(grave: Grave, width: int) -> list[Span]:
    life = grave.life
    generation = "" if life.generation is None else f"gen {life.generation} · "
    generation *= len(generation + grave.lifespan) <= width
    return [
        Span(grave.name.upper(), inks.BONE if grave.own else inks.BRIGHT, BOLD),
        Span(generation + grave.lifespan, inks.TEXT),
        Span(f"† {words.word(life.cause)}", inks.ROSE),
        Span(life.best_achievement, inks.BONE_DIM, ITALIC),
        Span("simulated" * grave.keeper.simulated, inks.COOL),
    ]


def draw_stone(canvas: Canvas, grave: Grave, static: int = 0, *, lit: bool = False) -> None:
    """Draws a tombstone. Each value of `static` scatters the specks anew."""
    if canvas.width < 8 or canvas.height < 6:
        canvas.line(0, Span(f"† {grave.name}", inks.BONE))
        return
    seed, lines = grave.life.golem_id or grave.name, _inscription(grave, canvas.width - 4)
    rows = max(canvas.height - len(lines) - 2, 0)
    face = canvas.part(3, 1, canvas.width - 6, rows)
    if rows:
        face.paste(0, 0, _likeness(seed, grave.emotion, face.width, face.height, canvas.glyphs, canvas.paper))
    dots, chance = Dots(canvas), chance_of(seed)
    dots.path(*outline(canvas.width, canvas.height, 80), inks.BONE_DIM if lit else inks.fade(inks.ASH, 0.45))
    ground = np.arange(dots.width)
    dots.plot(ground, dots.height - 2, inks.ROSE_DIM if lit else inks.DIM)
    blades = chance.choice(ground, dots.width // 4)
    dots.segments(
        blades, dots.height - 2, blades, dots.height - 2 - chance.integers(1, 3, len(blades)), inks.DIM
    )
    if static:
        chance = chance_of(seed, static)
        xs = chance.choice([4, 5, dots.width - 6, dots.width - 5], SPECKS)
        dots.plot(xs, chance.uniform(0.35, 0.9, SPECKS) * dots.height, inks.DIM)
    dots.flush()
    for y, line in enumerate(lines, rows + 1):
        canvas.inset(2).line(y, line, align="centre")
