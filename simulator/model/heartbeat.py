"""One tick: sense, choose a tier, decide, act, reflect."""

from simulator.model import inference, learning, mortality, orders, probes, society, strategy, trading
from simulator.model.agenda import Process
from simulator.model.cache import SAVING_USD
from simulator.model.golem import Golem
from simulator.model.mood import clamp
from simulator.model.records import Intent, Tick

HALTED_REASON = "halted by owner"
TELEMETRY_USD = 0.0002
REVIEW_TICKS = 4  # it thinks at least this often, however quiet the market
REFLECT_SECONDS = 2.0


def beat(golem: Golem) -> Process:
    tick = _sense(golem)
    due = None if golem.halted else strategy.upkeep(golem)
    _choose_tier(golem, tick, due)
    if tick.tier and not tick.cache_hit:
        tick.context = inference.assemble_context(golem, tick.tier)
        prompt = f"Tick {tick.number}, {tick.regime}, ETH {tick.price:,.2f}: {tick.rationale}. Act or hold?"
        tick.call = inference.plan_call(golem, tick.tier, sum(tick.context.values()), prompt)
        tick.cost += tick.call.cost
    _announce(golem, tick)
    if tick.call:
        golem.fsm = "Deciding"
        inference.begin(golem, tick.call, "heartbeat")
        orders.take_followups(golem)
        yield golem.real(tick.call.latency_ms / 1000)
        intent = _decide(golem, tick)
        tick.call.output = f"{tick.decision}: {intent.reason if intent else 'nothing here is worth its risk'}"
        inference.finish(golem, tick.call, tick.decision)
        if intent:
            golem.fsm = "Acting"
            tick.permit_id = trading.propose(golem, intent, tick.entry_ids).id
            yield golem.real(REFLECT_SECONDS)
        golem.fsm = "Reflecting"
        yield golem.real(REFLECT_SECONDS)
    _reflect(golem, tick)


def _sense(golem: Golem) -> Tick:
    golem.fsm = "Sensing"
    golem.tick += 1
    cost = mortality.elapse(golem, golem.interval) + golem.charge("telemetry", TELEMETRY_USD)
    _pace(golem)
    resolved = golem.oracle.observe(golem)
    market = golem.market
    tick = Tick(
        golem.tick, golem.now, market.regime, market.prices["ETH"], probes.sense(golem), golem.mood.pad
    )
    tick.cost, tick.surprise = cost, golem.oracle.surprise
    golem.emit(
        "clock.theta_tick",
        interval_ms=_ms(golem, golem.interval),
        predictions_resolved=resolved,
        actions_evaluated=len(golem.portfolio.positions),
    )
    golem.emit(
        "heartbeat.market_observation",
        regime=tick.regime,
        anomalies=[r.probe for r in tick.fired],
        probe_count=len(tick.readings),
    )
    return tick


def _ms(golem: Golem, seconds: float) -> int:
    return max(1, round(golem.real(seconds) * 1000))


def _pace(golem: Golem) -> None:
    conditions = golem.market.conditions
    conserving = golem.vitals.phase == "Conservation" and conditions.quintile < 4
    interval = 120.0 if conserving else conditions.theta
    if interval != golem.interval:
        golem.emit(
            "clock.frequency_adjusted",
            scale="theta",
            old_interval_ms=_ms(golem, golem.interval),
            new_interval_ms=_ms(golem, interval),
            trigger="conservation" if conserving else golem.market.regime,
        )
        golem.interval = interval


def _pattern(tick: Tick) -> tuple[str, ...]:
    return tuple(reading.probe for reading in tick.fired)


def _choose_tier(golem: Golem, tick: Tick, due: Intent | None) -> None:
    fired = tick.fired
    names = ", ".join(reading.probe for reading in fired[:3])
    surprised = tick.surprise > golem.setting("surprise_threshold")
    critical = any(reading.severity == "High" for reading in fired)
    owed = bool(golem.followups) or due is not None
    review = tick.number % REVIEW_TICKS == 0
    if golem.halted and not golem.followups:
        tick.tier, tick.rationale = 0, HALTED_REASON
    elif critical and surprised and _pattern(tick) not in golem.cache.entries:
        tick.tier, tick.rationale = 3, f"critical and without precedent: {names}"
    elif len(fired) > 1 or critical or surprised:
        tick.tier, tick.rationale = 2, f"{names} fired" if fired else "a prediction missed badly"
    elif fired:
        tick.tier, tick.rationale = 1, f"{names} fired"
    elif owed or review:
        why = (
            "a follow-up is waiting" if golem.followups else "a position is due" if due else "routine review"
        )
        tick.tier, tick.rationale = 1, why
    else:
        tick.tier, tick.rationale = 0, "all probes clear"
    state, ceiling = golem.budget.cap_state(golem.cap)
    if tick.tier > ceiling:
        tick.tier, tick.rationale = ceiling, f"{tick.rationale}; held to T{ceiling} by {state}"
    if tick.tier and fired and not (owed or review) and golem.cache.look_up(_pattern(tick), tick.number):
        tick.tier, tick.cache_hit, tick.rationale = 1, True, f"{names} fired; seen before"


