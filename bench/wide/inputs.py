"""The two sizes, and seeded fills and positions: uneven in time, in size and in what they trade."""

import time
from random import Random
from typing import Any, NamedTuple

from golem.history import DAY

PAIRS = [f"T{number}/USDT" for number in range(40)]
_POPULARITY = [1 / rank for rank in range(1, len(PAIRS) + 1)]
_TAGS = ("trend", "revert", "news", "grid")
_REASONS = ("roi", "stop_loss", "trailing_stop_loss", "exit_signal", "force_exit")


class Size(NamedTuple):
    """The last three are one agent's. The others stay as `SMALL`, so that a fleet too grows tenfold."""

    golems: int
    users: int
    trades: int
    positions: int
    days: int

    def __str__(self) -> str:
        return (
            f"{self.golems} Golems and {self.users} users; one agent has {self.trades:,} trades, "
            f"{self.positions} positions and {self.days} days of history"
        )


USUAL = Size(golems=10, users=10, trades=2000, positions=5, days=30)
LARGE = Size(*(10 * figure for figure in USUAL))
SMALL = Size(golems=1, users=1, trades=40, positions=3, days=4)


def fills(chance: Random, size: Size) -> list[dict[str, Any]]:
    """Oldest first."""
    now, made = time.time(), []
    times = sorted(now - chance.uniform(60, size.days * DAY) for _ in range(size.trades))
    for number, at in enumerate(times):
        amount, price = chance.lognormvariate(0, 1), chance.lognormvariate(4, 1)
        fill = {"id": f"f{number}", "at": at, "asset": chance.choices(PAIRS, _POPULARITY)[0], "side": "buy"}
        fill |= {"amount": f"{amount:.6f}", "price": f"{price:.4f}", "fee": f"{amount * price / 1000:.8f}"}
        fill |= {"position_tag": chance.choice(_TAGS)}
        if chance.random() < 0.45:
            fill |= {"side": "sell", "effect": "reduces", "opened_at": at - chance.expovariate(1 / 9000)}
            fill |= {"pnl": f"{chance.gauss(0.1, 2):.8f}", "reason": chance.choice(_REASONS)}
        made.append(fill)
    return made


def positions(chance: Random, size: Size) -> list[dict[str, Any]]:
    made = []
    for number in range(size.positions):
        entry, held, move = chance.lognormvariate(4, 1), chance.lognormvariate(0, 1), chance.gauss(0, 0.02)
        made.append(
            {"id": f"p{number}", "asset": chance.choice(PAIRS), "side": "long", "size": round(held, 6)}
            | {"entry_price": round(entry, 4), "price": round(entry * (1 + move), 4)}
            | {"value": round(held * entry * (1 + move), 8), "pnl": round(held * entry * move, 8)}
        )
    return made
