"""The present state of a Golem, a part per subsystem. `None` is unknown, and is never shown as zero."""

from typing import Annotated, ClassVar

from msgspec import Struct

from golem.values import (
    OLDEST_FIRST,
    POSITIONS,
    Amount,
    Direction,
    Fraction,
    Mode,
    Pad,
    Phase,
    Probe,
    Prose,
    Tier,
    Time,
    TradingWord,
    Word,
)

USDC = "USDC"
MAX_UNIT_CHARS = 8


class Part(Struct, frozen=True, omit_defaults=True):
    at: float | None = None  # when its newest field was true
    stamps: dict[str, float] = {}  # the same for each field

    def time_of(self, field: str) -> float | None:
        """When `field` was last known true. An event refreshes only the fields that it carries."""
        return self.stamps.get(field, self.at) if getattr(self, field) is not None else None


class Identity(Part, frozen=True):
    golem_id: str | None = None
    name: str | None = None
    owner_address: str | None = None
    wallet_address: str | None = None
    erc8004_id: str | None = None
    lineage_id: str | None = None
    generation_number: int | None = None
    strategy_family: str | None = None
    disposition: Word | None = None  # eros, balanced, thanatos
    created_at: Time | None = None
    chains: tuple[str, ...] | None = None
    form: str | None = None  # the sprite's latest evolution
    config_hash: str | None = None
    paper: bool | None = None  # it says that its money is not real


class Control(Part, frozen=True):
    """The Golem's own word on whether it trades."""

    trading: TradingWord | None = None
    reason: str | None = None


class Heartbeat(Part, frozen=True):
    # idle, sensing, deciding, acting, reflecting, sleeping; or one of the nine steps, observe to reflect
    phase: Word | None = None
    dream_sub_phase: Word | None = None
    tick_number: int | None = None
    tick_interval_seconds: float | None = None
    tier: Tier | None = None
    suppressed: bool | None = None
    tick_cost_usdc: float | None = None
    daily_cost_usdc: float | None = None
    daily_cost_remaining_usdc: float | None = None
    cost_cap_state: Word | None = None  # normal, warning, soft_cap, hard_cap
    last_tick_at: Time | None = None
    last_tick_duration_ms: int | None = None
    cache_hit: bool | None = None
    probes: tuple[Probe, ...] | None = None
    escalation_reason: str | None = None
    pe: float | None = None  # prediction error, which escalates above `threshold`
    threshold: float | None = None
    gamma_interval_seconds: float | None = None
    delta_interval_seconds: float | None = None
    deciding_at: Time | None = None  # when it last reached a decision, which takes any follow-up


class Vitality(Part, frozen=True):
    composite: Fraction | None = None
    economic: Fraction | None = None
    epistemic: Fraction | None = None
    stochastic: Fraction | None = None  # as events send it; show `life_left`
    age_factor: Fraction | None = None
    phase: Phase | None = None
    previous_phase: Phase | None = None
    ticks_in_phase: int | None = None
    projected_life_hours: float | None = None
    survival_pressure: float | None = None
    fitness: float | None = None
    fitness_trend: float | None = None
    domain_fitness: dict[str, float] | None = None
    peak_fitness: float | None = None
    senescence_stage: int | None = None
    failing_domains: tuple[str, ...] | None = None
    current_hazard: float | None = None
    survival_probability: Fraction | None = None
    estimated_median_remaining_ticks: int | None = None
    remaining_usdc: float | None = None
    burn_rate: dict[str, float] | None = None  # `total_per_hour` and its shares
    net_income_rate_24h: float | None = None
    revenue_per_hour: float | None = None
    reserve_usdc: float | None = None  # set aside to pay for its death

    @property
    def life_left(self) -> float | None:
        """The third clock, read like the other two: 0 is death."""
        if self.stochastic is not None:
            return self.stochastic
        return None if self.age_factor is None else 1 - self.age_factor


