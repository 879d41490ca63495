"""Vitality, modes, death, and the life of the Golem's process."""

from msgspec.structs import replace

from golem.describe import cause_of_death, describe
from golem.events import life as e
from golem.events.base import Event
from golem.events.heartbeat import HeartbeatTick
from golem.events.thought import UserMessage
from golem.events.world import SpriteMutation
from golem.items import Envelope, Snapshot
from golem.reducer.clock import SLACK_SECONDS
from golem.reducer.draft import Draft, keep_in, on, pick
from golem.state import Death, Entry, GolemState, Mode, Phase, Urgency

REPEAT_SECONDS = 600.0  # before a resource that stays short is told of again

_ENDING = (Mode.DYING, Mode.DEAD)
_WARNING_URGENCY = {"notice": Urgency.NORMAL, "critical": Urgency.CRITICAL}
_PHASE_URGENCY = {Phase.DECLINING: Urgency.HIGH, Phase.TERMINAL: Urgency.CRITICAL}


def enter_mode(draft: Draft, mode: Mode) -> None:
    before = draft.state.dream.mode
    draft.set("dream", mode=mode)
    if before is not None and draft.state.dream.mode is not before:
        draft.set("dream", mode_since=draft.at)


def after_restart(state: GolemState, first: Envelope | Snapshot, now: float) -> GolemState:
    """Counts a restart. A death ends with the process that reported it, unless the new one says it too."""
    state = _count_restart(state, now)
    return _alive(state, now) if state.mode in _ENDING and not _speaks_of_death(first) else state


def look_for_life(draft: Draft, dead: GolemState, item: Envelope | Snapshot) -> None:
    """Ends the death of a Golem that ticks again, and tells of any return to life."""
    if draft.state.mode is Mode.DEAD and not draft.late and _shows_life(dead, item, draft.tick):
        draft.state = _alive(_count_restart(draft.state, draft.at), draft.at)
    if draft.state.mode is not Mode.DEAD:
        draft.notify("revived", Urgency.HIGH, "Alive again")


def _shows_life(dead: GolemState, item: Envelope | Snapshot, tick: int | None) -> bool:
    if _speaks_of_death(item) or tick is None or tick == dead.tick:
        return False
    if isinstance(item, Envelope):
        return isinstance(item.event, HeartbeatTick)
    # Its last snapshot may count the tick in which it died.
    return abs(tick - (dead.tick or tick)) > 1


def _speaks_of_death(item: Envelope | Snapshot) -> bool:
    if isinstance(item, Envelope):
        return isinstance(item.event, e.GolemDied)
    mode, dying = item.parts.get("dream", {}).get("mode"), item.parts.get("death", {}).get("protocol_active")
    return mode in _ENDING or bool(dying)


def _count_restart(state: GolemState, now: float) -> GolemState:
    return replace(state, stream=replace(state.stream, restarts=state.stream.restarts + 1, restarted_at=now))


def _alive(state: GolemState, now: float) -> GolemState:
    mode = None if state.dream.mode in _ENDING else state.dream.mode
    death = Death(at=now, protocol_active=False)
    return replace(state, death=death, dream=replace(state.dream, mode=mode, mode_since=now))


def announce_changes(draft: Draft, before: GolemState) -> None:
    """Add notices for what changed in the state, so each is told once, whether by event or snapshot."""
    after = draft.state
    if before.phase is not None and after.phase is not None and after.phase is not before.phase:
        text = f"{before.phase.title()} → {after.phase.title()}"
        draft.notify("phase", _PHASE_URGENCY.get(after.phase, Urgency.NORMAL), text)
    if after.mode is before.mode:
        return
    cause = f": {cause_of_death(after.death.cause)}" if after.death.cause else ""
    if after.mode is Mode.DEAD:
        draft.notify("death", Urgency.CRITICAL, f"Died{cause}")
    elif after.mode is Mode.DYING:
        draft.notify("dying", Urgency.CRITICAL, f"Dying{cause}")
    elif after.mode is Mode.DREAMING and before.mode is not None:
        draft.notify("dream", Urgency.HIGH, "Began to dream")
    elif before.mode is Mode.DREAMING:
        draft.notify("woke", Urgency.NORMAL, "Woke from its dream")


