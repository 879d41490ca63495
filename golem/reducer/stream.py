"""Where an item falls in the Golem's stream: new, late, a repeat, or the start of a new sequence."""

from zlib import crc32

import msgspec
from msgspec.structs import replace

from golem.items import Envelope, Snapshot
from golem.state import GolemState, Stream

MAX_RUNS = 32
MAX_NUMBERED = 128
MAX_UNNUMBERED = 256
RACE_SECONDS = 60  # by how much one snapshot may overtake another on the way to us
CLOCK_GRAIN_SECONDS = 1.0  # a snapshot's time may be whole seconds


def fingerprint(envelope: Envelope) -> int:
    """A sequence number tells events apart; without one, their time must."""
    mark = envelope.time if envelope.sequence is None else envelope.sequence
    return crc32(msgspec.json.encode((mark, envelope.tick, envelope.event.tag, envelope.event)))


def event_time(state: GolemState, envelope: Envelope, now: float) -> float:
    """When the event happened, on our clock. A replayed event is old, and none is in the future."""
    if envelope.time is None:
        return now
    return min(now, round(envelope.time + (state.stream.clock_offset or 0.0), 3))


def is_repeat(state: GolemState, envelope: Envelope) -> bool:
    stream = state.stream
    if envelope.sequence is None:
        # With neither number nor time, two equal events may well be two events.
        return envelope.time is not None and fingerprint(envelope) in stream.unnumbered
    if stream.sequence is None and stream.heard_until is not None:
        if envelope.time is None:
            return not _below(stream.snapshot_sequence, envelope.sequence)
        return envelope.time <= stream.heard_until
    if stream.sequence is None or envelope.sequence > stream.sequence:
        return False
    return has_seen(stream, envelope.sequence) and not restarts(state, envelope)


def has_seen(stream: Stream, sequence: int) -> bool:
    return any(low <= sequence <= high for low, high in stream.seen)


def restarts(state: GolemState, item: Envelope | Snapshot) -> bool:
    """Whether the Golem has begun to count again: its number went back while its clock went on."""
    stream = state.stream
    if isinstance(item, Snapshot):
        if is_another_golem(state, item):
            return True
        if _below(item.sequence, stream.snapshot_sequence):
            return not _lost_a_race(stream, item)
        # A fetched snapshot may just lag; if not, the next event tells.
        lags = _below(item.sequence, stream.sequence)
        return lags and not item.fetched and _below(stream.sequence_time, item.time)
    if item.sequence is None or stream.sequence is None or item.sequence > stream.sequence:
        return False
    return _below(stream.sequence_time, item.time) and fingerprint(item) not in stream.numbered


def is_another_golem(state: GolemState, item: Envelope | Snapshot) -> bool:
    known = state.identity.golem_id
    return known is not None and item.golem_id is not None and item.golem_id != known


def is_superseded(stream: Stream, snapshot: Snapshot) -> bool:
    """Whether a later snapshot has already been folded in."""
    return _below(snapshot.sequence, stream.snapshot_sequence)


def is_overtaken(stream: Stream, snapshot: Snapshot) -> bool:
    """Whether later events have already been folded in."""
    return _below(snapshot.sequence, stream.sequence)


def is_late(stream: Stream, envelope: Envelope) -> bool:
    """Whether the state already reflects something that happened after this event."""
    if envelope.sequence is None:
        return _below(envelope.time, stream.snapshot_time) or _below(envelope.time, stream.sequence_time)
    if _below(envelope.sequence, stream.sequence):
        return True
    if stream.snapshot_sequence is None or envelope.sequence > stream.snapshot_sequence:
        return False
    # Some Golems give a snapshot the number of the next event, so the clock has the last word.
    grain = CLOCK_GRAIN_SECONDS if envelope.sequence < stream.snapshot_sequence else 0.0
    return stream.snapshot_time is None or not _below(stream.snapshot_time + grain, envelope.time)


def is_in_order(stream: Stream, envelope: Envelope) -> bool:
    """Whether it directly follows what we have, as each event of a replay does."""
    number = envelope.sequence
    return number is None or not _below(number, stream.sequence) or has_seen(stream, number - 1)


def next_epoch(stream: Stream) -> Stream:
    return Stream(
        epoch=stream.epoch + 1,
        snapshot_at=stream.snapshot_at,
        clock_offset=stream.clock_offset,
        heard_at=stream.heard_at,
        ticked_at=stream.ticked_at,
        unnumbered=stream.unnumbered,
        restarts=stream.restarts,
        restarted_at=stream.restarted_at,
    )


def renumbered(stream: Stream) -> Stream:
    """The same life under other numbers, so that only its time tells which event we have had."""
    until = stream.sequence_time or stream.heard_until or stream.snapshot_time or 0.0
    return replace(next_epoch(stream), heard_until=until)


def with_event(stream: Stream, envelope: Envelope, mark: int, at: float) -> Stream:
    heard_at = max(at, stream.heard_at or at)
    if envelope.sequence is None:
        return replace(stream, heard_at=heard_at, unnumbered=(*stream.unnumbered[1 - MAX_UNNUMBERED :], mark))
    highest = stream.sequence is None or envelope.sequence > stream.sequence
    return replace(
        stream,
        heard_at=heard_at,
        seen=_with_number(stream.seen, envelope.sequence),
        sequence=envelope.sequence if highest else stream.sequence,
        sequence_time=envelope.time if highest and envelope.time else stream.sequence_time,
        numbered=(*stream.numbered[1 - MAX_NUMBERED :], mark),
    )


def _with_number(runs: tuple[tuple[int, int], ...], number: int) -> tuple[tuple[int, int], ...]:
    """Runs rather than one high mark, since a replay may arrive after the first live events."""
    if runs and runs[-1][1] + 1 == number:
        return (*runs[:-1], (runs[-1][0], number))
    merged: list[tuple[int, int]] = []
    for low, high in sorted((*runs, (number, number))):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    if len(merged) > MAX_RUNS:
        # Small holes are events that we didn't subscribe to or don't know; a wide one awaits its replay.
        i = min(range(MAX_RUNS), key=lambda i: merged[i + 1][0] - merged[i][1])
        merged[i : i + 2] = [(merged[i][0], merged[i + 1][1])]
    return tuple(merged)


def _lost_a_race(stream: Stream, snapshot: Snapshot) -> bool:
    if snapshot.time is None or stream.snapshot_time is None:
        return snapshot.fetched
    return 0 < stream.snapshot_time - snapshot.time <= RACE_SECONDS


def _below(value: float | None, bound: float | None) -> bool:
    return value is not None and bound is not None and value < bound
