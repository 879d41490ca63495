"""It guesses each pool's next price, and attends most to those where it is most wrong."""

import math
from collections import Counter, deque
from dataclasses import dataclass, field
from random import Random
from statistics import fmean

from simulator.extension.part import ms
from simulator.model.golem import Golem
from simulator.model.identity import hex_id
from simulator.model.market import ASSETS
from simulator.model.records import Json, Tick
from simulator.model.venues import VENUES, Venue

CAPACITIES = {"active": 6, "watched": 12, "scanned": 40}
# A pool enters a tier when its smoothed error passes the first figure, and leaves under the second.
THRESHOLDS = {"active": (0.42, 0.24), "watched": (0.24, 0.13)}
TIERS = tuple(CAPACITIES)
FEES = (0.0005, 0.003)
KEPT_TICKS = 1440
HEAT_COLUMNS = 120
FULL_ERROR = 0.012  # a miss of this share of the price is as hot as the map goes
SORT_EVERY_TICKS = 6


@dataclass(slots=True)
class Pool:
    venue: Venue
    asset: str
    fee: float
    address: str
    noise: float  # of its own, beside the market's
    tier: str = "scanned"
    price: float = 0.0
    heat: float = 0.1
    unrest: float = 0.0  # a local upset, fading
    errors: deque[float] = field(default_factory=lambda: deque(maxlen=KEPT_TICKS))
    guesses: deque[tuple[float, float, float, float]] = field(default_factory=lambda: deque(maxlen=20))
    transitions: deque[Json] = field(default_factory=lambda: deque(maxlen=12))

    @property
    def pair(self) -> str:
        return f"{self.asset}/USDC"


class Forager:
    def __init__(self, golem: Golem) -> None:
        self._golem = golem
        rng = self._rng = Random(f"{golem.seed}/forager")
        self._times: deque[float] = deque(maxlen=KEPT_TICKS)
        self._latest: Json | None = None
        self._pools = [
            Pool(venue, asset, fee, f"0x{hex_id(rng, 40)}", 0.004 * venue.risk * rng.uniform(0.2, 1.4))
            for venue in VENUES.values()
            if venue.kind in ("spot", "lp")
            for asset in ASSETS
            for fee in FEES
        ]

    @property
    def precision(self) -> float | None:
        """The share of the pools in its upper tiers that are among the hottest."""
        chosen = [pool for pool in self._pools if pool.tier != "scanned"]
        hottest = sorted(self._pools, key=lambda pool: -pool.heat)[: len(chosen)]
        return fmean(pool.tier != "scanned" for pool in hottest) if chosen else None

    def observe(self, tick: Tick) -> None:
        rng, prices = self._rng, self._golem.market.prices
        self._times.append(tick.at)
        for pool in self._pools:
            pool.unrest = 0.012 if rng.random() < 0.003 else pool.unrest * 0.94
            price = prices[pool.asset] * math.exp(rng.gauss(0, pool.noise + pool.unrest))
            guess = pool.price or price
            pool.guesses.appendleft((tick.at, guess, price, guess * FULL_ERROR * pool.heat * 2))
            pool.errors.append(min(abs(price / guess - 1) / FULL_ERROR, 1.0))
            pool.price, pool.heat = price, pool.heat + 0.15 * (pool.errors[-1] - pool.heat)
        if tick.number % SORT_EVERY_TICKS == 0:
            self._sort(tick)

    def _sort(self, tick: Tick) -> None:
        for pool in sorted(self._pools, key=lambda pool: -pool.heat):
            load, rank = Counter(other.tier for other in self._pools), TIERS.index(pool.tier)
            if (
                rank
                and pool.heat > THRESHOLDS[above := TIERS[rank - 1]][0]
                and load[above] < CAPACITIES[above]
            ):
                self._move(pool, above, "promoted", "prediction error spike", tick)
            elif pool.tier in THRESHOLDS and pool.heat < THRESHOLDS[pool.tier][1]:
                below = TIERS[rank + 1]
                room = load[below] < CAPACITIES[below]
                self._move(pool, below if room else "scanned", "demoted", "it has become predictable", tick)

    def _move(self, pool: Pool, tier: str, kind: str, why: str, tick: Tick) -> None:
        text = f"{kind} {pool.tier.upper()} → {tier.upper()}: {why}"
        moment = {"at": ms(tick.at), "tick": tick.number, "kind": kind, "text": text}
        pool.tier = tier
        pool.transitions.appendleft(moment)
        self._latest = moment | {"text": f"{pool.pair} {pool.fee:.2%} ({pool.venue.name}) {text}"}

    def body(self) -> Json:
        load = Counter(pool.tier for pool in self._pools)
        return {
            "tiers": [
                {"tier": tier, "count": load[tier], "capacity": most} for tier, most in CAPACITIES.items()
            ],
            "items": [_item(pool) for pool in self._pools],
            "latest": self._latest,
            "since": ms(self._times[0] if self._times else None),
            "until": ms(self._times[-1] if self._times else None),
        }


def _item(pool: Pool) -> Json:
    errors = list(pool.errors)
    width = max(1, math.ceil(len(errors) / HEAT_COLUMNS))
    return {
        "id": pool.address[:10],
        "pair": pool.pair,
        "tier": pool.tier,
        "protocol": pool.venue.name,
        "chain": pool.venue.chain,
        "fee": pool.fee,
        "address": pool.address,
        "errors": [round(fmean(errors[start : start + width]), 2) for start in range(0, len(errors), width)],
        "predictions": [
            {"at": ms(at), "predicted": round(guess, 5), "actual": round(price, 5), "band": round(band, 5)}
            for at, guess, price, band in pool.guesses
        ],
        "transitions": list(pool.transitions),
    }
