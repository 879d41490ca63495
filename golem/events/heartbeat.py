"""The tick, and the clocks that pace it."""

from msgspec import field

from golem.events.base import Event
from golem.values import Fraction, Probe, Signed, Tier, Word


class HeartbeatTick(Event, frozen=True):
    tag = "heartbeat.tick"
    tier: Tier | None = None
    phase: Word | None = None
    pe: float | None = None
    threshold: float | None = None
    cost: float | None = None
    probe_summary: tuple[Probe, ...] | None = None


class HeartbeatComplete(Event, frozen=True):
    tag = "heartbeat.complete"
    duration_ms: int | None = None
    actions_taken: int | None = None
    total_cost: float | None = None


class MarketObservation(Event, frozen=True):
    tag = "heartbeat.market_observation"
    regime: Word | None = None
    anomalies: tuple[str, ...] | None = None
    probe_count: int | None = None


class TierSelected(Event, frozen=True):
    tag = "heartbeat.tier_selected"
    tier: Tier | None = None
    rationale: str | None = None
    pe: float | None = None
    threshold: float | None = None
    vitality: Fraction | None = None
    arousal: Signed | None = None


class HeartbeatSuppressed(Event, frozen=True):
    tag = "heartbeat.suppressed"
    reason: str | None = None


class RegimeChange(Event, frozen=True):
    tag = "heartbeat.regime_change"
    before: Word | None = field(default=None, name="from")
    after: Word | None = field(default=None, name="to")


class GammaTick(Event, frozen=True):
    tag = "clock.gamma_tick"
    interval_ms: int | None = None
    arousal: Signed | None = None
    signals_sampled: int | None = None


class ThetaTick(Event, frozen=True):
    tag = "clock.theta_tick"
    interval_ms: int | None = None
    predictions_resolved: int | None = None
    actions_evaluated: int | None = None


class DeltaTick(Event, frozen=True):
    tag = "clock.delta_tick"
    interval_ms: int | None = None
    consolidation_type: str | None = None
    entries_processed: int | None = None


class FrequencyAdjusted(Event, frozen=True):
    tag = "clock.frequency_adjusted"
    scale: Word | None = None
    old_interval_ms: int | None = None
    new_interval_ms: int | None = None
    trigger: str | None = None
