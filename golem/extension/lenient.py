"""Turns untrusted JSON into Structs, keeping whatever can be kept.

A bad optional field takes its default and a bad item leaves its list; only a body whose own
required fields are bad is refused. The shape comes from the Struct's annotations.
"""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any

from msgspec import inspect as shapes

from golem.text import MAX_LINE_CHARS, fold, inert
from golem.untrusted_json import parse_json

MAX_BODY_BYTES = 2_000_000
MAX_ITEMS = 2000  # in any one list
MAX_DEPTH = 12  # records within records
MAX_MAGNITUDE = 1e15
MAX_NOTES = 20
LATEST_TIME = 1e11  # the year 5138 in seconds, and 1973 in milliseconds: tells the two apart


class BodyError(ValueError):
    """Nothing usable was sent. The message says what is wrong."""


@dataclass(slots=True)
class Reading:
    """One decoding: the clock correction going in, and what had to be left out coming back."""

    clock_offset: float = 0.0  # our clock minus the Golem's, in seconds
    dropped: int = 0
    notes: list[str] = field(default_factory=list)
    depth: int = 0

    def drop(self, why: str) -> None:
        self.dropped += 1
        if len(self.notes) < MAX_NOTES:
            self.notes.append(why)


Reader = Callable[[Any, Reading], Any]


def load(raw: bytes | str) -> Any:
    """The JSON in a reply, as it came."""
    if len(raw) > MAX_BODY_BYTES:
        raise BodyError(f"the body is over {MAX_BODY_BYTES:,} bytes; the Golem should page it")
    try:
        return parse_json(raw)
    except ValueError:
        raise BodyError("the body is not JSON that we can read") from None


def parse(raw: bytes | str) -> Any:
    """The JSON in a reply, out of its `{ok, data}` wrapper if it has one."""
    body = load(raw)
    if isinstance(body, dict) and body.get("ok") is False:
        error = body.get("error")
        said = error.get("message") or error.get("code") if isinstance(error, dict) else error
        raise BodyError(inert(said) if isinstance(said, str) else "the Golem sent an error")
    if isinstance(body, dict) and body.get("ok") is True and "data" in body:
        return body["data"]
    return body


def convert(value: Any, into: Any, reading: Reading) -> Any:
    return _reader_of(into)(value, reading)


@cache
def _reader_of(kind: Any) -> Reader:
    return _reader(shapes.type_info(kind), {})


def _reader(shape: shapes.Type, made: dict[Any, Reader]) -> Reader:
    extra: dict[str, Any] = {}
    if isinstance(shape, shapes.Metadata):
        extra, shape = shape.extra or {}, shape.type
    match shape:
        case shapes.StrType():
            return _text_reader(shape, extra)
        case shapes.FloatType() if extra.get("time"):
            return _read_time
        case shapes.FloatType() | shapes.IntType():
            return _number_reader(shape)
        case shapes.DecimalType():
            return _read_amount
        case shapes.BoolType():
            return _read_flag
        case shapes.VarTupleType():
            return _list_reader(_reader(shape.item_type, made))
        case shapes.UnionType():
            # Only `X | None` is used, and a null never reaches a field's reader.
            (present,) = (member for member in shape.types if not isinstance(member, shapes.NoneType))
            return _reader(present, made)
        case shapes.StructType():
            return made.get(shape.cls) or _record_reader(shape, made)
    raise TypeError(f"no lenient reader for {shape}")


def _text_reader(shape: shapes.StrType, extra: dict[str, Any]) -> Reader:
    limit = shape.max_length or MAX_LINE_CHARS

    def read(value: Any, reading: Reading) -> str:
        if isinstance(value, int | float) and not isinstance(value, bool):
            _number(value)
            value = str(value)
        if not isinstance(value, str):
            raise BodyError("is not text")
        if extra.get("word"):
            return fold(value)
        text = inert(value, limit, lines=bool(extra.get("prose")))
        if shape.min_length and (not text or len(value) > limit):
            raise BodyError(f"is not an id of 1 to {limit} characters")
        return text

    return read


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise BodyError("is not a number")
    try:
        number = float(value)
    except (ValueError, OverflowError):
        raise BodyError("is not a number") from None
    if not abs(number) <= MAX_MAGNITUDE:
        raise BodyError("is not a finite number")
    return number


def _number_reader(shape: shapes.FloatType | shapes.IntType) -> Reader:
    low = -math.inf if shape.ge is None else shape.ge
    high = math.inf if shape.le is None else shape.le
    kind = int if isinstance(shape, shapes.IntType) else float

    def read(value: Any, reading: Reading) -> float:
        number = _number(value)
        if not low <= number <= high:
            # Rounding error is forgiven. More is not clamped: 87 meant as a percentage is not 1.
            held = min(max(number, low), high)
            if abs(held - number) > 0.01:
                raise BodyError("is out of range")
            number = held
        return kind(number)

    return read


def _read_amount(value: Any, reading: Reading) -> Decimal:
    _number(value)
    return Decimal(str(value))


def _read_time(value: Any, reading: Reading) -> float:
    if isinstance(value, str):
        with contextlib.suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(value)
            value = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    number = _number(value)
    seconds = number / 1000 if number >= LATEST_TIME else number
    if not 0 < seconds < LATEST_TIME:
        raise BodyError("is not a time")
    return seconds + reading.clock_offset


def _read_flag(value: Any, reading: Reading) -> bool:
    if not isinstance(value, bool):
        raise BodyError("is not true or false")
    return value


def _list_reader(read_item: Reader) -> Reader:
    def read(value: Any, reading: Reading) -> tuple[Any, ...]:
        if not isinstance(value, list):
            raise BodyError("is not a list")
        if len(value) > MAX_ITEMS:
            reading.drop(f"a list of {len(value):,} was cut to {MAX_ITEMS:,}")
        items = []
        for item in value[:MAX_ITEMS]:
            try:
                items.append(read_item(item, reading))
            except BodyError as error:
                reading.drop(f"an item {error}")
        return tuple(items)

    return read


def _record_reader(shape: shapes.StructType, made: dict[Any, Reader]) -> Reader:
    fields: list[tuple[str, str, bool, Reader]] = []
    cls: Any = shape.cls
    title = cls.__name__
    build = getattr(cls, "__origin__", cls)

    def read(value: Any, reading: Reading) -> Any:
        if isinstance(value, list) and shape.array_like:
            value = {key: item for (_, key, _, _), item in zip(fields, value, strict=False)}
        if not isinstance(value, dict):
            raise BodyError(f"is not an object ({title})")
        if reading.depth >= MAX_DEPTH:
            raise BodyError(f"is nested more than {MAX_DEPTH} deep")
        found = {}
        reading.depth += 1
        try:
            for name, key, required, read_field in fields:
                item = value.get(key)
                if item is None:
                    if required:
                        raise BodyError(f"lacks {title}.{key}")
                    continue
                try:
                    found[name] = read_field(item, reading)
                except BodyError as error:
                    if required:
                        raise BodyError(f"has a {title}.{key} that {error}") from None
                    reading.drop(f"{title}.{key} {error}")
        finally:
            reading.depth -= 1
        return build(**found)

    made[shape.cls] = read  # before its fields, so that a tree can refer to itself
    fields.extend((f.name, f.encode_name, f.required, _reader(f.type, made)) for f in shape.fields)
    return read
