"""Moments that the creature reacts to once, found by comparing a state with the one before."""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import Final, TypeVar

from app.spectre.emotions import Emotion, Strength, emotion_of
from app.spectre.targets import DeclineStage, stage_of
from golem.state import GolemState, Prediction
from golem.state.kinds import is_agent
from golem.state.records import Record
from golem.values import Mode

# A replay after an outage brings old records. They are history, and startle nobody.
FRESH_SECONDS: Final = 10.0
RECORDS_SEARCHED: Final = 8

R = TypeVar("R", bound=Record)


class Cue(IntEnum):
    APPEARED = auto()  # the first word from a Golem that we were waiting for
    DIED = auto()
    WOKE = auto()
    SURPRISED = auto()
    TERRIFIED = auto()
    MARKER = auto()
    COGITO = auto()
    PHI_PEAK = auto()
    MOMENTUM = auto()
    SENSED = auto()
    DECIDED = auto()
    ACTED = auto()
    REFLECTED = auto()
    HIT = auto()
    MISS = auto()
    VIOLATION = auto()
    CORRECTED = auto()
    INTEGRATED = auto()  # something dreamt has proved true


# A tick's events may arrive in one burst, so each stage waits until the earlier ones have been seen.
_WAITS_FOR: Final = {
    Cue.DECIDED: ((Cue.SENSED, 0.8),),
    Cue.ACTED: ((Cue.DECIDED, 0.6),),
    Cue.REFLECTED: ((Cue.DECIDED, 1.0), (Cue.ACTED, 2.5)),
}
# The least time between two of a kind, so that a busy Golem does not strobe.
_SPACING: Final = {
    **dict.fromkeys((Cue.HIT, Cue.MISS), 6.0),
    **dict.fromkeys((Cue.DECIDED, Cue.ACTED, Cue.REFLECTED), 4.0),
    Cue.COGITO: math.inf,
}
_NEVER: Final = dict.fromkeys(Cue, math.inf)


class Cues:
    """When each cue last fired."""

    def __init__(self) -> None:
        self._at: dict[Cue, float] = {}

    def fire(self, cue: Cue, now: float) -> None:
        if cue in self._at and abs(now - self._at[cue]) < _SPACING.get(cue, 1.0):
            return
        waits = (self._at.get(earlier, -math.inf) + wait for earlier, wait in _WAITS_FOR.get(cue, ()))
        self._at[cue] = max(now, min(max(waits, default=now), now + 4))

    def ages(self, now: float) -> "Ages":
        ages = Ages(_NEVER)
        ages.update((cue, now - at) for cue, at in self._at.items() if at <= now)
        return ages


class Ages(dict[Cue, float]):
    """Seconds since each cue; for ever, for one that has not fired."""

    def __missing__(self, cue: Cue) -> float:
        return math.inf


def cues_between(old: GolemState, new: GolemState, now: float) -> Iterator[Cue]:
    if new.mode is not old.mode:
        if new.mode is Mode.DEAD and now - (new.death.died_at or 0) < FRESH_SECONDS:
            yield Cue.DIED
        elif old.mode is Mode.DREAMING:
            yield Cue.WOKE
    if new.mood is not old.mood:
        yield from _mood_cues(old, new)
    if new.heartbeat is not old.heartbeat or new.ticks is not old.ticks:
        before = _tick_cues(old) if old.tick == new.tick else []
        yield from (cue for cue in _tick_cues(new) if cue not in before)
    if is_agent(new) and _arrivals(old.trades, new.trades, now):
        yield Cue.ACTED
    if _arrivals(old.markers, new.markers, now):
        yield Cue.MARKER
    if any(entry.fields.get("visible") for entry in _arrivals(old.corrections, new.corrections, now)):
        yield Cue.CORRECTED
    if new.predictions is not old.predictions and (resolved := _latest_resolved(new)):
        earlier = _latest_resolved(old)
        if (earlier is None or earlier.id != resolved.id) and now - (resolved.closed_at or 0) < FRESH_SECONDS:
            yield Cue.HIT if resolved.within_interval else Cue.MISS
    if old.dream.active_hypotheses is not None and _proven(new) - _proven(old):
        yield Cue.INTEGRATED


def _mood_cues(old: GolemState, new: GolemState) -> Iterator[Cue]:
    before, after = emotion_of(old.mood), emotion_of(new.mood)
    if after[0] is Emotion.SURPRISE and before[0] is not Emotion.SURPRISE:
        yield Cue.SURPRISED
    if after == (Emotion.FEAR, Strength.INTENSE) != before:
        yield Cue.TERRIFIED
    trigger = (new.mood.trigger or "").lower().replace("-", "_").replace(" ", "_")
    if new.mood.trigger != old.mood.trigger and trigger in ("self_evaluation", "cogito"):
        yield Cue.COGITO


def _tick_cues(state: GolemState) -> list[Cue]:
    """How far the present tick has come."""
    if state.tick is None:
        return []
    stage = stage_of(state)
    tick = state.ticks[-1] if state.ticks and state.ticks[-1].tick == state.tick else None
    acted = tick is not None and bool(tick.actions_taken)
    thought = bool(tick.tier if tick else state.heartbeat.tier)
    reached = {
        Cue.SENSED: True,
        Cue.DECIDED: thought,
        Cue.ACTED: acted or stage is DeclineStage.ACTING,
        Cue.REFLECTED: thought and (stage is DeclineStage.REFLECTING or (tick is not None and tick.complete)),
        Cue.VIOLATION: acted and tick is not None and tick.suppressed is not None,
    }
    return [cue for cue, has in reached.items() if has]


def _arrivals(old: Sequence[R], new: Sequence[R], now: float) -> list[R]:
    if new is old:
        return []
    seen = {record.id for record in old[-RECORDS_SEARCHED:]}
    return [each for each in new[-RECORDS_SEARCHED:] if each.id not in seen and now - each.at < FRESH_SECONDS]


def _latest_resolved(state: GolemState) -> Prediction | None:
    resolved = (each for each in reversed(state.predictions) if each.within_interval is not None)
    return max(resolved, key=lambda each: each.closed_at or 0, default=None)


def _proven(state: GolemState) -> set[str]:
    hypotheses = state.dream.active_hypotheses or ()
    return {each.description for each in hypotheses if each.validated or each.status == "validated"}
