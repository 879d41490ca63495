"""The GolemSnapshot: twelve components, as an owner sees them."""

from datetime import UTC, datetime

from simulator.model.cache import SAVING_USD
from simulator.model.dreaming import CYCLE_STEPS, STEP_USD
from simulator.model.golem import Golem
from simulator.model.mood import TONES, pad_json
from simulator.model.records import Json
from simulator.model.scenarios import DAY
from simulator.model.vitals import HAYFLICK_TICKS

# Each partition's share of the credit, and the costs that it pays.
PARTITIONS = {
    "llm": (0.6, ("inference", "dreams")),
    "gas": (0.25, ("gas",)),
    "data": (0.1, ("telemetry", "styx", "other")),
    "legacy": (0.05, ()),
}


def iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def snapshot(golem: Golem) -> Json:
    return {
        "version": 1,
        "seq": golem.fabric.sequence,
        "tick": golem.tick,
        "timestamp": iso(golem.now),
        "identity": _identity(golem),
        "heartbeat": _heartbeat(golem),
        "vitality": _vitality(golem),
        "mood": _mood(golem),
        "dream": _dream(golem),
        "hypnagogia": _hypnagogia(golem),
        "cognition": _cognition(golem),
        "performance": _performance(golem),
        "memory": _memory(golem),
        "clade": _clade(golem),
        "economic": _economic(golem),
        "death": _death(golem),
    }


def _identity(golem: Golem) -> Json:
    identity, vitality = golem.identity, golem.vitals.composite
    return {
        "golem_id": identity.id,
        "name": identity.name,
        "owner_address": identity.owner_address,
        "wallet_address": identity.wallet_address,
        "erc8004_id": None,
        "lineage_id": identity.lineage_id,
        "generation_number": identity.generation,
        "strategy_family": identity.strategy,
        "disposition": "Eros" if vitality > 0.7 else "Balanced" if vitality > 0.3 else "Thanatos",
        "created_at": iso(identity.born_at),
        "chains": ["base"],
    }


def _heartbeat(golem: Golem) -> Json:
    tick, spent = golem.ticks[-1], golem.budget.spent_today
    return {
        "phase": golem.fsm,
        "dream_sub_phase": golem.dream.phase if golem.dream else None,
        "tick_number": golem.tick,
        "tick_interval_seconds": golem.real(golem.interval),
        "tier": f"T{tick.tier}",
        "suppressed": golem.halted or tick.tier == 0,
        "tick_cost_usdc": tick.cost,
        "daily_cost_usdc": spent,
        "daily_cost_remaining_usdc": max(0.0, golem.cap - spent),
        "cost_cap_state": golem.budget.cap_state(golem.cap)[0],
        "last_tick_at": iso(tick.at),
        "last_tick_duration_ms": tick.duration_ms,
        "cache_hit": tick.cache_hit,
        "probes": [
            {
                "probe": reading.probe,
                "severity": reading.severity,
                "value": reading.value,
                "threshold": golem.probes[reading.probe].threshold,
                "detail": golem.probes[reading.probe].measures,
            }
            for reading in tick.readings
        ],
        "escalation": {"reason": tick.rationale} if tick.tier else None,
    }


def _vitality(golem: Golem) -> Json:
    vitals, oracle = golem.vitals, golem.oracle
    return {
        "economic": vitals.economic,
        "epistemic": vitals.epistemic,
        "age_factor": 1 - vitals.stochastic,
        "composite": vitals.composite,
        "phase": vitals.phase,
        "ticks_in_phase": vitals.ticks_in_phase,
        "previous_phase": vitals.previous_phase,
        "projected_life_hours": golem.life_hours,
        "survival_pressure": 1 - vitals.composite,
        "epistemic_detail": {
            "fitness": vitals.epistemic,
            "fitness_trend": oracle.recent_accuracy - oracle.accuracy,
            "domain_fitness": {
                domain.name: domain.accuracy(100) for domain in oracle.domains if domain.resolved
            },
        },
        "stochastic_detail": {
            "current_hazard": vitals.hazard,
            "survival_probability": vitals.stochastic,
            "estimated_median_remaining_ticks": max(0, HAYFLICK_TICKS - golem.tick),
        },
        "economic_detail": {
            "remaining_usdc": max(0.0, golem.budget.balance),
            "burn_rate": {"total_per_hour": golem.budget.burn_per_hour(golem.now)},
            "net_income_rate_24h": golem.portfolio.pnl_since(golem.now - DAY) / 24,
        },
    }


