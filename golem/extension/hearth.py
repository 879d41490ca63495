"""HEARTH: ticks, probes, the clocks, mood and the health of the host."""

from typing import Annotated

from golem.extension.base import Paged, Resource
from golem.extension.events import Consensus, Vote
from golem.extension.values import Fact, Feeling, History, Moment, Phase, Record, Ref, Severity, Share, Spark
from golem.values import Count, Fraction, Id, Pad, Prose, Signed, Tier, Time, Word, words

TICKED = ("heartbeat.tick", "heartbeat.complete")
ClockName = Annotated[str, words("economic", "epistemic", "stochastic")]


class TickLine(Record, frozen=True, kw_only=True):
    tick: Count
    at: Time
    tier: Tier
    summary: str = ""
    action: str = ""  # empty when it did nothing
    probes: tuple[str, ...] = ()  # those that fired
    cost_usd: float | None = None
    emotion: Word = ""
    pad_shift: Pad | None = None
    cache_hit: bool = False
    votes: tuple[Vote, ...] = ()


class Ticks(Paged[TickLine], frozen=True, kw_only=True):
    """Past ticks, newest first."""

    route = "ticks"
    screens = ("hearth.overview", "hearth.operations")
    outdated_by = TICKED

    min_tier: int | None = None


class Step(Record, frozen=True, kw_only=True):
    name: Annotated[
        str,
        words(
            "observe", "retrieve", "analyze", "gate", "simulate", "validate", "execute", "verify", "reflect"
        ),
    ]
    state: Annotated[str, words("done", "skipped", "failed", "running")]
    duration_ms: float | None = None
    note: str = ""


class ProbeReading(Record, frozen=True, kw_only=True):
    name: Id
    severity: Severity
    value: float
    threshold: float


class TickDetail(Record, frozen=True, kw_only=True):
    line: TickLine
    steps: tuple[Step, ...] = ()
    probes: tuple[ProbeReading, ...] = ()
    regime: Word = ""
    prediction_error: float | None = None
    reasoning: Prose = ""
    context: tuple[Share, ...] = ()  # tokens by category
    knowledge: tuple[Ref, ...] = ()  # the entries that it used
    model: str = ""
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    costs: tuple[Share, ...] = ()  # dollars by purpose
    outcome: Prose = ""
    pnl_usd: float | None = None
    feeling: Feeling | None = None
    links: tuple[Ref, ...] = ()  # its permits, trades and call


class TickById(Resource[TickDetail], frozen=True, kw_only=True):
    """One tick whole: pipeline, context, cost, outcome and votes."""

    route = "ticks/{tick}"
    screens = ("hearth.overview", "hearth.operations", "soma.trades")
    fresh_seconds = 60.0

    tick: int


class ConsensusHistory(Paged[Consensus], frozen=True, kw_only=True):
    """Past MAGI votes, newest first."""

    route = "consensus"
    screens = ("hearth.overview",)
    outdated_by = ("x.consensus",)


class Clock(Record, frozen=True, kw_only=True):
    name: ClockName
    value: Fraction  # life left
    weight: Fraction | None = None  # its part in the composite
    rate_per_hour: float | None = None
    hours_left: float | None = None
    causes: tuple[Share, ...] = ()  # parts of the drain, summing to 1
    history: History = ()
    projection: History = ()
    remedies: tuple[str, ...] = ()  # what the owner can do


class Vitals(Record, frozen=True, kw_only=True):
    composite: Fraction
    phase: Phase
    clocks: tuple[Clock, ...] = ()
    history: History = ()
    projection: History = ()
    next_phase: Phase = ""
    next_phase_at: Time | None = None


class Vitality(Resource[Vitals], frozen=True, kw_only=True):
    """Vitality and its three clocks, each with causes, rate, history and projection."""

    route = "vitality"
    screens = ("hearth.overview", "fate.mortality")
    outdated_by = ("vitality.phase_transition",)


