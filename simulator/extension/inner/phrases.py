"""Small pieces of JSON that many bodies share."""

from collections.abc import Iterable
from random import Random
from typing import Any

from simulator.extension.part import ms, ref
from simulator.model.golem import TYPICAL_TICK_SECONDS, Golem
from simulator.model.records import Entry, Json, Pad, Tick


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
