"""The workspace, its nine modules and the cost of inference, read off the Golem's latest ticks."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

from simulator.extension.inner.indicators import average
from simulator.extension.inner.library import Library
from simulator.extension.part import entry_ref, facts, moment, ms, ref, spark, tick_ref
from simulator.model import words
from simulator.model.cache import SAVING_USD
from simulator.model.golem import Golem
from simulator.model.inference import CONTEXT_WINDOW, MODELS, badge
from simulator.model.mood import clamp
from simulator.model.records import InferenceCall, Json, Tick
from simulator.model.scenarios import DAY, HOUR

RECENT_TICKS = 48
REMEMBERED_TICKS = 12  # how long recalled knowledge lingers in the workspace
STEPS = {"Sensing": "observe", "Deciding": "analyze", "Acting": "execute", "Reflecting": "reflect"}


class Module(NamedTuple):
    load: Callable[[Tick], float]
    says: Callable[[Tick], str]
    settings: tuple[str, ...]


def _shift(tick: Tick) -> float:
    return sum(abs(after - before) for before, after in zip(tick.pad_before, tick.pad, strict=True))


def _strain(tick: Tick) -> float:
    return max(reading.value / reading.threshold for reading in tick.readings if reading.threshold)


MODULES = {
    "observe": Module(
        lambda t: 0.3 + len(t.fired) / 5,
        lambda t: f"ETH {t.price:,.2f}; {', '.join(r.probe for r in t.fired) or 'every probe clear'}",
        (),
    ),
    "retrieve": Module(
        lambda t: 0.08 + len(t.entry_ids) / 4,
        lambda t: (
            f"Recalled {len(t.entry_ids)} of what I know" if t.entry_ids else "Nothing called for recall"
        ),
        (),
    ),
    "analyze": Module(
        lambda t: 0.05 + t.tier / 3, lambda t: f"T{t.tier}, {t.rationale}: {t.decision}", ("appetite",)
    ),
    "daimon": Module(
        lambda t: 0.15 + 2.5 * _shift(t),
        lambda t: f"{t.emotion}, with arousal at {t.pad[1]:+.2f}",
        ("sensitivity", "recovery"),
    ),
    "hermes": Module(
        lambda t: 0.05 + t.context.get("conversation", 0) / 1500 + 0.2 * bool(t.call),
        lambda t: (
            "Carried the owner's words in" if t.context.get("conversation") else "No word from the owner"
        ),
        (),
    ),
    "risk": Module(
        lambda t: 0.25 * _strain(t) + 0.4 * bool(t.permit_id),
        lambda t: f"Cleared {t.permit_id}" if t.permit_id else f"Nearest limit at {_strain(t):.0%}",
        ("max_position_pct", "stop_loss_pct", "min_health"),
    ),
    "memory": Module(
        lambda t: 0.12 + t.context.get("episodes", 0) / 6000 + 0.4 * t.cache_hit,
        lambda t: "I have been here before" if t.cache_hit else f"Filed under {t.regime.replace('_', ' ')}",
        ("dream_interval_ticks",),
    ),
    "cybernetics": Module(
        lambda t: 0.1 + 0.7 * t.surprise,
        lambda t: f"Prediction error {t.surprise:.2f}; vitality {t.vitality:.3f}",
        ("surprise_threshold",),
    ),
    "telemetry": Module(
        lambda t: 0.15 + 25 * t.cost,
        lambda t: f"{t.duration_ms:,} ms and ${t.cost:.4f}",
        ("daily_cap_usdc",),
    ),
}


def _loads(ticks: Sequence[Tick]) -> dict[str, list[float]]:
    return {name: [clamp(module.load(tick)) for tick in ticks] for name, module in MODULES.items()}


def phi(golem: Golem) -> Json:
    """High when the modules carry like loads, that is, when the whole mind is on one thing."""
    loads = _loads(list(golem.ticks)[-RECENT_TICKS:])
    together = [
        clamp(1 - 0.55 * (max(row) - min(row)) + 0.35 * (sum(row) / len(row) - 0.4))
        for row in zip(*loads.values(), strict=True)
    ]
    couplings = {
        f"{a} – {b}": 1 - sum(abs(x - y) for x, y in zip(loads[a], loads[b], strict=True)) / len(together)
        for a, b in combinations(loads, 2)
    }
    ranked = sorted(couplings.items(), key=lambda pair: -pair[1])
    readings = spark(average(together, 3))
    return {
        "value": readings[-1],
        "readings": readings,
        "weakest_link": ranked[-1][0],
        "couplings": facts(dict(ranked[:5] + ranked[-3:])),
    }


def _item(id: str, source: str, label: str, text: str, weight: float, age: int = 0, **more: object) -> Json:
    sized = {"weight": round(clamp(weight), 3), "age_ticks": age, "tokens": 20 + len(text) // 3}
    return {"id": id, "source": source, "label": label, "text": text, **sized, **more}


def _context(library: Library) -> list[Json]:
    golem = library.golem
    tick, mood = golem.ticks[-1], golem.mood
    items = [
        _item("market", "observe", f"ETH {golem.market.prices['ETH']:,.0f}", words.market(golem), 0.7),
        _item(
            "mood", "daimon", f"{mood.strength} {mood.emotion.lower()}", mood.trigger, 0.2 + mood.intensity
        ),
        _item("lifespan", "cybernetics", "time left", words.lifespan(golem), 1 - golem.vitals.composite),
        _item("decision", "analyze", tick.decision, tick.rationale, 0.3 + tick.tier / 4, ref=tick_ref(tick)),
    ]
    for reading in tick.fired:
        text = f"{reading.value:g} against a threshold of {reading.threshold:g}"
        weight = 0.95 if reading.severity == "High" else 0.6
        items.append(
            _item(reading.probe, "observe", reading.probe, text, weight, ref=ref("probe", reading.probe))
        )
    for held in golem.portfolio.positions.values():
        label, weight = f"{held.asset} on {held.protocol}", 0.15 + 2 * held.value / golem.portfolio.nav
        text = f"Worth {held.value:,.2f} ({held.pnl:+,.2f}). Opened because {held.reason}."
        items.append(
            _item(held.id, "risk", label, text, weight, golem.tick - held.tick, ref=ref("position", held.id))
        )
    for place, (_, text) in enumerate(golem.followups):
        items.append(_item(f"followup-{place}", "hermes", "the owner's follow-up", text, 0.9))
    for entry in golem.grimoire.live():
        state, age = library.annals(entry).attention, golem.tick - entry.used_tick
        if state != "normal" or (age < REMEMBERED_TICKS and (entry.uses or entry.kind == "episode")):
            weight = {"pinned": 1.0, "suppressed": 0.0}.get(state, entry.confidence * 0.9**age)
            source = "memory" if entry.kind == "episode" else "retrieve"
            items.append(
                _item(
                    entry.id, source, entry.title, entry.text, weight, age, state=state, ref=entry_ref(entry)
                )
            )
    return sorted(items, key=lambda item: -item["weight"])


def _tokens_in_context(golem: Golem) -> int | None:
    return next((sum(tick.context.values()) for tick in reversed(golem.ticks) if tick.context), None)


def pipeline(library: Library) -> Json:
    golem = library.golem
    ticks = list(golem.ticks)[-RECENT_TICKS:]
    modules = [
        {
            "name": name,
            "load": round(loads[-1], 3),
            "active": loads[-1] > 0.35 and golem.mode == "Waking",
            "output": MODULES[name].says(ticks[-1]),
            "loads": spark(loads),
            "history": [
                moment(tick.at, MODULES[name].says(tick), tick=tick.number, ref=tick_ref(tick))
                for tick in ticks[:-11:-1]
            ],
            "config": facts(
                {"runs": "every tick"} | {key: f"{golem.setting(key):g}" for key in MODULES[name].settings}
            ),
        }
        for name, loads in _loads(ticks).items()
    ]
    return {
        "tick": golem.tick,
        "step": STEPS.get(golem.fsm, ""),
        "items": _context(library),
        "modules": modules,
        "phi": phi(golem),
        "tokens_used": _tokens_in_context(golem),
        "token_budget": CONTEXT_WINDOW,
    }


def _call(call: InferenceCall) -> Json:
    copied = (
        "tick",
        "tier",
        "model",
        "provider",
        "prompt",
        "output",
        "input_tokens",
        "output_tokens",
        "latency_ms",
    )
    return {
        **{name: getattr(call, name) for name in copied},
        "id": f"call-{ms(call.at)}-{call.input_tokens}",
        "at": ms(call.at),
        "cache_read_tokens": call.cached_tokens,
        "cost_usd": call.cost,
    }


def _tier(golem: Golem, tier: int) -> Json:
    since = golem.now - DAY
    calls = [call for call in golem.calls if call.tier == tier and call.at >= since]
    free = sum(tick.tier == 0 and tick.at >= since for tick in golem.ticks)
    return {
        "tier": tier,
        "model": MODELS.get(tier, "rules"),
        "calls": len(calls) if tier else free,
        "cost_usd": round(sum(call.cost for call in calls), 6),
        "latency_ms": round(sum(call.latency_ms for call in calls) / len(calls)) if calls else None,
        "input_tokens": sum(call.input_tokens for call in calls),
        "output_tokens": sum(call.output_tokens for call in calls),
    }


def _spending(golem: Golem, period: float) -> list[list[float | None]]:
    sums: dict[float, float] = defaultdict(float)
    for cost in golem.budget.ledger:
        sums[cost.at // period * period] += cost.usd if cost.category == "inference" else 0.0
    return [[ms(at), round(usd, 6)] for at, usd in sums.items()][-48:]


def inference(golem: Golem) -> Json:
    last, tokens = golem.calls[-1] if golem.calls else None, _tokens_in_context(golem)

    return {
        "tiers": [_tier(golem, tier) for tier in range(4)],
        "cost_by_hour": _spending(golem, HOUR),
        "cost_by_day": _spending(golem, DAY),
        "cache_hits": golem.cache.hits,
        "cache_hit_rate": round(golem.cache.hit_rate, 3),
        "cache_savings_usd": round(golem.cache.hits * SAVING_USD, 4),
        "context_fill": tokens and round(clamp(tokens / CONTEXT_WINDOW), 3),
        "badge": last and badge(last),
        "calls": [_call(call) for call in list(golem.calls)[:-21:-1]],
    }
