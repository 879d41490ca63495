"""The DecisionRing: a ghost circle that lights up as a tick senses, decides, acts and reflects."""

import math
from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import Cells
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.spectre.anatomy import Numbers
from app.spectre.birth_death import progress
from app.spectre.cues import Cue
from app.spectre.draw_state import DrawState
from app.spectre.layout import Layout
from app.spectre.life_signs import Being
from app.spectre.noise import luck
from app.spectre.targets import DeclineStage
from golem.values import Phase

PROBES: Final = 16
SEGMENTS: Final = 32
LAP_SECONDS: Final = 0.5
TICK_LAP_SECONDS: Final = 1.2
HOLD_SECONDS: Final = 2.0
AFTERGLOW_SECONDS: Final = 5.0
SENSING_SECONDS: Final = 3.0

_GHOST: Final = inks.DIM
_QUIET: Final = inks.DIM  # a probe that found nothing
_TIER_INKS: Final = (_GHOST, inks.ROSE, inks.ROSE_BRIGHT, inks.BONE)
_LEAST_TIER: Final = {Phase.CONSERVATION: 2, Phase.DECLINING: 2, Phase.TERMINAL: 3}
_BROKEN_SHARE: Final = {Phase.DECLINING: 0.2, Phase.TERMINAL: 0.5}


class Ring(NamedTuple):
    ink: Ink = _GHOST
    solid: bool = False
    probes: tuple[Ink, ...] = ()
    arc: tuple[int, int] | None = None  # the first and last segment of a bright stretch, from the top
    gaps: frozenset[int] = frozenset()
    halo: int = 0  # segments of bone either side of the top, which spread with compounding momentum
    halo_ink: Ink = inks.BONE_DIM


def ring_of(state: DrawState) -> Ring | None:
    signs = state.signs
    if signs.being is Being.UNKNOWN or state.life.shroud < 0.5:
        return None
    if state.grey:
        return Ring(inks.fade(inks.ASH, 0.6), gaps=frozenset(range(0, SEGMENTS, 2)))
    if signs.dreaming:
        return _flashed(Ring(inks.DREAM_DIM), state)
    if signs.tick_seconds is not None:
        return _flashed(_ticking(state), state)
    ring = Ring(
        probes=_probes(state),
        gaps=_gaps(state),
        halo=int(state.channels.compounding_momentum * 5),
        halo_ink=inks.BONE if state.ages[Cue.MOMENTUM] < 0.3 and state.flashes else inks.BONE_DIM,
    )
    if signs.tier >= _LEAST_TIER.get(signs.phase, 1):
        ring = _thinking(ring, state)
    return _flashed(ring, state)


