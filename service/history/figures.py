"""Which figures a state and a record hold."""

from collections.abc import Iterator

from golem.history import Figure, of_tier, probe
from golem.state import GolemState, InferenceCall, Record, Tick
from golem.state.parts import USDC


def levels(state: GolemState) -> Iterator[tuple[str, float | str]]:
    vitality, economic, mood, cognition = state.vitality, state.economic, state.mood, state.cognition
    worth = state.performance.worth
    known: dict[str, float | str | None] = {
        Figure.VITALITY: vitality.composite,
        Figure.ECONOMIC: vitality.economic,
        Figure.EPISTEMIC: vitality.epistemic,
        Figure.STOCHASTIC: vitality.life_left,
        Figure.LIFE_HOURS: vitality.projected_life_hours,
        Figure.NAV: state.performance.nav_usdc,
        Figure.PNL_24H: state.performance.pnl_24h,
        Figure.BALANCE: economic.balance_usdc,
        Figure.BURN: economic.burn_rate_per_hour,
        Figure.PLEASURE: mood.pad.pleasure if mood.pad else None,
        Figure.AROUSAL: mood.pad.arousal if mood.pad else None,
        Figure.DOMINANCE: mood.pad.dominance if mood.pad else None,
        Figure.VOLATILITY: cognition.volatility_quintile,
        Figure.PREDICTION_ERROR: state.heartbeat.pe,
        Figure.CACHE_HIT_RATE: cognition.cache_hit_rate,
        Figure.CONTEXT_TOKENS: state.context.total_tokens,
        Figure.DREAM_URGENCY: state.dream.urgency,
        Figure.COHERENCE: state.oracle.coherence,
        Figure.PHASE: state.phase,
        Figure.REGIME: cognition.regime,
        Figure.EMOTION: mood.label,
        Figure.MODE: state.mode,
        # A NAV in another unit has a curve of its own.
        **({f"{Figure.NAV}:{worth.unit}": worth.amount} if worth and worth.unit != USDC else {}),
        **{probe(reading.name): reading.value for reading in state.heartbeat.probes or ()},
    }
    return ((str(figure), value) for figure, value in known.items() if value is not None)


def flows(record: Record | None) -> dict[str, float]:
    """What a record adds to the sums, as far as it is filled in."""
    amounts: dict[Figure, float | None]
    match record:
        case Tick():
            amounts = {Figure.TICKS: 1, Figure.COST: record.cost}
        case InferenceCall():
            tokens = (record.input_tokens or 0) + (record.output_tokens or 0)
            amounts = {Figure.CALLS: 1, Figure.TOKENS: tokens, Figure.INFERENCE_COST: record.cost_usd}
        case _:
            amounts = {}
    tier = getattr(record, "tier", None)
    whole = {str(figure): amount for figure, amount in amounts.items() if amount}
    parts = {
        of_tier(figure, tier): amount for figure, amount in amounts.items() if amount and tier is not None
    }
    return whole | parts


def readings(old: Record | None, new: Record) -> Iterator[tuple[str, float]]:
    """The levels that a record gained by going from `old` to `new`."""
    if isinstance(new, InferenceCall) and new.latency_ms is not None and not getattr(old, "latency_ms", None):
        yield str(Figure.INFERENCE_LATENCY), new.latency_ms / 1000
        if new.tier is not None:
            yield of_tier(Figure.INFERENCE_LATENCY, new.tier), new.latency_ms / 1000
