"""The settings that an owner can edit. The model reads every one of them."""

from dataclasses import dataclass
from random import Random


@dataclass(slots=True)
class Setting:
    key: str
    group: str
    label: str
    unit: str
    default: float
    low: float
    high: float
    step: float
    effect: str
    value: float = 0.0
    inherited: float | None = None
    changed_at: float | None = None

    def __post_init__(self) -> None:
        self.value = self.default

    @property
    def shown(self) -> str:
        return f"{self.value:g}{'' if self.unit in '%×' else ' '}{self.unit}"


def settings_for(speed: float, generation: int, rng: Random) -> dict[str, Setting]:
    # A faster life spends more in each real day, so its cap grows with it.
    cap = 16 * speed
    # fmt: off
    settings = [
        Setting("max_position_pct", "Risk", "Largest new position", "%", 12, 1, 40, 1,
                "The most of NAV that one new position may take."),
        Setting("stop_loss_pct", "Risk", "Stop loss", "%", 1.6, 0.2, 20, 0.2,
                "A token that has lost this much is sold."),
        Setting("take_profit_pct", "Risk", "Take profit", "%", 0.8, 0.2, 20, 0.2,
                "A token that has gained this much is sold."),
        Setting("min_health", "Risk", "Lowest loan health", "", 1.1, 1.0, 2.0, 0.05,
                "A loan is closed when its health falls under this."),
        Setting("max_slippage_bps", "Execution", "Slippage limit", "bps", 40, 1, 300, 1,
                "A permit that would slip further is blocked."),
        Setting("max_gas_usd", "Execution", "Gas limit", "USDC", 0.12, 0.01, 5, 0.01,
                "A permit is blocked while gas costs more."),
        Setting("appetite", "Rebalancing", "Appetite for trades", "", 0.6, 0, 1, 0.05,
                "The chance that a decision looks for a new position; at 0 it only closes them."),
        Setting("cash_reserve_pct", "Rebalancing", "Cash reserve", "%", 12, 0, 90, 1,
                "The share of NAV that stays in USDC."),
        Setting("sensitivity", "Daimon", "Sensitivity", "×", 1, 0, 3, 0.1,
                "How far gains, losses and alarms move its mood."),
        Setting("recovery", "Daimon", "Recovery", "", 0.14, 0.02, 0.9, 0.02,
                "How much of the way back to its temperament its mood goes each tick."),
        Setting("dream_interval_ticks", "Mortality", "Ticks between dreams", "ticks", 240, 10, 2000, 10,
                "It falls asleep after this many ticks awake."),
        Setting("self_funding_pct", "Mortality", "Profit kept as credit", "%", 4, 0, 50, 1,
                "The share of each realised profit that refills its credit."),
        Setting("daily_cap_usdc", "Budget", "Daily cost cap", "USDC", cap, cap / 16, cap * 8, cap / 16,
                "T3 stops at 70% of it, T2 at 90%, and all inference at 100%."),
        Setting("surprise_threshold", "Budget", "Surprise threshold", "", 0.6, 0.1, 1, 0.05,
                "A prediction error above this calls for a deeper tier."),
    ]
    # fmt: on
    if generation:
        for setting in settings:
            parents = setting.default + setting.step * rng.randint(-3, 3)
            setting.inherited = round(min(setting.high, max(setting.low, parents)), 4)
    return {setting.key: setting for setting in settings}
