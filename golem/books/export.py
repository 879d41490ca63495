"""The books as JSON and CSV: a row for each line, or for the accountant a row for each entry."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from decimal import Context, Decimal
from typing import Final

from golem.amounts import plain_digits
from golem.books.queries import Book, Line, Payment
from golem.spreadsheet import as_text
from golem.state import Trade
from golem.state.kinds import Money

Row = Mapping[str, object]

BYTE_ORDER_MARK: Final = "\ufeff"  # without it Excel reads UTF-8 as a local code page
ENTRY_COLUMNS: Final = (
    *("time", "utc_offset", "golem", "owner", "money", "entry", "side", "asset", "amount", "price"),
    *("value", "value_unit", "realised", "fee", "gas", "booked", "unit"),
    *("paid", "paid_asset", "got", "got_asset", "note", "venue", "id", "tx_hash", "address", "life"),
)
_MEAN: Final = Context(prec=12)  # a quotient has no exact digits
_PLACES: Final = {"lp": "pool", "deposit": "vault", "withdraw": "vault", "liquidation": "position"}


def line_fields(book: Book, line: Line) -> dict[str, object]:
    """A line's figures by name. Amounts are decimals, and None is unknown."""
    tally, fall = line.tally, line.drawdown
    return {
        "key": line.key,
        "unit": book.unit,
        "simulated": book.money is Money.SIMULATED,
        "paper": book.money is Money.PAPER,
        "granted_by": book.granted_by or None,
        "life": line.life or None,
        "trades": tally.trades,
        "wins": tally.wins,
        "losses": tally.losses,
        "realised": line.realised,
        "unrealised": line.unrealised,
        "profit": line.profit,
        "fees": tally.fees,
        "gas": tally.gas,
        "running_costs": line.running_costs,
        "net": line.net,
        "paid_in": line.paid_in,
        "paid_out": line.paid_out,
        "outside_nav": line.outside,
        "unexplained": line.unexplained,
        "nav_open": line.nav_open,
        "nav_close": line.nav_close,
        "win_rate": tally.win_rate,
        "profit_factor": tally.profit_factor,
        "expectancy": None if tally.expectancy is None else _MEAN.plus(tally.expectancy),
        "drawdown": fall and fall.amount,
        "drawdown_ratio": fall and fall.ratio,
        "complete": line.complete,
        "doubts": " ".join(line.doubts),
    }


LINE_COLUMNS: Final = tuple(line_fields(Book(money=Money.REAL, granted_by="", unit="", total=Line()), Line()))


def as_json(row: Row) -> dict[str, object]:
    return {name: plain_digits(one) if isinstance(one, Decimal) else one for name, one in row.items()}


def csv_text(columns: Sequence[str], rows: Iterable[Row]) -> str:
    """Amounts have every digit and no exponent. No cell can run as a formula."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return out.getvalue()


def _cell(value: object) -> object:
    return plain_digits(value) if isinstance(value, Decimal) else as_text(value)


def when(at: float, zone: tzinfo) -> dict[str, object]:
    """A time as a spreadsheet reads it, with the hours that tell the two 02:30 of a 25-hour day apart."""
    local = datetime.fromtimestamp(at, zone)
    offset = local.utcoffset()
    hours = Decimal(round(offset.total_seconds()) if offset else 0) / 3600
    return {"time": f"{local:%Y-%m-%d %H:%M:%S}", "utc_offset": _MEAN.plus(hours)}


def trade_entry(trade: Trade, unit: str) -> dict[str, object]:
    """`unit` is that of the trade's book."""
    asset, (value, value_unit) = trade.asset or "", _value(trade, unit)
    is_address = asset.startswith("0x") and len(asset) > 14
    return {
        "entry": "trade" if trade.kind in ("fill", "swap") else trade.kind,
        "side": trade.side,
        "asset": f"{_PLACES.get(trade.kind, 'token')} {asset[:6]}…{asset[-4:]}" if is_address else asset,
        "address": asset if is_address else None,
        **{name: getattr(trade, name) for name in ("amount", "price", "fee", "gas", "venue", "tx_hash")},
        "value": value,
        "value_unit": value_unit if value is not None else None,
        "realised": trade.pnl,
        "unit": unit,
        "paid": trade.amount_in,
        "paid_asset": trade.asset_in,
        "got": trade.amount_out,
        "got_asset": trade.asset_out,
        "note": trade.reason,
        "id": f"#{trade.report_id or trade.id}",  # bare, a spreadsheet would round it or read it as a date
        "life": trade.life,
    }


def _value(trade: Trade, unit: str) -> tuple[Decimal | None, str | None]:
    """What changed hands: as the Golem valued it, or else the side of the trade that is its price."""
    if trade.value is not None:
        return trade.value, unit
    if trade.kind in ("lp", "claim", "liquidation"):
        return trade.pnl and trade.pnl.copy_abs(), unit
    if trade.kind == "withdraw" or trade.side == "sell":
        return trade.amount_out, trade.asset_out
    return trade.amount_in, trade.asset_in


def payment_entry(payment: Payment, unit: str) -> dict[str, object]:
    declared = payment.author and f"declared by {payment.author}"
    return {
        "entry": "paid in" if payment.amount > 0 else "paid out",
        "booked": payment.amount,
        "unit": unit,
        "note": "; ".join(filter(None, (payment.note, declared))),
        "id": f"#{payment.id}",
        "life": payment.life,
    }


def closing_entries(line: Line) -> Iterator[Row]:
    """With the opening NAV, the results and the payments, the first three add up to the closing NAV."""
    figures = {
        "unrealised": line.unrealised,
        "outside the record": line.outside.copy_negate()
        if line.outside and line.nav_open is not None
        else None,
        "unexplained": line.unexplained,
        "closing NAV": line.nav_close,
        "running costs": line.running_costs and line.running_costs.copy_negate(),
    }
    yield from ({"entry": name, "booked": amount} for name, amount in figures.items() if amount is not None)
    yield from ({"entry": "incomplete", "note": doubt.words} for doubt in line.doubts)
