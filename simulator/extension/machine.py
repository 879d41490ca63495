"""HEARTH: the machine that it pretends to run on, whose load follows its real work."""

from collections.abc import Sequence

from simulator.extension.part import Part, facts, ms
from simulator.model.golem import Golem
from simulator.model.inference import PROVIDERS
from simulator.model.market import REGIMES
from simulator.model.records import Json

SPARK_TICKS = 60


def _connection(name: str, kind: str, latencies: Sequence[float], degraded: bool = False) -> Json:
    return {
        "name": name,
        "kind": kind,
        "state": "degraded" if degraded else "up",
        "latency_ms": latencies[-1] if latencies else None,
        "latencies": latencies[-SPARK_TICKS:],
    }


def _usage(name: str, unit: str, capacity: float, readings: Sequence[float]) -> Json:
    return {"name": name, "used": readings[-1], "capacity": capacity, "unit": unit, "readings": readings}


def _status(golem: Golem, started_at: float) -> Json:
    ticks = list(golem.ticks)[-SPARK_TICKS:]
    tokens = [sum(tick.context.values()) for tick in ticks]
    stored = 0.004 * len(golem.grimoire.entries)
    failing = bool(golem.calls) and golem.calls[-1].provider != PROVIDERS[0]
    return {
        "started_at": ms(started_at),
        "connections": [
            _connection("styx", "styx", [round(38 + 14 * tick.surprise, 1) for tick in ticks]),
            *(
                _connection(
                    provider,
                    "inference",
                    [call.latency_ms for call in golem.calls if call.provider == provider],
                    degraded=failing and provider == PROVIDERS[0],
                )
                for provider in PROVIDERS
            ),
            _connection(
                "base rpc",
                "chain",
                [round(45 * REGIMES[tick.regime].quintile + 9 * len(tick.fired), 1) for tick in ticks],
                degraded=golem.market.regime == "crash",
            ),
        ],
        "resources": [
            _usage("memory", "MB", 512, [round(150 + 40 * stored + used / 300, 1) for used in tokens]),
            _usage("cpu", "%", 100, [3 + 14 * tick.tier + 2 * len(tick.fired) for tick in ticks]),
            _usage("disk", "MB", 1024, [round(60 + stored + tick.number * 0.004, 2) for tick in ticks]),
            _usage("network", "KB/s", 1000, [round(4 + used / 250, 1) for used in tokens]),
        ],
        "errors": [
            {"at": ms(fault.at), "code": fault.code, "message": fault.message, "source": "inference"}
            for fault in reversed(golem.faults)
        ],
        "versions": facts(
            {
                "software": "bardo simulator",
                "protocol": "1.0",
                "extension": "1",
                "scenario": golem.scenario.name,
                "speed": f"{golem.speed:g}×",
                "playbook": f"revision {golem.grimoire.playbook_revision}",
            }
        ),
    }


def build(golem: Golem) -> Part:
    started_at = golem.now
    return Part(resources={"status": lambda _: _status(golem, started_at)})
