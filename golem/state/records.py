"""What happened lately. The state keeps a bounded tuple of each kind, oldest first."""

from enum import StrEnum
from hashlib import blake2b

from msgspec import Struct

from golem.amounts import format_amount, format_price
from golem.state.parts import Hypothesis
from golem.values import Amount, Json, Pad, Probe, Tier, Word


class Record(Struct, frozen=True, omit_defaults=True, gc=False):  # it is in no cycle, and so is smaller
    id: str  # stable as later events fill the record in, and unique in its tuple
    at: float  # when it began
    tick: int | None = None


class Tick(Record, frozen=True):
    """Every event of one heartbeat, merged. `tick` is its number."""

    tier: Tier | None = None
    phase: Word | None = None
    probes: tuple[Probe, ...] | None = None  # only those that fired; `heartbeat.probes` has them all
    probe_count: int | None = None
    anomalies: tuple[str, ...] | None = None
    regime: Word | None = None
    action: str | None = None  # what it decided or did
    actions_taken: int | None = None
    cost: float | None = None
    pe: float | None = None
    threshold: float | None = None
    rationale: str | None = None
    suppressed: str | None = None  # the reason, if it was
    cache_hit: bool | None = None
    vitality: float | None = None
    emotion: Word | None = None
    pad: Pad | None = None
    pad_shift: tuple[float, float, float] | None = None
    model: str | None = None
    context_tokens: int | None = None
    permit_ids: tuple[str, ...] = ()
    duration_ms: int | None = None
    complete: bool = False


class Trade(Record, frozen=True):
    """One fill, from its event, from the Golem's own list, or from both. `at` is when it filled."""

    kind: str = "swap"  # fill, swap, lp, deposit, withdraw, claim, liquidation
    asset: str | None = None  # the pair, pool, vault or position
    side: Word | None = None
    effect: Word | None = None  # opens or reduces, if it said
    amount: Amount | None = None  # of the asset
    amount_in: Amount | None = None  # what it paid
    asset_in: str | None = None
    amount_out: Amount | None = None  # and what it got
    asset_out: str | None = None
    price: Amount | None = None
    expected_price: Amount | None = None
    slippage_bps: float | None = None

    unit: str = ""  # of the next five
    value: Amount | None = None
    pnl: Amount | None = None  # what it realised
    fee: Amount | None = None  # already taken out of `pnl`
    gas: Amount | None = None  # not taken out of `pnl`
    fees_collected: Amount | None = None  # from a pool; part of `pnl`

    outcome: Word | None = None  # profit, loss, open, closed, failed
    reason: str | None = None  # in the agent's words, such as an exit reason
    emotion: Word | None = None  # its mood as it traded
    venue: str | None = None
    chain: str | None = None
    old_range: tuple[int, int] | None = None
    new_range: tuple[int, int] | None = None
    permit_id: str | None = None
    position_id: str | None = None
    position_side: Word | None = None  # long or short
    position_tag: str | None = None  # why its position was opened
    leverage: Amount | None = None
    opened_at: float | None = None  # of its position
    closes: bool | None = None  # nothing is left of its position

    # Which fill it is, and how we know of it.
    life: str = ""  # the id of the Golem that made it; another may later answer at the same address
    fill_id: str | None = None
    tx_hash: str | None = None
    report_id: str | None = None  # in the Golem's own list
    event_id: str | None = None  # of its event, once that and the list's item are joined
    heard_as: str | None = None  # the fingerprint of that event
    epoch: int | None = None  # of the numbering in which we heard it
    stamp: float | None = None  # of its event, on the Golem's clock
    local_at: float | None = None  # `at` on our clock, where `at` is the agent's own statement

    @property
    def fingerprint(self) -> str:
        """What its event said, without its sequence number."""
        if self.heard_as:
            return self.heard_as
        amounts = (self.amount, self.amount_in, self.amount_out, self.price, self.pnl)
        said = (self.tx_hash or self.stamp, self.kind, self.asset, self.side, self.new_range)
        content = repr((said, [None if one is None else float(one) for one in amounts]))
        return blake2b(content.encode(), digest_size=10).hexdigest()

    def repeats(self, earlier: "Trade") -> bool:
        """Whether this event tells again of the fill that `earlier` was heard as.

        With neither an id nor a hash, equal events in one numbering are equal parts of one order.
        """
        if self.fill_id or earlier.fill_id:
            return self.fill_id == earlier.fill_id
        comparable = self.tx_hash or (self.stamp is not None and self.epoch != earlier.epoch)
        return bool(comparable) and self.fingerprint == earlier.fingerprint

    @property
    def held_seconds(self) -> float | None:
        """For how long its position had been open when it realised something."""
        return None if self.opened_at is None or self.pnl is None else max(self.at - self.opened_at, 0)

    @property
    def opens(self) -> bool:
        """Whether it adds risk. One that doesn't say counts as opening."""
        return self.effect != "reduces" and self.kind != "liquidation"

    @property
    def our_time(self) -> float:
        """When it filled, on our clock: what to compare with the time of an order."""
        return self.at if self.local_at is None else self.local_at

    @property
    def summary(self) -> str:
        """One line, as in `sell 0.1 ETH/USDT on binance (+1.90 USDT)`."""
        size = self.amount is not None and format_price(self.amount)
        result = self.pnl is not None and f"({format_amount(self.pnl, self.unit, signed=True)})"
        parts = (self.side or self.kind, size, self.asset, self.venue and f"on {self.venue}", result)
        return " ".join(part for part in parts if part)


class PermitCheck(Struct, frozen=True):
    name: str
    passed: bool
    note: str = ""


