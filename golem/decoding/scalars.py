"""Readers of single untrusted JSON values. A JSON number with a fraction arrives as a `Decimal`."""

from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from golem.decoding.reading import DecodeRun, Unreadable
from golem.text import fold, inert
from golem.values import MAX_ID_CHARS, MAX_PROSE_CHARS

MAX_MAGNITUDE = 1e30  # room for token amounts in their smallest unit, with none for overflow
MAX_INTEGER = 2**53  # what every JSON reader and database holds exactly
MAX_DECIMAL_PLACES = 60
MAX_SHARED_CHARS = 160
ROUNDING = 0.01  # how far outside its range a value may stray and be pulled back

# Seconds and milliseconds are told apart by size: 1e11 is the year 5138 in one, and 1973 in the other.
_EARLIEST_TIME, _LATEST_TIME = 1e8, 1e11
_NUMBERS = frozenset({Decimal, float, int, str})  # decimal types are commonly serialised as text
_first_copy = lru_cache(maxsize=8192)(str)  # `sys.intern` keeps a text for ever in some versions of Python


def number(value: Any, reading: DecodeRun) -> float:
    if type(value) not in _NUMBERS:
        raise Unreadable("is not a number")
    try:
        result = float(value)
    except (ValueError, OverflowError):
        raise Unreadable("is not a number") from None
    if -MAX_MAGNITUDE <= result <= MAX_MAGNITUDE:
        return result
    raise Unreadable("is not a finite number")


def amount(value: Any, reading: DecodeRun) -> Decimal:
    """Read an amount, with every digit that was sent."""
    size = number(value, reading)
    text = str(value)
    try:
        result = Decimal(text)
    except ArithmeticError:
        raise Unreadable("is not a number") from None
    if len(text) > 30 or abs(size) < 1e-25:  # nothing else can have too many places
        exponent = int(result.as_tuple().exponent)
        if exponent < -MAX_DECIMAL_PLACES:
            raise Unreadable(f"has over {MAX_DECIMAL_PLACES} decimal places")
        if exponent > 0 and not result:
            return Decimal(0)
    return result


def integer(value: Any, reading: DecodeRun) -> int:
    result: int = value if type(value) is int else round(number(value, reading))
    if -MAX_INTEGER <= result <= MAX_INTEGER:
        return result
    raise Unreadable("is too large")


def counter(value: Any, reading: DecodeRun) -> int:
    result = integer(value, reading)
    if result < 0:
        raise Unreadable("is negative")
    return result


def flag(value: Any, reading: DecodeRun) -> bool:
    if type(value) is not bool:
        raise Unreadable("is not true or false")
    return value


def line(value: Any, reading: DecodeRun) -> str:
    return _shared(inert(value if type(value) is str else _text(value, reading)))


def prose(value: Any, reading: DecodeRun) -> str:
    return _shared(inert(_text(value, reading), MAX_PROSE_CHARS, lines=True))


def identifier(value: Any, reading: DecodeRun) -> str:
    """Read an id. It is never cut, since two ids could then read as one."""
    sent = _text(value, reading)
    if len(sent) > MAX_ID_CHARS or not (text := inert(sent)):
        raise Unreadable(f"is not an id of 1 to {MAX_ID_CHARS} characters")
    return _shared(text)


def word(value: Any, reading: DecodeRun) -> str:
    if type(value) is not str:
        value = _text(next(iter(value)) if type(value) is dict and len(value) == 1 else value, reading)
    return fold(value)


def tier(value: Any, reading: DecodeRun) -> int:
    if type(value) is Decimal or type(value) is float:
        value = integer(value, reading)
    digit = word(value, reading).removeprefix("tier").removeprefix("t")[:2].rstrip("_")
    if digit not in ("0", "1", "2", "3"):
        raise Unreadable("is not T0 to T3")
    return int(digit)


def moment(value: Any, reading: DecodeRun) -> float | None:
    """Read Unix seconds from milliseconds, seconds or ISO 8601. Zero, and its like, mean "never".

    Text that is a number is that number, never a date written without dashes.
    """
    if type(value) is int and 10**11 <= value < 10**14:  # as documented, and so by far the commonest
        return value / 1000 + reading.clock_offset
    if type(value) is str and value[4:5] == "-":
        seconds = _iso_seconds(value, reading)
    else:
        try:
            seconds = number(value, reading)
        except Unreadable:
            seconds = _iso_seconds(value, reading)
        seconds = seconds / 1000 if seconds >= _LATEST_TIME else seconds
    if not 0 <= seconds < _LATEST_TIME:
        raise Unreadable("is not a time in Unix milliseconds")
    return round(seconds, 3) + reading.clock_offset if seconds >= _EARLIEST_TIME else None


def _shared(text: str) -> str:
    """One object for a short text that keeps coming. Its copies would be a sixth of a state."""
    return _first_copy(text) if len(text) <= MAX_SHARED_CHARS else text


def _iso_seconds(value: Any, reading: DecodeRun) -> float:
    try:
        parsed = datetime.fromisoformat(value)
        if parsed.tzinfo is None:
            parsed, reading.zoneless = parsed.replace(tzinfo=UTC), True
            if reading.hints:
                reading.hints.zoneless = inert(value)
        return parsed.timestamp()
    except (TypeError, ValueError, OverflowError):
        raise Unreadable("is not a time") from None


def _text(value: Any, reading: DecodeRun) -> str:
    kind = type(value)
    if kind is str:
        return str(value)
    if kind in _NUMBERS:  # ids are numbers in some dialects
        number(value, reading)
        return str(value)
    if kind is dict and len(value) == 1:
        # A Rust enum's variant that carries data, as in {"Economic": {"balance": 0}}.
        ((name, data),) = value.items()
        return f"{name}: {data}" if type(data) is str else str(name)
    raise Unreadable("is not text")
