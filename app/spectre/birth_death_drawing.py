"""Birth and death on a canvas of any size, as pure functions of time."""

import math

from app.canvas.canvas import Canvas
from app.spectre import birth_death, heart
from app.spectre.birth_death import LifeProgress
from app.spectre.draw_state import DrawState
from app.spectre.portrait import draw_moment, moment_of


def birth(canvas: Canvas, seed: str | int, seconds: float) -> None:
    """Draw a birth. After `BIRTH_SECONDS` the creature goes on breathing."""
    draw_moment(canvas, seed, _at(seconds, birth_death.birth(seconds), "trust"))


def death(canvas: Canvas, seed: str | int, seconds: float, emotion: str | None = None) -> None:
    """Draw the creature coming apart. After `DEATH_SECONDS` nothing is drawn."""
    draw_moment(canvas, seed, _at(seconds, birth_death.death(seconds), emotion))


def _at(seconds: float, life: LifeProgress, emotion: str | None) -> DrawState:
    state = moment_of(None, emotion)
    angle = 0.0 if life.flatline else math.tau * seconds / heart.period(0)
    return state._replace(
        channels=state.channels._replace(heartbeat_phase=angle),
        bearing=state.bearing._replace(time=seconds),
        life=life,
    )
