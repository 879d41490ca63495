"""Any record as flat, named values: for search, comparison and export."""

import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Final

from msgspec import Struct
from msgspec.structs import asdict

from golem.amounts import format_price

MAX_LISTED: Final = 12
TIME_FIELD: Final = re.compile(r"(.*_)?(at|since|until|as_of)")


def _members(item: object) -> dict[str, object] | None:
    if isinstance(item, Struct):
        return asdict(item)
    if is_dataclass(item):
        return {field.name: getattr(item, field.name) for field in fields(item)}
    if isinstance(item, tuple) and hasattr(item, "_asdict"):
        return dict(item._asdict())
    return {str(name): value for name, value in item.items()} if isinstance(item, dict) else None


def _plain(value: object) -> object:
    if (members := _members(value)) is not None:
        return " ".join(str(_plain(member)) for member in members.values() if member not in (None, "", ()))
    if isinstance(value, tuple | list):
        return ", ".join(str(_plain(member)) for member in value[:MAX_LISTED]) + "…" * (
            len(value) > MAX_LISTED
        )
    return value


def fields_of(item: object) -> dict[str, object]:
    members = _members(item)
    return {"value": _plain(item)} if members is None else {name: _plain(v) for name, v in members.items()}


def fact_of(name: str, value: object, date: Callable[[float], str]) -> str:
    """A field as a person would write it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return date(value) if TIME_FIELD.fullmatch(name) else format_price(value)
    return str(value)
