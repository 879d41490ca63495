"""Checks an agent's arguments and gives them their form on the wire. An error names the argument."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from difflib import get_close_matches
from numbers import Real
from typing import Any

MAX_TEXT_CHARS = 200
MAX_PROSE_CHARS = 8000
MAX_MAGNITUDE = 1e30
MAX_DIGITS = 80

Json = dict[str, Any]
Amount = str | int | float | Decimal
Time = float | datetime
Check = Callable[[Any], Any]

_DECIMAL = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII).fullmatch
_ENCODE = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def encode(body: object) -> bytes:
    return _ENCODE(body).encode()


def amount(value: Any) -> str:
    """Exact decimal text. A float is taken as it prints, so 0.1 is 0.1."""
    if type(value) in (float, int) and -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE:
        return str(value)
    if isinstance(value, bool) or not isinstance(value, (str, float, int, Decimal, Real)):
        raise TypeError("must be a number or decimal text")
    digits = str(value)
    if len(digits) > MAX_DIGITS or not _DECIMAL(digits) or abs(float(digits)) > MAX_MAGNITUDE:
        raise ValueError('must be a finite number, such as 0.1 or "0.1"')
    return digits


def size(value: Any) -> str:
    digits = amount(value)
    if digits[0] == "-" and float(digits):
        raise ValueError("must not be negative; `side` gives the direction")
    return digits


def number(value: Any) -> float:
    return float(amount(value))


def fraction(value: Any) -> float:
    if not 0 <= (share := number(value)) <= 1:
        raise ValueError("must be from 0 to 1")
    return share


def flag(value: Any) -> bool:
    if value not in (True, False):
        raise TypeError("must be True or False")
    return bool(value)


def text(value: Any) -> str:
    """A name or an id, which is refused rather than cut."""
    if isinstance(value, bool) or not isinstance(value, (str, int)):
        raise TypeError("must be text")
    if not 0 < len(name := str(value)) <= MAX_TEXT_CHARS:
        raise ValueError(f"must have 1 to {MAX_TEXT_CHARS} characters")
    return name


def prose(value: Any) -> str:
    """Free text. A long one is cut and marked, since a wordy reason must not cost a trade its record."""
    if not isinstance(value, str):
        raise TypeError("must be text")
    return value if len(value) <= MAX_PROSE_CHARS else value[: MAX_PROSE_CHARS - 1] + "…"


def moment(value: Any) -> int:
    """Unix milliseconds."""
    if isinstance(value, datetime):
        if value.tzinfo is None:
            raise ValueError("must have a time zone")
        return round(value.timestamp() * 1000)
    if not isinstance(value, (int, float)) or not math.isfinite(value) or not 1e8 < value < 1e11:
        raise ValueError("must be Unix seconds, or a datetime with a time zone")
    return round(value * 1000)


def one_of(*known: str) -> Check:
    def check(value: Any) -> str:
        if not isinstance(value, str) or value.lower() not in known:
            raise ValueError(f"must be {' or '.join(map(repr, known))}")
        return value.lower()

    return check


def checked(name: str, check: Check, value: Any) -> Any:
    try:
        return check(value)
    except (TypeError, ValueError) as error:
        raise _named(name, value, error) from None


def _named(name: str, value: Any, error: Exception) -> Exception:
    return type(error)(f"{name} {error}, not {value!r:.60}")


class Shape:
    """The fields of one kind of record. `renamed` gives those that the wire calls something else."""

    def __init__(self, required: str, renamed: Mapping[str, str] | None = None, /, **checks: Check) -> None:
        self._required = required.split()
        self._fields = {name: ((renamed or {}).get(name, name), check) for name, check in checks.items()}

    def read(self, given: Mapping[str, Any], where: str = "") -> Json:
        if not isinstance(given, (dict, Mapping)):
            raise TypeError(f"{where.rstrip('.')} must be a dict, not {given!r:.60}")
        record, fields = {}, self._fields
        try:
            for name, value in given.items():
                key, check = fields[name]
                if value is not None:
                    record[key] = check(value)
        except KeyError:
            near = get_close_matches(str(name), fields, 1) or fields
            raise TypeError(f"{where}{name} is not a field; use {', '.join(near)}") from None
        except (TypeError, ValueError) as error:
            raise _named(where + name, value, error) from None
        for name in self._required:
            if given.get(name) is None:
                raise TypeError(f"{where}{name} is required")
        return record

    def read_all(self, items: Iterable[Mapping[str, Any]], name: str) -> list[Json]:
        if type(items) is not list and (isinstance(items, (str, Mapping)) or not isinstance(items, Iterable)):
            raise TypeError(f"{name} must be a list of dicts, not {items!r:.60}")
        return [self.read(item, f"{name}[{index}].") for index, item in enumerate(items)]


_LONG_OR_SHORT = one_of("long", "short")

FILL = Shape(
    "asset side amount price",
    {"id": "fill_id", "at": "filled_at"},
    id=text,
    asset=text,
    side=one_of("buy", "sell"),
    amount=size,
    price=amount,
    fee=amount,
    pnl=amount,
    unit=text,
    reason=prose,
    effect=one_of("opens", "reduces"),
    at=moment,
    venue=text,
    tx_hash=text,
    leverage=size,
    position_id=text,
    position_side=_LONG_OR_SHORT,
    position_tag=prose,
    opened_at=moment,
    closes=flag,
    liquidated=flag,
)
TRANSFER = Shape("amount", {"id": "transfer_id"}, id=text, amount=amount, unit=text, reason=prose)
POSITION = Shape(
    "asset size",
    {"venue": "protocol"},
    id=text,
    asset=text,
    side=_LONG_OR_SHORT,
    size=size,
    entry_price=amount,
    price=amount,
    value=amount,
    pnl=amount,
    pnl_ratio=number,
    leverage=size,
    stop_price=amount,
    liquidation_price=amount,
    opened_at=moment,
    tag=prose,
    venue=text,
)
FIGURES = Shape("nav", {"nav": "nav_amount"}, nav=amount, cash=amount, prices_frozen_since=moment)
PREDICTION = Shape(
    "domain confidence",
    {"id": "prediction_id", "low": "interval_low", "high": "interval_high"},
    id=text,
    domain=text,
    confidence=fraction,
    low=number,
    high=number,
    resolves_at=moment,
)
CANDLE = Shape(
    "at open high low close", at=moment, open=number, high=number, low=number, close=number, volume=number
)
LOG_LINE = Shape("at text", id=text, at=moment, text=prose, level=text, source=text)
LOCK = Shape("asset", asset=text, until=moment, side=_LONG_OR_SHORT, reason=prose)
