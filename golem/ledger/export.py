"""A trade as one row, the same in `trades --csv`, `trades --json` and `:export`."""

import csv
import io
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import Final, NamedTuple

from golem.amounts import USD, plain_digits
from golem.ledger.tally import TradeTally
from golem.spreadsheet import as_text
from golem.state import Gap, Trade

# JSON has always given these amounts as numbers. It gives every other as exact text.
_NUMBERS: Final = ("amount_in", "amount_out", "price", "gas_usd", "pnl_usd", "fees_collected_usd")
_FIRST: Final = (
    *("id", "tick", "kind", "asset", "side", "amount_in", "amount_out", "price", "slippage_bps", "gas_usd"),
    *("pnl_usd", "fees_collected_usd", "venue", "tx_hash", "permit_id"),
)
_LATER: Final = (
    *("unit", "amount", "value", "fee", "pnl", "asset_in", "asset_out", "effect", "reason", "leverage"),
    *("position_id", "position_side", "position_tag", "opened", "closes", "life"),
)
COLUMNS: Final = ("time", "golem", "owner", "simulated", *_FIRST, "paper", *_LATER)


class Trader(NamedTuple):
    golem: str
    owner: str
    simulated: bool
    paper: bool


class Exported(NamedTuple):
    text: str | None  # None if there are too many trades for one file
    trades: int
    gaps: tuple[Gap, ...]


def csv_header() -> str:
    return ",".join(COLUMNS) + "\n"


def csv_lines(trades: Iterable[tuple[Trader, Trade]]) -> str:
    """Write trades as CSV. Amounts have every digit and no exponent. No cell can run as a formula."""
    out = io.StringIO()
    rows = (_row(trader, trade) for trader, trade in trades)
    csv.writer(out, lineterminator="\n").writerows(
        [plain_digits(cell) if isinstance(cell, Decimal) else as_text(cell) for cell in row] for row in rows
    )
    return out.getvalue()


def json_fields(trader: Trader, trade: Trade) -> dict[str, object]:
    row = dict(zip(COLUMNS, _row(trader, trade), strict=True))
    amounts = {name: value for name, value in row.items() if isinstance(value, Decimal)}
    numbers = {name: value for name, value in amounts.items() if name in _NUMBERS}
    return (
        row
        | {name: float(value) if name in numbers else plain_digits(value) for name, value in amounts.items()}
        | {"at": trade.at, "exact": {name: plain_digits(value) for name, value in numbers.items()}}
    )


def trade_facts(trade: Trade) -> dict[str, object]:
    """What is known of a trade, for a person to compare."""
    row = zip(COLUMNS, _row(Trader("", "", False, False), trade), strict=True)
    known = ((name, value) for name, value in row if name not in (*Trader._fields, "pnl_usd", "life"))
    return {name: plain_digits(value) if isinstance(value, Decimal) else value for name, value in known}


def tally_fields(unit: str, tally: TradeTally) -> dict[str, object]:
    """A tally as JSON. Amounts are exact text, and null where no trade stated one."""
    amounts = {"realised": tally.realised, "fees": tally.fees, "gas": tally.gas}
    counts = {"unit": unit, "trades": tally.trades, "wins": tally.wins, "losses": tally.losses}
    return counts | {name: None if value is None else plain_digits(value) for name, value in amounts.items()}


def _row(trader: Trader, trade: Trade) -> list[object]:
    # `pnl` is the one to sum. `pnl_usd` leaves out what `fees_collected_usd` holds, and other units.
    only_fees = trade.fees_collected is not None and trade.pnl == trade.fees_collected
    derived = {
        "time": _utc(trade.at),
        "opened": _utc(trade.opened_at),
        "gas_usd": trade.gas,
        "pnl_usd": trade.pnl if trade.unit == USD and not only_fees else None,
        "fees_collected_usd": trade.fees_collected,
        **trader._asdict(),
    }
    return [derived[name] if name in derived else getattr(trade, name) for name in COLUMNS]


def _utc(at: float | None) -> str | None:
    return None if at is None else datetime.fromtimestamp(at, UTC).isoformat(" ", "seconds")[:-6] + "Z"
