"""Parses a Golem's JSON, forgiving what can be forgiven, to a depth that the stack always has room for."""

import json
from itertools import accumulate
from typing import Any

import msgspec

# Counted here, not left to `RecursionError`: any library may lift that limit past the end of the C stack.
MAX_NESTING = 200

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # as signed bytes: one down, one up
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))


class TooDeep(ValueError):
    pass


def parse_json(raw: bytes | str) -> Any:
    """Raises only `ValueError`."""
    if _is_too_deep(raw.encode(errors="replace") if isinstance(raw, str) else raw):
        raise TooDeep
    try:
        return msgspec.json.decode(raw)
    except (msgspec.DecodeError, UnicodeError):
        # Slower, but a NaN, an absurd number, a stray byte or half a surrogate pair then costs one field.
        text = raw.decode("utf-8-sig", "replace") if isinstance(raw, bytes) else raw
        return json.loads(text, parse_int=lambda digits: int(digits) if len(digits) < 40 else float(digits))


def _is_too_deep(raw: bytes) -> bool:
    if raw.count(b"[") + raw.count(b"{") <= MAX_NESTING:
        return False
    marks = raw.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STEPS, _NOT_STRUCTURE)
    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    return max(accumulate(memoryview(outside_strings).cast("b")), default=0) > MAX_NESTING
