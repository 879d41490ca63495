"""Heartbeat and clock events, and the record into which all events of one tick merge."""

from typing import Any

from msgspec.structs import replace

from golem.events import heartbeat as e
from golem.events.base import Event
from golem.reducer.draft import Draft, find, on, pick
from golem.state import GolemState, Probe, Tick

MAX_PER_TICK = 16  # probes, anomalies or permits kept in one tick's record
_INTERVALS = {
    "gamma": "gamma_interval_seconds",
    "theta": "tick_interval_seconds",
    "delta": "delta_interval_seconds",
}


def tick_id(state: GolemState, number: int) -> str:
    return f"{state.stream.epoch}-t{number}"


def tick_of(state: GolemState, event: Event, at: float, late: bool) -> int | None:
    """The tick during which an event without a tick number happened."""
    if isinstance(event, e.HeartbeatTick):
        return None  # a new one, whose number we can't know
    if not late:
        return state.tick
    return next((tick.tick for tick in reversed(state.ticks) if tick.at <= at), None)


def this_tick(draft: Draft) -> Tick | None:
    return None if draft.tick is None else find(draft.state.ticks, tick_id(draft.state, draft.tick))


def add_to_tick(draft: Draft, **fields: Any) -> None:
    """Fills in the tick's record; only a tick that is just beginning gets a new one."""
    if draft.tick is not None and (this_tick(draft) or draft.tick > (draft.state.tick or 0)):
        draft.put("ticks", tick_id(draft.state, draft.tick), **fields)


def probe_fields(probes: tuple[Probe, ...] | None) -> dict[str, Any]:
    if probes is None:
        return {}
    return {"probes": tuple(probe for probe in probes if probe.fired)[:MAX_PER_TICK]}


def _beat(draft: Draft, record: dict[str, Any], **heartbeat: Any) -> None:
    state = draft.state
    if draft.tick is not None:
        draft.put("ticks", tick_id(state, draft.tick), **record)
    elif "tier" in record:
        draft.put("ticks", **record)
    moved = draft.tick is None or state.tick is None or draft.tick != state.tick
    if draft.late and draft.tick is not None and draft.tick < (state.tick or 0):
        return
    if moved and draft.own:
        heartbeat["last_tick_at"] = draft.at
        position = draft.state.stream
        ticked_at = max(draft.at, position.ticked_at or draft.at)
        draft.state = replace(draft.state, stream=replace(position, ticked_at=ticked_at))
    if heartbeat.get("tier"):  # T0 decides nothing
        heartbeat["deciding_at"] = draft.at
    draft.set("heartbeat", tick_number=draft.tick, **heartbeat)


def _with_thresholds(probes: tuple[Probe, ...], known: tuple[Probe, ...]) -> tuple[Probe, ...]:
    """Keep each probe's threshold, which only snapshots give, beside the reading from an event."""
    thresholds = {probe.name: probe.threshold for probe in known}
    return tuple(
        replace(probe, threshold=thresholds.get(probe.name)) if probe.threshold is None else probe
        for probe in probes
    )


@on(e.HeartbeatTick)
def _tick(draft: Draft, event: e.HeartbeatTick) -> None:
    probes = event.probe_summary
    if probes is not None:
        probes = _with_thresholds(probes, draft.state.heartbeat.probes or ())
    shared = pick(event, "tier phase pe threshold")
    earlier = this_tick(draft)
    closed = earlier is not None and earlier.complete and earlier.cost is not None
    cost = None if closed else event.cost  # the total at completion is the fuller figure
    _beat(
        draft,
        {**shared, "cost": cost, **probe_fields(probes)},
        **shared,
        tick_cost_usdc=cost,
        probes=probes,
        suppressed=earlier is not None and earlier.suppressed is not None,
    )


@on(e.HeartbeatComplete)
def _complete(draft: Draft, event: e.HeartbeatComplete) -> None:
    record = {**pick(event, "duration_ms actions_taken"), "cost": event.total_cost, "complete": True}
    _beat(
        draft, record, phase="idle", last_tick_duration_ms=event.duration_ms, tick_cost_usdc=event.total_cost
    )


@on(e.MarketObservation)
def _observation(draft: Draft, event: e.MarketObservation) -> None:
    anomalies = None if event.anomalies is None else event.anomalies[:MAX_PER_TICK]
    _beat(draft, {**pick(event, "regime probe_count"), "anomalies": anomalies}, phase="sensing")
    draft.set("cognition", regime=event.regime, anomalies=anomalies)


@on(e.TierSelected)
def _tier_selected(draft: Draft, event: e.TierSelected) -> None:
    _beat(
        draft,
        pick(event, "tier rationale pe threshold vitality"),
        **pick(event, "tier pe threshold"),
        phase="deciding" if event.tier else None,
        escalation_reason=event.rationale if event.tier else None,
    )


@on(e.HeartbeatSuppressed)
def _suppressed(draft: Draft, event: e.HeartbeatSuppressed) -> None:
    record = {"suppressed": event.reason or "suppressed", "tier": 0}
    _beat(draft, record, suppressed=True, tier=0)


@on(e.RegimeChange, log="journal")
def _regime_change(draft: Draft, event: e.RegimeChange) -> None:
    draft.set("cognition", regime=event.after)


def _set_interval(draft: Draft, scale: str | None, milliseconds: int | None) -> None:
    if scale in _INTERVALS and milliseconds is not None and milliseconds > 0:
        draft.set("heartbeat", **{_INTERVALS[scale]: milliseconds / 1000})


@on(e.GammaTick, e.ThetaTick, e.DeltaTick)
def _clock_tick(draft: Draft, event: e.GammaTick | e.ThetaTick | e.DeltaTick) -> None:
    _set_interval(draft, event.tag.removeprefix("clock.").removesuffix("_tick"), event.interval_ms)


@on(e.FrequencyAdjusted, log="journal")
def _frequency_adjusted(draft: Draft, event: e.FrequencyAdjusted) -> None:
    _set_interval(draft, event.scale, event.new_interval_ms)
