"""What moves between the body and the ring: the aura of coherence, the motes of attention, and sparks."""

import math
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import Cells
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.spectre.anatomy import MOTES, Anatomy, Numbers
from app.spectre.cues import Cue
from app.spectre.draw_state import DrawState
from app.spectre.emotions import MortalEmotion
from app.spectre.layout import Layout
from app.spectre.pose import sleepiness
from app.spectre.ring import on_ring, oracle_intensity
from golem.coherence import COHERENT_ABOVE, TURBULENT_BELOW, clamp, is_learning

ATTENTION_MOTES: Final = 12
SNAPS_PER_SECOND: Final = 2
SNAP_SECONDS: Final = 0.3
SPARK_SECONDS: Final = 0.5
_INDEX: Final = np.arange(MOTES)
_ORBITS: Final = np.resize([0.78, 0.87], MOTES)
_ORBIT_PACE: Final = np.resize([1.0, 0.6], MOTES)
_TAIL: Final = np.arange(3)[:, None]
_GOLDEN_TURN: Final = 0.381966


class _Motes(NamedTuple):
    turns: Numbers  # clockwise from the top
    reach: Numbers  # as a share of the ring's radius
    inks: NDArray[np.intp]


def draw_aura(anatomy: Anatomy, layout: Layout, state: DrawState) -> Cells | None:
    """Draw the aura. A Golem that has made no predictions has none."""
    if state.grey or state.life.shroud < 1:
        return None
    channels, asleep = state.channels, sleepiness(state) > 0.5
    groups = []
    if state.signs.coherence is not None:
        groups.append(_particles(anatomy, layout, state, inks.DREAM if asleep else inks.ROSE_DIM))
    if count := round(ATTENTION_MOTES * channels.attention_breadth):
        turns = _INDEX[:count] * _GOLDEN_TURN - state.bearing.orbit / math.tau
        ink = inks.DREAM_BRIGHT if asleep else inks.ROSE_BRIGHT
        groups.append(_Motes(turns, np.full(count, 0.94), np.full(count, ink)))
    if not groups:
        return None
    turns, reach, colours = (np.concatenate(column) for column in zip(*groups, strict=True))
    canvas = Canvas(np.zeros((layout.height, layout.width), np.uint64))
    dots = Dots(canvas)
    dots.plot(*on_ring(layout, turns, reach), colours)
    dots.flush()
    return canvas.cells


def draw_sparks(anatomy: Anatomy, layout: Layout, state: DrawState) -> Cells | None:
    """Draw the sparks after an action in a suppressed tick. They leave by the corners."""
    share = state.ages[Cue.VIOLATION] / SPARK_SECONDS
    if share >= 1:
        return None
    canvas = Canvas(np.zeros((layout.height, layout.width), np.uint64))
    turns = (_INDEX[:5] + 0.35 + 0.3 * anatomy.lots[0, :5]) / 4
    xs, ys = on_ring(layout, turns, 1.1 + 0.15 * share * (1 + anatomy.lots[1, :5]))
    for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
        canvas.put(
            int(x / ACROSS), int(y / DOWN), "✦" if share < 0.6 else "·", inks.fade(inks.WARNING, share / 2)
        )
    return canvas.cells


def disorder(coherence: float) -> float:
    """The aura's disorder: 0 where it is coherent, 1 where it is turbulent."""
    return clamp((COHERENT_ABOVE - coherence) / (COHERENT_ABOVE - TURBULENT_BELOW))


def _particles(anatomy: Anatomy, layout: Layout, state: DrawState, ink: Ink) -> _Motes:
    count = min(int(layout.ring_across + layout.ring_down) // 5 * 2, MOTES)
    signs, index, lots = state.signs, _INDEX[:count], anatomy.lots[:, :count]
    chaos: Numbers = np.full(count, disorder(signs.coherence or 0))
    colours = np.full(count, ink)
    if is_learning(signs.coherence_delta) and not state.still:
        # Each particle in turn snaps into its orbit, and is shaken loose again before its next turn.
        cycle = count / SNAPS_PER_SECOND
        since = (state.clock - lots[3].argsort() / SNAPS_PER_SECOND) % cycle
        chaos *= np.maximum(1 - since / SNAP_SECONDS, 0) + np.maximum(2.5 * since / cycle - 1.5, 0)
        if oracle_intensity(state):
            colours[since < 2 * SNAP_SECONDS] = inks.BRIGHT
    turns = index / count + state.bearing.orbit / math.tau * _ORBIT_PACE[:count]
    reach = _ORBITS[:count] * (0.88 if signs.mortality is MortalEmotion.ANXIETY else 1)
    if np.count_nonzero(chaos):
        # Waves of unrelated lengths stand in for Brownian motion, and need no memory.
        wander = np.sin(state.clock * (0.5 + lots[2:]) + 40 * lots[:2])
        turns += chaos * (0.3 * lots[0] + 0.012 * wander[0])
        reach = reach + chaos * (0.3 * (lots[1] - 0.5) + 0.06 * wander[1])
    # An orderly particle draws a tail along its orbit; the others keep theirs under them.
    tail = (chaos < 0.3) / (0.85 * math.pi * (layout.ring_across + layout.ring_down))
    return _Motes((turns - _TAIL * tail).ravel(), np.concatenate([reach] * 3), np.concatenate([colours] * 3))
