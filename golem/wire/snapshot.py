"""Reads a GolemSnapshot into the fields of the state's parts."""

from typing import Any

from golem.decoding import DecodeRun
from golem.decoding.readers import StructReader
from golem.state import parts
from golem.values import Mode


def _under(parent: str, names: str) -> dict[str, str]:
    return {f"{parent}.{name}": name for name in names.split()}


# The state's parts are flat, so that each figure has its own age. These are the nested sources.
SOURCES: dict[str, tuple[type[parts.Part], dict[str, str]]] = {
    "identity": (parts.Identity, {}),
    "control": (parts.Control, {}),
    "heartbeat": (parts.Heartbeat, {"escalation.reason": "escalation_reason"}),
    "vitality": (
        parts.Vitality,
        {
            **_under(
                "epistemic_detail", "fitness fitness_trend domain_fitness senescence_stage peak_fitness"
            ),
            **_under("stochastic_detail", "current_hazard survival_probability"),
            **_under("stochastic_detail", "estimated_median_remaining_ticks"),
            **_under("economic_detail", "remaining_usdc burn_rate net_income_rate_24h"),
            "economic_detail.reserve.total_usdc": "reserve_usdc",
            "economic_detail.sustainability.revenue_per_hour": "revenue_per_hour",
        },
    ),
    "mood": (parts.Mood, {}),
    "dream": (parts.Dream, {}),
    "hypnagogia": (parts.Hypnagogia, {}),
    "cognition": (
        parts.Cognition,
        {
            "decision_cache.total_entries": "cache_entries",
            "decision_cache.hits_24h": "cache_hits_24h",
            "decision_cache.misses_24h": "cache_misses_24h",
            "decision_cache.hit_rate": "cache_hit_rate",
            "decision_cache.estimated_savings_usdc": "cache_savings_usdc",
            **_under("regime", "volatility_quintile trend_direction gas_price_level liquidity_condition"),
        },
    ),
    "performance": (parts.Performance, {}),
    "memory": (parts.Memory, {}),
    "clade": (parts.Clade, {}),
    "economic": (parts.Economic, {}),
    "death": (
        parts.Death,
        {
            **_under("settlement_progress", "positions_total positions_closed"),
            **_under("testament_progress", "sections_complete sections_total"),
        },
    ),
}
PARTS = frozenset(SOURCES)

# Fields that we work out ourselves, and `regime`, which is an object here and a name in events.
NOT_SENT = frozenset({"at", "stamps", "died_at", "deciding_at", "mode_since", "regime"})
PART_FIELDS = {
    name: StructReader(shape, name, aliases, NOT_SENT) for name, (shape, aliases) in SOURCES.items()
}

# For these, null or absent says "none now". Any other field keeps its last value and that value's age:
# Rust writes NaN as null, and a lower tier of token is sent less.
_UNSET_WHEN_MISSING = {
    "heartbeat": ("dream_sub_phase", "escalation_reason", "cache_hit"),
    "dream": ("current_phase", "active_hypotheses", "active_threats"),
    "hypnagogia": ("phase", "waking_residue", "liminal_fragments"),
    "performance": ("positions", "prices_frozen_since"),
    "control": ("reason",),
    "clade": ("peers",),
}


def read_parts(raw: dict[str, Any], reading: DecodeRun) -> dict[str, dict[str, Any]]:
    sent = {}
    for name, fields in PART_FIELDS.items():
        body = raw.get(name)
        if type(body) is dict:
            spoiled: set[str] = set()
            found = fields.read(body, reading, spoiled)
            if found:
                unset = (field for field in _UNSET_WHEN_MISSING.get(name, ()) if field not in spoiled)
                sent[name] = dict.fromkeys(unset) | found
        elif body is not None:
            reading.lose_field(name, "is not an object")
    if sent.get("dream", {}).get("mode") is Mode.DEAD:
        sent.setdefault("death", {})["protocol_active"] = True
    return sent
