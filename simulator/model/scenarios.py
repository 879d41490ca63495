"""Where in its life a Golem is when the simulator starts."""

from dataclasses import dataclass

from simulator.model.records import Pad

HOUR = 3600.0
DAY = 24 * HOUR


@dataclass(frozen=True)
class Scenario:
    """The clocks are as they stand when serving begins; durations are at speed 1."""

    name: str
    economic: float = 0.66
    epistemic: float = 0.66
    stochastic: float = 0.62
    endowment: float = 900.0  # the credit at which the economic clock is full
    mind_lasts: float = 300 * DAY  # until the epistemic clock runs out
    capital: float = 12_000.0
    generation: int = 2
    temperament: Pad = (0.2, -0.1, 0.25)
    regimes: tuple[str, ...] = (
        "calm_bull",
        "calm_bear",
        "chop",
        "volatile_bull",
        "calm_bull",
        "volatile_bear",
    )
    turns_to: tuple[str, ...] = ()  # the regimes from shortly before serving begins
    monthly_return: float = 0.03  # in the month before its recorded past
    cap_used: float = 0.1
    overconfidence: float = 0.0  # how much too narrow its prediction intervals stay
    humility: float = 0.0  # how fast it stretches intervals that hold less often than it claimed
    flatters_itself: bool = False  # the accuracy that it reports counts near misses as hits
    past_ticks: int = 280
    sleep_cycles: int = 1  # above 1, it is asleep at the start and seldom wakes by itself


SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        Scenario("stable"),
        Scenario(
            "newborn",
            economic=0.99,
            epistemic=0.97,
            stochastic=1.0,
            capital=2_500.0,
            generation=0,
            temperament=(0.35, -0.15, 0.2),
            regimes=("calm_bull", "chop", "volatile_bull"),
            cap_used=0.0,
            past_ticks=4,
        ),
        Scenario(
            "thriving",
            economic=0.92,
            epistemic=0.95,
            stochastic=0.86,
            endowment=1_500.0,
            capital=48_000.0,
            generation=4,
            temperament=(0.55, 0.35, 0.5),
            regimes=("calm_bull", "volatile_bull"),
            monthly_return=0.14,
        ),
        Scenario(
            "crash",
            economic=0.46,
            epistemic=0.47,
            stochastic=0.58,
            capital=21_000.0,
            temperament=(-0.45, 0.55, -0.4),
            regimes=("calm_bull", "chop"),
            turns_to=("crash",),
            monthly_return=0.02,
            cap_used=0.35,
        ),
        Scenario("dreaming", capital=8_400.0, generation=3, temperament=(0.25, -0.3, 0.1), sleep_cycles=12),
        Scenario(
            "declining",
            economic=0.18,
            epistemic=0.25,
            stochastic=0.27,
            endowment=140.0,
            mind_lasts=4 * DAY,
            capital=3_100.0,
            generation=1,
            temperament=(-0.4, -0.3, -0.35),
            regimes=("calm_bear", "chop", "calm_bear", "volatile_bear"),
            monthly_return=-0.17,
            cap_used=0.72,
            overconfidence=0.25,
        ),
        Scenario(
            "dying",
            economic=0.09,
            epistemic=0.06,
            stochastic=0.12,
            endowment=40.0,
            mind_lasts=2.4 * HOUR,
            capital=1_150.0,
            generation=5,
            temperament=(-0.5, 0.2, -0.55),
            regimes=("calm_bear", "chop"),
            monthly_return=-0.31,
            cap_used=0.88,
            overconfidence=0.35,
        ),
        Scenario("calibrated", temperament=(0.35, -0.1, 0.45), monthly_return=0.26, humility=0.35),
        Scenario(
            "overconfident",
            temperament=(0.3, 0.3, 0.6),
            monthly_return=-0.2,
            overconfidence=0.56,
            flatters_itself=True,
        ),
    )
}


def scenarios_named(names: str) -> list[Scenario]:
    wanted = [name.strip().lower() for name in names.split(",")]
    for name in wanted:
        if name not in SCENARIOS:
            raise ValueError(f"there is no scenario {name!r}; choose from {', '.join(SCENARIOS)}")
    return [SCENARIOS[name] for name in wanted]
