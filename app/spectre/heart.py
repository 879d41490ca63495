"""The heartbeat: its pace, its stumbles, and the trace that shows it."""

import math
from functools import lru_cache
from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import Glyphs
from app.canvas.inks import Ink
from app.spectre.cues import Cue
from app.spectre.draw_state import DrawState
from app.spectre.glyph_fallback import in_tier
from app.spectre.life_signs import Being
from app.spectre.noise import luck, now_and_then
from app.spectre.sprite_cells import SpriteCells
from golem.coherence import clamp
from golem.values import Phase

ASLEEP_PERIOD: Final = 8.0
TICK_BEAT_SECONDS: Final = (1.2, 4.0)  # the least and the most that an agent's one beat takes
_LEVELS: Final = 4
_SPIKE: Final = "⠼⢣⠤"
_SWELL: Final = "⠔⠒⠢"


def period(arousal: float) -> float:
    return clamp(4 - 2 * arousal, 1.2, 6)


def rate(state: DrawState) -> float:
    """The heart's rate, in radians a second. One that we cannot hear does not beat."""
    signs = state.signs
    if signs.being in (Being.UNKNOWN, Being.FROZEN) or state.life.flatline or state.buried:
        return 0.0
    if signs.tick_seconds is not None:
        beat = clamp(signs.tick_seconds, *TICK_BEAT_SECONDS)
        return math.tau / beat if state.ages[Cue.SENSED] < beat else 0.0
    if signs.dreaming:
        return math.tau / ASLEEP_PERIOD
    steady = math.tau / period(state.channels.arousal)
    if signs.phase is Phase.TERMINAL and _skips(state):
        return 0.0
    failing = signs.phase in (Phase.DECLINING, Phase.TERMINAL)
    return steady * (0.6 + 0.8 * luck(state.clock // 0.7)) if failing else steady


def word(state: DrawState) -> str:
    """What the heartbeat would show, for a viewer who has turned motion off."""
    signs = state.signs
    if signs.being is not Being.ALIVE:
        return "stopped" if signs.being is Being.DEAD else "unheard"
    if signs.dreaming:
        return "asleep"
    if signs.phase in (Phase.DECLINING, Phase.TERMINAL):
        return "failing" if signs.phase is Phase.TERMINAL else "uneven"
    arousal = state.channels.arousal
    return "racing" if arousal > 0.4 else "slow" if arousal < -0.4 else "steady"


def strength(state: DrawState) -> float:
    if state.ages[Cue.MARKER] < 0.3 and state.flashes:
        return 1.5
    if state.signs.phase is Phase.TERMINAL and state.flashes and _skips(state):
        return 0.0
    return round((1 + math.sin(state.channels.heartbeat_phase)) / 2 * _LEVELS) / _LEVELS


def mark_of(state: DrawState, reach: int) -> Span | None:
    """What shows beneath the cloud, up to `reach` cells either side of the middle."""
    signs, life = state.signs, state.life
    if life.heart == 0 or signs.being is Being.UNKNOWN or state.buried:
        return None
    if state.still:
        return Span(word(state), inks.LABEL)
    if signs.being is Being.FROZEN or life.flatline:
        return Span("─" * (2 * reach + 3), inks.fade(inks.ASH if state.grey else inks.ROSE, 1 - life.heart))
    if signs.dreaming:
        return None
    beat = strength(state) * life.heart
    return Span("∿" * (1 + 2 * round(reach * min(beat, 1))), _ink(state, beat))


def pulse(state: DrawState, width: int, height: int, glyphs: Glyphs) -> SpriteCells:
    """One row: a beat that crosses a monitor once in each cycle. The same object for the same picture."""
    signs = state.signs
    if state.still:
        trace = Span(word(state), inks.LABEL)
    elif state.grey or state.life.flatline:
        trace = Span(("─" if signs.being is Being.DEAD else "╌") * width, inks.ASH)
    else:
        beat = "∿" if glyphs is not Glyphs.BRAILLE else _SWELL if signs.dreaming else _SPIKE
        line = beat.ljust(width, "⠤" if glyphs is Glyphs.BRAILLE else "─")[:width]
        tail = width - int(state.channels.heartbeat_phase / math.tau * width)
        trace = Span(line[tail:] + line[:tail], inks.DREAM_BRIGHT if signs.dreaming else _ink(state, 1.0))
    return _row(trace, width, height, glyphs)


@lru_cache(maxsize=512)
def _row(trace: Span, width: int, height: int, glyphs: Glyphs) -> SpriteCells:
    canvas = Canvas(np.zeros((height, width), np.uint64))
    canvas.line(0, trace)
    return SpriteCells(in_tier(canvas.cells, glyphs))


def _skips(state: DrawState) -> bool:
    return now_and_then(state.clock, 3.0, 0.7)


def _ink(state: DrawState, beat: float) -> Ink:
    if beat > 1:
        return inks.ROSE_BRIGHT
    return inks.mix(inks.ROSE_EMBER, inks.ROSE_BRIGHT if state.channels.arousal > 0.4 else inks.ROSE, beat)
