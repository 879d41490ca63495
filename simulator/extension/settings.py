"""COMMAND: its settings, what a change would do, and the change itself."""

import math

from simulator.extension.part import Done, Params, Part, found, ms, number, rejected, text
from simulator.model import strategy
from simulator.model.config import Setting
from simulator.model.golem import Golem
from simulator.model.records import Json


def _config(golem: Golem) -> Json:
    return {
        "revision": golem.counts["config"],
        "settings": [
            {
                "key": setting.key,
                "group": setting.group,
                "label": setting.label,
                "value": setting.value,
                "minimum": setting.low,
                "maximum": setting.high,
                "step": setting.step,
                "unit": setting.unit,
                "default": setting.default,
                "inherited": setting.inherited,
                "description": setting.effect,
                "changed_at": ms(setting.changed_at),
            }
            for setting in golem.settings.values()
        ],
    }


def _obstacle(setting: Setting, value: float) -> str:
    allowed = setting.low <= value <= setting.high
    return "" if allowed else f"{setting.label} must be from {setting.low:g} to {setting.high:g}."


def _outlook(golem: Golem, setting: Setting) -> dict[str, str]:
    due = strategy.upkeep(golem)
    state, tier = golem.budget.cap_state(golem.cap)
    return {
        setting.label: setting.shown,
        "Size of its next position": f"{max(0.0, strategy.stake(golem)):,.0f} USDC",
        "Position due for action": f"{due.asset} on {due.protocol}" if due else "none",
        "Cost cap": f"{state}, up to T{tier}",
        "Need for sleep": f"{golem.dream_urgency:.0%}",
        "Gas now": "blocks trades" if golem.market.gas > golem.setting("max_gas_usd") else "allowed",
    }


def _preview(golem: Golem, params: Params) -> Json:
    setting, value = found(golem.settings.get(params["key"]), "setting"), number(params, "value")
    if obstacle := _obstacle(setting, value):
        return {"effect": setting.effect, "obstacle": obstacle}
    before, kept = _outlook(golem, setting), setting.value
    setting.value = value
    after = _outlook(golem, setting)
    setting.value = kept
    far = abs(value - setting.default) > (setting.high - setting.low) / 2
    return {
        "effect": setting.effect,
        "consequences": [
            {"name": name, "before": was, "after": after[name]}
            for name, was in before.items()
            if was != after[name]
        ],
        "warning": f"That is far from the default of {setting.default:g}." if far else "",
    }


def _set(golem: Golem, body: Json) -> Done:
    setting, value = found(golem.settings.get(text(body, "key")), "setting"), number(body, "value")
    if obstacle := _obstacle(setting, value):
        raise rejected(obstacle)
    if not math.isclose(number(body, "expected", setting.value), setting.value):
        raise rejected(f"{setting.label} was changed to {setting.shown} meanwhile.")
    return Done(golem.configure(setting.key, value))


def build(golem: Golem) -> Part:
    return Part(
        resources={
            "config": lambda _: _config(golem),
            "config/{key}/preview": lambda params: _preview(golem, params),
        },
        actions={"config.set": lambda body: _set(golem, body)},
    )
