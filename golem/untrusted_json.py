"""Parses a Golem's JSON, forgiving what can be forgiven, to a depth that the stack always has room for."""

import json
from decimal import Decimal
from itertools import accumulate
from typing import Any

import msgspec

# Counted here, not left to `RecursionError`: any library may lift that limit past the end of the C stack.
MAX_NESTING = 200

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # as signed bytes: one down, one up
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))
_decode = msgspec.json.Decoder(float_hook=Decimal).decode


class TooDeep(ValueError):
    pass


def parse_json(raw: bytes | str) -> Any:
    """A number with a fraction is a `Decimal`, so that no digit is lost. Raises only `ValueError`."""
    if _is_too_deep(raw.encode(errors="replace") if isinstance(raw, str) else raw):
        raise TooDeep
    try:
        return _decode(raw)
    except (msgspec.DecodeError, UnicodeError, ArithmeticError):
        # Slower, but a NaN, an absurd number, a stray byte or half a surrogate pair then costs one field.
        text = raw.decode("utf-8-sig", "replace") if isinstance(raw, bytes) else raw
        return json.loads(text, parse_float=_exact, parse_int=_integer)


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) < 40 else float(digits)


def _exact(digits: str) -> Decimal | float:
    try:
        return Decimal(digits)
    except ArithmeticError:  # an exponent too long even for a Decimal
        return float("nan")


def _is_too_deep(raw: bytes) -> bool:
    if raw.count(b"[") + raw.count(b"{") <= MAX_NESTING:
        return False
    marks = raw.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STEPS, _NOT_STRUCTURE)
    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    return max(accumulate(memoryview(outside_strings).cast("b")), default=0) > MAX_NESTING
