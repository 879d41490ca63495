"""The heartbeat: its pace, its stumbles, and the trace that shows it."""

import math
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import Glyphs
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.spectre.chance import luck, now_and_then
from app.spectre.cues import Cue
from app.spectre.moment import Moment
from app.spectre.signs import Being
from golem.coherence import clamp
from golem.values import Phase

ASLEEP_PERIOD: Final = 8.0
_LEVELS: Final = 4
# One beat, in dots above the baseline.
_SPIKE: Final = (0, 1, 0, -1, 2, 2, -1, 0, 0, 1, 0)


def period(arousal: float) -> float:
    return clamp(4 - 2 * arousal, 1.2, 6)


def rate(moment: Moment) -> float:
    """Radians a second. A heart that we cannot hear does not beat."""
    signs = moment.signs
    if signs.being in (Being.UNKNOWN, Being.FROZEN) or moment.passage.flatline or moment.buried:
        return 0.0
    if signs.dreaming:
        return math.tau / ASLEEP_PERIOD
    steady = math.tau / period(moment.channels.arousal)
    if signs.phase is Phase.TERMINAL and _skips(moment):
        return 0.0
    failing = signs.phase in (Phase.DECLINING, Phase.TERMINAL)
    return steady * (0.6 + 0.8 * luck(moment.clock // 0.7)) if failing else steady


def word(moment: Moment) -> str:
    """What the heartbeat would show, for a viewer who has turned motion off."""
    signs = moment.signs
    if signs.being is not Being.ALIVE:
        return "stopped" if signs.being is Being.DEAD else "unheard"
    if signs.dreaming:
        return "asleep"
    if signs.phase in (Phase.DECLINING, Phase.TERMINAL):
        return "failing" if signs.phase is Phase.TERMINAL else "uneven"
    arousal = moment.channels.arousal
    return "racing" if arousal > 0.4 else "slow" if arousal < -0.4 else "steady"


def strength(moment: Moment) -> float:
    if moment.ages[Cue.MARKER] < 0.3 and moment.flashes:
        return 1.5
    if moment.signs.phase is Phase.TERMINAL and moment.flashes and _skips(moment):
        return 0.0
    return round((1 + math.sin(moment.channels.heartbeat_phase)) / 2 * _LEVELS) / _LEVELS


def draw_under(canvas: Canvas, x: int, y: int, reach: int, moment: Moment) -> None:
    """The mark beneath the cloud."""
    signs, passage = moment.signs, moment.passage
    if passage.heart == 0 or signs.being is Being.UNKNOWN or moment.buried:
        return
    if moment.still:
        text, ink = word(moment), inks.LABEL
    elif signs.being is Being.FROZEN or passage.flatline:
        text, ink = (
            "─" * (2 * reach + 3),
            inks.fade(inks.ASH if moment.grey else inks.ROSE, 1 - passage.heart),
        )
    elif signs.dreaming:
        return
    else:
        beat = strength(moment) * passage.heart
        text, ink = "∿" * (1 + 2 * round(reach * min(beat, 1))), _ink(moment, beat)
    canvas.text(x - len(text) // 2, y, text, ink)


def draw_pulse(canvas: Canvas, moment: Moment) -> None:
    """One row: a beat that crosses a monitor once in each cycle."""
    if moment.still:
        canvas.text(0, 0, word(moment), inks.LABEL)
    elif moment.grey or moment.passage.flatline:
        canvas.fill("─" if moment.signs.being is Being.DEAD else "╌", inks.ASH, 0)
    else:
        _draw_trace(canvas, moment)


def _draw_trace(canvas: Canvas, moment: Moment) -> None:
    # It moves a whole cell at a time, which costs half the bytes of moving by dots.
    head = int(moment.channels.heartbeat_phase / math.tau * canvas.width)
    ink = inks.DREAM_BRIGHT if moment.signs.dreaming else _ink(moment, 1.0)
    if canvas.glyphs is not Glyphs.BRAILLE:
        canvas.fill("─", inks.ROSE_DIM, 0)
        canvas.put(head, 0, "∿", ink)
        return
    dots = Dots(canvas)
    heights = (0, 0, 1, 1, 1, 1, 0) if moment.signs.dreaming else _SPIKE
    beat = [2 - height for height in heights]
    rows = (beat + [2] * dots.width)[: dots.width]
    columns = [(2 * head + offset) % dots.width for offset in range(dots.width)]
    dots.plot(columns, rows, ink)
    dots.flush()


def _skips(moment: Moment) -> bool:
    return now_and_then(moment.clock, 3.0, 0.7)


def _ink(moment: Moment, beat: float) -> Ink:
    if beat > 1:
        return inks.ROSE_BRIGHT
    return inks.mix(inks.ROSE_EMBER, inks.ROSE_BRIGHT if moment.channels.arousal > 0.4 else inks.ROSE, beat)
