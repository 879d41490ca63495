"""The reducer's entry points."""

from msgspec.structs import replace

from golem.items import Envelope, Item, Snapshot

# Importing an area registers its handlers.
from golem.reducer import heartbeat, knowledge, life, money, oracle, stream, thought, world  # noqa: F401
from golem.reducer.draft import HANDLERS, INSTANT, LOGS, Draft
from golem.reducer.snapshot import fold_snapshot
from golem.state import Death, GolemState, Stream
from golem.text import inert
from golem.wire.scalars import weight

MAX_LOG_BYTES = 210_000  # all logs together, as JSON
WEIGH_EVERY = 32  # versions


def reduce(state: GolemState, item: Item, now: float) -> GolemState:
    """The state after `item`, which arrived at `now`. It is `state` itself if nothing was learned."""
    if not isinstance(item, Envelope | Snapshot):
        return state
    before = state
    if stream.restarts(state, item):
        state = _begin_epoch(state, item, now)
    elif _is_old_news(state, item):
        return state

    draft = _fold_event(state, item, now) if isinstance(item, Envelope) else fold_snapshot(state, item, now)
    if draft.state.vitality is not state.vitality or draft.state.mode is not state.mode:
        life.announce_changes(draft, state)
    if isinstance(item, Snapshot) and draft.state == before:
        return before
    state = replace(draft.state, version=before.version + 1)
    return _within_budget(state) if state.version % WEIGH_EVERY == 0 else state


def mark_gap(state: GolemState, since: float, until: float, reason: str) -> GolemState:
    """Records that we did not hear everything between two times. Marking it again extends it."""
    gapped = _with_gap(state, since, until, reason)
    return state if gapped is state else replace(gapped, version=state.version + 1)


def renumber(state: GolemState, now: float, reason: str) -> GolemState:
    """For a route that counts the Golem's events in its own way: a new epoch, and a gap before it."""
    since = min(state.stream.heard_at or now, now)
    return mark_gap(
        replace(state, stream=stream.renumbered(state.stream), version=state.version + 1), since, now, reason
    )


def _is_old_news(state: GolemState, item: Envelope | Snapshot) -> bool:
    if isinstance(item, Envelope):
        return stream.is_repeat(state, item)
    return stream.is_superseded(state.stream, item)


def _with_gap(state: GolemState, since: float, until: float, reason: str) -> GolemState:
    draft = Draft(state, since, f"{since:.3f}", None, late=False)
    draft.put("gaps", until=max(since, until), reason=inert(reason))
    return draft.state


def _begin_epoch(state: GolemState, item: Envelope | Snapshot, now: float) -> GolemState:
    since, following = state.heard_at, stream.next_epoch(state.stream)
    following = replace(following, restarts=following.restarts + 1, restarted_at=now)
    if isinstance(item, Snapshot) and stream.is_another_golem(state, item):
        # Nothing that we know describes this one.
        fresh = GolemState(stream=Stream(epoch=following.epoch, restarts=following.restarts), gaps=state.gaps)
        return _with_gap(fresh, min(since or now, now), now, "another Golem answers at this address")
    state = replace(state, stream=following)
    if isinstance(item, Snapshot) and item.parts.get("death", {}).get("protocol_active") is False:
        state = replace(state, death=Death())
    return _with_gap(state, min(since or now, now), now, "the Golem restarted")


def _fold_event(state: GolemState, envelope: Envelope, now: float) -> Draft:
    position = state.stream
    at = stream.event_time(state, envelope, now)
    late = stream.is_late(position, envelope)
    if late and position.snapshot_at is not None and _precedes_snapshot(state, envelope):
        at = min(at, position.snapshot_at - INSTANT)
    elif late and position.heard_at is not None and envelope.time is None:
        at = min(at, position.heard_at)

    mark = stream.fingerprint(envelope)
    if envelope.sequence is not None:
        item_id = f"{position.epoch}-{envelope.sequence}"
    else:
        item_id = f"v{state.version}" if envelope.time is None else f"{envelope.time:.3f}-{mark:x}"
    draft = Draft(
        replace(state, stream=stream.with_event(position, envelope, mark, at)),
        at,
        item_id,
        envelope.tick if envelope.tick is not None else heartbeat.tick_of(state, envelope.event, at, late),
        late=late,
        wins_ties=stream.is_in_order(position, envelope),
        own=not stream.is_another_golem(state, envelope),
    )
    draft.golem_id, draft.golem_time = envelope.golem_id, envelope.time
    if handler := HANDLERS.get(type(envelope.event)):
        handler(draft, envelope.event)
    return draft


def _precedes_snapshot(state: GolemState, envelope: Envelope) -> bool:
    number = state.stream.snapshot_sequence
    if envelope.sequence is not None and number is not None:
        return envelope.sequence <= number
    return (envelope.time or 0) <= (state.stream.snapshot_time or 0)


def _within_budget(state: GolemState) -> GolemState:
    """Counts bound the logs of an ordinary Golem; this bounds those of a wordy one."""
    weights = {log: weight(getattr(state, log)) for log in LOGS}
    while sum(weights.values()) > MAX_LOG_BYTES:
        log = max(weights, key=weights.__getitem__)
        records = getattr(state, log)
        kept = records[len(records) // 8 + 1 :]
        state, weights[log] = replace(state, **{log: kept}), weight(kept)
    return state
