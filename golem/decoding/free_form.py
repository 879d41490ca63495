"""Reads an object whose shape we don't know, such as a permit's parameters."""

from decimal import Decimal
from typing import Any

import msgspec

from golem.decoding import scalars
from golem.decoding.reading import DecodeRun, Unreadable
from golem.text import MAX_WORD_CHARS, inert

MAX_DEPTH = 6
MAX_ITEMS = 256  # in one of its lists or objects
MAX_BYTES = 100_000  # room for the longest prose in any script


def weight(value: Any) -> int:
    """Bytes that a value which has been read takes as JSON."""
    return len(msgspec.json.encode(value))


def free_form(path: str, value: Any, reading: DecodeRun) -> dict[str, Any]:
    """The object with its text inert and its size bounded."""
    if type(value) is not dict:
        raise Unreadable("is not an object")
    cleaned: dict[str, Any] = _clean(path, value, reading, MAX_DEPTH, [MAX_BYTES])
    return cleaned


def _clean(path: str, value: Any, reading: DecodeRun, depth: int, room: list[int]) -> Any:
    kind = type(value)
    if kind is dict or kind is list:
        if depth == 0:
            raise Unreadable(f"is nested more than {MAX_DEPTH} deep")
        if len(value) > MAX_ITEMS:
            raise Unreadable(f"has over {MAX_ITEMS} items")
        room[0] -= 2
        if kind is list:
            return [_clean(path, item, reading, depth - 1, room) for item in value]
        names = [inert(key, MAX_WORD_CHARS) for key in value]
        room[0] -= weight(names)
        items = [_clean(path, item, reading, depth - 1, room) for item in value.values()]
        return dict(zip(names, items, strict=True))
    if kind is str:
        value = scalars.prose(value, reading)
    elif kind is int or kind is Decimal or kind is float:
        try:
            number = scalars.number(value, reading)
            value = value if kind is int and abs(value) <= scalars.MAX_INTEGER else number
        except Unreadable as error:
            reading.lose_field(path, f"has a value that {error}")
            value = None
    room[0] -= weight(value) + 1
    if room[0] < 0:
        raise Unreadable(f"is over {MAX_BYTES:,} bytes")
    return value