@on(e.VitalityUpdate)
def _update(draft: Draft, event: e.VitalityUpdate) -> None:
    draft.set("vitality", **pick(event, "composite economic epistemic stochastic phase projected_life_hours"))
    draft.set("economic", balance_usdc=event.credit_balance)


@on(e.PhaseTransition, log="journal")
def _transition(draft: Draft, event: e.PhaseTransition) -> None:
    composite = event.vitality_at_transition
    draft.set("vitality", phase=event.after, previous_phase=event.before, composite=composite)
    if event.after is not None:
        draft.set("vitality", ticks_in_phase=0)


@on(e.MortalityWarning, log="journal")
def _warning(draft: Draft, event: e.MortalityWarning) -> None:
    draft.notify("warning", _WARNING_URGENCY.get(event.level or "", Urgency.HIGH), describe(event))


@on(e.DeathImminent, log="journal")
def _imminent(draft: Draft, event: e.DeathImminent) -> None:
    draft.set("vitality", composite=event.composite)
    draft.set("death", estimated_remaining_ticks=event.estimated_ticks_to_death)
    draft.notify("death_imminent", Urgency.CRITICAL, describe(event))


@on(e.StochasticCheck)
def _stochastic_check(draft: Draft, event: e.StochasticCheck) -> None:
    draft.set("vitality", current_hazard=event.hazard_rate, survival_probability=event.survival_probability)
    if event.survived is False:
        draft.note("journal", event)


@on(e.Senescence)
def _senescence(draft: Draft, event: e.Senescence) -> None:
    if event.stage != draft.state.vitality.senescence_stage:
        draft.notify("warning", Urgency.HIGH, describe(event))
        draft.note("journal", event)
    draft.set("vitality", senescence_stage=event.stage, **pick(event, "fitness failing_domains"))


def _dying(draft: Draft, event: Event, **death: object) -> None:
    draft.note("journal", event)
    known = draft.state.death
    if draft.late and known.protocol_active is False and (known.at or 0) >= draft.at:
        return  # it has said since that it lives
    enter_mode(draft, Mode.DYING)
    draft.set("death", protocol_active=True, **death)


@on(e.DeathInitiated)
def _death_initiated(draft: Draft, event: e.DeathInitiated) -> None:
    _dying(draft, event, started_at_tick=draft.tick, **pick(event, "cause vitality_at_death ticks_lived"))


@on(e.ThanatopsisPhase)
def _thanatopsis(draft: Draft, event: e.ThanatopsisPhase) -> None:
    _dying(draft, event, **pick(event, "phase detail"))


@on(e.DeathProtocolStep)
def _protocol_step(draft: Draft, event: e.DeathProtocolStep) -> None:
    _dying(draft, event, **pick(event, "phase detail estimated_remaining_ticks"))


@on(e.GolemDied)
def _died(draft: Draft, event: e.GolemDied) -> None:
    generation = draft.state.identity.generation_number
    if not draft.own or (None not in (generation, event.generation) and generation != event.generation):
        draft.note("syncs", event)  # news of another's death
        return
    _dying(draft, event, died_at=draft.at, **pick(event, "cause ticks_lived testament_hash"))


@on(e.SuccessorSpawned, log="journal")
def _successor(draft: Draft, event: e.SuccessorSpawned) -> None:
    draft.set("death", successor_id=event.successor_id)
    draft.notify("successor", Urgency.HIGH, describe(event))


@on(e.KnowledgeBequeathed, log="journal")
def _bequeathed(draft: Draft, event: e.KnowledgeBequeathed) -> None:
    draft.set("death", successor_id=event.successor_id, entries_bequeathed=event.entries_count)


