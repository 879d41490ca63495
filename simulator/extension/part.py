"""What one area of the extension hands to the mount, and the helpers that its handlers share."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from simulator.errors import Refusal
from simulator.model.records import Json

T = TypeVar("T")
PAGE_ITEMS = 200
TEXT_CHARS = 4000
HISTORY_POINTS = 160

Params = Mapping[str, str]  # the route's placeholders and the query string


@dataclass(frozen=True)
class Done:
    reason: str
    result: Mapping[str, str] = field(default_factory=dict)
    queued: bool = False  # it takes effect later, and the part itself then emits `x.action_done`


@dataclass
class Part:
    """Handlers raise `Refusal`: an error status from a resource, a rejection from an action."""

    resources: dict[str, Callable[[Params], object]] = field(default_factory=dict)  # as in "ticks/{tick}"
    documented: dict[str, Callable[[Params], object]] = field(
        default_factory=dict
    )  # richer "lineage" and so on
    actions: dict[str, Callable[[Json], Done]] = field(default_factory=dict)
    while_dreaming: tuple[str, ...] = ()  # the actions that it takes even then
    while_dying: tuple[str, ...] = ()


def rejected(reason: str) -> Refusal:
    return Refusal("STEER_REJECTED", reason)


def found(thing: T | None, what: str) -> T:
    if thing is None:
        raise Refusal("NOT_FOUND", f"There is no such {what}.")
    return thing


def number(fields: Mapping[str, Any], name: str, default: float | None = None) -> float:
    value = fields.get(name)
    try:
        figure = float(default if value is None else value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        figure = math.nan
    if not math.isfinite(figure):
        raise Refusal("BAD_REQUEST", f"`{name}` must be a number.")
    return figure


def text(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str) or not 0 < len(value.strip()) <= TEXT_CHARS:
        raise Refusal("BAD_REQUEST", f"`{name}` must be text of 1 to {TEXT_CHARS} characters.")
    return value


def ms(at: float | None) -> int | None:
    return None if at is None else int(at * 1000)


def ref(kind: str, id: object, label: str = "") -> Json:
    return {"kind": kind, "id": str(id), "label": label}


def facts(named: Mapping[str, str]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in named.items()]


def shares(named: Mapping[str, float]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in named.items()]


def history(readings: Iterable[tuple[float, float]]) -> list[list[float]]:
    """Oldest first, thinned evenly; the newest reading is always kept."""
    points = list(readings)
    stride = max(1, math.ceil(len(points) / HISTORY_POINTS))
    return [[int(at * 1000), round(value, 6)] for at, value in points[::-stride][::-1]]


def page(items: Sequence[T], params: Params, render: Callable[[T], Json]) -> Json:
    """One page of `items`, which are already in the order to be served."""
    start = max(0, int(number(params, "cursor", 0)))
    end = start + max(1, min(PAGE_ITEMS, int(number(params, "limit", PAGE_ITEMS))))
    return {
        "items": [render(item) for item in items[start:end]],
        "cursor": str(end) if end < len(items) else None,
        "total": len(items),
    }