def _announce(golem: Golem, tick: Tick) -> None:
    gate = {
        "tier": f"T{tick.tier}",
        "pe": round(tick.surprise, 4),
        "threshold": golem.setting("surprise_threshold"),
    }
    summary = [{"name": r.probe, "severity": r.severity, "value": r.value} for r in tick.readings]
    golem.emit("heartbeat.tick", **gate, cost=tick.cost, phase="Observe", probe_summary=summary)
    golem.emit(
        "heartbeat.tier_selected",
        **gate,
        rationale=tick.rationale,
        vitality=golem.vitals.composite,
        arousal=golem.mood.pad[1],
    )
    if golem.halted or not tick.tier:
        golem.emit("heartbeat.suppressed", reason=HALTED_REASON if golem.halted else tick.rationale)
    if tick.cache_hit:
        golem.emit("inference.cache_hit", cache_layer="decision", similarity=1.0, savings_usd=SAVING_USD)


def _decide(golem: Golem, tick: Tick) -> Intent | None:
    golem.steered = False
    tick.entry_ids = learning.recall(golem, tick.tier + 1)
    intent = None if golem.halted else strategy.upkeep(golem) or strategy.opening(golem)
    tick.votes = strategy.votes(golem, intent)
    tick.proposal = trading.describe(intent) if intent else ""
    if intent and sum(tick.votes) >= 2:
        tick.decision = tick.proposal
        for reading in tick.fired:
            golem.probes[reading.probe].acted_on += 1
        return intent
    golem.cache.learn(_pattern(tick), tick.number)
    return None


def _appraise(golem: Golem, tick: Tick) -> None:
    mood = golem.mood
    change = golem.portfolio.nav / golem.ticks[-1].nav - 1 if golem.ticks and golem.ticks[-1].nav else 0.0
    gain = clamp(change * 70, -0.25, 0.25)
    alarm = min(0.2, sum(0.08 if reading.severity == "High" else 0.025 for reading in tick.fired))
    mood.settle(golem.setting("recovery"))
    mood.push((gain, alarm + abs(gain) / 3 - 0.02, gain / 2 - alarm / 4), golem.setting("sensitivity"))
    mood.startled = tick.surprise >= 1 and mood.label != "Surprise"
    if abs(gain) > 0.1 or mood.startled:
        mood.trigger = f"ETH {'rising' if golem.market.move > 0 else 'falling'} {abs(golem.market.move):.1%}"
    if mood.emotion != mood.label:
        golem.emit("daimon.emotional_shift", **{"from": mood.label}, to=mood.emotion, trigger=mood.trigger)
    mood.record(golem.tick, golem.now)
    markers = [reading for reading in tick.fired if reading.severity == "High"][:1]
    for reading in markers:
        situation = f"{reading.probe} in {tick.regime}"
        golem.emit(
            "daimon.somatic_marker", situation=situation, valence=clamp(gain * 4, -1, 1), source="experience"
        )
    pleasure, arousal, dominance = mood.pad
    golem.emit(
        "daimon.appraisal",
        pleasure=pleasure,
        arousal=arousal,
        dominance=dominance,
        emotion=mood.label,
        markers_fired=len(markers),
        intensity=mood.intensity,
        mortality_emotion=mortality.mortality_emotion(golem),
    )


def _reflect(golem: Golem, tick: Tick) -> None:
    _appraise(golem, tick)
    vitals = golem.vitals
    vitals.ticks_in_phase += 1
    vitals.phase_ticks[vitals.phase] += 1
    golem.regime_ticks[tick.regime] += 1
    learning.curate(golem)
    society.mingle(golem)
    mortality.report(golem)
    thinking = (
        tick.call.latency_ms / 1000 + REFLECT_SECONDS * (1 + bool(tick.permit_id)) if tick.call else 0.06
    )
    tick.duration_ms = _ms(golem, thinking)
    tick.pad, tick.emotion, tick.nav = golem.mood.pad, golem.mood.label, golem.portfolio.nav
    tick.vitality, tick.clocks = vitals.composite, (vitals.economic, vitals.epistemic, vitals.stochastic)
    tick.balance, tick.burn = golem.budget.balance, golem.budget.burn_per_hour(golem.now)
    golem.ticks.append(tick)
    golem.loops.observe(tick)
    golem.fsm = "Idle"
    golem.emit(
        "heartbeat.complete",
        duration_ms=tick.duration_ms,
        actions_taken=int(tick.permit_id is not None),
        total_cost=tick.cost,
    )
    for observer in golem.tick_observers:
        observer(tick)
