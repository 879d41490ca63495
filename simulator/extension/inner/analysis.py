"""Technical Analysis: patterns in the Golem's own market, scored by what followed them."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from simulator.extension.inner import indicators
from simulator.extension.inner.indicators import Series
from simulator.extension.inner.topology import Tape, regime_name
from simulator.extension.part import entry_ref, facts, ms, spark
from simulator.model.golem import Golem
from simulator.model.mood import clamp
from simulator.model.records import Json

HORIZON = 5  # steps after which a signal is scored
SHOWN_STEPS = 60
ZONES = ("oversold", "drifting", "overbought")
WEATHERS = ("still water", "a swell", "a storm")


class Pattern(NamedTuple):
    name: str
    family: str
    source: str  # an asset, or the tape's flow or depth
    read: Callable[[Series], list[float]]
    rest: float
    fires_at: float
    bias: int
    domain: str
    description: str


# fmt: off
PATTERNS = (
    Pattern("RSI oversold", "rsi", "ETH", indicators.rsi, 50, 32, 1, "price",
            "Sellers have had it all their own way."),
    Pattern("RSI overbought", "rsi", "ETH", indicators.rsi, 50, 68, -1, "price",
            "Buyers may be running out."),
    Pattern("MACD rising", "macd", "ETH", indicators.macd, 0, 7, 1, "price",
            "Momentum is gathering upwards."),
    Pattern("MACD falling", "macd", "ETH", indicators.macd, 0, -7, -1, "price",
            "Momentum is gathering downwards."),
    Pattern("Upper band", "bands", "ETH", indicators.band_position, 0, 1.6, -1, "volatility",
            "Far above its average."),
    Pattern("Lower band", "bands", "ETH", indicators.band_position, 0, -1.6, 1, "volatility",
            "Far below its average."),
    Pattern("Squeeze", "bands", "ETH", indicators.band_width, 1, 0.65, 0, "volatility",
            "The bands have drawn in."),
    Pattern("Expansion", "bands", "ETH", indicators.band_width, 1, 1.5, 0, "volatility",
            "The bands are flying open."),
    Pattern("One-sided flow", "volume", "flow", indicators.surge, 1, 1.2, -1, "liquidity",
            "Someone is in a hurry."),
    Pattern("Depth draining", "volume", "depth", indicators.surge, 1, 0.985, -1, "liquidity",
            "Providers are leaving."),
    Pattern("cbBTC uptrend", "trend", "cbBTC", indicators.trend, 0, 40, 1, "price",
            "The slow one has made up its mind."),
    Pattern("AERO downtrend", "trend", "AERO", indicators.trend, 0, -80, -1, "price",
            "The quick one is leading down."),
)
# fmt: on


def _knowledge(golem: Golem, domain: str, about: str) -> list[Json]:
    known = [
        entry for entry in golem.grimoire.live("insight", "heuristic", "warning") if entry.domain == domain
    ]
    known.sort(key=lambda entry: (about.lower() not in entry.text.lower(), -entry.confidence))
    return [entry_ref(entry) for entry in known[:3]]


def _state(nearness: Series) -> str:
    if nearness[-1] >= 1:
        return "firing"
    if max(nearness[-8:]) >= 1:
        return "decayed"
    return "attending" if nearness[-1] >= 0.7 else "detected" if nearness[-1] >= 0.35 else "dormant"


def _pattern(tape: Tape, pattern: Pattern) -> Json:
    history = tape.golem.market.history
    asset = pattern.source if pattern.source in history else "ETH"
    prices = list(history[asset])
    readings = pattern.read(list({"flow": tape.flow, "depth": tape.depth}.get(pattern.source, prices)))
    nearness = [(value - pattern.rest) / (pattern.fires_at - pattern.rest) for value in readings]
    # Counted back from now, which is where the series and the tape's times line up.
    onsets = [
        -ago for ago in range(1, min(len(nearness), len(prices))) if nearness[-ago] >= 1 > nearness[-ago - 1]
    ]
    hits = [(prices[at + HORIZON] - prices[at]) * pattern.bias > 0 for at in onsets if at < -HORIZON]
    hit_rate = statistics.fmean(hits) if hits and pattern.bias else None
    strength = clamp(nearness[-1] / 1.3)
    return {
        "id": pattern.name.lower().replace(" ", "-"),
        "name": pattern.name,
        "family": pattern.family,
        "asset": asset,
        "state": _state(nearness),
        "value": round(readings[-1], 3),
        "threshold": pattern.fires_at,
        "strength": round(strength, 3),
        "triage": round(0.05 + 0.95 * strength * (0.5 + (0.5 if hit_rate is None else hit_rate) / 2), 3),
        "bias": ("neutral", "bullish", "bearish")[pattern.bias],
        "readings": spark(readings[-SHOWN_STEPS:]),
        "fired": len(onsets),
        "hit_rate": hit_rate,
        "last_fired_at": ms(tape.times[onsets[0]]) if onsets and -onsets[0] <= len(tape.times) else None,
        "description": pattern.description,
        "knowledge": _knowledge(tape.golem, pattern.domain, pattern.family),
    }


def _gut(golem: Golem, prices: list[float]) -> tuple[list[Json], list[Json]]:
    """Past moments grouped by RSI and roughness, and the pull of the groups nearest to now."""
    roughness = indicators.deviation(indicators.returns(prices), 10)
    places = [
        (clamp((rsi - 15) / 70), clamp(rough / 0.005))
        for rsi, rough in zip(indicators.rsi(prices), roughness, strict=True)
    ]
    groups: dict[tuple[int, int], list[tuple[float, float, float]]] = defaultdict(list)
    for (x, y), price, later in zip(places, prices, prices[HORIZON:], strict=False):
        groups[min(2, int(x * 3)), min(2, int(y * 3))].append((x, y, later / price - 1))
    clusters = []
    for (zone, weather), members in sorted(groups.items()):
        x, y, gain = map(statistics.fmean, zip(*members, strict=True))
        clusters.append(
            {
                "id": f"cluster-{zone}{weather}",
                "label": f"{ZONES[zone]} in {WEATHERS[weather]}",
                "x": round(x, 3),
                "y": round(y, 3),
                "valence": round(math.tanh(gain * 250), 3),
                "strength": round(1 - math.exp(-len(members) / 15), 3),
                "markers": len(members),
                "mean_return": round(gain, 5),
                "knowledge": _knowledge(golem, "volatility" if weather else "price", ZONES[zone]),
            }
        )

    def away(cluster: Json) -> float:
        return math.dist(places[-1], (cluster["x"], cluster["y"]))

    near: list[Json] = sorted(clusters, key=away)[:4]
    feelings = [
        {
            "id": f"gut-{cluster['id']}",
            "cluster_id": cluster["id"],
            "situation": cluster["label"],
            "urge": "approach" if cluster["valence"] >= 0 else "avoid",
            "strength": round(clamp((0.3 + abs(cluster["valence"])) * (1 - away(cluster))), 3),
            "conflicts_with": [
                f"gut-{other['id']}" for other in near if other["valence"] * cluster["valence"] < 0
            ],
        }
        for cluster in near
    ]
    return clusters, feelings


def analysis(tape: Tape) -> Json:
    golem, market = tape.golem, tape.golem.market
    prices = list(market.history["ETH"])
    clusters, feelings = _gut(golem, prices)
    interest = {
        "momentum": abs(market.rsi - 50) / 30,
        "volatility": market.conditions.quintile / 5,
        "flow": market.toxicity,
        "depth": 0.2 + abs(1 - market.liquidity) * 8,
        "gas": market.gas / 0.08,
        "yield": market.apy / 0.1,
    }
    return {
        "patterns": [_pattern(tape, pattern) for pattern in PATTERNS],
        "asset": "ETH",
        "prices": spark(prices[-120:]),
        "clusters": clusters,
        "feelings": feelings,
        "causes": [
            {
                "cause": entry.edge[0],
                "effect": entry.edge[1],
                "strength": round(entry.confidence, 3),
                "lag_ticks": 1,
                "entry": entry_ref(entry),
            }
            for entry in sorted(golem.grimoire.live(), key=lambda entry: -entry.confidence)
            if entry.edge
        ],
        "regime": regime_name(market.regime),
        "regime_confidence": round(0.95 - 0.55 * math.exp(-market.regime_age / 12), 3),
        "interest": facts({name: clamp(value) for name, value in interest.items()}),
    }
