"""The kinds of value that events and state share. An annotation here tells the decoder how to read it."""

from decimal import Decimal
from enum import Enum, StrEnum, auto
from typing import Annotated, Any

from msgspec import Struct


class Reading(Enum):
    WORD = auto()
    PROSE = auto()
    TIER = auto()
    MOMENT = auto()
    FRACTION = auto()
    SIGNED = auto()
    JSON = auto()


Word = Annotated[str, Reading.WORD]  # an enum's value in lower snake case; unforeseen ones are kept
Prose = Annotated[str, Reading.PROSE]  # may be long and may hold line breaks; a plain `str` is one line
Tier = Annotated[int, Reading.TIER]  # 0 to 3, for T0 to T3
Moment = Annotated[float, Reading.MOMENT]  # Unix seconds: the Golem's clock in events, ours in the state
Fraction = Annotated[float, Reading.FRACTION]  # 0 to 1
Signed = Annotated[float, Reading.SIGNED]  # -1 to 1
Amount = Decimal  # exact; decimal text on the wire, though a number is read too
Json = Annotated[dict[str, Any], Reading.JSON]  # a free-form object, bounded and inert


class Phase(StrEnum):
    THRIVING = "thriving"
    STABLE = "stable"
    CONSERVATION = "conservation"
    DECLINING = "declining"
    TERMINAL = "terminal"

    @classmethod
    def of(cls, composite: float) -> "Phase":
        return next((phase for phase, floor in PHASE_FLOORS.items() if composite > floor), cls.TERMINAL)


PHASE_FLOORS = {Phase.THRIVING: 0.7, Phase.STABLE: 0.5, Phase.CONSERVATION: 0.3, Phase.DECLINING: 0.1}


class Mode(StrEnum):
    WAKING = "waking"
    DREAMING = "dreaming"
    DYING = "dying"
    DEAD = "dead"


class Pad(Struct, frozen=True):
    pleasure: Signed
    arousal: Signed
    dominance: Signed


class Probe(Struct, frozen=True, omit_defaults=True):
    name: str
    severity: Word | None = None  # none, low, high
    value: float | None = None
    threshold: float | None = None
    detail: str | None = None

    @property
    def fired(self) -> bool:
        return self.severity not in (None, "none")
