"""All that one drawing of a creature depends on."""

import math
from typing import NamedTuple

from app.spectre.birth_death import LifeProgress
from app.spectre.channels import Channels
from app.spectre.cues import Ages
from app.spectre.life_signs import Being, LifeSigns


class AccumulatedMotion(NamedTuple):
    """What builds up over time, so that a change of pace or posture never makes the body jump."""

    time: float = 0.0  # seconds of motion, which pass more slowly in sadness or sleep
    orbit: float = 0.0  # how far the aura has turned
    swell: float = 1.0
    drop: float = 0.0  # rows


class DrawState(NamedTuple):
    signs: LifeSigns
    channels: Channels
    ages: Ages
    bearing: AccumulatedMotion = AccumulatedMotion()
    life: LifeProgress = LifeProgress()
    clock: float = 0.0  # seconds at the viewer's speed
    flashes: bool = False  # whether anything may flash, flicker or blink
    still: bool = False
    buried: bool = False  # the dissolution is over, and the tombstone shows

    @property
    def grey(self) -> bool:
        return self.signs.being in (Being.UNKNOWN, Being.FROZEN) or self.buried

    def within(self, seconds: float, age: float) -> float:
        """A swell from 0 up to 1 and back, over the `seconds` after a cue of this age."""
        return math.sin(math.pi * age / seconds) if age < seconds else 0.0
