"""HEARTH: the probes, their thresholds and the market regime."""

from simulator.extension.part import Done, Part, found, ms, number, ref, rejected, text
from simulator.model import words
from simulator.model.golem import Golem
from simulator.model.market import REGIMES
from simulator.model.probes import Probe
from simulator.model.records import Json
from simulator.snapshot import regime_json

SPARK_TICKS = 60


def _probe(golem: Golem, probe: Probe, place: int) -> Json:
    readings = [(tick.number, tick.readings[place]) for tick in golem.ticks]
    latest = readings[-1][1]
    low, high = probe.limits
    return {
        "name": probe.name,
        "label": probe.label,
        "description": probe.measures,
        "severity": latest.severity,
        "value": latest.value,
        "threshold": probe.threshold,
        "unit": probe.unit,
        "readings": [reading.value for _, reading in readings[-SPARK_TICKS:]],
        "editable": low < high,
        "default": probe.default,
        "minimum": low,
        "maximum": high,
        "step": probe.default / 20,
        "fired": probe.fired,
        "false_alarm_rate": 1 - probe.acted_on / probe.fired if probe.fired else None,
        "ticks": [
            ref("tick", at, r.severity.lower()) for at, r in reversed(readings) if r.severity != "None"
        ][:12],
    }


def _signals(golem: Golem) -> Json:
    regime = regime_json(golem)
    return {
        "probes": [_probe(golem, probe, place) for place, probe in enumerate(golem.probes.values())],
        "regime": {
            "name": golem.market.regime,
            "volatility": regime["volatility_quintile"],
            "trend": regime["trend_direction"],
            "gas": regime["gas_price_level"],
            "liquidity": regime["liquidity_condition"],
            "since": ms(golem.regime_changes[-1][0]),
            "volatility_history": [REGIMES[tick.regime].quintile for tick in golem.ticks][-4 * SPARK_TICKS :],
            "history": [
                {"at": ms(at), "tick": tick, "kind": name, "text": name.replace("_", " ")}
                for at, tick, name in golem.regime_changes
            ],
        },
        "commentary": words.signals(golem),
    }


def _set_threshold(golem: Golem, body: Json) -> Done:
    probe, threshold = found(golem.probes.get(text(body, "probe")), "probe"), number(body, "threshold")
    low, high = probe.limits
    if not low <= threshold <= high:
        raise rejected(f"The threshold of {probe.name} must be from {low:g} to {high:g}.")
    probe.threshold = threshold
    golem.emit("system.config_reloaded", changes=[probe.name])
    return Done(f"{probe.name} now fires at {threshold:g}.")


def build(golem: Golem) -> Part:
    return Part(
        resources={"signals": lambda _: _signals(golem)},
        actions={"probe.set": lambda body: _set_threshold(golem, body)},
    )
