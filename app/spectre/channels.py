"""The 32 channels, and how they ease toward their targets.

Channels drive the look alone. They lag, and hold a calm default where nothing is known, so no figure is
ever printed from one.
"""

import math
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.float64]


class Channels(NamedTuple):
    pleasure: float = 0.0
    arousal: float = 0.0
    dominance: float = 0.0
    emotion_label: float = 0.0  # an `Emotion`
    fsm_phase: float = 0.0  # a `Stage`
    probe_severity: float = 0.0
    inference_glow: float = 0.0
    mouth_alpha: float = 0.0
    market_regime: float = 0.0  # -1 bear, 1 bull
    context_utilization: float = 0.0
    phi_score: float = 0.0
    dream_alpha: float = 0.0
    clade_connectivity: float = 0.0
    phase_density: float = 1.0
    phase_dimming: float = 1.0  # brightness: 1 is full
    vitality_composite: float = 1.0
    economic_clock: float = 1.0
    epistemic_clock: float = 1.0
    age_factor: float = 0.0
    credit_balance: float = 0.0
    grimoire_density: float = 0.0
    burn_rate: float = 0.0  # USDC a day
    heartbeat_phase: float = 0.0  # radians
    noise_floor: float = 0.003
    scanline_intensity: float = 0.12
    corruption_rate: float = 0.0
    prediction_accuracy: float = 0.0
    accuracy_trend: float = 0.0
    attention_breadth: float = 0.0
    surprise_rate: float = 0.0
    foraging_activity: float = 0.0
    compounding_momentum: float = 0.0


# Per second: a channel closes 1 - exp(-rate × seconds) of its distance.
RATES: Final = Channels(
    pleasure=8,
    arousal=8,
    dominance=8,
    emotion_label=6,
    fsm_phase=10,
    probe_severity=12,
    inference_glow=10,
    mouth_alpha=15,
    market_regime=1.5,
    context_utilization=2,
    phi_score=1,
    dream_alpha=0.8,
    clade_connectivity=1.2,
    phase_density=0.15,
    phase_dimming=0.12,
    vitality_composite=0.2,
    economic_clock=0.1,
    epistemic_clock=0.08,
    age_factor=0.03,
    credit_balance=0.05,
    grimoire_density=0.04,
    burn_rate=0.06,
    heartbeat_phase=0,
    noise_floor=0.15,
    scanline_intensity=0.1,
    corruption_rate=0.08,
    prediction_accuracy=1.5,
    accuracy_trend=0.2,
    attention_breadth=1,
    surprise_rate=6,
    foraging_activity=1.2,
    compounding_momentum=0.15,
)

HEARTBEAT: Final = Channels._fields.index("heartbeat_phase")
_DISCRETE: Final = slice(Channels._fields.index("emotion_label"), Channels._fields.index("fsm_phase") + 1)
_RATES: Final = np.array(RATES, float)


class ChannelBank:
    """The channels of many Golems, a row each. They are eased together, and only when one is looked at."""

    def __init__(self, rows: int) -> None:
        self._levels: Levels = np.tile(np.array(Channels()), (rows, 1))
        self._targets: Levels = self._levels.copy()
        self._heart_rates: Levels = np.zeros(rows)
        self._fades: Levels = np.zeros_like(self._levels[:, _DISCRETE])
        self._owed = 0.0  # seconds of easing

    def __len__(self) -> int:
        return len(self._levels)

    def grow(self, rows: int) -> None:
        self._levels, self._targets, self._fades = (
            np.pad(each, ((0, rows), (0, 0))) for each in (self._levels, self._targets, self._fades)
        )
        self._heart_rates = np.pad(self._heart_rates, (0, rows))

    def read(self, row: int) -> Channels:
        self._catch_up()
        return Channels._make(self._levels[row].tolist())

    def heartbeat(self, row: int) -> float:
        """One channel alone, which is read in every frame."""
        phase: float = self._levels.item(row, HEARTBEAT) + self._heart_rates.item(row) * self._owed
        return phase % math.tau

    def start(self, row: int, channels: Channels) -> None:
        self.aim(row, channels)
        self._levels[row], self._fades[row] = channels, 0

    def aim(self, row: int, channels: Channels) -> None:
        self._catch_up()
        self._targets[row] = channels

    def set_heart(self, row: int, rate: float, *, from_start: bool = False) -> None:
        """Set the heart's rate, in radians a second."""
        self._catch_up()
        self._heart_rates[row] = rate
        if from_start:
            self._levels[row, HEARTBEAT] = 0

    def ease(self, seconds: float) -> None:
        self._owed += seconds

    def _catch_up(self) -> None:
        if not (seconds := self._owed):
            return
        self._owed = 0.0
        levels, share = self._levels, -np.expm1(_RATES * -seconds)
        distance = self._targets - levels
        # A discrete channel has no values between: it flips when its fade is half done.
        if np.count_nonzero(steps := distance[:, _DISCRETE]):
            self._fades = (self._fades + (1 - self._fades) * share[_DISCRETE]) * (steps != 0)
            np.copyto(levels[:, _DISCRETE], self._targets[:, _DISCRETE], where=self._fades >= 0.5)
            steps.fill(0)
        else:
            self._fades.fill(0)
        levels += distance * share
        levels[:, HEARTBEAT] = (levels[:, HEARTBEAT] + self._heart_rates * seconds) % math.tau
