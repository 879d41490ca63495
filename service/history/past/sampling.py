"""Decides which of a Golem's views are recorded, and for how long. No I/O: times are arguments."""

import math
from enum import IntEnum
from typing import Final, NamedTuple

from golem.past import THIN_SECONDS, unwatched
from golem.values import Mode
from golem.view import GolemView
from service.history.past.slimming import worth_keeping

IDLE_SECONDS: Final = 60.0  # between two records while nothing changes, to show that it was watched
SAME_SECONDS: Final = 0.02  # changes this close together are one
# A Golem has room for a burst of records, and earns one back at this pace.
BURST: Final = 120
REFILL_SECONDS: Final = 15.0
RESERVED_FOR_TURNS: Final = 20
MAX_LASTING_TURNS: Final = 4  # in each `THIN_SECONDS`, so that a flapping link can't fill a year
MAX_UNWRITTEN: Final = 240  # while the store is slow or down


class Kind(IntEnum):
    FINE = 0  # kept for a week
    THIN = 1  # kept for a year
    TURN = 2  # likewise: its link, halt, mode or phase changed


class Sample(NamedTuple):
    at: float
    kind: Kind
    view: GolemView


def _condition(view: GolemView) -> object:
    return view.link.status, view.trading, view.halt.breach, view.stranger, view.state.mode, view.state.phase


def _snapshot(view: GolemView) -> object:
    return view.state.stream.snapshot_at, view.state.performance


class Sampler:
    def __init__(self) -> None:
        self._condition: object = None
        self._snapshot: object = None
        self._taken_at = -math.inf
        self._room = float(BURST)
        self._period, self._turns = -1, 0

    def note(self, view: GolemView, now: float, samples: list[Sample]) -> None:
        """Add the view to `samples` if it is news. What finds no room is added by a later call."""
        condition, snapshot, waited = _condition(view), _snapshot(view), abs(now - self._taken_at)
        turned = condition != self._condition
        idle = waited >= IDLE_SECONDS and view.state.mode is not Mode.DEAD
        if not (turned or idle or snapshot != self._snapshot):
            return
        if samples and waited < SAME_SECONDS:
            at, kind, _ = samples.pop()
            samples.append(Sample(at, max(kind, self._kind(now, turned)), worth_keeping(view)))
        else:
            room = min(self._room + waited / REFILL_SECONDS, BURST)
            if room < 1 + (0 if turned or idle else RESERVED_FOR_TURNS):
                return
            self._room, self._taken_at = room - 1, now
            samples.append(Sample(now, self._kind(now, turned), worth_keeping(view)))
            make_room(samples)
        self._condition, self._snapshot = condition, snapshot

    def part(self, view: GolemView, now: float, samples: list[Sample]) -> None:
        """Add a last sample, which says that no server watches the Golem. The dead need none."""
        if view.state.mode is not Mode.DEAD:
            samples.append(Sample(now, Kind.TURN, unwatched(worth_keeping(view))))
            self._condition, self._snapshot, self._taken_at = _condition(view), _snapshot(view), now

    def _kind(self, now: float, turned: bool) -> Kind:
        first = (period := int(now // THIN_SECONDS)) != self._period
        self._period, self._turns = period, (0 if first else self._turns) + turned
        if turned and self._turns <= MAX_LASTING_TURNS:
            return Kind.TURN
        return Kind.THIN if first else Kind.FINE


def make_room(samples: list[Sample]) -> None:
    """Hold unwritten samples to their limit: the oldest fine ones go first."""
    while len(samples) > MAX_UNWRITTEN:
        del samples[min(range(len(samples) - 1), key=lambda index: samples[index].kind is not Kind.FINE)]
