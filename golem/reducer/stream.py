"""Where an item falls in the Golem's stream: new, late, a repeat, or the start of a new sequence."""

from zlib import crc32

import msgspec
from msgspec.structs import replace

from golem.items import Envelope, Snapshot
from golem.reducer.clock import GRAIN_SECONDS, ZONE_SECONDS, like_events
from golem.state import GolemState, Stream
from golem.state.activity import Anchor

MAX_RUNS = 32
MAX_NUMBERED = 128
MAX_UNNUMBERED = 256
OVERLAP = 3  # events before the anchor that are asked for too: a new life may lack it, or say the same there
RACE_SECONDS = 60  # by how much one snapshot may overtake another on the way to us
RESTAMP_SECONDS = 5  # within which a replay follows the snapshot
ALL = 2**63 - 1  # as `Stream.past`, until the first replay of a Golem whose snapshot has no number is in


def fingerprint(envelope: Envelope) -> int:
    """A key that tells events apart: with no sequence number, their time must."""
    mark = envelope.time if envelope.sequence is None else envelope.sequence
    return crc32(msgspec.json.encode((mark, envelope.tick, envelope.event.tag, envelope.event)))


def is_repeat(state: GolemState, envelope: Envelope) -> bool:
    stream = state.stream
    if envelope.sequence is None:
        # With neither number nor time, two equal events may well be two events.
        return envelope.time is not None and fingerprint(envelope) in stream.unnumbered
    renumbered = stream.heard_until is not None and not _below(stream.snapshot_sequence, envelope.sequence)
    if renumbered and not _below(stream.heard_until, envelope.time):
        return True
    return has_seen(stream, envelope.sequence)


def has_seen(stream: Stream, sequence: int) -> bool:
    if stream.sequence is None or sequence > stream.sequence:
        return False
    return any(low <= sequence <= high for low, high in stream.seen)


def restarts(state: GolemState, item: Envelope | Snapshot) -> bool:
    """Whether the Golem has begun to count again."""
    if isinstance(item, Snapshot):
        return is_another_golem(state, item) or _snapshot_restarts(state.stream, item)
    stream, number = state.stream, item.sequence
    if number is None or stream.sequence is None or number > stream.sequence or stream.boot_id:
        return False
    if fingerprint(item) in stream.numbered:
        return False
    if not has_seen(stream, number):
        return number < stream.seen[0][0] and _below(stream.sequence_time, item.time)
    # Where we remember every event, another under its number needs no clock to tell it.
    remembered = len(stream.numbered) < MAX_NUMBERED and len(stream.seen) < MAX_RUNS
    return remembered or _below(stream.sequence_time, item.time)


def _snapshot_restarts(stream: Stream, snapshot: Snapshot) -> bool:
    if _differ(snapshot.stream_id, stream.stream_id):
        return True
    if is_new_boot(stream, snapshot):
        return not keeps_numbering(stream, snapshot)
    if keeps_numbering(stream, snapshot):
        return False
    if _below(snapshot.sequence, stream.snapshot_sequence):
        return not _lost_a_race(stream, snapshot)
    # A fetched snapshot may just lag; if not, the next event tells.
    lags = _below(snapshot.sequence, stream.sequence)
    return lags and not snapshot.fetched and _below(stream.sequence_time, like_events(stream, snapshot.time))


def is_new_boot(stream: Stream, snapshot: Snapshot) -> bool:
    return _differ(snapshot.boot_id, stream.boot_id)


def keeps_numbering(stream: Stream, snapshot: Snapshot) -> bool:
    """Whether the snapshot's ids vouch that its numbers go on from ours."""
    if snapshot.boot_id is not None and snapshot.boot_id == stream.boot_id:
        return True
    same = snapshot.stream_id is not None and snapshot.stream_id == stream.stream_id
    return same and not is_behind(stream, snapshot)  # as it is after a restore from an old copy


def is_behind(stream: Stream, snapshot: Snapshot) -> bool:
    return is_superseded(stream, snapshot) or is_overtaken(stream, snapshot)


