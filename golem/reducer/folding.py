"""The reducer's entry points."""

from msgspec.structs import replace

from golem.decoding import weight
from golem.items import Envelope, Item, Snapshot

# Importing an area registers its handlers.
from golem.reducer import clock, heartbeat, knowledge, life, money, oracle, stream, thought, world  # noqa: F401
from golem.reducer.continuity import LEFT_OUT, give_up_on, missing_since, with_gap
from golem.reducer.draft import HANDLERS, INSTANT, KEPT_IN, LOGS, Draft
from golem.reducer.snapshot import fold_snapshot
from golem.state import GolemState, Mode, Stream

MAX_LOG_BYTES = 210_000  # all logs together, as JSON
WEIGH_EVERY = 32  # versions


def reduce(state: GolemState, item: Item, now: float, *, replayed: bool = False) -> GolemState:
    """The state after `item`, which arrived at `now`. It is `state` itself if nothing was learned.

    A `replayed` event answers our `resume_from`, so its low number is no sign of a restart.
    """
    if not isinstance(item, Envelope | Snapshot):
        return state
    if not replayed and stream.restarts(state, item):
        return restart(state, item, now)
    if isinstance(item, Envelope) and stream.is_repeat(state, item):
        return state
    if isinstance(item, Snapshot) and stream.is_superseded(state.stream, item):
        return state
    if isinstance(item, Snapshot) and stream.is_new_boot(state.stream, item):
        return _fold(state, life.after_restart(state, item, now), item, now)
    return _fold(state, state, item, now, replayed=replayed)


def restart(state: GolemState, first: Envelope | Snapshot, now: float) -> GolemState:
    """The state after the `first` item of a new sequence."""
    since, following = missing_since(state, now), stream.next_epoch(state.stream)
    if isinstance(first, Snapshot) and stream.is_another_golem(state, first):
        # Nothing that we know describes this one.
        position = Stream(epoch=following.epoch, restarts=following.restarts + 1, restarted_at=now)
        begun = GolemState(stream=position, gaps=state.gaps)
        return _fold(state, with_gap(begun, since, now, "another Golem answers at this address"), first, now)
    begun = life.after_restart(replace(state, stream=following), first, now)
    return _fold(state, with_gap(begun, since, now, "the Golem restarted"), first, now)


def _fold(
    before: GolemState, state: GolemState, item: Envelope | Snapshot, now: float, *, replayed: bool = False
) -> GolemState:
    """Fold an item into `state`, which is `before` made ready for it."""
    if isinstance(item, Snapshot):
        draft = fold_snapshot(state, item, now)
    else:
        draft = _fold_event(state, item, now, replayed=replayed)
    if draft.state.vitality is not state.vitality or draft.state.mode is not state.mode:
        life.announce_changes(draft, state)
    if before.mode is Mode.DEAD and not stream.is_another_golem(before, item):
        life.look_for_life(draft, before, item)
    if isinstance(item, Snapshot) and draft.state == before:
        return before
    state = replace(draft.state, version=before.version + 1)
    return _within_budget(state) if state.version % WEIGH_EVERY == 0 else state


def _fold_event(state: GolemState, envelope: Envelope, now: float, *, replayed: bool) -> Draft:
    if stream.has_too_many_holes(state.stream):
        state = give_up_on(state, state.stream.sequence, now, LEFT_OUT)
    position = clock.with_event(state.stream, envelope)
    if position is not state.stream:
        state = replace(state, stream=position)
    at = clock.event_time(state, envelope, now)
    late = stream.is_late(position, envelope, replayed=replayed)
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
    if log := KEPT_IN.get(type(envelope.event)):
        draft.note(log, envelope.event)
    return draft


def _precedes_snapshot(state: GolemState, envelope: Envelope) -> bool:
    number = state.stream.snapshot_sequence
    if envelope.sequence is not None and number is not None:
        return envelope.sequence <= number
    return (envelope.time or 0) <= (clock.like_events(state.stream, state.stream.snapshot_time) or 0)


def _within_budget(state: GolemState) -> GolemState:
    """Trim the logs to a budget of bytes, since counts alone don't bound those of a wordy Golem."""
    weights = {log: weight(getattr(state, log)) for log in LOGS}
    while sum(weights.values()) > MAX_LOG_BYTES:
        log = max(weights, key=weights.__getitem__)
        records = getattr(state, log)
        kept = records[len(records) // 8 + 1 :]
        state, weights[log] = replace(state, **{log: kept}), weight(kept)
    return state
