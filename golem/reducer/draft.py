"""The next state while one item is folded in. It keeps the rules that every handler must obey."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from golem.describe import describe
from golem.events.base import Event
from golem.state import GolemState, records
from golem.state.parts import Part
from golem.wire.canonical import fields_of

INSTANT = 0.001  # the wire's finest grain of time

# Each log's kind of record, and how many it keeps.
LOGS: dict[str, tuple[type[records.Record], int]] = {
    "ticks": (records.Tick, 100),
    "trades": (records.Trade, 50),
    "permits": (records.Permit, 40),
    "tools": (records.ToolRun, 20),
    "dreams": (records.DreamCycle, 6),
    "knowledge": (records.Knowledge, 60),
    "calls": (records.InferenceCall, 40),
    "cache_hits": (records.CacheHit, 30),
    "pheromones": (records.Pheromone, 30),
    "bloodstains": (records.Bloodstain, 20),
    "listings": (records.MarketListing, 20),
    "achievements": (records.Achievement, 87),
    "predictions": (records.Prediction, 80),
    "markers": (records.SomaticMarker, 12),
    "notices": (records.Notice, 30),
    "replies": (records.Reply, 8),
    "gaps": (records.Gap, 20),
    "custody": (records.Entry, 20),
    "syncs": (records.Entry, 16),
    "playbook": (records.Entry, 20),
    "learning": (records.Entry, 100),
    "corrections": (records.Entry, 16),
    "journal": (records.Entry, 30),
    "extension": (records.Entry, 32),
}
# Sorted by time, a record with an old stamp would fall out of a full log before it was stored or alerted on.
IN_ARRIVAL_ORDER = frozenset({"trades", "notices"})

E = TypeVar("E", bound=Event)
R = TypeVar("R", bound=records.Record)
Handler = Callable[["Draft", E], None]
HANDLERS: dict[type[Event], Handler[Any]] = {}
KEPT_IN: dict[type[Event], str] = {}


def keep_in(log: str, *kinds: type[Event]) -> None:
    """Has every event of these kinds kept in `log` as it came."""
    KEPT_IN.update(dict.fromkeys(kinds, log))


def on(*kinds: type[Event], log: str | None = None) -> Callable[[Handler[E]], Handler[E]]:
    """Makes a function the handler of these kinds of event, which are also kept in `log`."""
    if log:
        keep_in(log, *kinds)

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
        old: Part = getattr(self.state, part)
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
        entries: list[records.Record] = list(getattr(self.state, log))
        index = len(entries) - 1
        for held in reversed(entries):
            if held.id == record_id:
                break
            index -= 1
        if index >= 0:
            old = entries[index]
            record = replace(old, **{"at": min(old.at, self.at), **known})
            if record == old:
                return
            del entries[index]
        else:
            record = kind(**{"id": record_id, "at": self.at, "tick": self.tick, **known})
            index = len(entries)
        if log not in IN_ARRIVAL_ORDER:
            # Oldest first, though a replay may arrive after newer events.
            while index > 0 and entries[index - 1].at > record.at:
                index -= 1
            while index < len(entries) and entries[index].at < record.at:
                index += 1
        entries.insert(index, record)
        if len(entries) > limit:
            del entries[_least_needed(entries)]
        self.state = replace(self.state, **{log: tuple(entries)})

    def note(self, log: str, event: Event, record_id: str | None = None) -> None:
        """Keeps the event as it came."""
        fields = fields_of(event)
        for name in ("expires_at", "resets_at"):
            if type(fields.get(name)) is float:
                fields[name] = self.our_time(fields[name])
        self.put(
            log, record_id, at=self.at, tick=self.tick, type=event.type, text=describe(event), fields=fields
        )

    def notify(self, kind: str, urgency: records.Urgency, text: str) -> None:
        self.put("notices", f"{self.id}-{kind}", kind=kind, urgency=urgency, text=text)


def _least_needed(entries: list[records.Record]) -> int:
    """The record to drop: the oldest, but a permit that can still be cancelled outlasts the others."""
    if isinstance(entries[0], records.Permit):
        for index, record in enumerate(entries[: len(entries) // 2]):
            if isinstance(record, records.Permit) and record.status != "open":
                return index
    return 0
