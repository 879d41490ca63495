"""The next state while one item is folded in. It keeps the rules that every handler must obey."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from golem import state as s
from golem.describe import describe
from golem.events import Event
from golem.state import GolemState
from golem.wire.canonical import fields_of

INSTANT = 0.001  # the wire's finest grain of time

# Each log's kind of record, and how many it keeps.
LOGS: dict[str, tuple[type[s.Record], int]] = {
    "ticks": (s.Tick, 100),
    "trades": (s.Trade, 50),
    "permits": (s.Permit, 40),
    "tools": (s.ToolRun, 20),
    "dreams": (s.DreamCycle, 6),
    "knowledge": (s.Knowledge, 60),
    "calls": (s.InferenceCall, 40),
    "cache_hits": (s.CacheHit, 30),
    "pheromones": (s.Pheromone, 30),
    "bloodstains": (s.Bloodstain, 20),
    "listings": (s.MarketListing, 20),
    "achievements": (s.Achievement, 87),
    "predictions": (s.Prediction, 80),
    "markers": (s.SomaticMarker, 12),
    "notices": (s.Notice, 30),
    "replies": (s.Reply, 8),
    "gaps": (s.Gap, 20),
    "custody": (s.Entry, 20),
    "syncs": (s.Entry, 16),
    "playbook": (s.Entry, 20),
    "learning": (s.Entry, 100),
    "corrections": (s.Entry, 16),
    "journal": (s.Entry, 30),
    "extension": (s.Entry, 32),
}
# Sorted by time, a record with an old stamp would fall out of a full log before it was stored or alerted on.
IN_ARRIVAL_ORDER = frozenset({"trades", "notices"})

E = TypeVar("E", bound=Event)
R = TypeVar("R", bound=s.Record)
Handler = Callable[["Draft", E], None]
HANDLERS: dict[type[Event], Handler[Any]] = {}


def on(*kinds: type[Event]) -> Callable[[Handler[E]], Handler[E]]:
    """Makes a function the handler of these kinds of event."""

    def register(handler: Handler[E]) -> Handler[E]:
        HANDLERS.update(dict.fromkeys(kinds, handler))
        return handler

    return register


def pick(source: Struct, names: str) -> dict[str, Any]:
    """Those fields of an event that a record or part keeps under the same names."""
    return {name: getattr(source, name) for name in names.split()}


def find(log: tuple[R, ...], record_id: str | None) -> R | None:
    for record in reversed(log):
        if record.id == record_id:
            return record
    return None


class Draft:
    __slots__ = ("at", "golem_id", "golem_time", "id", "late", "own", "state", "tick", "wins_ties")

    def __init__(
        self,
        state: GolemState,
        at: float,
        item_id: str,
        tick: int | None,
        *,
        late: bool,
        own: bool = True,
        wins_ties: bool = False,
    ) -> None:
        self.state = state
        self.at = at
        self.id = item_id  # for records that have no id of their own
        self.tick = tick
        self.late = late  # something newer is already in the state
        self.wins_ties = wins_ties  # over what was set in the same instant
        self.own = own  # false if it bears another Golem's id
        self.golem_id: str | None = None  # these two as an event's envelope states them
        self.golem_time: float | None = None

    def our_time(self, golem_time: float | None) -> float | None:
        if golem_time is None:
            return None
        return round(golem_time + (self.state.stream.clock_offset or 0.0), 3)

    def set(self, part: str, **fields: Any) -> None:
        """Updates a part with those `fields` that are known."""
        self.assign(part, {name: value for name, value in fields.items() if value is not None})

    def assign(self, part: str, fields: dict[str, Any]) -> None:
        """Like `set`, but `None` clears. A late item changes only the fields that are older than it."""
        if self.late:
            stamps = getattr(self.state, part).stamps
            horizon = self.at + INSTANT / 2 * self.wins_ties
            fields = {name: value for name, value in fields.items() if stamps.get(name, -1.0) < horizon}
        self.set_rows(part, **fields)

    def set_rows(self, part: str, /, **fields: Any) -> None:
        """Write a table's rows even when late. They have ages of their own, which the caller compared."""
        if not fields or not self.own:
            return
        old: s.Part = getattr(self.state, part)
        stamps = old.stamps.copy()
        for name in fields:
            if stamps.get(name, self.at) <= self.at:
                stamps[name] = self.at
        new = replace(old, at=max(self.at, old.at or self.at), stamps=stamps, **fields)
        if new != old:
            self.state = replace(self.state, **{part: new})

    def put(self, log: str, record_id: str | None = None, /, **fields: Any) -> None:
        """Adds a record, or fills in the one that has this id. Unknown fields are left as they are."""
        kind, limit = LOGS[log]
        record_id = record_id or self.id
        known = {name: value for name, value in fields.items() if value is not None}
        records: list[s.Record] = list(getattr(self.state, log))
        index = len(records) - 1
        for held in reversed(records):
            if held.id == record_id:
                break
            index -= 1
        if index >= 0:
            old = records[index]
            record = replace(old, **{"at": min(old.at, self.at), **known})
            if record == old:
                return
            del records[index]
        else:
            record = kind(**{"id": record_id, "at": self.at, "tick": self.tick, **known})
            index = len(records)
        if log not in IN_ARRIVAL_ORDER:
            # Oldest first, though a replay may arrive after newer events.
            while index > 0 and records[index - 1].at > record.at:
                index -= 1
            while index < len(records) and records[index].at < record.at:
                index += 1
        records.insert(index, record)
        if len(records) > limit:
            del records[_least_needed(records)]
        self.state = replace(self.state, **{log: tuple(records)})

    def note(self, log: str, event: Event, record_id: str | None = None) -> None:
        """Keeps the event as it came."""
        fields = fields_of(event)
        for name in ("expires_at", "resets_at"):
            if type(fields.get(name)) is float:
                fields[name] = self.our_time(fields[name])
        self.put(
            log, record_id, at=self.at, tick=self.tick, type=event.type, text=describe(event), fields=fields
        )

    def notify(self, kind: str, urgency: s.Urgency, text: str) -> None:
        self.put("notices", f"{self.id}-{kind}", kind=kind, urgency=urgency, text=text)


def _least_needed(records: list[s.Record]) -> int:
    """The record to drop: the oldest, but a permit that can still be cancelled outlasts the others."""
    if isinstance(records[0], s.Permit):
        for index, record in enumerate(records[: len(records) // 2]):
            if isinstance(record, s.Permit) and record.status != "open":
                return index
    return 0