def oracle_intensity(state: DrawState) -> float:
    """The strength of the Oracle's animations: weak in Conservation, fitful in Declining, 0 in Terminal."""
    if not state.flashes or state.signs.phase is Phase.TERMINAL:
        return 0.0
    if state.signs.phase is Phase.DECLINING:
        return 0.6 * (luck(state.clock // 4) < 0.5)
    return 0.6 if state.signs.phase is Phase.CONSERVATION else 1.0


def _probes(state: DrawState) -> tuple[Ink, ...]:
    age = state.ages[Cue.SENSED]
    sensing = age < SENSING_SECONDS or state.channels.fsm_phase == DeclineStage.SENSING
    if not sensing or state.signs.phase is Phase.TERMINAL:
        return ()
    severities = (*state.signs.probes, *[0.0] * PROBES)[:PROBES]
    swept = min(int(age * 32) + 1, PROBES) if age < 1 else PROBES
    lit = (_QUIET, inks.mix(inks.ROSE_DIM, inks.ROSE, 0.5), inks.ROSE_BRIGHT)
    return tuple(lit[round(2 * severity)] for severity in severities[:swept])


def _gaps(state: DrawState) -> frozenset[int]:
    share = _BROKEN_SHARE.get(state.signs.phase)
    if share is None:
        return frozenset()
    # Declining drops out here and there; Terminal is broken for good.
    shifts = state.signs.phase is Phase.DECLINING and state.flashes
    return frozenset(
        segment
        for segment in range(SEGMENTS)
        if luck(segment, (state.clock + segment) // 6 if shifts else 0) < share
    )


def _ticking(state: DrawState) -> Ring:
    """An agent's ring, which has no probes: a light goes round for each tick, and a trade lights it."""
    ticked, traded = state.ages[Cue.SENSED], state.ages[Cue.ACTED]
    ring = Ring(inks.BONE, solid=True) if traded < HOLD_SECONDS else Ring()
    if ticked < TICK_LAP_SECONDS and state.flashes:
        head = int(ticked / TICK_LAP_SECONDS * SEGMENTS)
        return ring._replace(arc=(head - 3, head))
    return ring


def _thinking(ring: Ring, state: DrawState) -> Ring:
    ages, ink = state.ages, _TIER_INKS[state.signs.tier]
    if (acted := ages[Cue.ACTED]) < LAP_SECONDS + HOLD_SECONDS:
        lapping = acted < LAP_SECONDS and state.flashes
        head = int(acted / LAP_SECONDS * SEGMENTS) if lapping else SEGMENTS + 1
        return ring._replace(ink=ink, solid=True, arc=(head - 4, head))
    if ages[Cue.DECIDED] < 1 or state.channels.fsm_phase in (DeclineStage.DECIDING, DeclineStage.ACTING):
        return ring._replace(ink=ink, solid=True)
    if (reflected := ages[Cue.REFLECTED]) < 1:
        return ring._replace(ink=inks.mix(ink, _GHOST, 0.375 * (0.2 < reflected < 0.6)), solid=True)
    since = min(ages[Cue.DECIDED] - 1, acted - LAP_SECONDS - HOLD_SECONDS, reflected - 1)
    if since < AFTERGLOW_SECONDS:
        return ring._replace(
            ink=inks.mix(ink, _GHOST, (1 + int(since / AFTERGLOW_SECONDS * 3)) / 4), solid=True
        )
    return ring


def _flashed(ring: Ring, state: DrawState) -> Ring:
    ages = state.ages
    if min(ages[Cue.INTEGRATED], ages[Cue.HIT], ages[Cue.MISS]) > 1.2 or not (
        power := oracle_intensity(state)
    ):
        return ring
    if (integrated := ages[Cue.INTEGRATED]) < 0.8:
        return ring._replace(
            ink=inks.mix(inks.DREAM_BRIGHT, inks.ROSE, progress(integrated, 0.2, 0.8)), solid=True
        )
    if (hit := ages[Cue.HIT]) < 1.2:
        left = 1 if hit < 0.2 else 0.6 if hit < 0.7 else 0.3
        return ring._replace(ink=inks.mix(ring.ink, inks.SUCCESS, power * left))
    return ring._replace(ink=inks.mix(ring.ink, inks.ROSE_DIM, power)) if ages[Cue.MISS] < 0.1 else ring


@lru_cache(maxsize=128)
def draw_ring(ring: Ring, layout: Layout) -> Cells:
    canvas = Canvas(np.zeros((layout.height, layout.width), np.uint64))
    around = math.pi * (layout.ring_across + layout.ring_down)
    count = 4 * round(around / (4 if ring.solid else 8))
    turns = np.arange(count) / count
    segments = (turns * SEGMENTS).astype(int)
    kept = ~np.isin(segments, list(ring.gaps))
    dots = Dots(canvas)
    dots.plot(*on_ring(layout, turns[kept]), ring.ink)
    if ring.halo:
        _thicken(dots, layout, -ring.halo, ring.halo, ring.halo_ink)
    if ring.arc:
        _thicken(dots, layout, ring.arc[0], ring.arc[1] + 1, inks.BRIGHT)
    dots.flush()
    xs, ys = on_ring(layout, np.arange(PROBES) / PROBES)
    for x, y, ink in zip(xs.tolist(), ys.tolist(), ring.probes, strict=False):
        if not (ring.solid and ink == _QUIET):
            canvas.put(round(x) // ACROSS, round(y) // DOWN, "●" if ink == inks.ROSE_BRIGHT else "•", ink)
    return canvas.cells


def _thicken(dots: Dots, layout: Layout, start: int, end: int, ink: Ink) -> None:
    turns = np.linspace(start, end, int((end - start) * layout.ring_across / 2)) / SEGMENTS
    for inset in (0, 1):
        dots.plot(*on_ring(layout, turns, 1 - inset / layout.ring_down), ink)


def on_ring(layout: Layout, turns: Numbers, reach: Numbers | float = 1.0) -> tuple[Numbers, Numbers]:
    """Places in dots, by turns clockwise from the top, at a share of the ring's radius."""
    angles = turns * math.tau
    return (
        layout.x + layout.ring_across * reach * np.sin(angles),
        layout.middle - layout.ring_down * reach * np.cos(angles),
    )
