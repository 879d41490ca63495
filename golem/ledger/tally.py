"""The exact sums of some trades in one unit, and the ratios that follow from them."""

from collections.abc import Collection
from decimal import Decimal, localcontext
from typing import Final, NamedTuple

from golem.amounts import EXACT, format_amount
from golem.state import Trade

_ZERO: Final = Decimal(0)


class TradeTally(NamedTuple):
    """Sums of trades, which add up field by field. They are stored as lists: add fields last."""

    trades: int = 0
    results: int = 0  # trades that state a profit or a loss, even of nothing
    wins: int = 0
    losses: int = 0
    gained: Decimal = _ZERO
    lost: Decimal = _ZERO  # never negative
    fee_sum: Decimal = _ZERO
    fee_count: int = 0
    gas_sum: Decimal = _ZERO
    gas_count: int = 0
    held_seconds: int = 0
    held_count: int = 0
    unstated: int = 0  # trades that reduce a position and don't say what they realised

    @classmethod
    def of(cls, trade: Trade) -> "TradeTally":
        pnl, held = trade.pnl or _ZERO, trade.held_seconds
        return cls(
            1,
            int(trade.pnl is not None),
            int(pnl > 0),
            int(pnl < 0),
            pnl if pnl > 0 else _ZERO,
            pnl.copy_negate() if pnl < 0 else _ZERO,
            trade.fee or _ZERO,
            int(trade.fee is not None),
            trade.gas or _ZERO,
            int(trade.gas is not None),
            round(held or 0),
            int(held is not None),
            int(trade.pnl is None and not trade.opens),
        )

    @classmethod
    def sum(cls, tallies: Collection["TradeTally"]) -> "TradeTally":
        with localcontext(EXACT):
            return cls._make(map(sum, zip(*tallies, strict=True))) if tallies else cls()

    def negated(self) -> "TradeTally":
        with localcontext(EXACT):
            return TradeTally._make(-value for value in self)

    def sentence(self, unit: str) -> str:
        """The tally in words, as in `300 trades realised -$800.00`, with what the figure leaves out."""
        realised = (
            "no stated result" if self.realised is None else format_amount(self.realised, unit, signed=True)
        )
        lacking = (
            f", not counting {self.unstated:,} that state no result" if self.unstated and self.results else ""
        )
        trades = f"{self.trades:,} trade{'' if self.trades == 1 else 's'}"
        return f"{trades} {'with' if self.realised is None else 'realised'} {realised}{lacking}"

    @property
    def realised(self) -> Decimal | None:
        return EXACT.subtract(self.gained, self.lost) if self.results else None

    @property
    def fees(self) -> Decimal | None:
        return self.fee_sum if self.fee_count else None

    @property
    def gas(self) -> Decimal | None:
        return self.gas_sum if self.gas_count else None

    @property
    def win_rate(self) -> float | None:
        return self.wins / self.results if self.results else None

    @property
    def expectancy(self) -> Decimal | None:
        """The mean result."""
        return None if self.realised is None else self.realised / self.results

    @property
    def profit_factor(self) -> float | None:
        """What it gained for each unit that it lost. There is none until it has lost something."""
        return float(self.gained / self.lost) if self.lost else None

    @property
    def mean_held_seconds(self) -> float | None:
        return self.held_seconds / self.held_count if self.held_count else None