def is_anchor(stream: Stream, anchor: Anchor, envelope: Envelope, *, zoneless: bool) -> bool:
    """Whether an event under the anchor's number is that event again, and not another life's.

    If the snapshot before it was `zoneless`, a wrong clock may have been taken for a part of its zone.
    """
    same_content = anchor.fingerprint in (None, fingerprint(envelope))
    if anchor.time is None or envelope.time is None:
        return same_content
    if envelope.time == anchor.time:
        return same_content or envelope.time % 1 != 0
    # A simple bot says the same in each life, so the time must agree, unless it stamps a replay anew.
    asked_at = like_events(stream, stream.snapshot_time)
    if not same_content or asked_at is None:
        return False
    delay = envelope.time - (asked_at // 1 if envelope.time % 1 == 0 else asked_at)
    if zoneless and not envelope.zoneless and round(delay, 3) % ZONE_SECONDS <= RESTAMP_SECONDS:
        return True
    return 0 <= delay <= RACE_SECONDS


def is_another_golem(state: GolemState, item: Envelope | Snapshot) -> bool:
    known = state.identity.golem_id
    return known is not None and item.golem_id is not None and item.golem_id != known


def is_superseded(stream: Stream, snapshot: Snapshot) -> bool:
    """Whether a later snapshot has already been folded in."""
    return _below(snapshot.sequence, stream.snapshot_sequence)


def is_overtaken(stream: Stream, snapshot: Snapshot) -> bool:
    """Whether later events have already been folded in."""
    return _below(snapshot.sequence, stream.sequence)


def is_late(stream: Stream, envelope: Envelope, *, replayed: bool) -> bool:
    """Whether the state already reflects something that happened after this event."""
    snapshot_time = like_events(stream, stream.snapshot_time)
    if envelope.sequence is None:
        return _below(envelope.time, snapshot_time) or _below(envelope.time, stream.sequence_time)
    if _below(envelope.sequence, stream.sequence):
        return True
    if stream.snapshot_sequence is None or envelope.sequence > stream.snapshot_sequence:
        return False
    if replayed and envelope.sequence < stream.snapshot_sequence:
        return True
    # Some Golems give a snapshot the number of the next event, so the clock has the last word.
    grain = GRAIN_SECONDS if envelope.sequence < stream.snapshot_sequence else 0.0
    return snapshot_time is None or not _below(snapshot_time + grain, envelope.time)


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
        zone_offset=stream.zone_offset,
        zoneless_events=stream.zoneless_events,
        unproven=stream.unproven if stream.in_doubt else (),
        whole=None if stream.whole is None else 0,
        whole_at=stream.whole_at,
        restarts=stream.restarts,
        restarted_at=stream.restarted_at,
    )


def renumbered(stream: Stream) -> Stream:
    """The same life under other numbers, so that only its time tells which event we have had."""
    until = stream.sequence_time or stream.heard_until or like_events(stream, stream.snapshot_time) or 0.0
    return replace(next_epoch(stream), heard_until=until, boot_id=stream.boot_id, stream_id=stream.stream_id)


def with_event(stream: Stream, envelope: Envelope, mark: int, at: float) -> Stream:
    number, heard_at = envelope.sequence, max(at, stream.heard_at or at)
    if number is None:
        unnumbered = (*stream.unnumbered[1 - MAX_UNNUMBERED :], mark)
        return advanced(replace(stream, heard_at=heard_at, in_past=False, unnumbered=unnumbered))
    whole, anchor = number if stream.whole is None else stream.whole, stream.anchor
    if not stream.in_doubt and (anchor is None or anchor.sequence < number <= whole + 1):
        earlier = (*anchor.earlier[1 - OVERLAP :], (anchor.sequence, anchor.fingerprint)) if anchor else ()
        anchor = Anchor(number, envelope.time, mark, earlier)
    return advanced(
        replace(
            stream,
            heard_at=heard_at,
            seen=_with_number(stream.seen, number, whole),
            sequence=max(number, stream.sequence or 0),
            sequence_time=max(envelope.time or 0.0, stream.sequence_time or 0.0) or None,
            numbered=(*stream.numbered[1 - MAX_NUMBERED :], mark),
            last_event=(number, at),
            in_past=stream.past is not None and number <= stream.past,
            unproven=(*stream.unproven[1 - MAX_UNNUMBERED :], mark) if stream.in_doubt else stream.unproven,
            whole=whole,
            anchor=anchor,
        )
    )


def advanced(stream: Stream) -> Stream:
    """Moves `whole` up to the first hole, and `whole_at` to the present if there is none."""
    if stream.in_doubt:
        return stream
    whole, whole_at = stream.whole, stream.whole_at
    for low, high in stream.seen:
        if whole is not None and low - 1 <= whole < high:
            whole = high
    if whole is None or whole >= max(stream.sequence or 0, stream.snapshot_sequence or 0):
        whole_at = max(stream.heard_at or 0.0, stream.snapshot_at or 0.0) or None
    return replace(stream, whole=whole, whole_at=whole_at)


def has_too_many_holes(stream: Stream) -> bool:
    """Whether `seen` has no room for another, since a hole that awaits its replay is never closed up."""
    return len(stream.seen) >= MAX_RUNS and stream.seen[1][0] > (stream.whole or 0)


def _with_number(runs: tuple[tuple[int, int], ...], number: int, whole: int) -> tuple[tuple[int, int], ...]:
    """Add a number to the runs seen. One high mark won't do: a replay may follow the first live events."""
    if runs and runs[-1][1] + 1 == number:
        return (*runs[:-1], (runs[-1][0], number))
    merged: list[tuple[int, int]] = []
    for low, high in sorted((*runs, (number, number))):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    if len(merged) > MAX_RUNS:
        # Of the holes that we have given up on, a wide one is the likeliest to be replayed after all.
        i = min(range(MAX_RUNS), key=lambda i: (merged[i + 1][0] > whole, merged[i + 1][0] - merged[i][1]))
        merged[i : i + 2] = [(merged[i][0], merged[i + 1][1])]
    return tuple(merged)


def _lost_a_race(stream: Stream, snapshot: Snapshot) -> bool:
    if snapshot.time is None or stream.snapshot_time is None:
        return snapshot.fetched
    return 0 < stream.snapshot_time - snapshot.time <= RACE_SECONDS


def _below(value: float | None, bound: float | None) -> bool:
    return value is not None and bound is not None and value < bound


def _differ(said: str | None, known: str | None) -> bool:
    return said is not None and known is not None and said != known
