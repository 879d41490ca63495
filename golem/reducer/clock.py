"""Puts a Golem's times on our clock. Its stamps are believed only within what the order of arrival allows."""

from msgspec.structs import replace

from golem.items import Envelope, Snapshot
from golem.state import GolemState, Stream

GRAIN_SECONDS = 1.0  # a stamp may be whole seconds
SLACK_SECONDS = 2.0  # by which a true stamp may seem to precede what arrived before it
ZONE_SECONDS = 900  # every time zone is a multiple of this


def event_time(state: GolemState, envelope: Envelope, now: float) -> float:
    """When the event happened, on our clock. It is the same before the event is folded in and just after."""
    stream = state.stream
    if envelope.time is None:
        return now
    if stream.last_event and stream.last_event[0] == envelope.sequence:
        return stream.last_event[1]
    stamped = min(now, round(envelope.time + (stream.clock_offset or 0.0), 3))
    number, head = envelope.sequence, stream.snapshot_sequence
    if number is None or stream.whole is None or number <= stream.whole:
        return stamped
    is_live = number > max(head or 0, stream.sequence or 0)
    earliest = min((state.heard_at if is_live and head is not None else stream.whole_at) or stamped, now)
    if stamped >= earliest - SLACK_SECONDS:
        return stamped
    return now if is_live else earliest


def like_events(stream: Stream, snapshot_time: float | None) -> float | None:
    """A snapshot's time as the Golem would have stamped an event."""
    return None if snapshot_time is None else snapshot_time + stream.zone_offset


def snapshot_offset(stream: Stream) -> float | None:
    """Our clock minus that of its snapshots."""
    return None if stream.clock_offset is None else stream.clock_offset + stream.zone_offset


def with_snapshot(stream: Stream, snapshot: Snapshot, now: float, *, lagging: bool) -> Stream:
    """Measure its clock by a snapshot. In a stamp with no zone, whole quarter hours are taken for one."""
    if snapshot.time is None:
        return stream
    known, offset = snapshot_offset(stream), round(now - snapshot.time, 3)
    # Delay only ever adds to a measurement, so a slightly larger one is no news.
    if known is not None and (lagging or offset - known < GRAIN_SECONDS):
        offset = min(known, offset)
    apart = snapshot.zoneless and not stream.zoneless_events
    zone = round(offset / ZONE_SECONDS) * ZONE_SECONDS if apart else 0
    return replace(stream, clock_offset=round(offset - zone, 3), zone_offset=zone)


def with_event(stream: Stream, envelope: Envelope) -> Stream:
    """Notes a Golem that stamps its events in local time too, so that one offset serves for both."""
    if not envelope.zoneless or stream.zoneless_events:
        return stream
    return replace(stream, clock_offset=snapshot_offset(stream), zone_offset=0, zoneless_events=True)
