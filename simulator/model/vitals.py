"""The three clocks, and the vitality and phase that follow from them."""

import math
from collections import Counter, deque

from simulator.model.mood import clamp
from simulator.model.scenarios import Scenario

HAYFLICK_TICKS = 100_000
PHASES = ((0.7, "Thriving"), (0.5, "Stable"), (0.3, "Conservation"), (0.1, "Declining"), (-1.0, "Terminal"))


def composite_of(*clocks: float) -> float:
    return (min(clocks) + math.cbrt(math.prod(clocks))) / 2


def phase_of(vitality: float) -> str:
    return next(name for floor, name in PHASES if vitality > floor)


class Vitals:
    def __init__(self, scenario: Scenario, past_seconds: float) -> None:
        # The best that the epistemic clock can show falls steadily, to zero in `mind_seconds`.
        self.mind_seconds = scenario.mind_lasts + past_seconds
        self._fade = scenario.epistemic / scenario.mind_lasts
        self.economic = scenario.economic
        self.epistemic = scenario.epistemic
        self.stochastic = scenario.stochastic
        self.phase = phase_of(self.composite)
        self.previous_phase: str | None = None
        self.ticks_in_phase = 0
        self.phase_ticks: Counter[str] = Counter()
        self.transitions: deque[tuple[float, int, str]] = deque(maxlen=40)  # when, tick, new phase
        self.warned: set[str] = set()
        self.fading = 1.0  # falls to 0 as it dies

    @property
    def clocks(self) -> dict[str, float]:
        return {"economic": self.economic, "epistemic": self.epistemic, "stochastic": self.stochastic}

    @property
    def weakest(self) -> str:
        return min(self.clocks, key=self.clocks.__getitem__)

    @property
    def composite(self) -> float:
        return composite_of(self.economic, self.epistemic, self.stochastic)

    @property
    def hazard(self) -> float:
        return 1e-6 + 2e-5 * (1 - self.stochastic) ** 4 * (2 - self.epistemic)

    def begin(self, at: float, tick: int) -> None:
        self.phase = phase_of(self.composite)
        self.transitions.append((at, tick, self.phase))

    def measure(self, credit_share: float, accuracy: float, tiredness: float, tick: int) -> None:
        sharpness = (0.8 + 0.2 * clamp(accuracy / 0.8)) * (1 - 0.04 * tiredness)
        self.economic = clamp(credit_share)
        self.epistemic = clamp(self.mind_seconds * self._fade * sharpness) * self.fading
        self.stochastic = clamp(1 - tick / HAYFLICK_TICKS)
