"""The kinds of value in what a Golem sends. These annotations drive both the decoder and the schemas."""

from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct

MAX_PROSE_CHARS = 20_000
MAX_ID_CHARS = 200
MAX_POSITIONS = 20_000


def words(*known: str) -> Meta:
    """Marks an open set of names: read as lower_snake_case, and one that we don't know is kept."""
    return Meta(examples=list(known) or None, extra={"kind": "word", "known": known})


Word = Annotated[str, words()]
Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_CHARS, extra={"kind": "id"})]
# It keeps its line breaks; a plain `str` is one line.
Prose = Annotated[str, Meta(max_length=MAX_PROSE_CHARS, extra={"kind": "prose"})]
# Unix seconds once decoded: on the Golem's clock in events, on ours in the state and in answers.
Time = Annotated[float, Meta(extra={"kind": "time"}, extra_json_schema={"format": "unix-milliseconds"})]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Signed = Annotated[float, Meta(ge=-1, le=1)]
Count = Annotated[int, Meta(ge=0)]
Tier = Annotated[int, Meta(ge=0, le=3, extra={"kind": "tier"}, extra_json_schema={"format": "tier"})]
Amount = Decimal  # exact, whether it was sent as text or as a number
Json = dict[str, Any]  # a free-form object, bounded and inert

Side = Annotated[str, words("buy", "sell")]
Direction = Annotated[str, words("long", "short")]
Effect = Annotated[str, words("opens", "reduces")]
TradingWord = Annotated[str, words("active", "halted", "stopped")]

# For lists.
OLDEST_FIRST = Meta(extra={"oldest_first": True})  # past a limit it keeps its end
POSITIONS = Meta(max_length=MAX_POSITIONS)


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


class Pad(Struct, frozen=True, gc=False):
    pleasure: Signed
    arousal: Signed
    dominance: Signed


class Probe(Struct, frozen=True, omit_defaults=True, gc=False):
    also_named: ClassVar = {"probe": "name"}

    name: str
    severity: Word | None = None  # none, low, high
    value: float | None = None
    threshold: float | None = None
    detail: str | None = None

    @property
    def fired(self) -> bool:
        return self.severity not in (None, "none")
