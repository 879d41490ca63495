"""A Spectre drawn straight onto a canvas, for Golems that we hold no link to: peers, ancestors, the dead."""

import math

import numpy as np

from app.canvas.canvas import Canvas
from app.canvas.cells import PAPER_MASK, PAPER_SHIFT
from app.spectre.anatomy import anatomy_of, seed_of
from app.spectre.channels import Channels
from app.spectre.cues import Ages
from app.spectre.draw_state import DrawState
from app.spectre.emotions import named
from app.spectre.face import face_of
from app.spectre.figure import SpectreDrawing
from app.spectre.layout import layout_of
from app.spectre.life_signs import Being, LifeSigns
from app.spectre.pose import carried, places_of, pose_of
from app.spectre.targets import DOTS, WEAR
from golem.values import Phase


def draw(
    canvas: Canvas,
    seed: str | int,
    phase: Phase | str | None = None,
    emotion: str | None = None,
    dead: bool = False,
    dreaming: bool = False,
) -> None:
    """Draw a still Spectre that fills the canvas. A Golem's own `golem_id` is the seed of its likeness."""
    state = moment_of(phase, emotion, dreaming)
    if dead:
        state = state._replace(signs=state.signs._replace(being=Being.DEAD), buried=True)
    # No heartbeat: a portrait says nothing of the present.
    draw_moment(canvas, seed, state._replace(life=state.life._replace(heart=0)))


def moment_of(phase: Phase | str | None, emotion: str | None, dreaming: bool = False) -> DrawState:
    phase = next((each for each in Phase if each == phase), Phase.THRIVING)
    felt, strength = named(emotion)
    channels = Channels(
        emotion_label=felt,
        dream_alpha=dreaming,
        phase_density=WEAR[phase].dots / DOTS,
        vitality_composite=WEAR[phase].vitality,
    )
    state = DrawState(
        LifeSigns(phase=phase, dreaming=dreaming, emotion=felt, strength=strength), channels, Ages()
    )
    return state._replace(bearing=carried(state, math.inf))


def draw_moment(canvas: Canvas, seed: str | int, state: DrawState) -> None:
    if not canvas.cells.size:
        return
    anatomy, pose = anatomy_of(seed_of(seed)), pose_of(state)
    drawing = SpectreDrawing(anatomy, layout_of(canvas.width, canvas.height, False), canvas.glyphs)
    drawing.set_pose(pose, face_of(state), state, at_once=True)
    cells = drawing.move(places_of(anatomy, pose, state)[None]).cells
    paper = np.where(cells & np.uint64(PAPER_MASK), np.uint64(0), np.uint64(canvas.paper << PAPER_SHIFT))
    np.copyto(canvas.cells, cells | paper, where=cells != 0)
