"""Calls to a language model: their size, price and occasional failure."""

from simulator.model.golem import Golem
from simulator.model.records import Fault, InferenceCall, Json

MODELS = {1: "haiku-4.5", 2: "sonnet-4.6", 3: "opus-4.6"}
PRICES = {1: (0.0008, 0.0013), 2: (0.008, 0.013), 3: (0.05, 0.12)}
PROFILES = {1: "fast", 2: "std", 3: "deep"}
PROVIDERS = ("blockrun", "openrouter")
CONTEXT_WINDOW = 32_000


def assemble_context(golem: Golem, tier: int) -> dict[str, int]:
    rng = golem.rng
    sizes = {
        "invariants": 900,
        "playbook": 500 + 30 * min(golem.grimoire.playbook_revision, 40),
        "market": rng.randint(700, 1100) * tier,
        "positions": 200 + 160 * len(golem.portfolio.positions),
        "episodes": rng.randint(500, 1300) * tier**2,
        "insights": rng.randint(400, 900) * tier,
        "affect": 140,
        "conversation": min(3000, 120 * golem.counts["messages"]),
    }
    golem.emit(
        "context.assembled",
        total_tokens=sum(sizes.values()),
        category_sizes=sizes,
        policy_revision=golem.grimoire.playbook_revision,
        steer_present=golem.steered,
    )
    return sizes


def plan_call(golem: Golem, tier: int, input_tokens: int, prompt: str) -> InferenceCall:
    rng = golem.rng
    return InferenceCall(
        at=golem.now,
        tick=golem.tick,
        tier=tier,
        model=MODELS[tier],
        provider=PROVIDERS[rng.random() < 0.015],
        input_tokens=input_tokens,
        output_tokens=rng.randint(60, 220) * tier,
        cached_tokens=int(input_tokens * rng.uniform(0.6, 0.92)),
        cost=round(rng.uniform(*PRICES[tier]), 6),
        latency_ms=rng.randint(900, 1600) * tier,
        prompt=prompt,
    )


def begin(golem: Golem, call: InferenceCall, subsystem: str) -> None:
    if call.provider != PROVIDERS[0]:
        error = "timed out after 8 s"
        golem.faults.append(
            Fault(golem.now, "INFERENCE_ERROR", f"{PROVIDERS[0]} {error}; used {call.provider}")
        )
        golem.emit(
            "x.inference_error",
            code="INFERENCE_ERROR",
            message=error,
            provider=PROVIDERS[0],
            model=call.model,
            advice=f"Nothing to do: it is trying {call.provider}.",
        )
        golem.emit(
            "inference.provider_fallback",
            failed_provider=PROVIDERS[0],
            fallback_provider=call.provider,
            error=error,
        )
    golem.emit(
        "model.selected",
        model=call.model,
        provider=call.provider,
        subsystem=subsystem,
        reason=f"tier T{call.tier}",
    )
    golem.emit(
        "inference.start",
        model=call.model,
        tier=f"T{call.tier}",
        estimated_input_tokens=call.input_tokens,
        pipeline_profile=PROFILES[call.tier],
    )


def badge(call: InferenceCall) -> Json:
    rate = round(call.cached_tokens / call.input_tokens, 2)
    return {
        "model": call.model,
        "provider": call.provider,
        "cache_rate": rate,
        "pipeline": PROFILES[call.tier],
    }


def finish(golem: Golem, call: InferenceCall, decision: str | None) -> None:
    golem.calls.append(call)
    golem.counts["tokens"] += call.input_tokens + call.output_tokens
    golem.charge("inference", call.cost)
    golem.emit("x.badge", **badge(call))
    golem.emit(
        "inference.end",
        model=call.model,
        tier=f"T{call.tier}",
        input_tokens=call.input_tokens,
        output_tokens=call.output_tokens,
        cache_read_tokens=call.cached_tokens,
        cost_usd=call.cost,
        latency_ms=call.latency_ms,
        decision=decision,
    )
