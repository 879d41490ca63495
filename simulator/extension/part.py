"""What one area of the extension hands to the mount, and the helpers that its handlers share."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

from simulator.errors import Refusal
from simulator.model.golem import TYPICAL_TICK_SECONDS, Golem
from simulator.model.records import Entry, Json, Pad, Tick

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


def facts(named: Mapping[str, str | float]) -> list[Json]:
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


def tick_ref(tick: Tick) -> Json:
    return ref("tick", tick.number, f"tick {tick.number}")


def entry_ref(entry: Entry) -> Json:
    return ref("entry", entry.id, entry.title)


def moment(at: float, text: str, kind: str = "", **more: Any) -> Json:
    return {"at": ms(at), "text": text, "kind": kind, **more}


def pad_json(pad: Pad) -> Json:
    return {
        name: round(axis, 3) for name, axis in zip(("pleasure", "arousal", "dominance"), pad, strict=True)
    }


def feeling(emotion: str, pad: Pad, **more: Any) -> Json:
    intensity = min(1.0, sum(axis * axis for axis in pad) ** 0.5 / 1.3)
    return {"emotion": emotion.lower(), "intensity": round(intensity, 3), "pad": pad_json(pad), **more}


def spark(values: Iterable[float]) -> list[float]:
    return [round(value, 4) for value in values]


def dice(golem: Golem, *about: object) -> Random:
    """The same draws whenever it is asked, so that looking at a Golem never changes it."""
    return Random("/".join(map(str, (golem.seed, *about))))


def ticks_ago(golem: Golem, ticks: float) -> float:
    return golem.now - golem.real(ticks * TYPICAL_TICK_SECONDS)


def time_of(golem: Golem, tick: int) -> float:
    """Counted from its last tick, not from now, so that two requests between ticks get one answer."""
    if not golem.ticks:
        return golem.now
    last = golem.ticks[-1]
    return last.at + golem.real((tick - last.number) * TYPICAL_TICK_SECONDS)
