"""What moves between the body and the ring: the aura of coherence, the motes of attention, and sparks."""

import math
from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import Cells
from app.canvas.dots import ACROSS, DOWN, Dots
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
_TAIL_DOTS: Final = 3  # with its head
_GOLDEN_TURN: Final = 0.381966


class _Motes(NamedTuple):
    """A column for each mote. Two rows are turns from the top, and shares of the ring's radius."""

    homes: Numbers
    drift: Numbers  # for each radian that the aura turns
    tails: Numbers  # how far it lies behind the head of an orderly particle
    strays: Numbers  # how far disorder takes it
    wobbles: Numbers  # and how far it wanders there, at these rates and from these phases
    rates: Numbers
    phases: Numbers
    snaps: Numbers  # when its turn comes to snap into orbit
    inks: NDArray[np.intp]


def draw_aura(anatomy: Anatomy, layout: Layout, state: DrawState) -> Cells | None:
    """Draw the aura. A Golem that has made no predictions has none."""
    signs, attention = state.signs, round(ATTENTION_MOTES * state.channels.attention_breadth)
    count = 0 if signs.coherence is None else min(int(layout.ring_across + layout.ring_down) // 5 * 2, MOTES)
    if state.grey or state.life.shroud < 1 or not (count or attention):
        return None
    anxious = signs.mortality is MortalEmotion.ANXIETY
    motes = _motes(anatomy, layout, count, attention, asleep=sleepiness(state) > 0.5, anxious=anxious)
    chaos: Numbers | float = disorder(signs.coherence or 0)
    colours = motes.inks
    if count and is_learning(signs.coherence_delta) and not state.still:
        # Each particle in turn snaps into its orbit, and is shaken loose again before its next turn.
        cycle = count / SNAPS_PER_SECOND
        since = (state.clock - motes.snaps) % cycle
        chaos *= np.interp(since, (0, SNAP_SECONDS, 0.6 * cycle, cycle), (1, 0, 0, 1))
        if oracle_intensity(state):
            snapping = since[: len(colours) - attention] < 2 * SNAP_SECONDS
            colours = colours.copy()
            colours[snapping.nonzero()] = inks.BRIGHT
    # Waves of unrelated lengths stand in for Brownian motion, and need no memory.
    strays = motes.strays + motes.wobbles * np.sin(state.clock * motes.rates + motes.phases)
    # An orderly particle draws a tail along its orbit; the others keep theirs under them.
    orbits = motes.homes + state.bearing.orbit * motes.drift - (chaos < 0.3) * motes.tails
    turns, reach = orbits + chaos * strays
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


@lru_cache(maxsize=256)
def _motes(
    anatomy: Anatomy, layout: Layout, count: int, attention: int, *, asleep: bool, anxious: bool
) -> _Motes:
    """The heads of `count` particles, the dots of their tails, and then the motes of attention."""
    behind, index = np.divmod(np.arange(count * _TAIL_DOTS), max(count, 1))
    lots, nothing = anatomy.lots[:, index], np.zeros(len(index))
    particles = _Motes(
        homes=np.array([index / max(count, 1), _ORBITS[index] * (0.88 if anxious else 1)]),
        drift=np.array([_ORBIT_PACE[index] / math.tau, nothing]),
        tails=np.array([behind / (0.85 * math.pi * (layout.ring_across + layout.ring_down)), nothing]),
        strays=0.3 * np.array([lots[0], lots[1] - 0.5]),
        wobbles=np.array([nothing + 0.012, nothing + 0.06]),
        rates=0.5 + lots[2:],
        phases=40 * lots[:2],
        snaps=anatomy.lots[3, :count].argsort()[index] / SNAPS_PER_SECOND,
        inks=np.full(len(index), inks.DREAM if asleep else inks.ROSE_DIM),
    )
    motes = _Motes._make(np.pad(part, [(0, 0)] * (part.ndim - 1) + [(0, attention)]) for part in particles)
    rest = slice(len(index), None)
    motes.homes[0, rest], motes.homes[1, rest] = _INDEX[:attention] * _GOLDEN_TURN, 0.94
    motes.drift[0, rest] = -1 / math.tau
    motes.inks[rest] = inks.DREAM_BRIGHT if asleep else inks.ROSE_BRIGHT
    return motes
