"""How the body holds itself at one moment, and where that puts each dot."""

import math
from typing import Final, NamedTuple

import numpy as np

from app.canvas import inks
from app.canvas.inks import Ink
from app.spectre.anatomy import DOT, STEPS_PER_SECOND, Anatomy, Places
from app.spectre.cues import Cue
from app.spectre.draw_state import AccumulatedMotion, DrawState
from app.spectre.emotions import EXPRESSIONS, Emotion, MortalEmotion, Strength
from app.spectre.life_signs import Being
from app.spectre.noise import luck, now_and_then
from golem.coherence import breathing, clamp

PHI_PEAK: Final = 0.95
BREATH_DEPTH: Final = 0.04
STIFFNESS: Final = 0.04
STIFFNESS_ASLEEP: Final = 0.01
STIFFNESS_DISSOLVING: Final = 0.001
_KICK: Final = 0.09 * DOT
# How much of the body is lit, by the share of its dots. Kinder than the sheet, which leaves Terminal black.
_LIGHT_AT_NO_DOTS: Final = 0.58


class Pose(NamedTuple):
    width: float
    height: float
    drop: float  # rows
    lean: float
    sway: float  # radians along the wisps' wave
    orbit: float  # the share of its own orbit that each dot travels
    fray: float  # how far the outer dots are pushed sideways
    scatter: float
    mirrored: bool
    density: float
    light: float  # in sixteenths, as every change of it repaints the body
    stops: tuple[Ink, ...]  # its tones, dark to bright
    glow: Ink
    stiffness: float
    kick_chance: float
    kick: float


_WAKING: Final = (inks.VOID, inks.ROSE_EMBER, inks.ROSE_DIM, inks.ROSE, inks.ROSE_BRIGHT)
_DREAMING: Final = (inks.VOID, inks.DREAM_DEEP, inks.DREAM_DIM, inks.DREAM, inks.DREAM_BRIGHT)
_GREY: Final = (inks.VOID, inks.ASH)
_MOODS: Final = {
    Emotion.SADNESS: ((inks.VOID, inks.GHOST, inks.DIM, inks.LABEL, inks.TEXT), inks.NOISE_COOL),
    Emotion.DISGUST: ((inks.VOID, inks.GHOST, inks.ROSE_DIM, inks.LABEL, inks.ROSE), inks.GHOST),
    Emotion.ANGER: ((*_WAKING[:-1], inks.ALARM), inks.ROSE_EMBER),
}


def carried(state: DrawState, seconds: float) -> AccumulatedMotion:
    """The bearing `seconds` later. After an endless time it is the posture that the mood leads to."""
    signs, channels, bearing = state.signs, state.channels, state.bearing
    expression = EXPRESSIONS[Emotion.NONE if signs.dreaming else signs.emotion]
    hunch = signs.mortality is MortalEmotion.DREAD
    swell = expression.swell * (0.94 if hunch else 1)
    drop = clamp(expression.drop + hunch - channels.accuracy_trend, -1, 1)
    if math.isinf(seconds):
        return bearing._replace(swell=swell, drop=drop)
    pace = 0.3 if signs.dreaming else expression.pace * (1 + 0.3 * channels.arousal)
    foraging = (0.0005 + 0.0025 * channels.foraging_activity) * STEPS_PER_SECOND
    return AccumulatedMotion(
        time=bearing.time + seconds * pace,
        orbit=bearing.orbit + seconds * foraging * (0.3 if signs.dreaming else 1),
        swell=swell + (bearing.swell - swell) * math.exp(-3 * seconds),
        drop=drop + (bearing.drop - drop) * math.exp(-0.3 * seconds),
    )


