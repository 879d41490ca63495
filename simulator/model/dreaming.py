"""Sleep: it replays its own trades, imagines them otherwise, and keeps what holds up."""

from collections.abc import Callable

from simulator.lore import table
from simulator.model import learning, mortality, trading
from simulator.model.agenda import Process
from simulator.model.golem import Golem
from simulator.model.mood import clamp
from simulator.model.records import Counterfactual, Dream, Trade

STEP_SECONDS = 40.0
STEP_USD = 0.002
KEEP_ABOVE = 0.5
REPLAYS_PER_STEP = 2
IDEAS_PER_DECISION = 4
# What is imagined, what it does to the result, how strange it is, and what it teaches.
VARIATIONS = table("variations")


def _replay(golem: Golem, dream: Dream) -> None:
    for _ in range(REPLAYS_PER_STEP):
        fresh = [trade for trade in list(golem.trades)[-40:] if trade not in dream.replayed]
        if not fresh:
            return
        # The trades that moved it most come back most.
        [trade] = golem.rng.choices(fresh, [abs(trade.pnl or 0) + 1 for trade in fresh])
        dream.replayed.append(trade)
        idea = f"My {trade.action} of {trade.asset} at tick {trade.tick} may be a pattern: {trade.reason}"
        golem.emit("dream.hypothesis", cycle_id=dream.id, seed_episode_tick=trade.tick, hypothesis=idea)


def _imagine(golem: Golem, dream: Dream) -> None:
    rng = golem.rng
    closed = [trade for trade in dream.replayed if trade.pnl] or dream.replayed
    closed = sorted(closed, key=lambda trade: -abs(trade.pnl or 0))
    decision = len(dream.counterfactuals) // IDEAS_PER_DECISION
    trade: Trade | None = closed[decision % len(closed)] if closed else None
    names = {"asset": trade.asset if trade else "ETH", "protocol": trade.protocol if trade else "Uniswap"}
    variation = VARIATIONS[(dream.number + 3 * len(dream.counterfactuals)) % len(VARIATIONS)]
    factor, distance = float(variation["factor"]), float(variation["distance"])
    real = (trade.pnl if trade else None) or 0.0
    pnl = (abs(real) if factor < -1 else real) * factor
    about = f"Thinking of {dream.topic}: what" if dream.topic else "What"
    when = f" at tick {trade.tick}" if trade else ""
    idea = Counterfactual(
        id=golem.next_id("idea"),
        trade=trade,
        hypothesis=f"{about} if {variation['premise'].format(**names)}{when}?",
        outcome=f"{pnl:+.2f} USDC instead of {real:+.2f}",
        lesson=variation["lesson"].format(**names),
        pnl=pnl,
        distance=clamp(distance + rng.uniform(-0.02, 0.04)),
        confidence=clamp(1.35 * (1 - distance) + rng.uniform(-0.08, 0.08), 0.05, 0.95),
    )
    dream.counterfactuals.append(idea)
    golem.emit(
        "dream.counterfactual", cycle_id=dream.id, hypothesis=idea.hypothesis, outcome=idea.outcome,
        lesson=idea.lesson, confidence=idea.confidence,
    )  # fmt: skip


def _integrate(golem: Golem, dream: Dream) -> None:
    ideas = [idea for idea in dream.counterfactuals if not idea.entry_id and idea.confidence > KEEP_ABOVE]
    if not ideas:
        return
    idea = max(ideas, key=lambda idea: idea.confidence)
    title = idea.lesson[0].upper() + idea.lesson[1:] if not idea.lesson.startswith("cb") else idea.lesson
    text = f"{title}. {idea.hypothesis} {idea.outcome}."
    domain = learning.domain_of(idea.trade) if idea.trade else "price"
    entry = learning.remember(
        golem, "insight", domain, title, text, idea.confidence, "dream", trade=idea.trade
    )
    idea.entry_id = entry.id
    dream.insights.append(entry)


def _drift(golem: Golem, dream: Dream) -> None:
    golem.mood.push((0.03, -0.12, 0.0), 1.0)


# Each phase, its steps, and what a step does.
PHASES: tuple[tuple[str, int, Callable[[Golem, Dream], None]], ...] = (
    ("HypnagogicOnset", 3, _drift),
    ("Nrem", 6, _replay),
    ("Rem", 7, _imagine),
    ("Integration", 4, _integrate),
    ("HypnopompicReturn", 2, _drift),
)
CYCLE_STEPS = sum(steps for _, steps, _ in PHASES)
CYCLE_SECONDS = CYCLE_STEPS * STEP_SECONDS


def sleep(golem: Golem, trigger: str, cycles: int) -> Process:
    golem.dream_wanted, golem.wake_wanted = None, False
    golem.fsm = "Sleeping"
    golem.wakes_at = golem.now + golem.real(cycles * CYCLE_SECONDS)
    for permit in golem.pending:
        trading.cancel(golem, permit, "falling asleep")
    golem.oracle.abandon(golem, "asleep")
    for _ in range(cycles):
        yield from _cycle(golem, trigger)
        if golem.wake_wanted:
            break
    golem.fsm = "Idle"


def _cycle(golem: Golem, trigger: str) -> Process:
    dream_id = golem.next_id("dream")
    dream = Dream(dream_id, golem.counts["dream"], golem.now, golem.tick, trigger, golem.dream_topic)
    golem.dream, golem.dream_topic = dream, None
    golem.emit("dream.start", cycle_id=dream.id, trigger=trigger)
    for phase, steps, work in PHASES:
        if golem.wake_wanted:
            break
        dream.phase, dream.phase_at = phase, golem.now
        if work is not _drift:
            golem.emit("dream.phase", cycle_id=dream.id, phase=phase, budget_tokens=steps * 1500)
        for _ in range(steps):
            work(golem, dream)
            dream.cost += golem.charge("dreams", STEP_USD)
            dream.progress = min(1.0, dream.progress + 1 / CYCLE_STEPS)
            # Told to wake, it finishes the phase in a rush, so that nothing is half learnt.
            if not golem.wake_wanted:
                mortality.elapse(golem, STEP_SECONDS)
                mortality.report(golem)
                for _ in range(4):
                    if not golem.wake_wanted:
                        yield golem.real(STEP_SECONDS / 4)
    end(golem, dream)


def end(golem: Golem, dream: Dream) -> None:
    dream.ended_at = golem.now
    dream.quality = clamp(0.25 * dream.progress + 0.18 * len(dream.insights))
    golem.dreams.append(dream)
    golem.dream, golem.last_dream_tick = None, golem.tick
    firm = [entry for entry in dream.insights if entry.confidence > learning.PROMOTE_ABOVE]
    for entry in firm:
        learning.promote(golem, entry)
    if firm:
        learning.revise_playbook(golem, len(firm), dream.id)
    golem.emit(
        "dream.outcome", cycle_id=dream.id, quality_score=dream.quality,
        insights_promoted=len(dream.insights), playbook_revisions_staged=len(dream.insights) - len(firm),
    )  # fmt: skip
    golem.emit(
        "dream.complete", cycle_id=dream.id, episodes_replayed=len(dream.replayed),
        counterfactuals_generated=len(dream.counterfactuals), insights_crystallized=len(dream.insights),
        heuristics_proposed=len(firm), episodes_depotentiated=sum((t.pnl or 0) < 0 for t in dream.replayed),
        playbook_edits=len(firm),
    )  # fmt: skip
