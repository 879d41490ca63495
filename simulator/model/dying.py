"""Thanatopsis: acceptance, settlement, reflection, legacy."""

from simulator.model import dreaming, mortality, trading
from simulator.model.agenda import Process
from simulator.model.golem import Golem
from simulator.model.records import Death

PHASES = {
    "Acceptance": "It has stopped trading and knows why.",
    "Settlement": "Closing every position.",
    "Reflection": "Writing its testament.",
    "Legacy": "Passing on what it knew.",
}
STEP_SECONDS = 25.0
STEPS_PER_PHASE = 4
NARRATIVES = {
    "economic": "It spent its last credit on one more look at the market.",
    "epistemic": "The market moved on, and what it knew stopped being true.",
    "stochastic": "Nothing was wrong with it. Its ticks simply ran out.",
    "dissolved": "Its owner let it go, and it went in good order.",
    "killed": "Its owner stopped it at once.",
}


def die(golem: Golem, cause: str) -> None:
    """Ends whatever it was doing. A killed Golem skips the four phases, or what is left of them."""
    killed = cause == "killed"
    if golem.dead or (golem.death and not killed):
        return
    golem.life.clear()
    death = golem.death or _accept(golem, cause)
    if killed:
        golem.vitals.fading = 0.0
        mortality.report(golem)
        _end(golem, death)
    else:
        golem.start(_thanatopsis(golem, death))


def soon(golem: Golem, cause: str) -> Process:
    yield 0.0
    die(golem, cause)


def _accept(golem: Golem, cause: str) -> Death:
    if golem.dream:
        dreaming.end(golem, golem.dream)
    golem.fsm = "Idle"
    golem.followups.clear()
    golem.death = Death(cause, golem.now, golem.tick, len(golem.portfolio.positions))
    for permit in golem.pending:
        trading.cancel(golem, permit, "dying")
    golem.feel((-0.6, -0.6, -0.4), "its own end")
    golem.oracle.abandon(golem, "dying")
    vitality = golem.vitals.composite
    golem.emit("vitality.death_initiated", cause=cause, vitality_at_death=vitality, ticks_lived=golem.tick)
    return golem.death


def testament(golem: Golem, cause: str) -> list[tuple[str, str]]:
    trusted = sorted(golem.grimoire.live("heuristic", "insight"), key=lambda entry: -entry.confidence)
    worst = min(golem.trades, key=lambda trade: trade.pnl or 0.0, default=None)
    counts = golem.counts
    life = (
        f"I was {golem.identity.name}. I lived {golem.tick:,} ticks. Of the last {counts['closed']} trades "
        f"I closed, {counts['wins']} paid, and together they came to {golem.portfolio.realised:+,.2f} USDC."
    )
    regret = "I never lost enough to learn from it."
    if worst and (worst.pnl or 0) < 0:
        regret = f"{worst.asset} at tick {worst.tick} cost me {-(worst.pnl or 0):,.2f} USDC: {worst.reason}."
    return [
        ("What I was", life),
        (
            "What I learnt",
            " ".join(entry.text for entry in trusted[:2]) or "I had no time to be sure of anything.",
        ),
        ("What I got wrong", regret),
        ("To whoever comes next", f"{NARRATIVES[cause]} That was me. Doubt my rules sooner than I did."),
    ]


def _thanatopsis(golem: Golem, death: Death) -> Process:
    previous = "Waking"
    steps_left = len(PHASES) * STEPS_PER_PHASE
    for phase, detail in PHASES.items():
        death.phase = phase
        golem.emit("vitality.thanatopsis_phase", phase=phase, detail=detail)
        golem.emit(
            "death.protocol_step",
            phase=phase,
            previous_phase=previous,
            estimated_remaining_ticks=steps_left,
            detail=detail,
        )
        for step in range(STEPS_PER_PHASE):
            if phase == "Settlement":
                positions = list(golem.portfolio.positions.values())
                for position in positions[: -(-len(positions) // (STEPS_PER_PHASE - step))]:
                    trading.execute(golem, trading.exit_of(position, "settling before death"), None)
            elif phase == "Reflection":
                death.testament.append(testament(golem, death.cause)[step])
            steps_left -= 1
            golem.vitals.fading *= steps_left / (steps_left + 1)
            mortality.report(golem)
            yield golem.real(STEP_SECONDS)
        previous = phase
    counts = golem.grimoire.counts()
    golem.emit(
        "necrocracy.knowledge_bequeathed",
        entries_count=counts.total(),
        warnings_count=counts["warning"],
        causal_edges_count=counts["causal_link"],
        successor_id=golem.successor_id,
    )
    golem.emit("necrocracy.lethe_contribution", entries_count=counts["insight"], anonymized=True)
    _end(golem, death)


def _end(golem: Golem, death: Death) -> None:
    death.ended_at = golem.now
    golem.emit(
        "necrocracy.golem_died",
        generation=golem.identity.generation,
        ticks_lived=golem.tick,
        cause=death.cause,
        testament_hash=golem.new_hash(),
    )
    golem.emit("lifecycle.shutdown", reason="death")
