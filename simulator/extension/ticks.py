"""HEARTH: past ticks, the votes in them, and what they cost."""

from simulator.extension.part import Params, Part, entry_ref, facts, found, ms, number, page, ref
from simulator.model.cache import SAVING_USD
from simulator.model.golem import Golem
from simulator.model.heartbeat import TELEMETRY_USD
from simulator.model.mood import clamp, pad_json
from simulator.model.records import Json, Pad, Tick

# The voters for opportunity, risk and memory, each with its reasons against and for.
VOTERS = (
    ("melchior", "I see no edge here", "the move is worth taking"),
    ("balthasar", "too rough for what it could gain", "it is within every limit"),
    ("caspar", "trades like this have hurt lately", "trades like this have paid"),
)


def feeling(emotion: str, pad: Pad, at: float, trigger: str = "") -> Json:
    intensity = min(1.0, sum(axis * axis for axis in pad) ** 0.5 / 1.3)
    return {
        "emotion": emotion,
        "intensity": intensity,
        "pad": pad_json(pad),
        "trigger": trigger,
        "at": ms(at),
    }


def knowledge(golem: Golem, entry_ids: list[str]) -> list[Json]:
    entries = golem.grimoire.entries
    return [entry_ref(entries[entry_id]) for entry_id in entry_ids if entry_id in entries]


def _votes(tick: Tick) -> list[Json]:
    return [
        {
            "voter": voter,
            "stance": "approve" if approves else "reject",
            "confidence": round(0.92 - 0.4 * tick.surprise - 0.05 * place, 2),
            "reason": reasons[approves],
        }
        for place, ((voter, *reasons), approves) in enumerate(zip(VOTERS, tick.votes or (), strict=False))
    ]


def _consensus(tick: Tick) -> Json:
    verdict = "approved" if tick.permit_id else "rejected"
    proposal = tick.proposal or "open a position"
    return {
        "tick": tick.number,
        "at": ms(tick.at),
        "proposal": proposal,
        "verdict": verdict,
        "votes": _votes(tick),
    }


def _line(tick: Tick) -> Json:
    p, a, d = (clamp(now - was, -1.0, 1.0) for now, was in zip(tick.pad, tick.pad_before, strict=True))
    return {
        "tick": tick.number,
        "at": ms(tick.at),
        "tier": tick.tier,
        "summary": tick.rationale,
        "action": tick.decision if tick.permit_id else "",
        "probes": [reading.probe for reading in tick.fired],
        "cost_usd": tick.cost,
        "emotion": tick.emotion,
        "pad_shift": pad_json((p, a, d)),
        "cache_hit": tick.cache_hit,
        "votes": _votes(tick),
    }


def _steps(golem: Golem, tick: Tick) -> list[Json]:
    permit = golem.permits.get(tick.permit_id or "")
    state = permit.state if permit else ""
    thought = "done" if tick.call else "skipped"
    executed = {"committed": "done", "pending": "running"}.get(state, "skipped")
    analysis = tick.call.model if tick.call else "from the decision cache" if tick.cache_hit else ""
    steps = (
        ("observe", "done", f"{len(tick.fired)} of {len(tick.readings)} probes fired"),
        ("retrieve", thought, f"{len(tick.entry_ids)} entries" if tick.call else ""),
        ("analyze", thought, analysis),
        ("gate", "done", f"T{tick.tier}: {tick.rationale}"),
        ("simulate", "done" if permit else "skipped", tick.decision if permit else ""),
        (
            "validate",
            "failed" if state == "blocked" else "done" if permit else "skipped",
            permit and permit.note,
        ),
        ("execute", executed, state),
        ("verify", "done" if executed == "done" else "skipped", permit and permit.tx_hash),
        ("reflect", "done", tick.emotion.lower()),
    )
    latency = tick.call.latency_ms if tick.call else None
    return [
        {
            "name": name,
            "state": how,
            "note": note or "",
            "duration_ms": latency if name == "analyze" else None,
        }
        for name, how, note in steps
    ]


def _detail(golem: Golem, params: Params) -> Json:
    wanted = number(params, "tick")
    tick = found(next((tick for tick in golem.ticks if tick.number == wanted), None), "tick in my memory")
    call, permit = tick.call, golem.permits.get(tick.permit_id or "")
    trade = next((trade for trade in golem.trades if permit and trade.permit is permit), None)
    thinking = call.cost if call else 0.0
    links = [ref("permit", permit.id, tick.decision)] if permit else []
    links += [ref("trade", trade.id, f"{trade.action} {trade.asset}")] if trade else []
    return {
        "line": _line(tick),
        "steps": _steps(golem, tick),
        "probes": [
            {"name": r.probe, "severity": r.severity, "value": r.value, "threshold": r.threshold}
            for r in tick.readings
        ],
        "regime": tick.regime,
        "prediction_error": tick.surprise,
        "reasoning": f"{call.prompt}\n{call.output}" if call else tick.rationale,
        "context": facts(tick.context),
        "knowledge": knowledge(golem, tick.entry_ids),
        "model": call.model if call else "",
        "input_tokens": call and call.input_tokens,
        "output_tokens": call and call.output_tokens,
        "costs": facts(
            {"inference": thinking, "telemetry": TELEMETRY_USD, "other": tick.cost - thinking - TELEMETRY_USD}
        ),
        "outcome": f"The permit to {tick.decision} is {permit.state}." if permit else "It held what it had.",
        "pnl_usd": trade and trade.pnl,
        "feeling": feeling(tick.emotion, tick.pad, tick.at),
        "links": links,
    }


def _operations(golem: Golem) -> Json:
    budget, cache = golem.budget, golem.cache
    burn = budget.burn_per_hour(golem.now)
    at, reason = cache.invalidated or (None, "")
    return {
        "cost_today_usd": budget.spent_today,
        "cost_hour_usd": burn,
        "projected_day_usd": budget.spent_today + burn * (-golem.now % 86_400) / 3600,
        "daily_cap_usd": golem.cap,
        "cap_state": budget.cap_state(golem.cap)[0],
        "cache_hit_rate": cache.hit_rate,
        "cache_entries": len(cache.entries),
        "cache_savings_usd": cache.hits * SAVING_USD,
        "cache_invalidated_at": ms(at),
        "cache_invalidated_by": reason,
    }


def build(golem: Golem) -> Part:
    def announce(tick: Tick) -> None:
        if tick.votes:
            golem.emit("x.consensus", **_consensus(tick))

    def ticks(params: Params) -> Json:
        least = number(params, "min_tier", 0)
        return page([tick for tick in reversed(golem.ticks) if tick.tier >= least], params, _line)

    golem.tick_observers.append(announce)
    return Part(
        resources={
            "ticks": ticks,
            "ticks/{tick}": lambda params: _detail(golem, params),
            "consensus": lambda params: page(
                [t for t in reversed(golem.ticks) if t.votes], params, _consensus
            ),
            "operations": lambda _: _operations(golem),
        }
    )