@on(e.Booted, log="journal")
def _booted(draft: Draft, event: e.Booted) -> None:
    position = draft.state.stream
    # With no boot id, this alone tells of a restart through which its sequence went on.
    counted = position.restarted_at is not None and draft.at <= position.restarted_at + SLACK_SECONDS
    if draft.own and not (position.boot_id or position.in_past or counted):
        draft.state = _count_restart(draft.state, draft.at)
    draft.set("identity", generation_number=event.generation, config_hash=event.config_hash)
    draft.assign("lifecycle", {"booted_at": draft.at, "shutdown_at": None, "shutdown_reason": None})
    draft.notify("boot", Urgency.LOW, describe(event))


@on(e.Shutdown, log="journal")
def _shutdown(draft: Draft, event: e.Shutdown) -> None:
    draft.set("lifecycle", shutdown_at=draft.at, shutdown_reason=event.reason)
    if draft.state.mode is not Mode.DEAD:
        draft.notify("shutdown", Urgency.HIGH, describe(event))


@on(e.LifecycleTransition, log="journal")
def _lifecycle(draft: Draft, event: e.LifecycleTransition) -> None:
    draft.notify("lifecycle", Urgency.NORMAL, describe(event))


@on(e.ShutdownInitiated, log="journal")
def _shutting_down(draft: Draft, event: e.ShutdownInitiated) -> None:
    if draft.state.mode is not Mode.DEAD:
        draft.notify("lifecycle", Urgency.HIGH, describe(event))


@on(e.HealthStatus)
def _health(draft: Draft, event: e.HealthStatus) -> None:
    """Tell of a failure and of the recovery, and not of every report between."""
    last = _last_noted(draft, event, "process")
    if event.ok is None or (last and last.fields.get("ok") == event.ok):
        return
    draft.note("journal", event)
    if last or not event.ok:
        draft.notify("health", Urgency.NORMAL if event.ok else Urgency.HIGH, describe(event))


@on(e.ResourceLow)
def _resource_low(draft: Draft, event: e.ResourceLow) -> None:
    last = _last_noted(draft, event, "resource")
    if last is None or draft.at - last.at >= REPEAT_SECONDS:
        draft.note("journal", event)
        draft.notify("resource", Urgency.HIGH, describe(event))


@on(e.RiskAssessment)
def _risk(draft: Draft, event: e.RiskAssessment) -> None:
    """Tell when a layer's verdict changes. Its words are the Golem's own, so we don't rank them."""
    last = _last_noted(draft, event, "layer")
    if last is None or last.fields.get("result") != event.result:
        draft.note("journal", event)
        draft.notify("risk", Urgency.LOW, describe(event))


def _last_noted(draft: Draft, event: Event, subject: str) -> Entry | None:
    """The journal's latest event of this kind that has the same value in the field `subject`."""
    alike = (note for note in reversed(draft.state.journal) if note.type == event.type)
    return next((note for note in alike if note.fields.get(subject) == getattr(event, subject)), None)


@on(e.BackpressureWarning)
def _backpressure(draft: Draft, event: e.BackpressureWarning) -> None:
    draft.set("lifecycle", paused_categories=event.paused_categories)
    draft.notify("backpressure", Urgency.NORMAL, describe(event))
    draft.put("gaps", until=draft.at, reason="the Golem dropped events because we read too slowly")


@on(e.PortalEntered)
def _portal_entered(draft: Draft, event: e.PortalEntered) -> None:
    draft.set("lifecycle", perspective=event.perspective)


@on(e.PerspectiveShifted)
def _perspective_shifted(draft: Draft, event: e.PerspectiveShifted) -> None:
    draft.set("lifecycle", perspective=event.after)


@on(e.PortalExited)
def _portal_exited(draft: Draft, event: e.PortalExited) -> None:
    draft.assign("lifecycle", {"perspective": None})


keep_in("journal", e.LetheContribution, e.ConfigReloaded, e.ExtensionRegistered, SpriteMutation, UserMessage)
