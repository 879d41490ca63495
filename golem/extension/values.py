"""The small types that the extension's bodies are made of."""

from typing import Annotated

from msgspec import Struct

from golem.values import OLDEST_FIRST, Count, Fraction, Id, Pad, Time, Word, words

Phase = Annotated[str, words("thriving", "stable", "conservation", "declining", "terminal")]
Severity = Annotated[str, words("none", "low", "high")]
Risk = Annotated[str, words("low", "medium", "high", "critical")]
Spark = Annotated[tuple[float, ...], OLDEST_FIRST]  # evenly spaced readings


class Record(Struct, frozen=True, kw_only=True, gc=False):
    """Part of a body. A field without a default is required; `None` is always "not reported"."""


class Point(Struct, frozen=True, array_like=True, gc=False):
    """One reading of a history, sent as `[at, value]`."""

    at: Time
    value: float


History = Annotated[tuple[Point, ...], OLDEST_FIRST]


class Feeling(Record, frozen=True, kw_only=True):
    emotion: Word
    intensity: Fraction | None = None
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
