"""What the passing of time costs it, and how it reports what is left."""

from simulator.model import trading
from simulator.model.golem import TYPICAL_TICK_SECONDS, Golem
from simulator.model.vitals import phase_of

RENT_PER_SECOND = 0.0006 / 60
WARNING_LEVELS = ((0.1, "critical"), (0.2, "warning"), (0.35, "notice"))
MORTALITY_EMOTIONS = {
    "economic": "EconomicAnxiety",
    "epistemic": "EpistemicVertigo",
    "stochastic": "StochasticDread",
}


def elapse(golem: Golem, seconds: float) -> float:
    """Moves the world on, awake or asleep; returns the rent paid."""
    regime = golem.market.regime
    golem.market.step()
    if golem.market.regime != regime or not golem.regime_changes:
        golem.regime_changes.append((golem.now, golem.tick, golem.market.regime))
        golem.cache.invalidate(golem.now, "regime changed")
    golem.portfolio.mark(golem.market, seconds, golem.now)
    trading.liquidate_unhealthy(golem)
    golem.vitals.mind_seconds = max(0.0, golem.vitals.mind_seconds - seconds)
    return golem.charge("other", RENT_PER_SECOND * seconds)


def mortality_emotion(golem: Golem) -> str | None:
    weakest = golem.vitals.weakest
    return MORTALITY_EMOTIONS[weakest] if golem.vitals.clocks[weakest] < 0.25 else None


def spent_clock(golem: Golem) -> str | None:
    """The clock that has run out, if one has."""
    return next((clock for clock, value in golem.vitals.clocks.items() if value <= 0), None)


def measure(golem: Golem) -> None:
    budget = golem.budget
    golem.vitals.measure(
        budget.balance / budget.endowment, golem.oracle.accuracy, golem.dream_urgency, golem.tick
    )


def report(golem: Golem) -> None:
    measure(golem)
    vitals = golem.vitals
    composite = vitals.composite
    if (phase := phase_of(composite)) != vitals.phase:
        golem.emit(
            "vitality.phase_transition",
            **{"from": vitals.phase},
            to=phase,
            trigger=vitals.weakest,
            vitality_at_transition=composite,
        )
        vitals.previous_phase, vitals.phase, vitals.ticks_in_phase = vitals.phase, phase, 0
        vitals.transitions.append((golem.now, golem.tick, phase))
    golem.emit(
        "vitality.update",
        composite=composite,
        **vitals.clocks,
        phase=phase,
        credit_balance=max(0.0, golem.budget.balance),
        projected_life_hours=golem.life_hours,
    )
    if not golem.death:
        _warn(golem)


def _warn(golem: Golem) -> None:
    vitals = golem.vitals
    for clock, value in vitals.clocks.items():
        for threshold, level in WARNING_LEVELS:
            if value < threshold and f"{clock} {level}" not in vitals.warned:
                vitals.warned.update(
                    {f"{clock} {name}" for limit, name in WARNING_LEVELS if limit >= threshold}
                )
                golem.emit("mortality.warning", clock=clock, level=level, value=value, threshold=threshold)
    if vitals.phase == "Terminal" and vitals.ticks_in_phase % 10 == 0:
        hours = golem.hours_left()
        cause = min(hours, key=hours.__getitem__)
        golem.emit(
            "mortality.death_imminent",
            estimated_ticks_to_death=round(hours[cause] * 3600 / golem.real(TYPICAL_TICK_SECONDS)),
            primary_cause=cause,
            composite=vitals.composite,
        )
    if golem.tick % 25 == 0:
        golem.emit(
            "mortality.stochastic_check",
            hazard_rate=vitals.hazard,
            survived=True,
            survival_probability=vitals.stochastic,
        )
    if vitals.epistemic < 0.3 and golem.tick % 50 == 0:
        failing = [domain.name for domain in golem.oracle.domains if domain.accuracy(40) < 0.65]
        stage = 3 - int(vitals.epistemic * 10)
        golem.emit("mortality.senescence", stage=stage, fitness=vitals.epistemic, failing_domains=failing)
