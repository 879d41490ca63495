"""Amounts of money and of assets: exact arithmetic on them, and the one way that they are written."""

import math
from collections.abc import Iterable
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext
from typing import Final

UNKNOWN: Final = "—"
USD: Final = "USD"  # of every field whose name ends in `_usd`
FIGURES: Final = 6
MAX_UNIT_CHARS: Final = 16
MAX_PLACES: Final = 30  # on either side of the point; past that an amount is written with an exponent

# Python's default of 28 digits would round a sum of amounts that have 18 decimals.
EXACT: Final = Context(prec=200, rounding=ROUND_HALF_EVEN)

# Units that are counted in cents. Any other may be worth so much that its sixth figure matters.
_CASH_UNITS: Final = frozenset(
    {"USD", "USDC", "USDT", "FDUSD", "TUSD", "BUSD", "DAI", "EUR", "EURC", "GBP", "CHF", "CAD", "AUD"}
)


def exact(value: Decimal | float) -> Decimal:
    """A value as a Decimal. A float becomes the digits that it is written with, not its binary expansion."""
    return value if isinstance(value, Decimal) else Decimal(str(value))


def exact_sum(values: Iterable[Decimal]) -> Decimal:
    with localcontext(EXACT):
        return sum(values, Decimal(0))


def unit_name(unit: str) -> str:
    """One spelling for a unit, so that `usdt` and `USDT` are summed together."""
    return unit.strip()[:MAX_UNIT_CHARS].upper()


def plain_digits(value: Decimal) -> str:
    """Write every digit and no exponent, for CSV and JSON."""
    return format(value, "zf")


def format_amount(value: Decimal | float | None, unit: str | None, *, signed: bool = False) -> str:
    """A sum with its unit: `$1,204.50`, `-3.20 USDT`, `+0.00000123 BTC`. Only zero reads as zero."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    size = exact(value).copy_abs()
    if unit == "BTC" and 0 < size < Decimal("0.01"):
        digits = _digits(size, 3, 8)  # in satoshis, so that a column of them lines up
    elif unit not in _CASH_UNITS:
        digits = _digits(size, FIGURES, 0)
    elif size >= Decimal("0.1") or not size:
        digits = _digits(size, 1, 2)
    else:
        digits = _digits(size, 2 if size >= Decimal("0.001") else 3, 4)
    return _with_unit(value, digits, unit, signed=signed)


def format_price(value: Decimal | float | None, unit: str | None = None, *, figures: int = FIGURES) -> str:
    """A price or a quantity, whose figures matter in any unit: `3,012.50`, `0.123456 USDT`."""
    if value is None or not math.isfinite(value):
        return UNKNOWN
    size = exact(value).copy_abs()
    return _with_unit(value, _digits(size, figures, 2 if size >= 10 else 0), unit, signed=False)


def _digits(size: Decimal, figures: int, least_decimals: int) -> str:
    """Round to `figures`, but never to less than cents, then drop the zeros past `least_decimals`."""
    if size and abs(size.adjusted()) > MAX_PLACES:
        return f"{size:.{FIGURES - 1}e}"
    decimals = max(figures - 1 - size.adjusted() if size else 0, least_decimals, 2)
    whole, _, fraction = f"{size:,.{decimals}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(least_decimals, "0")
    return f"{whole}.{fraction}" if fraction else whole


def _with_unit(value: Decimal | float, digits: str, unit: str | None, *, signed: bool) -> str:
    sign = "-" if value < 0 else "+" if signed and value > 0 else ""
    if unit == USD:
        return f"{sign}${digits}"
    return f"{sign}{digits} {unit}" if unit else f"{sign}{digits}"