class MoodSample(Struct, frozen=True, omit_defaults=True):
    also_named: ClassVar = {"timestamp": "at"}

    pad: Pad
    at: Time | None = None
    tick: int | None = None
    label: Word | None = None
    trigger: str | None = None


class Mood(Part, frozen=True):
    pad: Pad | None = None
    label: Word | None = None  # joy, trust, fear, surprise, sadness, disgust, anger, anticipation, or another
    intensity: Word | None = None  # mild, moderate, intense
    strength: float | None = None  # the same as a number, from appraisals
    mortality_emotion: Word | None = None  # economic_anxiety, epistemic_vertigo, stochastic_dread
    octant: str | None = None
    persistence_ticks: int | None = None
    trigger: str | None = None
    personality_baseline: Pad | None = None
    tone: str | None = None
    history: Annotated[tuple[MoodSample, ...], OLDEST_FIRST] | None = None


class Hypothesis(Struct, frozen=True, omit_defaults=True):
    description: str
    id: str | None = None
    source: str | None = None
    confidence: float | None = None
    status: Word | None = None
    seed_episode_tick: int | None = None
    validated: bool | None = None


class Threat(Struct, frozen=True, omit_defaults=True):
    also_named: ClassVar = {"impact_severity": "severity"}

    description: str
    severity: str | None = None
    category: str | None = None
    rehearsed: bool | None = None


class Dream(Part, frozen=True):
    mode: Mode | None = None  # as reported; show `GolemState.mode`
    mode_since: Time | None = None  # known only if we saw it change
    current_phase: Word | None = None  # hypnagogic_onset, nrem, rem, integration, hypnopompic_return
    cycle_number: int | None = None
    budget_remaining: float | None = None
    budget_spent: float | None = None
    dream_start_tick: int | None = None
    threats_simulated: int | None = None
    episodes_replayed: int | None = None
    hypotheses_generated: int | None = None
    last_dream_tick: int | None = None
    urgency: float | None = None
    lifetime_cycles: int | None = None
    avg_dream_quality: float | None = None
    active_hypotheses: tuple[Hypothesis, ...] | None = None
    active_threats: tuple[Threat, ...] | None = None


class Residue(Struct, frozen=True, omit_defaults=True):
    description: str
    emotional_charge: float | None = None


class Fragment(Struct, frozen=True, omit_defaults=True):
    content: str
    id: str | None = None
    confidence: float | None = None


class Hypnagogia(Part, frozen=True):
    phase: Word | None = None  # onset, return
    depth: float | None = None
    dali_interrupt_pending: bool | None = None
    waking_residue: tuple[Residue, ...] | None = None
    liminal_fragments: tuple[Fragment, ...] | None = None


class Cognition(Part, frozen=True):
    cache_entries: int | None = None
    cache_hits_24h: int | None = None
    cache_misses_24h: int | None = None
    cache_hit_rate: Fraction | None = None
    cache_savings_usdc: float | None = None
    insights_active: int | None = None
    insights_candidate: int | None = None
    heuristics: int | None = None
    warnings: int | None = None
    causal_graph_nodes: int | None = None
    causal_graph_edges: int | None = None
    playbook_revisions: int | None = None
    regime: Word | None = None  # the market's name in events, such as bull_calm
    anomalies: tuple[str, ...] | None = None
    volatility_quintile: int | None = None
    trend_direction: Word | None = None
    gas_price_level: Word | None = None
    liquidity_condition: Word | None = None


class Position(Struct, frozen=True, omit_defaults=True):
    protocol: str | None = None
    position_type: str | None = None
    value_usdc: float | None = None
    pnl_usdc: float | None = None
    entry_tick: int | None = None
    # What any trading agent can say. Money is in the unit of its NAV.
    id: str | None = None
    asset: str | None = None
    side: Direction | None = None
    size: Amount | None = None  # of the asset, never negative; 0 while its entry is unfilled
    entry_price: Amount | None = None
    price: Amount | None = None
    value: Amount | None = None  # what it adds to the NAV: with leverage, its margin and its profit
    pnl: Amount | None = None  # not yet realised
    pnl_ratio: float | None = None  # 0.01 is one per cent of what was staked
    leverage: Amount | None = None
    stop_price: Amount | None = None
    liquidation_price: Amount | None = None
    opened_at: Time | None = None
    tag: str | None = None  # why it was opened