class SomaticMarker(Record, frozen=True, kw_only=True):
    situation: str
    valence: Signed
    fired: Count | None = None
    last_fired_at: Time | None = None
    ref: Ref | None = None


class Affect(Record, frozen=True, kw_only=True):
    current: Feeling
    mood: Feeling | None = None  # the slow average
    baseline: Pad | None = None
    mortality_emotion: Word = ""
    history: tuple[Feeling, ...] = ()  # oldest first
    markers: tuple[SomaticMarker, ...] = ()


class Daimon(Resource[Affect], frozen=True, kw_only=True):
    """Emotion now, mood, their history and the somatic markers."""

    route = "daimon"
    screens = ("hearth.overview",)
    fresh_seconds = 10.0
    outdated_by = ("daimon.emotional_shift",)


class Probe(Record, frozen=True, kw_only=True):
    name: Id
    label: str = ""
    description: str = ""
    severity: Severity
    value: float
    threshold: float
    unit: str = ""
    readings: Spark = ()
    editable: bool = False
    default: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    step: float | None = None
    fired: Count | None = None
    false_alarm_rate: Fraction | None = None
    ticks: tuple[Ref, ...] = ()  # where it last fired


class MarketRegime(Record, frozen=True, kw_only=True):
    name: Word
    volatility: Count | None = None  # 1 to 5
    trend: Word = ""
    gas: Word = ""
    liquidity: Word = ""
    since: Time | None = None
    volatility_history: Spark = ()
    history: tuple[Moment, ...] = ()  # `kind` is the regime entered, oldest first


class SignalBoard(Record, frozen=True, kw_only=True):
    probes: tuple[Probe, ...]
    regime: MarketRegime | None = None
    commentary: Prose = ""


class Signals(Resource[SignalBoard], frozen=True, kw_only=True):
    """The probes, the market regime and the Golem's reading of them."""

    route = "signals"
    screens = ("hearth.signals",)
    fresh_seconds = 10.0
    outdated_by = TICKED


class Workload(Record, frozen=True, kw_only=True):
    cost_today_usd: float | None = None
    cost_hour_usd: float | None = None
    projected_day_usd: float | None = None
    daily_cap_usd: float | None = None
    cap_state: Annotated[str, words("normal", "warning", "soft_cap", "hard_cap")] = ""
    cache_hit_rate: Fraction | None = None
    cache_entries: Count | None = None
    cache_savings_usd: float | None = None
    cache_invalidated_at: Time | None = None
    cache_invalidated_by: str = ""


class Operations(Resource[Workload], frozen=True, kw_only=True):
    """What ticks cost, and how the decision cache is doing."""

    route = "operations"
    screens = ("hearth.operations",)
    fresh_seconds = 10.0


class Connection(Record, frozen=True, kw_only=True):
    name: str
    kind: Annotated[str, words("styx", "inference", "chain", "other")] = ""
    state: Annotated[str, words("up", "degraded", "down")]
    latency_ms: float | None = None
    latencies: Spark = ()


class Usage(Record, frozen=True, kw_only=True):
    name: Annotated[str, words("memory", "cpu", "disk", "network")]
    used: float
    capacity: float | None = None
    unit: str = ""
    readings: Spark = ()


class Fault(Record, frozen=True, kw_only=True):
    at: Time
    code: str
    message: str = ""
    source: str = ""
    count: Count | None = None


class HostReport(Record, frozen=True, kw_only=True):
    started_at: Time | None = None
    connections: tuple[Connection, ...] = ()
    resources: tuple[Usage, ...] = ()
    errors: tuple[Fault, ...] = ()  # newest first
    versions: tuple[Fact, ...] = ()


class HostStatus(Resource[HostReport], frozen=True, kw_only=True):
    """The Golem's machine: connections, resources, errors and versions."""

    route = "status"
    screens = ("hearth.status",)
    fresh_seconds = 10.0
    outdated_by = ("x.inference_error",)
