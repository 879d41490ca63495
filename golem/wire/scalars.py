"""Reads single untrusted JSON values. Each reader returns a good value or raises `Unreadable`."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import msgspec

from golem.text import fold, inert

MAX_PROSE_CHARS = 8000
MAX_MAGNITUDE = 1e30  # room for token amounts in their smallest unit, with none for overflow
MAX_INTEGER = 2**53  # what every JSON reader and database holds exactly
ROUNDING = 0.01  # how far outside its range a value may stray and be pulled back

# Seconds and milliseconds are told apart by size: 1e11 is the year 5138 in one, and 1973 in the other.
_EARLIEST_TIME, _LATEST_TIME = 1e8, 1e11


class Unreadable(ValueError):
    """The message completes a sentence that starts with the field's name."""


def number(value: Any) -> float:
    # Decimal types are commonly serialised as text.
    if type(value) not in (float, int, str):
        raise Unreadable("is not a number")
    try:
        result = float(value)
    except (ValueError, OverflowError):
        raise Unreadable("is not a number") from None
    if not abs(result) <= MAX_MAGNITUDE:
        raise Unreadable("is not a finite number")
    return result


def amount(value: Any) -> Decimal:
    number(value)
    return Decimal(str(value))


def integer(value: Any) -> int:
    result: int = value if type(value) is int else round(number(value))
    if abs(result) > MAX_INTEGER:
        raise Unreadable("is too large")
    return result


def counter(value: Any) -> int:
    result = integer(value)
    if result < 0:
        raise Unreadable("is negative")
    return result


def fraction(value: Any) -> float:
    return _within(number(value), 0.0)


def signed(value: Any) -> float:
    return _within(number(value), -1.0)


def _within(value: float, low: float) -> float:
    # More than rounding is not clamped: 62 meant as a percentage must not read as full health.
    if not low - ROUNDING <= value <= 1 + ROUNDING:
        raise Unreadable(f"is outside {low:g} to 1")
    return min(max(value, low), 1.0)


def flag(value: Any) -> bool:
    if type(value) is not bool:
        raise Unreadable("is not true or false")
    return value


def line(value: Any) -> str:
    return inert(_text(value))


def prose(value: Any) -> str:
    return inert(_text(value), MAX_PROSE_CHARS, lines=True)


def word(value: Any) -> str:
    return fold(_variant(value))


def tier(value: Any) -> int:
    digit = word(value).removeprefix("tier").removeprefix("t")[:2].rstrip("_")
    if digit not in ("0", "1", "2", "3"):
        raise Unreadable("is not T0 to T3")
    return int(digit)


def moment(value: Any) -> float | None:
    """Unix seconds from ISO-8601 text, seconds or milliseconds. Zero, and its like, mean "never"."""
    if type(value) is str and not value.isdigit():
        try:
            parsed = datetime.fromisoformat(value)
            seconds = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            raise Unreadable("is not a time") from None
    else:
        seconds = number(value)
        if seconds >= _LATEST_TIME:
            seconds /= 1000
    seconds = round(seconds, 3)
    if not 0 <= seconds < _LATEST_TIME:
        raise Unreadable("is not a time")
    return seconds if seconds >= _EARLIEST_TIME else None


def _text(value: Any) -> str:
    kind = type(value)
    if kind is str:
        return str(value)
    if kind is int or kind is float:  # ids are numbers in some dialects
        number(value)
        return str(value)
    if kind is dict and len(value) == 1:
        # A Rust enum's variant that carries data, as in {"Economic": {"balance": 0}}.
        ((name, data),) = value.items()
        return f"{name}: {data}" if type(data) is str else str(name)
    raise Unreadable("is not text")


def _variant(value: Any) -> str:
    return _text(next(iter(value)) if type(value) is dict and len(value) == 1 else value)


def weight(value: Any) -> int:
    """Bytes that a value which has been read takes as JSON."""
    return len(msgspec.json.encode(value))
