"""What moves between the body and the ring: the aura of coherence, the motes of attention, and sparks."""

import math
from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.dots import Dots
from app.spectre.anatomy import MOTES, Anatomy, Numbers
from app.spectre.cues import Cue
from app.spectre.emotions import Mortality
from app.spectre.layout import Layout
from app.spectre.moment import Moment
from app.spectre.pose import sleepiness
from app.spectre.ring import on_ring, oracle_intensity
from golem.coherence import COHERENT_ABOVE, TURBULENT_BELOW, clamp, is_learning

ATTENTION_MOTES: Final = 12
SNAPS_PER_SECOND: Final = 2
SNAP_SECONDS: Final = 0.3
SPARK_SECONDS: Final = 0.5
_ORBITS: Final = (0.83, 0.91)
_INDEX: Final = np.arange(MOTES)


def draw_aura(canvas: Canvas, anatomy: Anatomy, layout: Layout, moment: Moment) -> None:
    """Nothing is drawn for a Golem that has made no predictions."""
    signs, channels = moment.signs, moment.channels
    if moment.grey or moment.passage.shroud < 1:
        return
    dots = Dots(canvas)
    count = min(int(layout.ring_across + layout.ring_down) // 4 * 2, MOTES)
    if signs.coherence is not None:
        _draw_particles(dots, anatomy, layout, moment, count)
    if attending := round(ATTENTION_MOTES * channels.attention_breadth):
        turns = _INDEX[:attending] * 0.381966 - moment.bearing.orbit / math.tau
        ink = inks.DREAM_BRIGHT if sleepiness(moment) > 0.5 else inks.ROSE_BRIGHT
        dots.plot(*on_ring(layout, turns, 0.95), ink)
    _draw_halo(dots, layout, moment)
    if (age := moment.ages[Cue.VIOLATION]) < SPARK_SECONDS and moment.flashes:
        _draw_sparks(canvas, anatomy, layout, age / SPARK_SECONDS)
    dots.flush()


def disorder(coherence: float) -> float:
    """0 where the aura is coherent, 1 where it is turbulent."""
    return clamp((COHERENT_ABOVE - coherence) / (COHERENT_ABOVE - TURBULENT_BELOW))


def _draw_particles(dots: Dots, anatomy: Anatomy, layout: Layout, moment: Moment, count: int) -> None:
    signs, index, lots = moment.signs, _INDEX[:count], anatomy.lots[:, :count]
    chaos: Numbers = np.full(count, disorder(signs.coherence or 0))
    ink = np.full(count, inks.DREAM if sleepiness(moment) > 0.5 else inks.ROSE_DIM)
    if is_learning(signs.coherence_delta) and not moment.still:
        # Each particle in turn snaps into its orbit, and is slowly shaken loose again.
        cycle = count / SNAPS_PER_SECOND
        since = (moment.clock - index * 7 % count / SNAPS_PER_SECOND) % cycle
        chaos *= np.maximum(1 - since / SNAP_SECONDS, 0) + np.clip(4 * since / cycle - 3, 0, 1)
        if oracle_intensity(moment):
            ink[since < 2 * SNAP_SECONDS] = inks.BRIGHT
    # Waves of unrelated lengths stand in for Brownian motion, and need no memory.
    time = moment.bearing.time
    wander = np.sin(time * (0.2 + 0.5 * lots[2:]) + 40 * lots[:2])
    turns = index / count + moment.bearing.orbit / math.tau * np.where(index % 2, 0.6, 1.0)
    turns += chaos * (0.12 * lots[0] + 0.018 * wander[0])
    reach = np.where(index % 2, _ORBITS[1], _ORBITS[0]) + chaos * (0.24 * (lots[1] - 0.5) + 0.06 * wander[1])
    if signs.mortality is Mortality.ANXIETY:
        reach *= 0.88
    # An orderly particle draws a tail along its orbit.
    tail = chaos < 0.3
    step = 1 / (math.pi * (layout.ring_across + layout.ring_down) * _ORBITS[0])
    turns = np.concatenate((turns[tail] - step, turns[tail] - 2 * step, turns))
    reach, ink = (np.concatenate((each[tail], each[tail], each)) for each in (reach, ink))
    dots.plot(*on_ring(layout, turns, reach), ink)


def _draw_halo(dots: Dots, layout: Layout, moment: Moment) -> None:
    """An arc of bone over the hood, which widens with compounding momentum."""
    momentum = round(moment.channels.compounding_momentum * 8) / 8
    if momentum < 0.25:
        return
    pulse = moment.ages[Cue.MOMENTUM] < 0.3 and moment.flashes
    reach = round(momentum * layout.ring_across * 0.45)
    turns = np.arange(-reach, reach + 1) / (math.tau * layout.ring_across)
    dots.plot(
        *on_ring(layout, turns, 0.87), inks.BONE if pulse else inks.fade(inks.BONE_DIM, 0.6 * (1 - momentum))
    )


def _draw_sparks(canvas: Canvas, anatomy: Anatomy, layout: Layout, share: float) -> None:
    # They leave by the corners, where the region has room for them.
    turns = (_INDEX[:5] + 0.35 + 0.3 * anatomy.lots[0, :5]) / 4
    xs, ys = on_ring(layout, turns, 1.05 + 0.3 * share * (0.5 + anatomy.lots[1, :5] / 2))
    for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
        canvas.put(int(x / 2), int(y / 4), "✦" if share < 0.6 else "·", inks.fade(inks.WARNING, 0.6 * share))
