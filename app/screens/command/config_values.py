"""A Golem's settings as values: how they are written, placed in their range and stepped."""

import math
from collections.abc import Sequence
from typing import Final

from app import words
from app.panes.pane import Scene
from golem.extension.command import Config, Setting
from golem.queries import Status


def _unreported(group: str, label: str, unit: str, description: str) -> Setting:
    return Setting(
        key=label.lower(), group=group, label=label, value=math.nan, unit=unit, description=description
    )


# What can be asked in words of a Golem that lists no settings. Their values are unknown.
REQUESTS: Final = (
    _unreported("risk", "Largest position", "% of NAV", "Ask it to stake no more than this at once."),
    _unreported("risk", "Stop loss", "%", "Ask it to sell what has lost this much."),
    _unreported("risk", "Lowest loan health", "", "Ask it to close a loan whose health falls under this."),
    _unreported("execution", "Slippage limit", "bps", "Ask it not to trade at a worse price than this."),
    _unreported("execution", "Gas limit", "USDC", "Ask it to wait while gas costs more."),
    _unreported("rebalancing", "Cash reserve", "% of NAV", "Ask it to keep this much in cash."),
    _unreported("daimon", "Weight of mood", "%", "Ask it how far its feelings may sway a decision."),
    _unreported("mortality", "Profit kept as credit", "%", "Ask it to live on this share of its profit."),
    _unreported(
        "budget", "Daily cost cap", "USDC", "Ask it to spend no more than this on thinking in a day."
    ),
)


def settings(scene: Scene) -> Sequence[Setting]:
    if scene.read(Config()).status is Status.UNSUPPORTED:
        return REQUESTS
    return scene.need(Config(), "its settings").settings


def groups(scene: Scene) -> list[str]:
    return list(dict.fromkeys(setting.group for setting in settings(scene)))


def is_known(setting: Setting) -> bool:
    return not math.isnan(setting.value)


def is_tuned(setting: Setting) -> bool:
    return setting.default is not None and not math.isclose(setting.value, setting.default)


def choices(setting: Setting) -> Sequence[str]:
    return ("off", "on") if setting.kind == "switch" else setting.choices


def shown(setting: Setting, value: float | None) -> str:
    if value is None or math.isnan(value):
        return words.UNKNOWN
    if 0 <= value < len(names := choices(setting)):
        return names[int(value)]
    return f"{value:.10g}{'' if setting.unit in ('', '%', '×') else ' '}{setting.unit}"


def _ends(setting: Setting) -> tuple[float | None, float | None]:
    names = choices(setting)
    return (0, len(names) - 1) if names else (setting.minimum, setting.maximum)


def place(setting: Setting, value: float | None) -> float | None:
    """Where a value lies in its setting's range, from 0 to 1, if there is a range."""
    low, high = _ends(setting)
    return None if value is None or low is None or high is None else (value - low) / (high - low or 1)


def stepped(setting: Setting, value: float, direction: int) -> float:
    low, high = _ends(setting)
    value = round(value + direction * (setting.step or 1), 10)
    return min(max(value, -math.inf if low is None else low), math.inf if high is None else high)
