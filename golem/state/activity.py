"""Parts of the present state that only events report."""

from msgspec import Struct

from golem.state.parts import Part
from golem.values import Tier, Time, Word


class Context(Part, frozen=True):
    total_tokens: int | None = None
    category_sizes: dict[str, int] | None = None
    policy_revision: int | None = None
    steer_present: bool | None = None
    compacted_from_tokens: int | None = None
    compaction_strategy: str | None = None
    tool_count: int | None = None


class Inference(Part, frozen=True):
    active: bool | None = None  # a model call is in flight
    model: str | None = None
    provider: str | None = None
    tier: Tier | None = None
    pipeline_profile: str | None = None
    tokens_so_far: int | None = None
    spoke_at: Time | None = None  # when the last piece of any reply came
    cached_share: float | None = None  # of the last call's input tokens
    error: str | None = None  # the last provider failure, until a later call ends without one


class Accuracy(Struct, frozen=True, omit_defaults=True):
    """The Golem's own figures for one domain."""

    at: float
    accuracy_7d: float | None = None
    accuracy_30d: float | None = None
    calibration_ece: float | None = None
    total_resolved: int | None = None


class Loop(Struct, frozen=True, omit_defaults=True):
    at: float
    loop_id: int
    active: bool | None = None
    last_result: str | None = None


class Oracle(Part, frozen=True):
    coherence: float | None = None
    coherence_delta: float | None = None
    domains: dict[str, Accuracy] | None = None
    loops: tuple[Loop, ...] | None = None  # the latest of each, by id

    @property
    def accuracy(self) -> float | None:
        """Seven-day accuracy over all domains, weighted by their sample sizes where it sends them."""
        rows = [
            (row.accuracy_7d, max(row.total_resolved or 1, 1))
            for row in (self.domains or {}).values()
            if row.accuracy_7d is not None
        ]
        return sum(value * n for value, n in rows) / sum(n for _, n in rows) if rows else None


class Signal(Struct, frozen=True, omit_defaults=True):
    at: float
    value: float
    previous: float | None = None
    source: str | None = None


class Cortical(Part, frozen=True):
    signals: dict[str, Signal] | None = None

    def value(self, name: str) -> float | None:
        """The latest of a signal such as `aggregate_accuracy`, `accuracy_trend` or `surprise_rate`."""
        signal = (self.signals or {}).get(name)
        return None if signal is None else signal.value


class Lifecycle(Part, frozen=True):
    booted_at: Time | None = None
    shutdown_at: Time | None = None  # a stopped process, which is not a death
    shutdown_reason: str | None = None
    perspective: Word | None = None  # the portal that it says is open
    paused_categories: tuple[str, ...] | None = None  # what it last withheld because we read too slowly


class Anchor(Struct, frozen=True):
    """An event that a new connection is asked for again, to show that its numbers go on from ours."""

    sequence: int
    time: float | None  # on the Golem's clock
    fingerprint: int | None
    earlier: tuple[tuple[int, int | None], ...] = ()  # the numbers and fingerprints of the anchors before it


class Stream(Struct, frozen=True, omit_defaults=True):
    """Where we stand in the Golem's stream of events."""

    epoch: int = 0  # counts restarts of its sequence
    seen: tuple[tuple[int, int], ...] = ()  # the runs of sequence numbers folded in, in this epoch
    sequence: int | None = None  # the highest of them
    sequence_time: float | None = None  # the latest of their times, on the Golem's clock
    snapshot_sequence: int | None = None
    snapshot_time: float | None = None  # on the Golem's clock
    snapshot_at: float | None = None
    snapshot_version: str | None = None
    clock_offset: float | None = None  # our clock minus that of the Golem's events
    zone_offset: int = 0  # to add to that for its snapshots, if they alone are in local time
    zoneless_events: bool = False  # its events are in local time
    last_event: tuple[int, float] | None = None  # the number and time of the item last folded in
    heard_at: float | None = None  # when the newest event happened
    ticked_at: float | None = None  # when its tick number last moved
    numbered: tuple[int, ...] = ()  # fingerprints of recent events
    unnumbered: tuple[int, ...] = ()  # and of those without a sequence number
    heard_until: float | None = None  # on the Golem's clock: what we have from before a route renumbered it
    boot_id: str | None = None
    stream_id: str | None = None
    restarts: int = 0  # of its process, as far as we can tell; its sequence may have gone on
    restarted_at: float | None = None  # when we noticed the last
    past: int | None = None  # events up to this number happened before we first heard it
    in_past: bool = False  # the item last folded in was one of those, so it is no news
    in_doubt: bool = False  # it has yet to show that its numbers go on from ours
    unproven: tuple[int, ...] = ()  # fingerprints of the events folded in meanwhile
    whole: int | None = None  # each event up to this number is folded in, or in a gap, or in its past
    whole_at: float | None = None  # any later one happened after this
    anchor: Anchor | None = None

    @property
    def has_hole(self) -> bool:
        """Whether an event is missing below the highest that we have."""
        return self.whole is not None and self.sequence is not None and self.whole < self.sequence
