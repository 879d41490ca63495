"""What one Golem has said since its last batch was written. No I/O: times are arguments."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from golem.books.queries import Payment
from golem.books.record import NavReading, nav_reading, payment_of
from golem.describe import describe
from golem.freshness import tick_interval
from golem.history import Events, Gaps, Trades
from golem.items import Envelope, Snapshot
from golem.oracle.ledger import HeardPrediction
from golem.oracle.listener import PredictionListener
from golem.reducer import reduce
from golem.state import Entry, Gap, GolemState, Notice, Record, Stream
from golem.view import GolemView
from golem.wire import to_json
from service.history.buckets import FINEST, Bucket
from service.history.figures import levels
from service.history.past.sampling import Sample, Sampler
from service.history.rows import KEPT_ROWS, STATE_LOGS
from service.history.status_summary import StatusSummary

MAX_UNWRITTEN_ROWS = 30_000  # while the store is slow or down; trades and permits may have twice that
MAX_UNWRITTEN_BUCKETS = 20_000
BATCH_WEIGHT = 400  # at which a batch is closed, so that no backlog makes a long transaction
TRADE_WEIGHT = 4  # in rows, for a trade, a payment or a bucket
STATE_WEIGHT = 20
SHORTEST_HOLD_SECONDS = 60.0  # two snapshots

# The groups of events that carry a figure of their own.
_MEASURING = frozenset({"heartbeat", "vitality", "daimon", "context", "oracle", "dream", "custody"})
_WITHOUT_FIGURES = frozenset({"heartbeat.complete", "heartbeat.suppressed"})


class Cursor(NamedTuple):
    epoch: int = 0
    sequence: int | None = None

    def covers(self, epoch: int, sequence: int | None) -> bool:
        return epoch == self.epoch and sequence is not None and sequence <= (self.sequence or -1)


@dataclass
class Batch:
    """What one Golem's journal hands to the recorder. It is committed whole or not at all."""

    rows: dict[tuple[str, str], Record] = field(default_factory=dict)  # by log and id
    buckets: dict[int, Bucket] = field(default_factory=dict)  # of the finest grain, by start
    predictions: list[HeardPrediction] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)  # of its view, for rewinding
    navs: list[NavReading] = field(default_factory=list)
    payments: list[Payment] = field(default_factory=list)
    cursor: Cursor = field(default_factory=Cursor)
    summary: StatusSummary = field(default_factory=StatusSummary)
    state: GolemState | None = None  # large, so it goes with only some batches
    dealings: int = 0  # how many trades and payments it holds

    @property
    def weight(self) -> int:
        """What it costs to write, in rows."""
        light = len(self.rows) + len(self.predictions) + len(self.navs) + len(self.samples)
        return (
            light
            + TRADE_WEIGHT * (self.dealings + len(self.buckets))
            + STATE_WEIGHT * (self.state is not None)
        )

    def sizes(self) -> Counter[str]:
        """The lengths of the parts that a journal limits."""
        return Counter(
            {
                name: len(getattr(self, name))
                for name in ("rows", "buckets", "predictions", "navs", "payments")
            }
        )

    def bucket(self, at: float) -> Bucket:
        return self.buckets.setdefault(int(at // FINEST * FINEST), Bucket())


def entry_of(envelope: Envelope, epoch: int, at: float) -> Entry:
    """Make an event's log entry. Its id is its epoch and sequence, or else its content."""
    fields = to_json(envelope)
    if envelope.sequence is not None:
        identity = f"{epoch}-{envelope.sequence}"
    else:
        # With no time either, two equal events are two events.
        content = msgspec.json.encode((fields, at if envelope.time is None else None))
        identity = blake2b(content, digest_size=12).hexdigest()
    event = envelope.event
    return Entry(identity, at, envelope.tick, type=event.type, text=describe(event), fields=fields)


def changed_records(before: GolemState, after: GolemState) -> Iterable[tuple[str, Record]]:
    for log in STATE_LOGS:
        old, new = getattr(before, log.name), getattr(after, log.name)
        if old is not new:
            yield from ((log.name, record) for record in _not_in(old, new))


def turning_points(before: GolemState, after: GolemState, now: float) -> Iterator[Notice]:
    """Notices for the record alone: a restart, and a change in its own word on whether it trades."""
    stream, control = after.stream, after.control
    if stream.restarts > before.stream.restarts:
        identity = f"restart-{stream.epoch}-{stream.restarts}"
        yield Notice(identity, stream.restarted_at or now, kind="restart", text="It restarted")
    if (was := before.control.trading) and control.trading not in (None, was):
        reason = f": {control.reason}" if control.reason else ""
        text = f"{was.capitalize()} → {control.trading}{reason}"
        yield Notice(f"trading-{now:.6f}", now, kind="trading", text=text)


def _not_in(old: tuple[Record, ...], new: tuple[Record, ...]) -> Iterable[Record]:
    # Nearly always the news is at the end, and tuples of the same objects compare at once.
    if new[:-1] in (old, old[1:], old[:-1]):
        return new[-1:] if not old or new[-1:] != old[-1:] else ()
    known = set(map(id, old))
    return [record for record in new if id(record) not in known]


class Journal:
    def __init__(self, saved: GolemState, recorded: Cursor) -> None:
        """After a crash the `saved` state is older than the rows, and the replay repeats the difference."""
        self._recorded = recorded
        self._batch = Batch()
        self._closed: deque[Batch] = deque()  # older than `_batch`, the oldest first
        self._waiting: Counter[str] = Counter()  # their sizes
        self._saved, self._saved_at = saved, 0.0
        self._summary: StatusSummary | None = None
        self._nav: NavReading | None = None
        self._overflow: Gap | None = None
        self._listener = PredictionListener(saved.cognition.regime)
        self._sampler = Sampler()

    @property
    def backlog(self) -> int:
        """How many batches `take` gives before the one that is still open."""
        return len(self._closed)

    def note_view(self, view: GolemView, now: float) -> None:
        self._sampler.note(view, now, self._batch.samples)

    def note_parting(self, view: GolemView, now: float) -> None:
        """Record that nobody watches the Golem from now on."""
        self._sampler.part(view, now, self._batch.samples)

    def note_record(self, log: str, record: Record) -> None:
        rows = self._batch.rows
        room = MAX_UNWRITTEN_ROWS * (1 if log in KEPT_ROWS else 2)
        if len(rows) + self._waiting["rows"] < room or (log, record.id) in rows:
            rows[log, record.id] = record
            self._batch.dealings += log == Trades.name
        else:
            since = min(self._overflow.at, record.at) if self._overflow else record.at
            until = max(self._overflow.until or record.at, record.at) if self._overflow else record.at
            self._overflow = Gap(f"store-{since:.3f}", since, until=until, reason="the store fell behind")

    def note_event(self, envelope: Envelope, entry: Entry, state: GolemState) -> None:
        if not self._recorded.covers(state.stream.epoch, envelope.sequence):
            self.note_record(Events.name, entry)
            heard = self._listener.hear(envelope, entry.id, entry.at)
            if heard and len(self._batch.predictions) + self._waiting["predictions"] < MAX_UNWRITTEN_ROWS:
                self._batch.predictions.append(heard)
            paid = payment_of(envelope.event, entry, state)
            if paid and len(self._batch.payments) + self._waiting["payments"] < MAX_UNWRITTEN_ROWS:
                self._batch.payments.append(paid)
                self._batch.dealings += 1
            if entry.type.partition(".")[0] in _MEASURING and entry.type not in _WITHOUT_FIGURES:
                self.note_figures(envelope, entry.at, state)

    def note_figures(self, item: Envelope | Snapshot, at: float, state: GolemState) -> None:
        # Folded into an empty state, an item shows just what it carries, even if it came late.
        carried = reduce(GolemState(stream=Stream(clock_offset=state.stream.clock_offset)), item, at)
        self.note_levels(levels(carried), at, state)

    def note_nav(self, state: GolemState) -> None:
        reading, last = nav_reading(state), self._nav
        if reading and reading != last and (last is None or reading.mark.at >= last.mark.at):
            self._nav = reading
            if len(self._batch.navs) + self._waiting["navs"] < MAX_UNWRITTEN_BUCKETS:
                self._batch.navs.append(reading)

    def note_levels(self, figures: Iterable[tuple[str, float | str]], at: float, state: GolemState) -> None:
        if len(self._batch.buckets) + self._waiting["buckets"] < MAX_UNWRITTEN_BUCKETS:
            bucket = self._batch.bucket(at)
            bucket.holds = max(bucket.holds, SHORTEST_HOLD_SECONDS, 1.5 * tick_interval(state))
            for figure, value in figures:
                bucket.add(figure, value, at)

    def is_pressing(self, view: GolemView) -> bool:
        """Whether it holds what must not wait for its turn."""
        last = self._summary
        if last is None or self._batch.dealings or self._closed:
            return True
        return (
            last.link is not view.link.status
            or last.trading is not view.trading
            or last.mode is not view.state.mode
        )

    def close_if_full(self, view: GolemView, now: float) -> None:
        """Begin a new batch if this one is heavy. Call it between items: a batch has its own cursor."""
        batch = self._batch
        if batch.weight - len(batch.samples) >= BATCH_WEIGHT:
            if self._needs_state(view.state):
                batch.state, self._saved, self._saved_at = view.state, view.state, now
            batch.cursor, batch.summary = self._cursor(view.state), StatusSummary.of(view)
            # Samples stay in the open batch, where they are held to their limit.
            self._batch, batch.samples = Batch(samples=batch.samples), []
            self._closed.append(batch)
            self._waiting += batch.sizes()

    def take(self, view: GolemView, now: float, save_interval: float) -> Batch | None:
        """Hand over the oldest batch, if any holds news."""
        if self._closed:
            self._waiting -= self._closed[0].sizes()
            return self._closed.popleft()
        self.note_view(view, now)
        batch, state, summary, last = self._batch, view.state, StatusSummary.of(view), self._summary
        turning_point = (
            last is None or (summary.link, summary.mode) != (last.link, last.mode) or self._needs_state(state)
        )
        if state is not self._saved and (turning_point or now - self._saved_at >= save_interval):
            batch.state, self._saved, self._saved_at = state, state, now
        if self._overflow:
            batch.rows[Gaps.name, self._overflow.id], self._overflow = self._overflow, None
        if not batch.weight and summary == last:
            return None
        batch.cursor = self._cursor(state)
        batch.summary = self._summary = summary
        self._batch = Batch()
        return batch

    def put_back(self, failed: Batch) -> None:
        self._closed.appendleft(failed)
        self._waiting += failed.sizes()

    def _needs_state(self, state: GolemState) -> bool:
        """Whether the open batch must not be stored without this state."""
        # An older state could take a new life's trade for this one, since both go by their number.
        has_traded = self._batch.dealings > 0 and state.stream.boot_id is None
        return has_traded or state.stream.epoch != self._saved.stream.epoch

    def _cursor(self, state: GolemState) -> Cursor:
        # Not its highest number: live events may be ahead of a replay that a crash would cut short.
        reached = state.stream.anchor.sequence if state.stream.anchor and not state.stream.has_hole else None
        behind = self._recorded.covers(state.stream.epoch, reached or 0)
        return self._recorded if behind else Cursor(state.stream.epoch, reached)


class Unrecorded(Journal):
    """A journal that drops everything, for a Golem that another worker records."""

    def __init__(self) -> None:
        super().__init__(GolemState(), Cursor())

    def note_record(self, *_: object, **__: object) -> None:
        pass

    note_event = note_nav = note_figures = note_levels = note_view = note_record
