"""Vitality, death, and the life of the process itself."""

from msgspec import field

from golem.events.base import Event
from golem.values import Fraction, Phase, Prose, Word


class VitalityUpdate(Event, frozen=True):
    tag = "vitality.update"
    composite: Fraction | None = None
    economic: Fraction | None = None
    epistemic: Fraction | None = None
    stochastic: Fraction | None = None
    phase: Phase | None = None
    credit_balance: float | None = None
    projected_life_hours: float | None = None


class PhaseTransition(Event, frozen=True):
    tag = "vitality.phase_transition"
    before: Phase | None = field(default=None, name="from")
    after: Phase | None = field(default=None, name="to")
    trigger: str | None = None
    vitality_at_transition: Fraction | None = None


class DeathInitiated(Event, frozen=True):
    tag = "vitality.death_initiated"
    cause: str | None = None
    vitality_at_death: Fraction | None = None
    ticks_lived: int | None = None


class ThanatopsisPhase(Event, frozen=True):
    tag = "vitality.thanatopsis_phase"
    phase: Word | None = None
    detail: Prose | None = None


class SuccessorSpawned(Event, frozen=True):
    tag = "vitality.successor_spawned"
    successor_id: str | None = None
    generation: int | None = None
    genome_entries: int | None = None
    inherited_heuristics: int | None = None


class MortalityWarning(Event, frozen=True):
    tag = "mortality.warning"
    clock: Word | None = None
    level: Word | None = None
    value: float | None = None
    threshold: float | None = None


class DeathImminent(Event, frozen=True):
    tag = "mortality.death_imminent"
    estimated_ticks_to_death: int | None = None
    primary_cause: str | None = None
    composite: Fraction | None = None


class StochasticCheck(Event, frozen=True):
    tag = "mortality.stochastic_check"
    hazard_rate: float | None = None
    survived: bool | None = None
    survival_probability: Fraction | None = None


class Senescence(Event, frozen=True):
    tag = "mortality.senescence"
    stage: int | None = None
    fitness: float | None = None
    failing_domains: tuple[str, ...] | None = None


class DeathProtocolStep(Event, frozen=True):
    tag = "death.protocol_step"
    phase: Word | None = None
    previous_phase: Word | None = None
    estimated_remaining_ticks: int | None = None
    detail: Prose | None = None


class GolemDied(Event, frozen=True):
    tag = "necrocracy.golem_died"
    generation: int | None = None
    ticks_lived: int | None = None
    cause: str | None = None
    testament_hash: str | None = None


class KnowledgeBequeathed(Event, frozen=True):
    tag = "necrocracy.knowledge_bequeathed"
    entries_count: int | None = None
    warnings_count: int | None = None
    causal_edges_count: int | None = None
    successor_id: str | None = None


class LetheContribution(Event, frozen=True):
    tag = "necrocracy.lethe_contribution"
    entries_count: int | None = None
    anonymized: bool | None = None


class Booted(Event, frozen=True):
    tag = "lifecycle.booted"
    generation: int | None = None
    config_hash: str | None = None


class Shutdown(Event, frozen=True):
    tag = "lifecycle.shutdown"
    reason: str | None = None


class LifecycleTransition(Event, frozen=True):
    tag = "lifecycle.transition"
    before: Word | None = field(default=None, name="from")
    after: Word | None = field(default=None, name="to")


class ShutdownInitiated(Event, frozen=True):
    tag = "lifecycle.shutdown_initiated"
    phase: Word | None = None


class HealthStatus(Event, frozen=True):
    tag = "system.health_status"
    process: str | None = None
    ok: bool | None = None
    message: str | None = None


class ResourceLow(Event, frozen=True):
    tag = "system.resource_warning"
    resource: str | None = None
    utilization: float | None = None  # 1 is all of it


class RiskAssessment(Event, frozen=True):
    tag = "system.risk_assessment"
    layer: str | None = None
    result: str | None = None


class ConfigReloaded(Event, frozen=True):
    tag = "system.config_reloaded"
    changes: tuple[str, ...] | None = None


class ExtensionRegistered(Event, frozen=True):
    tag = "system.extension_registered"
    name: str | None = None
    layer: str | None = None


class BackpressureWarning(Event, frozen=True):
    tag = "backpressure.warning"
    buffer_size_bytes: int | None = None
    paused_categories: tuple[str, ...] | None = None
    recommendation: str | None = None


class PortalEntered(Event, frozen=True):
    tag = "portal.entered"
    perspective: Word | None = None


class PortalExited(Event, frozen=True):
    tag = "portal.exited"
    duration_ms: int | None = None


class PerspectiveShifted(Event, frozen=True):
    tag = "portal.perspective_shifted"
    before: Word | None = field(default=None, name="from")
    after: Word | None = field(default=None, name="to")
