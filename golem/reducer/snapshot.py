"""Folds a snapshot in, and learns from it how far the Golem's clock is from ours."""

from typing import Any

from msgspec.structs import replace

from golem.items import Snapshot
from golem.reducer import clock, heartbeat, life, stream
from golem.reducer.draft import Draft, find
from golem.state import GolemState, Mode

_PAST_MOMENTS = frozenset(
    {"created_at", "last_tick_at", "styx_vault_last_upload", "last_sync_at", "prices_frozen_since"}
)
_MOMENT_IN_ITEMS = {"history": "at", "peers": "last_seen", "positions": "opened_at"}


def fold_snapshot(state: GolemState, snapshot: Snapshot, now: float) -> Draft:
    before = state.stream
    overtaken = stream.is_overtaken(before, snapshot)
    # A hung Golem may serve its last snapshot for ever. That must age, not shift our idea of its clock.
    frozen = (snapshot.time, snapshot.sequence) == (before.snapshot_time, before.snapshot_sequence)
    position = clock.with_snapshot(before, snapshot, now, lagging=overtaken or frozen)
    offset = clock.snapshot_offset(position)
    at = now
    if (overtaken or frozen) and snapshot.time is not None and offset is not None:
        at = min(now, round(snapshot.time + offset, 3))
    elif overtaken and before.heard_at is not None:
        at = min(now, before.heard_at)
    if state.heard_at is None:
        position = replace(position, past=stream.ALL if snapshot.sequence is None else snapshot.sequence)
    position = replace(
        position,
        snapshot_sequence=before.snapshot_sequence if snapshot.sequence is None else snapshot.sequence,
        snapshot_time=snapshot.time,
        snapshot_at=max(at, min(now, before.snapshot_at or at)),
        snapshot_version=snapshot.version,
        boot_id=snapshot.boot_id or before.boot_id,
        stream_id=snapshot.stream_id or before.stream_id,
        whole=snapshot.sequence if before.whole is None else before.whole,
        in_past=False,
    )
    position = stream.advanced(position)
    draft = Draft(replace(state, stream=position), at, f"s{state.version}", snapshot.tick, late=overtaken)

    parts = {name: _on_our_clock(draft, fields) for name, fields in snapshot.parts.items()}
    _fold_heartbeat(draft, parts.pop("heartbeat", {}), snapshot)
    if (mode := parts.get("dream", {}).pop("mode", None)) is not None:
        life.enter_mode(draft, mode)
    if mode is Mode.DEAD and state.death.died_at is None:
        draft.set("death", died_at=at)
    for name, fields in parts.items():
        draft.assign(name, fields)
    if (left_out := snapshot.left_out_after(state.left_out)) != state.left_out:
        draft.state = replace(draft.state, left_out=left_out)
    if figures := parts.get("performance"):
        _date_figures(draft, figures, snapshot)
    return draft


def _date_figures(draft: Draft, fields: dict[str, Any], snapshot: Snapshot) -> None:
    """Date figures by the last tick or the prices, since a frozen agent's kit still answers."""
    figures = draft.state.performance
    ticked_at = draft.state.heartbeat.last_tick_at if snapshot.boot_id else None
    at = min(draft.at, ticked_at or draft.at, figures.prices_frozen_since or draft.at)
    if at < draft.at:
        stamps = figures.stamps | dict.fromkeys(fields, at)
        figures = replace(figures, stamps=stamps, at=max(stamps.values()))
        draft.state = replace(draft.state, performance=figures)


def _on_our_clock(draft: Draft, fields: dict[str, Any]) -> dict[str, Any]:
    def past(golem_time: float | None) -> float | None:
        ours = draft.our_time(clock.like_events(draft.state.stream, golem_time))
        return None if ours is None else min(ours, draft.at)

    shifted = dict(fields)
    for name in _PAST_MOMENTS & fields.keys():
        shifted[name] = past(fields[name])
    for name, key in _MOMENT_IN_ITEMS.items():
        if fields.get(name):
            shifted[name] = tuple(replace(item, **{key: past(getattr(item, key))}) for item in fields[name])
    return shifted


def _fold_heartbeat(draft: Draft, fields: dict[str, Any], snapshot: Snapshot) -> None:
    state = draft.state
    number = fields.setdefault("tick_number", draft.tick)
    if number is None:
        del fields["tick_number"]
        if state.stream.ticked_at is None and snapshot.boot_id:
            # Its first tick is due from now on, however well it answers.
            draft.state = replace(state, stream=replace(state.stream, ticked_at=draft.at))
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