def pose_of(state: DrawState) -> Pose:
    signs, channels, ages, bearing = state.signs, state.channels, state.ages, state.bearing
    expression = EXPRESSIONS[signs.emotion]
    asleep = sleepiness(state) > 0.5
    breath = breathing(channels.heartbeat_phase, signs.coherence_delta, signs.phase)
    size = bearing.swell * (1 + BREATH_DEPTH * breath * (0.5 + 0.5 * channels.vitality_composite))
    size *= 1 + 0.2 * state.within(2.0, ages[Cue.SURPRISED])
    size *= 1 - 0.08 * clamp((channels.phi_score - 0.7) / 0.3)
    whole = asleep or channels.phi_score > PHI_PEAK or state.buried
    trembles = signs.emotion is Emotion.FEAR and state.flashes and not asleep
    stops, glow = _tones(state, asleep)
    density = 1.0 if whole else channels.phase_density
    return Pose(
        width=size * (1 - 0.12 * clamp((channels.context_utilization - 0.6) / 0.4)),
        height=size * (0.9 if signs.mortality is MortalEmotion.DREAD else 1),
        drop=bearing.drop,
        lean=0.3 * clamp(7 * state.within(7.0, ages[Cue.COGITO])),
        sway=bearing.time * 0.8 + (0.12 * luck(state.clock // 0.2) if trembles else 0),
        orbit=0.0 if state.still else 0.6 - 0.3 * channels.prediction_accuracy,
        fray=0.0 if state.buried else 8 * DOT * clamp(1 - channels.economic_clock / 0.3),
        scatter=_scatter(state),
        mirrored=ages[Cue.PHI_PEAK] < 0.5,
        density=density,
        light=round(state.life.light * _light(state, density) * 16) / 16,
        stops=stops,
        glow=glow,
        stiffness=_stiffness(state, asleep),
        kick_chance=0.0 if asleep else _kick_chance(state),
        kick=_KICK * expression.kick * (0.7 + 0.3 * signs.strength),
    )


def places_of(anatomy: Anatomy, pose: Pose, state: DrawState) -> Places:
    """Where each dot's spring is pulling it."""
    homes = anatomy.homes
    if pose.mirrored:
        homes = homes.copy()
        homes[1::2] = -homes[::2].conj()
        return homes
    angles = anatomy.orbit_starts + anatomy.orbit_rates * state.bearing.time
    reach = anatomy.orbit_radii * pose.orbit
    across = homes.real * pose.width + reach * np.cos(angles)
    down = homes.imag * pose.height + reach * anatomy.orbit_squash * np.sin(angles)
    if pose.fray or pose.lean:
        across += pose.fray * np.sign(homes.real) * anatomy.radii**2 - pose.lean * homes.imag
    places: Places = across + 1j * down
    if loose := max(1 - state.life.gathered, pose.scatter):
        # They wind in as they gather, and the dead drift up as they go.
        strays = anatomy.strays * np.exp(1j * (loose + 0.8 * np.sin(angles / 3)))
        places += (strays - places - 0.4j * state.life.dissolving) * loose
    return places


def sleepiness(state: DrawState) -> float:
    """How sleepy it looks: 1 in a dream. It lingers for some seconds after waking."""
    return 1.0 if state.ages[Cue.WOKE] < 4 else state.channels.dream_alpha


def _tones(state: DrawState, asleep: bool) -> tuple[tuple[Ink, ...], Ink]:
    signs = state.signs
    if state.grey:
        return _GREY, inks.VOID
    if asleep:
        return _DREAMING, inks.DREAM_DEEP
    ecstatic = signs.emotion is Emotion.JOY and signs.strength is Strength.INTENSE
    if ecstatic or state.channels.phi_score > PHI_PEAK:
        return (*_WAKING[:-1], inks.BONE), inks.ROSE_EMBER
    return _MOODS.get(signs.emotion, (_WAKING, inks.ROSE_DEEP))


def _light(state: DrawState, density: float) -> float:
    if state.grey:
        return {Being.DEAD: 0.75, Being.FROZEN: 0.85}.get(state.signs.being, 1.0)
    light = _LIGHT_AT_NO_DOTS + (1 - _LIGHT_AT_NO_DOTS) * density
    anxious = state.signs.mortality is MortalEmotion.ANXIETY
    return light * 0.7 if anxious and state.flashes and now_and_then(state.clock, 2.5, 0.22) else light


def _scatter(state: DrawState) -> float:
    startled = 0.25 * (state.ages[Cue.TERRIFIED] < 0.3) + 0.1 * (state.ages[Cue.MARKER] < 0.3)
    return startled * state.flashes + (0.2 if state.signs.mortality is MortalEmotion.VERTIGO else 0)


def _stiffness(state: DrawState, asleep: bool) -> float:
    if state.life.dissolving:
        return STIFFNESS_DISSOLVING
    return STIFFNESS_ASLEEP if asleep else STIFFNESS * (0.5 + 0.5 * state.channels.epistemic_clock)


def _kick_chance(state: DrawState) -> float:
    channels = state.channels
    chance = 0.12 * channels.phase_density + 0.15 * max(channels.arousal, 0) + 0.05 * channels.probe_severity
    return max(chance + 0.04 * state.signs.choppy, 0.02)
