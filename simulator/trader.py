"""A paper trader on the kit, with made-up prices and a past, for pictures of an agent's screens."""

import random
import time
from dataclasses import dataclass
from itertools import count
from statistics import fmean
from typing import Any, Final

from bardo_kit import Golem

MINUTE: Final = 60
PRICES: Final = {"ETH/USDT": 3000.0, "BTC/USDT": 64_000.0, "SOL/USDT": 150.0, "DOGE/USDT": 0.12}
MEAN_CANDLES: Final = 40
ENTRY_GAP: Final = 0.004  # from the mean
TARGET: Final = 0.007
STOP: Final = 0.012
STAKE: Final = 1500.0
LEVERAGE: Final = 3
FEE: Final = 0.0002
LOCK_SECONDS: Final = 20 * MINUTE


@dataclass
class _Position:
    id: str
    sign: int  # 1 is long
    size: float
    entry: float
    at: float

    @property
    def side(self) -> str:
        return "long" if self.sign > 0 else "short"

    @property
    def tag(self) -> str:
        return "under its mean" if self.sign > 0 else "over its mean"

    def gain(self, price: float) -> float:
        return round(self.sign * self.size * (price - self.entry), 2)


def _rounded(price: float) -> float:
    return float(f"{price:.6g}")


class Trader:
    """It bets on a return to the mean. It has traded for `minutes` when it is made, and then stands still."""

    def __init__(self, name: str = "walker", *, minutes: int = 600, seed: int = 15) -> None:
        self._chance, self._ids = random.Random(seed), count(1)
        self._cash = 10_000.0
        self._candles: dict[str, list[dict[str, float]]] = {asset: [] for asset in PRICES}
        self._held: dict[str, _Position] = {}
        self._locked: dict[str, float] = {}
        self._fills: list[dict[str, Any]] = []
        self._log: list[dict[str, Any]] = []
        now = time.time() // MINUTE * MINUTE
        for back in range(minutes, -1, -1):
            for asset in PRICES:
                self._move(asset, now - back * MINUTE)
                self._decide(asset, now - back * MINUTE)
        self.golem = Golem(
            name,
            every=5,
            folder=None,
            unit="USDT",
            paper=True,
            candles=lambda asset, limit: self._candles.get(asset, [])[-limit:],
            logs=lambda: self._log[::-1],
            locks=self._locks,
        )
        self.golem.add_past(self._fills)
        self.tick()

    def _move(self, asset: str, at: float) -> None:
        candles = self._candles[asset]
        path = [candles[-1]["close"] if candles else PRICES[asset]]
        for _ in range(6):
            pull = 0.002 * (PRICES[asset] / path[-1] - 1)
            path.append(_rounded(path[-1] * (1 + self._chance.gauss(pull, 0.0005))))
        candles.append({"at": at, "open": path[0], "high": max(path), "low": min(path), "close": path[-1]})

    def _price(self, asset: str) -> float:
        return self._candles[asset][-1]["close"]

    def _decide(self, asset: str, at: float) -> None:
        price = self._price(asset)
        gap = price / fmean(candle["close"] for candle in self._candles[asset][-MEAN_CANDLES:]) - 1
        if held := self._held.get(asset):
            move = held.sign * (price / held.entry - 1)
            if not -STOP < move < TARGET:
                del self._held[asset]
                self._locked[asset] = at + LOCK_SECONDS
                self._fill(asset, held, at, "take profit" if move > 0 else "stop loss")
        elif abs(gap) > ENTRY_GAP and self._locked.get(asset, 0) <= at:
            size = float(f"{STAKE * LEVERAGE / price:.4g}")
            self._held[asset] = held = _Position(str(next(self._ids)), -1 if gap > 0 else 1, size, price, at)
            self._fill(asset, held, at)

    def _fill(self, asset: str, held: _Position, at: float, exit_reason: str = "") -> None:
        price = self._price(asset)
        fee = round(FEE * held.size * price, 2)
        fill = {
            "id": f"{held.id}-{'out' if exit_reason else 'in'}",
            "at": at,
            "asset": asset,
            "side": "buy" if (held.sign > 0) != bool(exit_reason) else "sell",
            "amount": held.size,
            "price": price,
            "fee": fee,
            "effect": "reduces" if exit_reason else "opens",
            "reason": exit_reason or held.tag,
            "position_id": held.id,
            "position_side": held.side,
            "position_tag": held.tag,
            "leverage": LEVERAGE,
            "opened_at": held.at,
        }
        if exit_reason:
            pnl = round(held.gain(price) - 2 * fee, 2)
            fill |= {"pnl": pnl, "closes": True}
            self._cash += pnl
        self._cash += STAKE if exit_reason else -STAKE
        self._fills.append(fill)
        level = "warning" if exit_reason == "stop loss" else "info"
        text = f"{'Closed' if exit_reason else 'Opened'} {held.side} {asset}: {fill['reason']}"
        self._log.append({"id": fill["id"], "at": at, "level": level, "text": text})

    def _locks(self) -> list[dict[str, Any]]:
        locked = ((asset, until) for asset, until in self._locked.items() if until > time.time())
        return [{"asset": asset, "until": until, "reason": "cooling down"} for asset, until in locked]

    def _position(self, asset: str, held: _Position) -> dict[str, Any]:
        price = self._price(asset)
        return {
            "id": held.id,
            "asset": asset,
            "side": held.side,
            "size": held.size,
            "entry_price": held.entry,
            "price": price,
            "value": round(STAKE + held.gain(price), 2),
            "pnl": held.gain(price),
            "pnl_ratio": held.gain(price) / STAKE,
            "leverage": LEVERAGE,
            "stop_price": _rounded(held.entry * (1 - held.sign * STOP)),
            "liquidation_price": _rounded(held.entry * (1 - held.sign * 0.95 / LEVERAGE)),
            "opened_at": held.at,
            "tag": held.tag,
        }

    def tick(self) -> None:
        positions = [self._position(asset, held) for asset, held in self._held.items()]
        nav = self._cash + sum(position["value"] for position in positions)
        self.golem.tick(nav=round(nav, 2), cash=round(self._cash, 2), positions=positions)
