"""Birth with a past, and the loop of ticks and sleep that follows."""

from collections.abc import Callable
from random import Random

from simulator.model import dreaming, dying, heartbeat, learning, mortality, trading
from simulator.model.agenda import Process
from simulator.model.golem import Golem
from simulator.model.identity import hex_id
from simulator.model.records import Intent
from simulator.model.scenarios import DAY, HOUR, Scenario

GAMMA_SECONDS = 15.0
DREAMS_FROM_TICKS = 100  # a shorter past has no room for dreams
NAP_AFTER_TICKS = 25  # how long a heavy sleeper stays up once woken
# How it spread its capital before its recorded past.
HOLDINGS = (
    ("deposit", "Morpho", "USDC", 0.24, "idle cash should earn"),
    ("buy", "Aerodrome", "ETH", 0.16, "a quiet market pays liquidity providers"),
    ("buy", "Aave", "ETH", 0.08, "a steady climb is worth borrowing into"),
)
TYPICAL_SPENDING = {
    "inference": 0.55,
    "gas": 0.3,
    "dreams": 0.04,
    "telemetry": 0.03,
    "styx": 0.01,
    "other": 0.07,
}


def born(
    name: str,
    scenario: Scenario,
    seed: str,
    speed: float,
    now: float,
    prepare: Callable[[Golem], object] | None = None,
) -> Golem:
    """A Golem that has lived up to `now`. `prepare` may attach observers before its past runs."""
    golem = Golem(name, scenario, seed, speed, now)
    if prepare:
        prepare(golem)
    live_past(golem, now)
    return golem


def live_past(golem: Golem, now: float) -> None:
    scenario = golem.scenario
    mortality.measure(golem)
    golem.vitals.begin(golem.now, golem.tick)
    _boot(golem)
    golem.start(_live(golem))
    began = golem.now
    for share in (0.3, 0.72) if scenario.past_ticks >= DREAMS_FROM_TICKS else ():
        golem.advance(began + (now - began) * share)
        golem.dream_wanted = "scheduled"
    if scenario.turns_to:
        golem.advance(max(began, now - golem.real(15 * 60)))
        golem.market.turn_to(scenario.turns_to)
    if scenario.sleep_cycles > 1:
        golem.advance(max(began, now - golem.real(7 * 60)))
        golem.dream_wanted = "exhaustion"
    golem.advance(now)
    golem.start(_perceive(golem))


def _boot(golem: Golem) -> None:
    identity, custody = golem.identity, golem.custody
    golem.emit("lifecycle.booted", generation=identity.generation, config_hash=hex_id(golem.rng, 16))
    golem.emit(
        "custody.delegation_created",
        delegation_hash=custody.delegation_hash,
        delegator=identity.owner_address,
        delegate=identity.wallet_address,
        caveats=custody.caveats,
        expires_at=int(custody.expires_at * 1000),
    )
    golem.grimoire.curated_tick = golem.tick
    for _ in range(20 if identity.generation else 2):
        learning.learn_lore(golem, "inherited" if identity.generation else "archetype")
    for ancestor in golem.ancestors[-2:]:
        golem.emit(
            "coordination.bloodstain_received",
            source_golem_id=ancestor.id,
            source_generation=ancestor.generation,
            death_cause=ancestor.cause,
            warnings_count=2,
            causal_edges_count=2,
        )
    if golem.tick:
        _recall_earlier_month(golem)
        for action, protocol, asset, share, reason in HOLDINGS:
            usd = round(golem.portfolio.capital * share, 2)
            trading.execute(golem, Intent(action, protocol, asset, usd, reason), None)  # type: ignore[arg-type]
    else:
        golem.portfolio.note_worth(golem.now, golem.portfolio.capital)


def _recall_earlier_month(golem: Golem) -> None:
    """Before its recorded past there is only an hourly NAV, and what it had spent that day."""
    rng, scenario = Random(f"{golem.seed}/month"), golem.scenario
    hours = int(min(30 * DAY, golem.now - golem.identity.born_at) / HOUR)
    worth = [golem.portfolio.capital]
    noise = [rng.gauss(0, 0.002 + 0.02 * abs(scenario.monthly_return)) for _ in range(hours)]
    # Without its mean, so that the month ends as the scenario says whatever the seed.
    drift = scenario.monthly_return / 720 - sum(noise) / max(1, hours)
    for shock in noise:
        worth.append(worth[-1] / (1 + drift + shock))
    for hours_ago in range(hours, -1, -1):
        golem.portfolio.note_worth(golem.now - hours_ago * HOUR, worth[hours_ago])
    golem.budget.today = {
        name: share * scenario.cap_used * golem.cap for name, share in TYPICAL_SPENDING.items()
    }


def _sleepy(golem: Golem) -> bool:
    if golem.halted or golem.vitals.phase == "Terminal" or golem.market.regime == "crash":
        return False
    heavy = any(dream.trigger == "exhaustion" for dream in golem.dreams)
    return golem.dream_urgency >= 1 or (heavy and golem.tick - golem.last_dream_tick >= NAP_AFTER_TICKS)


def _live(golem: Golem) -> Process:
    while True:
        if golem.dream_wanted or _sleepy(golem):
            heavy = golem.scenario.sleep_cycles > 1
            trigger = golem.dream_wanted or ("exhaustion" if heavy else "scheduled")
            yield from dreaming.sleep(
                golem, trigger, golem.scenario.sleep_cycles if trigger == "exhaustion" else 1
            )
        yield from heartbeat.beat(golem)
        if clock := mortality.spent_clock(golem):
            dying.die(golem, clock)
            return
        rest = golem.real(golem.interval) - golem.ticks[-1].duration_ms / 1000
        # In slices, so that an order to dream is not kept waiting for a whole interval.
        for _ in range(4):
            if not golem.dream_wanted:
                yield max(rest, golem.real(1)) / 4


def _perceive(golem: Golem) -> Process:
    # At high speed these would crowd everything else out of the replay ring.
    seconds = max(golem.real(GAMMA_SECONDS), 3.0)
    while True:
        yield seconds
        golem.emit(
            "clock.gamma_tick",
            interval_ms=int(seconds * 1000),
            arousal=golem.mood.pad[1],
            signals_sampled=len(golem.signals),
        )
