"""The sixteen free checks that open every tick."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from simulator.model.records import Reading, Severity

if TYPE_CHECKING:
    from simulator.model.golem import Golem


ACRONYMS = ("tvl", "rsi", "macd", "vpin", "il")


@dataclass(slots=True)
class Probe:
    """Every probe rises with danger: Low from its threshold, High from `high` times that."""

    name: str
    measures: str
    unit: str
    default: float
    high: float
    threshold: float = 0.0
    fired: int = 0
    acted_on: int = 0

    def __post_init__(self) -> None:
        self.threshold = self.default

    @property
    def label(self) -> str:
        words = [word.upper() if word in ACRONYMS else word for word in self.name.split("_")]
        label = " ".join(words)
        return label[0].upper() + label[1:]

    @property
    def limits(self) -> tuple[float, float]:
        """What its threshold may be set to. A switch has no threshold to speak of."""
        return (1, 1) if self.name == "kill_switch" else (self.default / 20, self.default * 5)

    def read(self, value: float) -> Reading:
        severity: Severity = "None"
        if value >= self.threshold:
            severity = "High" if value >= self.threshold * self.high else "Low"
            self.fired += 1
        return Reading(self.name, round(value, 4), self.threshold, severity)


def default_probes() -> dict[str, Probe]:
    probes = (
        Probe("price_delta", "ETH's move since the last tick", "%", 0.4, 2.8),
        Probe("tvl_delta", "change in pool liquidity", "%", 0.9, 2.5),
        Probe("position_health", "the weakest loan's debt against its liquidation point", "%", 80, 1.1),
        Probe("gas_spike", "gas for one transaction", "USDC", 0.045, 2.4),
        Probe("credit_balance", "share of its credit that is spent", "%", 85, 1.12),
        Probe("rsi_extreme", "distance of RSI from 50", "pts", 24, 1.6),
        Probe("macd_cross", "strength of a MACD crossing", "bps", 0.2, 60),
        Probe("circuit_breaker", "NAV's fall over the last 30 ticks", "%", 2.5, 2),
        Probe("kill_switch", "whether the owner has stopped it", "", 1, 2),
        Probe("replicant_report", "news from its replicant", "", 0.5, 3),
        Probe("clade_alert", "alarm among its siblings", "", 0.5, 1.9),
        Probe("homeostatic_drift", "distance of its mood from its temperament", "", 0.6, 1.8),
        Probe("world_model_drift", "share of recent predictions missed", "%", 42, 1.6),
        Probe("causal_consistency", "doubt in its causal links", "", 0.6, 1.4),
        Probe("vpin_spike", "one-sided order flow", "", 0.58, 1.4),
        Probe("il_threshold", "how near an LP is to the edge of its range", "%", 95, 2.5),
    )
    return {probe.name: probe for probe in probes}


def sense(golem: Golem) -> list[Reading]:
    market, positions = golem.market, golem.portfolio.positions.values()
    earlier_nav = golem.ticks[max(0, len(golem.ticks) - 30)].nav if golem.ticks else 0.0
    links = [entry.confidence for entry in golem.grimoire.entries.values() if entry.edge]
    values = (
        100 * abs(market.move),
        100 * abs(market.liquidity_move),
        max((100 / health for position in positions if (health := position.health)), default=0.0),
        market.gas,
        100 * (1 - golem.vitals.economic),
        abs(market.rsi - 50),
        1e4 * abs(market.macd) * market.macd_crossed,
        100 * max(0.0, 1 - golem.portfolio.nav / earlier_nav) if earlier_nav else 0.0,
        float(golem.halted),
        golem.report,
        golem.alerts,
        math.dist(golem.mood.pad, golem.mood.temperament),
        100 * (1 - golem.oracle.recent_accuracy),
        1 - sum(links) / len(links) if links else 0.0,
        market.toxicity,
        100 * max((position.range_used for position in positions), default=0.0),
    )
    return [probe.read(value) for probe, value in zip(golem.probes.values(), values, strict=True)]
