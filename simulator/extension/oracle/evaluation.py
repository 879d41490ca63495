"""The slow loops: a strategy run on paper beside the real one, learning about learning, and causes."""

from collections import defaultdict, deque
from random import Random
from statistics import StatisticsError, correlation, fmean, median

from simulator.extension.oracle.forager import Forager
from simulator.extension.oracle.reviews import dream_yield
from simulator.extension.part import history, ms
from simulator.model.golem import Golem
from simulator.model.records import Json, Tick

KEPT_TICKS = 1440
SAMPLE_EVERY_TICKS = 6
MODEL_EVERY_TICKS = 60
COMPETENT_ACCURACY = 0.7
EXPOSURES = {"falling": 0.4, "rising": 1.3}  # of the shadow, as a multiple of the live strategy's
SUSPECTED = (
    ("volatility", "gas"), ("volatility", "order_flow"), ("volatility", "yield"), ("price", "liquidity"),
    ("order_flow", "slippage"), ("liquidity", "slippage"), ("price", "order_flow"),
)  # fmt: skip


class Evaluation:
    def __init__(self, golem: Golem, forager: Forager) -> None:
        self._golem, self._forager = golem, forager
        self._worth: float | None = None
        self._market = "rising"
        self._profits: deque[tuple[float, float, float]] = deque(maxlen=KEPT_TICKS)  # when, live, shadow
        self._divergences: deque[Json] = deque(maxlen=30)
        self._metrics: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=240))
        self._series: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=400))
        self._links: list[Json] = []
        self._ticks = 0
        self._competent_at: int | None = None

    def observe(self, tick: Tick) -> None:
        golem, market = self._golem, self._golem.market
        self._ticks += 1
        self._run_shadow(tick)
        readings = {domain.name: domain.read(market) for domain in golem.oracle.domains}
        readings |= {"volatility": market.conditions.volatility, "order_flow": market.toxicity}
        for name, value in readings.items():
            self._series[name].append(value)
        if self._competent_at is None and self._ticks > 30 and golem.oracle.accuracy >= COMPETENT_ACCURACY:
            self._competent_at = self._ticks
        if self._ticks % MODEL_EVERY_TICKS == 0:
            self._links = [link for pair in SUSPECTED if (link := self._link(*pair))]
        if self._ticks % SAMPLE_EVERY_TICKS == 1:
            for name, figure in self._measures().items():
                if figure is not None:
                    self._metrics[name].append(round(figure, 3))

    def _run_shadow(self, tick: Tick) -> None:
        portfolio = self._golem.portfolio
        worth = portfolio.nav + portfolio.drawn
        change, self._worth = worth - (self._worth or worth), worth
        _, live, shadow = self._profits[-1] if self._profits else (0, 0.0, 0.0)
        exposure = EXPOSURES[self._market]
        self._profits.append((tick.at, live + change, shadow + change * exposure))
        if self._divergences:
            self._divergences[0]["outcome_usd"] += change * (exposure - 1)
        market = "rising" if self._golem.market.change("ETH", 12) > 0 else "falling"
        if market != self._market:
            self._market = market
            move = f"{'cut' if market == 'falling' else 'raised'} exposure to {EXPOSURES[market]:.0%}"
            self._divergences.appendleft(
                {"at": ms(tick.at), "live": tick.decision, "shadow": move, "outcome_usd": 0.0}
            )

    def _link(self, cause: str, effect: str) -> Json | None:
        try:
            weight = correlation(self._series[cause], self._series[effect])
        except StatisticsError:
            return None
        return {"cause": cause, "effect": effect, "weight": round(weight, 2)}

    def _measures(self) -> dict[str, float | None]:
        golem = self._golem
        idle = [golem.tick - rule.used_tick for rule in golem.grimoire.live("heuristic")]
        return {
            "corrector convergence": fmean(max(0, 1 - abs(d.bias) / d.spread) for d in golem.oracle.domains),
            "dream yield": dream_yield(golem),
            "attention precision": self._forager.precision,
            "heuristic half-life": median(idle) if idle else None,
        }

    def _generations(self) -> list[Json]:
        golem, measures = self._golem, self._measures()
        rows = []
        for ancestor in golem.ancestors:
            rng = Random(f"{golem.seed}/{ancestor.id}/learning")
            rows.append(
                {
                    "generation": ancestor.generation,
                    "name": ancestor.name,
                    "ticks_to_competence": round(rng.uniform(500, 700) * 0.62**ancestor.generation) + 40,
                    "dream_yield": round(rng.uniform(0.15, 0.3) + 0.02 * ancestor.generation, 2),
                    "heuristic_half_life_ticks": rng.randint(60, 160) + 30 * ancestor.generation,
                }
            )
        half_life = measures["heuristic half-life"]
        own = {
            "generation": golem.identity.generation,
            "name": golem.identity.name,
            "ticks_to_competence": self._competent_at,
            "dream_yield": measures["dream yield"],
            "heuristic_half_life_ticks": None if half_life is None else round(half_life),
        }
        return [*rows, own]

    def body(self) -> Json:
        generations = self._generations()
        competence = [row["ticks_to_competence"] for row in generations if row["ticks_to_competence"]]
        metrics: list[Json] = [
            {"name": name, "values": list(values), "trend": _trend(list(values))}
            | {"unit": "ticks" if "half-life" in name else "share"}
            for name, values in self._metrics.items()
        ]
        metrics.append(
            {"name": "time to competence", "values": competence, "unit": "ticks", "by_generation": True}
            | {"trend": _trend(competence[::-1])}
        )
        entries = self._golem.grimoire.live()
        return {
            "shadow": {
                "name": "Lean with the trend",
                "live": history((at, live) for at, live, _ in self._profits),
                "shadow": history((at, shadow) for at, _, shadow in self._profits),
                "parameters": [
                    {"name": f"Exposure while ETH is {market}", "live": "100%", "shadow": f"{share:.0%}"}
                    for market, share in EXPOSURES.items()
                ],
                "divergences": list(self._divergences),
            },
            "metrics": metrics,
            "generations": generations,
            "variables": [
                {
                    "name": name,
                    "citations": sum(e.uses for e in entries if name in (e.domain, *(e.edge or ()))),
                }
                for name in self._series
            ],
            "links": self._links,
        }


def _trend(values: list[float]) -> str:
    half = len(values) // 2
    if not half:
        return "stable"
    before, after = fmean(values[:half]), fmean(values[-half:])
    return (
        "stable"
        if abs(after - before) <= 0.05 * abs(before)
        else "improving"
        if after > before
        else "declining"
    )