class Worth(Struct, frozen=True):
    """A NAV with its unit. Nothing is ever converted."""

    amount: float
    unit: str
    at: float | None


class Performance(Part, frozen=True):
    """Only snapshots carry it, so it is usually the oldest part."""

    nav_usdc: float | None = None
    nav_amount: float | None = None  # in `nav_unit`, from a Golem that keeps its books in something else
    nav_unit: str | None = None
    cash: Amount | None = None  # the part of the NAV that no position holds
    prices_frozen_since: Time | None = None  # its prices, and so its NAV, are no newer than this
    pnl_24h: float | None = None
    pnl_7d: float | None = None
    pnl_30d: float | None = None
    sharpe_30d: float | None = None
    max_drawdown_30d: float | None = None
    trade_count_24h: int | None = None
    win_rate_30d: float | None = None
    positions: Annotated[tuple[Position, ...], POSITIONS] | None = None

    @property
    def worth(self) -> Worth | None:
        """Its NAV, which is no newer than the prices that it rests on."""
        if self.nav_usdc is not None:
            amount, unit, at = self.nav_usdc, USDC, self.time_of("nav_usdc")
        elif self.nav_amount is not None and self.nav_unit:
            amount, unit, at = self.nav_amount, self.nav_unit, self.time_of("nav_amount")
        else:
            return None
        if at is not None and self.prices_frozen_since is not None:
            at = min(at, self.prices_frozen_since)
        return Worth(amount, unit[:MAX_UNIT_CHARS].upper(), at)


class Memory(Part, frozen=True):
    episode_count: int | None = None
    insight_count: int | None = None
    heuristic_count: int | None = None
    warning_count: int | None = None
    causal_link_count: int | None = None
    grimoire_disk_bytes: int | None = None
    last_curator_tick: int | None = None
    styx_vault_last_upload: Time | None = None
    styx_vault_connected: bool | None = None
    # The Curator's last cycle.
    entries_processed: int | None = None
    entries_pruned: int | None = None
    entries_promoted: int | None = None
    entries_demoted: int | None = None


class Peer(Struct, frozen=True, omit_defaults=True):
    peer_id: str
    status: Word | None = None  # online, offline, dying
    erc8004_id: str | None = None
    last_seen: Time | None = None


class Clade(Part, frozen=True):
    peers_connected: int | None = None
    entries_pushed: int | None = None
    entries_received: int | None = None
    alerts_received: int | None = None
    last_sync_at: Time | None = None
    peers: tuple[Peer, ...] | None = None


class Partition(Struct, frozen=True, omit_defaults=True):
    allocated: float | None = None
    spent: float | None = None
    remaining: float | None = None


class Economic(Part, frozen=True):
    balance_usdc: float | None = None
    projected_ttl_hours: float | None = None
    burn_rate_per_hour: float | None = None
    cost_cap_state: Word | None = None
    daily_accumulator: float | None = None
    daily_remaining: float | None = None
    partitions: dict[str, Partition] | None = None  # llm, gas, data, legacy
    sustainability_ratio: float | None = None


class Death(Part, frozen=True):
    protocol_active: bool | None = None
    phase: Word | None = None  # acceptance, settlement, reflection, legacy
    detail: Prose | None = None
    cause: str | None = None
    started_at_tick: int | None = None
    estimated_remaining_ticks: int | None = None
    positions_total: int | None = None
    positions_closed: int | None = None
    sections_complete: int | None = None
    sections_total: int | None = None
    vitality_at_death: float | None = None
    ticks_lived: int | None = None
    died_at: Time | None = None  # set only by the Golem's own word
    testament_hash: str | None = None
    successor_id: str | None = None
    entries_bequeathed: int | None = None