def _mood(golem: Golem) -> Json:
    mood = golem.mood
    return {
        "pad": pad_json(mood.pad),
        "label": mood.emotion,
        "intensity": mood.strength,
        "octant": mood.octant[1],
        "persistence_ticks": mood.persistence,
        "trigger": mood.trigger,
        "personality_baseline": pad_json(mood.temperament),
        "tone": TONES[mood.emotion],
        "history": [
            {"tick": tick, "timestamp": iso(at), "pad": pad_json(pad), "label": label}
            for tick, at, pad, label in mood.history
        ],
    }


def _dream(golem: Golem) -> Json:
    dream, past = golem.dream, golem.dreams
    latest = dream or (past[-1] if past else None)
    return {
        "mode": golem.mode,
        "current_phase": dream.phase if dream else None,
        "cycle_number": golem.counts["dream"],
        "budget_remaining": max(0.0, CYCLE_STEPS * STEP_USD - dream.cost) if dream else 0.0,
        "episodes_replayed": len(dream.replayed) if dream else 0,
        "hypotheses_generated": len(dream.counterfactuals) if dream else 0,
        "last_dream_tick": golem.last_dream_tick,
        "urgency": golem.dream_urgency,
        "lifetime_cycles": golem.counts["dream"] - bool(dream),
        "avg_dream_quality": sum(dream.quality for dream in past) / max(1, len(past)),
        "active_hypotheses": [
            {
                "id": idea.id,
                "source": "counterfactual",
                "description": idea.hypothesis,
                "confidence": idea.confidence,
                "status": "validated" if idea.entry_id else "staged",
            }
            for idea in (latest.counterfactuals if latest else ())
        ],
        "active_threats": [{"description": entry.text} for entry in golem.grimoire.live("warning")[-3:]],
    }


def _hypnagogia(golem: Golem) -> Json:
    dream = golem.dream
    phase = {"HypnagogicOnset": "Onset", "HypnopompicReturn": "Return"}.get(dream.phase) if dream else None
    recent = golem.grimoire.live("episode")[-5:] if dream else []
    return {
        "phase": phase,
        "depth": min(1.0, dream.progress * 7, (1 - dream.progress) * 10) if dream else 0.0,
        "dali_interrupt_pending": bool(dream) and golem.wake_wanted,
        "waking_residue": [
            {"description": entry.text, "emotional_charge": abs(entry.pad[0])} for entry in recent
        ],
        "liminal_fragments": [
            {"id": entry.id, "content": entry.title, "confidence": entry.confidence}
            for entry in (golem.grimoire.live("insight")[-6:] if phase else ())
        ],
    }


def regime_json(golem: Golem) -> Json:
    market = golem.market
    return {
        "volatility_quintile": market.conditions.quintile,
        "trend_direction": market.conditions.trend,
        "gas_price_level": "Low" if market.gas < 0.018 else "Normal" if market.gas < 0.045 else "High",
        "liquidity_condition": "Thin"
        if market.liquidity < 0.94
        else "Normal"
        if market.liquidity < 1.03
        else "Deep",
    }


