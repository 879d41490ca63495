"""Figures and times as people read them. What is unknown is a dash, never a zero."""

from datetime import datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import Final

from golem.amounts import USD, format_amount
from golem.times import format_duration

UNKNOWN: Final = "—"
MINUTE: Final = 60
HOUR: Final = 3600
DAY: Final = 86400
_LAST_SECOND: Final = 253_402_000_000  # late in the year 9999, past which no date can be written


def number(value: float | None, decimals: int = 0, *, signed: bool = False) -> str:
    if value is None:
        return UNKNOWN
    if abs(value) >= 1e15:
        return f"{value:.3g}"
    return f"{value:{'+' if signed else ''}z,.{decimals}f}"


def money(value: Decimal | float | None, *, signed: bool = False) -> str:
    """Dollars. A small sum keeps its figures, so that it doesn't read as free."""
    return format_amount(value, USD, signed=signed)


def percent(share: float | None, decimals: int = 0, *, signed: bool = False) -> str:
    return UNKNOWN if share is None else number(share * 100, decimals, signed=signed) + "%"


def compact(value: float | None) -> str:
    """Three or four figures with a suffix, for axes and counts: 12.4k, 3.1M, 0.0042."""
    if value is None:
        return UNKNOWN
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e4, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / (1e3 if suffix == 'k' else size):.4g}{suffix}"
    return number(value) if 1000 <= abs(value) < 1e4 else f"{value:z.3g}"


@lru_cache(maxsize=1024)
def duration(seconds: float | None, parts: int = 2) -> str:
    """Write a duration in its largest units: 8s, 4m 10s, 28d 4h, and from 1,000 days on in years."""
    if seconds is None:
        return UNKNOWN
    if seconds >= 1000 * DAY:
        return f"{compact(seconds / (365 * DAY))}y"
    return format_duration(seconds, parts=parts)


def hours(count: float | None) -> str:
    return duration(None if count is None else count * HOUR)


def ago(at: float | None, now: float) -> str:
    return UNKNOWN if at is None else f"{duration(now - at)} ago"


def moment(at: float | None, zone: tzinfo, pattern: str = "%H:%M:%S") -> str:
    if at is None or not 0 <= at < _LAST_SECOND:
        return UNKNOWN
    return _written(int(at), zone, pattern)


@lru_cache(maxsize=2048)
def _written(second: int, zone: tzinfo, pattern: str) -> str:
    return datetime.fromtimestamp(second, zone).strftime(pattern)


def short_hash(text: str | None, keep: int = 4) -> str:
    if not text:
        return UNKNOWN
    return text if len(text) <= 2 * keep + 3 else f"{text[: keep + 2]}…{text[-keep:]}"


def word(name: str | None) -> str:
    """`soft_cap` as `soft cap`."""
    return name.replace("_", " ") if name else UNKNOWN


def count(amount: int, noun: str, plural: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"