class Permit(Record, frozen=True):
    status: str = "open"  # open, committed, blocked, expired, cancelled
    action_kind: str | None = None
    risk_tier: Word | None = None
    params: Json | None = None
    value_limit: str | None = None
    simulation_hash: str | None = None
    expires_at: float | None = None
    closed_at: float | None = None
    tx_hash: str | None = None
    reason: str | None = None  # why it was blocked, or who cancelled it
    # Only the Golem's own report has these.
    summary: str | None = None
    checks: tuple[PermitCheck, ...] = ()
    key_id: str | None = None
    trade_id: str | None = None


class ToolRun(Record, frozen=True):
    name: str | None = None
    action_kind: str | None = None
    permit_id: str | None = None
    risk_tier: Word | None = None
    progress: float | None = None
    step: str | None = None
    result: Word | None = None  # success, failure, blocked; None while it runs
    tx_hash: str | None = None
    block_reason: str | None = None
    gas_used: float | None = None
    duration_ms: int | None = None


class Counterfactual(Struct, frozen=True, omit_defaults=True):
    hypothesis: str | None = None
    outcome: str | None = None
    lesson: str | None = None
    confidence: float | None = None


class Replay(Struct, frozen=True, omit_defaults=True):
    episode_id: str | None = None
    utility: float | None = None


class DreamCycle(Record, frozen=True):
    trigger: str | None = None
    phase: Word | None = None  # the latest reached
    phases: tuple[tuple[str, float], ...] = ()  # each with the time at which it began
    budget_tokens: int | None = None
    hypotheses: tuple[Hypothesis, ...] = ()
    counterfactuals: tuple[Counterfactual, ...] = ()
    replays: tuple[Replay, ...] = ()
    ended_at: float | None = None
    episodes_replayed: int | None = None
    counterfactuals_generated: int | None = None
    insights_crystallized: int | None = None
    heuristics_proposed: int | None = None
    episodes_depotentiated: int | None = None
    playbook_edits: int | None = None
    quality_score: float | None = None


class Knowledge(Record, frozen=True):
    """A Grimoire entry, as far as events have told of it."""

    kind: Word | None = None  # insight, warning, heuristic, causal_link
    summary: str | None = None
    confidence: float | None = None
    provenance: str | None = None
    source: str | None = None
    category: str | None = None
    is_bloodstain: bool | None = None
    tier: str | None = None
    validation_count: int | None = None
    generation_origin: int | None = None
    from_variable: str | None = None
    to_variable: str | None = None
    direction: Word | None = None
    lag_ticks: int | None = None
    change: str | None = None  # the latest: learned, promoted, demoted, evolved, ingested, equipped, decayed
    reason: str | None = None
    touched_at: float | None = None  # when an event last named it
    touched_tick: int | None = None


class InferenceCall(Record, frozen=True):
    model: str | None = None
    provider: str | None = None
    tier: Tier | None = None
    pipeline_profile: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cost_usd: float | None = None
    latency_ms: int | None = None
    decision: str | None = None
    failed_provider: str | None = None
    error: str | None = None
    ended_at: float | None = None


class CacheHit(Record, frozen=True):
    layer: str | None = None
    similarity: float | None = None
    savings_usd: float | None = None


class Pheromone(Record, frozen=True):
    action: str = "sensed"  # deposited, sensed, evaporated
    layer: Word | None = None  # threat, opportunity, wisdom
    signal_class: str | None = None
    strength: float | None = None
    domain: str | None = None
    confirmations: int | None = None
    source_hash: str | None = None


class Bloodstain(Record, frozen=True):
    source_golem_id: str | None = None
    source_generation: int | None = None
    death_cause: str | None = None
    warning: str | None = None
    warnings_count: int | None = None
    causal_edges_count: int | None = None


class MarketListing(Record, frozen=True):
    """One of its own listings, or one that it bought."""

    entry_type: Word | None = None
    price_usd: float | None = None
    bought: bool = False
    seller_hash: str | None = None
    rationale: str | None = None
    sales: int = 0  # this and the next three count only what we heard
    revenue_usd: float = 0.0
    reviews: int = 0
    rating: float | None = None
    released_usd: float | None = None


class Achievement(Record, frozen=True):
    name: str | None = None
    category: Word | None = None
    rarity: Word | None = None
    description: str | None = None


class Prediction(Record, frozen=True):
    status: str = "pending"  # pending, resolved, expired
    domain: str | None = None
    confidence: float | None = None
    interval_low: float | None = None
    interval_high: float | None = None
    resolves_at: float | None = None
    predicted: float | None = None
    actual: float | None = None
    residual: float | None = None
    within_interval: bool | None = None
    reason: str | None = None
    closed_at: float | None = None


class SomaticMarker(Record, frozen=True):
    situation: str | None = None
    valence: float | None = None
    source: str | None = None
    strategy_param: str | None = None


class Entry(Record, frozen=True):
    """An event kept as it came, for the logs that need no merging."""

    type: str = ""  # its dotted tag
    text: str = ""  # one line that says what happened
    fields: Json = {}


class Urgency(StrEnum):
    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"
    CRITICAL = "critical"


class Notice(Record, frozen=True):
    # phase, warning, death_imminent, dying, death, successor, dream, woke, insight, achievement, evolution,
    # milestone, liquidation, spending_limit, provider, clade, sync, bloodstain, boot, shutdown, backpressure
    kind: str = ""
    urgency: Urgency = Urgency.NORMAL
    text: str = ""


class Reply(Record, frozen=True):
    """The Golem's words, which grow until `done`."""

    text: str = ""
    done: bool = False
    pad: Pad | None = None
    updated_at: float | None = None


class Gap(Record, frozen=True):
    """From `at` to `until` we did not hear everything."""

    until: float | None = None
    reason: str = ""