def _cognition(golem: Golem) -> Json:
    cache, counts = golem.cache, golem.grimoire.counts()
    edges = [entry.edge for entry in golem.grimoire.live() if entry.edge]
    return {
        "decision_cache": {
            "total_entries": len(cache.entries),
            "hits_24h": cache.hits,
            "misses_24h": cache.misses,
            "hit_rate": cache.hit_rate,
            "estimated_savings_usdc": cache.hits * SAVING_USD,
        },
        "insights_active": counts["insight"],
        "heuristics": counts["heuristic"],
        "warnings": counts["warning"],
        "causal_graph_nodes": len({node for edge in edges for node in edge}),
        "causal_graph_edges": len(edges),
        "playbook_revisions": golem.grimoire.playbook_revision,
        "regime": regime_json(golem),
    }


def _performance(golem: Golem) -> Json:
    portfolio = golem.portfolio
    return {
        "nav_usdc": portfolio.nav,
        "pnl_24h": portfolio.pnl_since(golem.now - DAY),
        "pnl_7d": portfolio.pnl_since(golem.now - 7 * DAY),
        "pnl_30d": portfolio.pnl_since(golem.now - 30 * DAY),
        "sharpe_30d": portfolio.sharpe,
        "max_drawdown_30d": portfolio.max_drawdown,
        "trade_count_24h": sum(trade.at > golem.now - DAY for trade in golem.trades),
        "win_rate_30d": golem.counts["wins"] / max(1, golem.counts["closed"]),
        "positions": [
            {
                "protocol": position.protocol,
                "position_type": position.kind,
                "value_usdc": position.value,
                "pnl_usdc": position.pnl,
                "entry_tick": position.tick,
            }
            for position in portfolio.positions.values()
        ],
    }


def _memory(golem: Golem) -> Json:
    counts = golem.grimoire.counts()
    return {
        **{
            f"{kind}_count": counts[kind]
            for kind in ("episode", "insight", "heuristic", "warning", "causal_link")
        },
        "grimoire_disk_bytes": 4096 * len(golem.grimoire.entries),
        "last_curator_tick": golem.grimoire.curated_tick,
        "styx_vault_last_upload": iso(max(peer.seen_at for peer in golem.peers)),
        "styx_vault_connected": True,
    }


def _clade(golem: Golem) -> Json:
    peers = golem.peers
    return {
        "peers_connected": sum(peer.status != "offline" for peer in peers),
        "entries_pushed": sum(peer.received for peer in peers),
        "entries_received": sum(peer.sent for peer in peers),
        "alerts_received": golem.counts["alerts"],
        "last_sync_at": iso(max(peer.seen_at for peer in peers)),
        "peers": [
            {"peer_id": peer.id, "status": peer.status, "erc8004_id": None, "last_seen": iso(peer.seen_at)}
            for peer in peers
        ],
    }


def _economic(golem: Golem) -> Json:
    budget = golem.budget
    balance = max(0.0, budget.balance)
    partitions = {}
    for name, (share, categories) in PARTITIONS.items():
        spent = sum(budget.spent[category] for category in categories)
        partitions[name] = {
            "allocated": balance * share + spent,
            "spent": spent,
            "remaining": balance * share,
        }
    return {
        "balance_usdc": balance,
        "projected_ttl_hours": golem.credit_hours,
        "burn_rate_per_hour": budget.burn_per_hour(golem.now),
        "cost_cap_state": budget.cap_state(golem.cap)[0],
        "daily_accumulator": budget.spent_today,
        "daily_remaining": max(0.0, golem.cap - budget.spent_today),
        "partitions": partitions,
    }


def _death(golem: Golem) -> Json:
    if not (death := golem.death):
        return {"protocol_active": False}
    return {
        "protocol_active": True,
        "phase": death.phase,
        "cause": death.cause,
        "started_at_tick": death.tick,
        "settlement_progress": {
            "positions_total": death.positions_total,
            "positions_closed": death.positions_total - len(golem.portfolio.positions),
        },
        "testament_progress": {"sections_complete": len(death.testament), "sections_total": 4},
    }
