"""Keeps one rule: each event is folded in, or may yet be replayed, or lies in a marked gap.

A gap runs from the last moment at which we had everything until the moment at which we gave up, both by our
own clock.
"""

from typing import Any

from msgspec.structs import replace

from golem.items import Envelope
from golem.reducer import stream
from golem.reducer.draft import Draft, find
from golem.state import GolemState
from golem.text import inert

LINK_WAS_DOWN = "the link was down, and the Golem could not replay all of it"
LEFT_OUT = "the Golem left events out, and could not replay them"


def mark_gap(state: GolemState, since: float, until: float, reason: str) -> GolemState:
    """Records that we did not hear everything between two times. Marking it again extends it."""
    gapped = with_gap(state, since, until, reason)
    return state if gapped is state else replace(gapped, version=state.version + 1)


def with_gap(state: GolemState, since: float, until: float, reason: str) -> GolemState:
    last, reason = state.gaps[-1] if state.gaps else None, inert(reason)
    if last and last.reason == reason and last.at <= since <= (last.until or last.at):
        since = last.at
    draft = Draft(state, since, f"{since:.3f}", None, late=False)
    known = find(state.gaps, draft.id)
    if known:
        until, reason = max(until, known.until or until), known.reason
    draft.put("gaps", until=max(since, until), reason=reason)
    return draft.state


def missing_since(state: GolemState, now: float) -> float:
    """The earliest moment at which an event that we lack can have happened."""
    return min(state.stream.whole_at or state.heard_at or now, now)


def renumber(state: GolemState, now: float, reason: str) -> GolemState:
    """Begin a new epoch after a gap, for a route that counts the Golem's events in its own way."""
    renumbered = replace(state, stream=stream.renumbered(state.stream), version=state.version + 1)
    return with_gap(renumbered, missing_since(state, now), now, reason)


def doubt(state: GolemState) -> GolemState:
    """Mark the numbering as unproven, for a new connection whose numbers may be those of another life."""
    return _with(state, in_doubt=True)


def trust(state: GolemState) -> GolemState:
    """Accept the numbering: the Golem has shown that its numbers go on from ours."""
    trusted = _with(state, in_doubt=False, unproven=())
    return state if trusted is state else replace(trusted, stream=stream.advanced(trusted.stream))


def give_up_on(state: GolemState, number: int | None, now: float, reason: str) -> GolemState:
    """Stops waiting for the events up to `number`, and marks a gap if any may be missing."""
    position = state.stream
    whole = position.whole or 0
    if not position.in_doubt and (number is None or number <= whole):
        return state
    gapped = with_gap(state, missing_since(state, now), now, reason)
    position = replace(position, whole=position.whole if number is None else max(whole, number))
    if position.in_doubt:
        position = replace(position, in_doubt=False, unproven=())
    return replace(gapped, stream=stream.advanced(position), version=state.version + 1)


def pass_over(state: GolemState, number: int) -> GolemState:
    """Count an event of a kind that we don't know, so that its number is no hole."""
    position = state.stream
    if position.in_doubt:
        return state
    if position.whole != number - 1:
        runs = position.seen
        follows = runs and runs[-1][1] == number - 1
        return _with(state, seen=(*runs[:-1], (runs[-1][0], number))) if follows else state
    return replace(state, stream=stream.advanced(replace(position, whole=number)), version=state.version + 1)


def renumber_unproven(state: GolemState, envelope: Envelope) -> GolemState:
    """Counts an event as seen if it was folded in before we knew that it belongs to a new epoch."""
    position, number = state.stream, envelope.sequence
    if position.in_doubt or not position.unproven or number is None or stream.has_seen(position, number):
        return state
    if (mark := stream.fingerprint(envelope)) not in position.unproven:
        return state
    position = stream.with_event(position, envelope, mark, position.heard_at or 0.0)
    return replace(state, stream=position, version=state.version + 1)


def end_replay(state: GolemState) -> GolemState:
    """Drops what only served to tell the repeats in a replay."""
    past = state.stream.sequence if state.stream.past == stream.ALL else state.stream.past
    return _with(state, unproven=(), heard_until=None, past=past)


def _with(state: GolemState, **fields: Any) -> GolemState:
    position = replace(state.stream, **fields)
    return state if position == state.stream else replace(state, stream=position, version=state.version + 1)
