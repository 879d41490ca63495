"""Frames as a Golem writes them, and a short way to fold them."""

import json
from datetime import UTC, datetime

from golem.reducer import reduce
from golem.state import GolemState
from golem.wire import decode

T0 = 1_800_000_000.0
PAD = {"pleasure": 0.2, "arousal": -0.1, "dominance": 0.4}


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def event(tag, sequence, at=T0, tick=None, **fields):
    envelope = {"type": tag, "timestamp": round(at * 1000), "golem_id": "g-7f3a", "sequence": sequence}
    return envelope | ({} if tick is None else {"tick": tick}) | fields


def snapshot(seq=100, at=T0, tick=500, **changes):
    """A whole snapshot. Each keyword names a component and gives the fields to replace in it."""
    parts = {
        "identity": {
            "golem_id": "g-7f3a",
            "name": "quill",
            "erc8004_id": 41,
            "generation_number": 2,
            "disposition": "Eros",
            "created_at": iso(at - 86400),
            "chains": ["base", 1],
        },
        "heartbeat": {
            "phase": "Idle",
            "dream_sub_phase": None,
            "tick_number": tick,
            "tier": "T1",
            "tick_interval_seconds": 60,
            "tick_cost_usdc": 0.001,
            "cost_cap_state": "SoftCap",
            "last_tick_at": iso(at - 10),
            "escalation": {"reason": "gas"},
            "probes": [
                {"probe": "gas_spike", "severity": "Low", "value": 2.5, "threshold": 2, "detail": "x"},
                {"probe": "vpin_spike", "severity": "None", "value": 0.1, "threshold": 0.5},
            ],
        },
        "vitality": {
            "economic": 0.8,
            "epistemic": 0.9,
            "age_factor": 0.25,
            "composite": 0.62,
            "phase": "Stable",
            "projected_life_hours": 672,
            "epistemic_detail": {"fitness": 0.7, "domain_fitness": {"gas_pattern": 0.6}},
            "stochastic_detail": {"survival_probability": 0.99},
            "economic_detail": {"burn_rate": {"total_per_hour": 0.03, "regime_cost_profile": "calm"}},
        },
        "mood": {
            "pad": PAD,
            "label": "Trust",
            "intensity": "mild",
            "history": [{"tick": 499, "timestamp": iso(at - 70), "pad": PAD, "label": "Joy"}],
        },
        "dream": {
            "mode": "Waking",
            "current_phase": None,
            "urgency": 0.3,
            "active_hypotheses": [{"id": "h1", "description": "gas falls at night", "status": "Staged"}],
        },
        "hypnagogia": {"phase": None, "depth": 0},
        "cognition": {
            "decision_cache": {"total_entries": 12, "hit_rate": 0.6},
            "regime": {"volatility_quintile": 2, "trend_direction": "Up"},
        },
        "performance": {
            "nav_usdc": 1204.5,
            "pnl_24h": -3.0,
            "positions": [{"protocol": "morpho", "value_usdc": 400, "entry_tick": 90}],
        },
        "memory": {"episode_count": 310, "styx_vault_connected": True},
        "clade": {
            "peers_connected": 1,
            "peers": [{"peer_id": "g-2", "status": "online", "last_seen": iso(at)}],
        },
        "economic": {
            "balance_usdc": 21.0,
            "projected_ttl_hours": 672,
            "burn_rate_per_hour": 0.03125,
            "partitions": {"llm": {"allocated": 10, "spent": 4, "remaining": 6}},
        },
        "death": {"protocol_active": False, "phase": None},
    }
    parts = {name: fields | changes.get(name, {}) for name, fields in parts.items()}
    return {"version": 1, "seq": seq, "tick": tick, "timestamp": iso(at), **parts}


def items(frame):
    return decode(json.dumps(frame))


def fold(*frames, state=None, now=T0):
    state = state or GolemState()
    for frame in frames:
        for item in items(frame):
            state = reduce(state, item, now)
    return state
