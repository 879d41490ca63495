"""Folds a snapshot in, and learns from it how far the Golem's clock is from ours."""

from typing import Any

from msgspec.structs import replace

from golem.items import Snapshot
from golem.reducer import heartbeat, life, stream
from golem.reducer.draft import Draft, find
from golem.state import GolemState, Mode, Stream

_PAST_MOMENTS = frozenset(
    {"created_at", "last_tick_at", "styx_vault_last_upload", "last_sync_at", "prices_frozen_since"}
)
_MOMENT_IN_ITEMS = {"history": "at", "peers": "last_seen", "positions": "opened_at"}


def fold_snapshot(state: GolemState, snapshot: Snapshot, now: float) -> Draft:
    before = state.stream
    overtaken = stream.is_overtaken(before, snapshot)
    # A hung Golem may serve its last snapshot for ever. That must age, not shift our idea of its clock.
    frozen = (snapshot.time, snapshot.sequence) == (before.snapshot_time, before.snapshot_sequence)
    offset = _clock_offset(before, snapshot, now, lagging=overtaken or frozen)
    at = now
    if (overtaken or frozen) and snapshot.time is not None and offset is not None:
        at = min(now, round(snapshot.time + offset, 3))
    elif overtaken and before.heard_at is not None:
        at = min(now, before.heard_at)
    position = replace(
        before,
        snapshot_sequence=before.snapshot_sequence if snapshot.sequence is None else snapshot.sequence,
        snapshot_time=snapshot.time,
        snapshot_at=max(at, min(now, before.snapshot_at or at)),
        snapshot_version=snapshot.version,
        clock_offset=offset,
    )
    draft = Draft(replace(state, stream=position), at, f"s{state.version}", snapshot.tick, late=overtaken)

    parts = {name: _on_our_clock(draft, fields) for name, fields in snapshot.parts.items()}
    _fold_heartbeat(draft, parts.pop("heartbeat", {}))
    if (mode := parts.get("dream", {}).pop("mode", None)) is not None:
        life.enter_mode(draft, mode)
    if mode is Mode.DEAD and state.death.died_at is None:
        draft.set("death", died_at=at)
    for name, fields in parts.items():
        draft.assign(name, fields)
    if (left_out := snapshot.left_out_after(state.left_out)) != state.left_out:
        draft.state = replace(draft.state, left_out=left_out)
    return draft


def _clock_offset(position: Stream, snapshot: Snapshot, now: float, *, lagging: bool) -> float | None:
    known = position.clock_offset
    if snapshot.time is None:
        return known
    measured = round(now - snapshot.time, 3)
    # Delay only ever adds to a measurement, so a slightly larger one is no news.
    if known is not None and (lagging or measured - known < stream.CLOCK_GRAIN_SECONDS):
        return min(known, measured)
    return measured


def _on_our_clock(draft: Draft, fields: dict[str, Any]) -> dict[str, Any]:
    def past(golem_time: float | None) -> float | None:
        ours = draft.our_time(golem_time)
        return None if ours is None else min(ours, draft.at)

    shifted = dict(fields)
    for name in _PAST_MOMENTS & fields.keys():
        shifted[name] = past(fields[name])
    for name, key in _MOMENT_IN_ITEMS.items():
        if fields.get(name):
            shifted[name] = tuple(replace(item, **{key: past(getattr(item, key))}) for item in fields[name])
    return shifted


def _fold_heartbeat(draft: Draft, fields: dict[str, Any]) -> None:
    state = draft.state
    number = fields.setdefault("tick_number", draft.tick)
    if number is None:
        del fields["tick_number"]
    elif draft.late and number < (state.tick or 0):
        # All but its pace and its spending describe a tick that has been followed by others.
        lasting = ("tick_interval_seconds", "daily_cost_usdc", "daily_cost_remaining_usdc", "cost_cap_state")
        fields = {name: fields[name] for name in lasting if name in fields}
    elif number == state.tick:
        # The same tick has not happened again, whatever time is put on it now.
        if state.heartbeat.last_tick_at is not None:
            fields.pop("last_tick_at", None)
    else:
        ticked_at = fields.get("last_tick_at") or draft.at
        draft.state = replace(state, stream=replace(state.stream, ticked_at=ticked_at))
        if "last_tick_at" in fields and find(state.ticks, heartbeat.tick_id(state, number)) is None:
            _log_last_tick(draft, number, fields)
    if fields.get("phase") == "deciding":
        fields["deciding_at"] = draft.at
    draft.assign("heartbeat", fields)


def _log_last_tick(draft: Draft, number: int, fields: dict[str, Any]) -> None:
    draft.put(
        "ticks",
        heartbeat.tick_id(draft.state, number),
        at=fields["last_tick_at"],
        tick=number,
        tier=fields.get("tier"),
        cost=fields.get("tick_cost_usdc"),
        duration_ms=fields.get("last_tick_duration_ms"),
        cache_hit=fields.get("cache_hit"),
        rationale=fields.get("escalation_reason"),
        **heartbeat.probe_fields(fields.get("probes")),
    )
