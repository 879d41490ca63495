"""The small types that every body is made of. Their annotations drive the decoder and the schemas."""

from decimal import Decimal
from typing import Annotated

from msgspec import Meta, Struct

MAX_PROSE_CHARS = 20_000
MAX_ID_CHARS = 200


def words(*known: str) -> Meta:
    """Marks an open set of names: read as lower_snake_case, and one that we don't know is kept."""
    return Meta(examples=list(known), extra={"word": True})


# Unix milliseconds on the wire; Unix seconds on our clock once decoded.
Time = Annotated[float, Meta(description="Unix milliseconds", extra={"time": True})]
Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_CHARS)]
Prose = Annotated[str, Meta(max_length=MAX_PROSE_CHARS, extra={"prose": True})]  # keeps its line breaks
Unit = Annotated[float, Meta(ge=0, le=1)]
Signed = Annotated[float, Meta(ge=-1, le=1)]
Amount = Decimal  # exact; decimal text on the wire
Count = Annotated[int, Meta(ge=0)]
Tier = Annotated[int, Meta(ge=0, le=3)]
Word = Annotated[str, words()]
Phase = Annotated[str, words("thriving", "stable", "conservation", "declining", "terminal")]
Severity = Annotated[str, words("none", "low", "high")]
Risk = Annotated[str, words("low", "medium", "high", "critical")]
Spark = tuple[float, ...]  # evenly spaced readings, oldest first


class Record(Struct, frozen=True, kw_only=True):
    """Part of a body. A field without a default is required; `None` is always "not reported"."""


class Point(Struct, frozen=True, array_like=True):
    """One reading of a history, sent as `[at, value]`."""

    at: Time
    value: float


History = tuple[Point, ...]  # oldest first


class Pad(Record, frozen=True, kw_only=True):
    pleasure: Signed
    arousal: Signed
    dominance: Signed


class Feeling(Record, frozen=True, kw_only=True):
    emotion: Word
    intensity: Unit | None = None
    pad: Pad | None = None
    trigger: str = ""
    at: Time | None = None


class Share(Record, frozen=True, kw_only=True):
    """A named part of a whole, in the whole's unit."""

    name: str
    value: float
    note: str = ""


class Fact(Record, frozen=True, kw_only=True):
    """A labelled value that is shown as it was written."""

    name: str
    value: str


RefKind = Annotated[
    str,
    words(
        *("tick", "trade", "permit", "position", "protocol", "probe", "entry", "heuristic", "dream"),
        *("pattern", "peer", "bloodstain", "listing", "life", "achievement", "setting"),
    ),
]


class Ref(Record, frozen=True, kw_only=True):
    """A link to something that has a view of its own. A tick's id is its number."""

    kind: RefKind
    id: Id
    label: str = ""


class Moment(Record, frozen=True, kw_only=True):
    """One line of a timeline."""

    at: Time
    text: str
    tick: Count | None = None
    kind: Word = ""
    value: float | None = None
    ref: Ref | None = None
