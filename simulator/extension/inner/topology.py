"""Chain Intelligence: the shape of the cloud that the Golem's own market traces."""

import math
from collections import deque
from functools import lru_cache
from itertools import pairwise

from simulator.extension.inner import indicators, mind, shapes
from simulator.extension.part import dice, ms, spark
from simulator.model.golem import Golem
from simulator.model.market import HISTORY_STEPS, REGIMES
from simulator.model.mood import clamp
from simulator.model.records import Json

MAP_POINTS = 16
TRACE_POINTS = 9  # fewer, since a hundred of these are drawn at once
TRACE_STEPS = 100
CLUSTER_SCALE = 0.2  # percent
CHANGE_THRESHOLD = 0.2
MEANINGS = (
    "A group of moves unlike the rest; the longer it stays apart, the more the market has two minds.",
    "A loop: the price keeps coming back through the same run of moves.",
    "A void: a kind of move that the market circles and never makes.",
)


class Tape:
    """What the market keeps no history of, noted at each of its steps."""

    def __init__(self, golem: Golem) -> None:
        self.golem = golem
        self.times: deque[float] = deque(maxlen=HISTORY_STEPS)
        self.flow = deque([golem.market.toxicity], maxlen=HISTORY_STEPS)
        self.depth = deque([golem.market.liquidity], maxlen=HISTORY_STEPS)
        golem.listeners.append(self._hear)

    def _hear(self, event: Json) -> None:
        if event["type"] == "vitality.update" and not self.golem.death:
            self.times.append(self.golem.now)
            self.flow.append(self.golem.market.toxicity)
            self.depth.append(self.golem.market.liquidity)


def regime_name(regime: str) -> str:
    if regime == "crash":
        return "crisis"
    return "volatile" if REGIMES[regime].quintile >= 4 else "calm" if regime == "chop" else "trending"


@lru_cache(maxsize=1024)
def _diagram(moves: tuple[float, ...]) -> tuple[shapes.Bar, ...]:
    """Each point is the direction of three moves in a row; the cloud's radius is their usual size."""
    if len(moves) < 5:
        return ()
    radius = 100 * math.sqrt(3 * sum(move * move for move in moves) / len(moves))
    runs = [moves[start : start + 3] for start in range(len(moves) - 2)]
    return tuple(shapes.bars([[radius * m / (math.hypot(*run) or 1) for m in run] for run in runs], top=2))


def _features(bars: tuple[shapes.Bar, ...], prefix: str) -> list[Json]:
    return [
        {
            "id": f"{prefix}{bar.dimension}-{rank}",
            "dimension": bar.dimension,
            "birth": round(bar.birth, 4),
            "death": round(bar.death, 4),
            "meaning": MEANINGS[bar.dimension],
        }
        for rank, bar in enumerate(bars)
    ]


def _transitions(tape: Tape, change: list[float]) -> list[Json]:
    found = []
    for (_, _, old), (at, tick, new) in pairwise(tape.golem.regime_changes):
        if regime_name(old) == regime_name(new):
            continue
        shift: Json = {"at": ms(at), "tick": tick, "before": regime_name(old), "after": regime_name(new)}
        shift["note"] = f"From {old} to {new}.".replace("_", " ")
        if (place := len(change) - 1 - sum(time > at for time in tape.times)) >= 0:
            before = change[max(0, place - 8) : place]
            warned = [len(before) - n for n, rate in enumerate(before) if rate > CHANGE_THRESHOLD]
            shift |= {"change_rate": round(change[place], 4), "lead_ticks": max(warned, default=0)}
            shift["note"] += " The shape stirred first." if warned else " The shape gave no warning."
        found.append(shift)
    return found[::-1]


def _agreement(golem: Golem, prices: list[float]) -> Json:
    views = {
        "trend": indicators.trend(prices),
        "MACD": indicators.macd(prices),
        "RSI": [value - 50 for value in indicators.rsi(prices)],
        "bands": indicators.band_position(prices),
        "cbBTC": indicators.trend(list(golem.market.history["cbBTC"])),
    }
    rising = [sum(value > 0 for value in row) / len(views) for row in zip(*views.values(), strict=True)]
    scores = indicators.average([max(share, 1 - share) for share in rising], 5)
    most, rest = ("up", "down") if rising[-1] > 0.5 else ("down", "up")
    dissent = [name for name, values in views.items() if (values[-1] > 0) != (most == "up")]
    whole = mind.phi(golem)
    return {
        "score": round(clamp(scores[-1]), 3),
        "contradictions": [f"{name} points {rest} while most point {most}" for name in dissent],
        "weakest_link": dissent[0] if dissent else whole["weakest_link"],
        "phi": whole["value"],
        "readings": spark(scores[-TRACE_STEPS:]),
    }


def topology(tape: Tape) -> Json:
    golem = tape.golem
    prices = list(golem.market.history["ETH"])
    moves = tuple(indicators.returns(prices)[1:])
    ends = range(max(1, len(moves) - TRACE_STEPS + 1), len(moves) + 1)
    trace = [_diagram(moves[max(0, end - TRACE_POINTS - 2) : end]) for end in ends]
    change = indicators.average([0.0, *(shapes.distance(*pair) for pair in pairwise(trace))], 3)
    rng = dice(golem, "calm")
    calm = tuple(rng.gauss(0, REGIMES["calm_bull"].volatility) for _ in range(MAP_POINTS + 2))
    transitions = _transitions(tape, change)
    return {
        "regime": regime_name(golem.market.regime),
        "regime_since": transitions[0]["at"] if transitions else None,
        "features": _features(_diagram(moves[-MAP_POINTS - 2 :]), "h"),
        "reference": _features(_diagram(calm), "calm"),
        "change_rate": spark(change),
        "change_threshold": CHANGE_THRESHOLD,
        "betti_0": [1 + sum(b.dimension == 0 and b.death > CLUSTER_SCALE for b in bars) for bars in trace],
        **{f"betti_{n}": [sum(bar.dimension == n for bar in bars) for bars in trace] for n in (1, 2)},
        "transitions": transitions,
        "agreement": _agreement(golem, prices),
    }
