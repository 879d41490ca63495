"""A line of the books as named figures, in the same words on a screen and in a verb."""

from collections.abc import Callable
from decimal import Decimal
from enum import Enum, auto
from typing import Final, NamedTuple

from golem.amounts import UNKNOWN, format_amount
from golem.books.queries import Book, By, Line

NOUNS: Final = {By.REASON: "exit reason", By.ENTRY: "entry tag"}


class Source(Enum):
    """What lies behind a figure."""

    TRADES = auto()
    RESULTS = auto()
    WINS = auto()
    LOSSES = auto()
    PAYMENTS = auto()


class Figure(NamedTuple):
    name: str
    text: str
    source: Source = Source.TRADES
    gain: Decimal | None = None  # colours it
    line: Line | None = None  # that it is of, if not the one on show


def bare(amount: Decimal | float | None, unit: str, *, signed: bool = False) -> str:
    """An amount with its unit's decimals but not its name, for under a heading that has it."""
    return format_amount(amount, unit, signed=signed).removesuffix(f" {unit}")


def shown(amount: Decimal | None, line: Line) -> Decimal | None:
    """Zero for what is only the noise of a NAV that was sent as a float. JSON and CSV keep every digit."""
    scale = max(abs(nav or Decimal(0)) for nav in (line.nav_open, line.nav_close))
    return Decimal(0) if amount is not None and abs(amount) < scale.scaleb(-10) else amount


def reconciliation(line: Line, unit: str) -> list[Figure]:
    """From the opening NAV to the closing one. The figures between them add up to the difference."""

    def part(name: str, amount: Decimal | None, source: Source, *, coloured: bool = False) -> Figure:
        amount = shown(amount, line)
        return Figure(name, bare(amount, unit, signed=True), source, amount if coloured else None)

    outside = line.outside and line.nav_open is not None
    return [
        Figure("opening NAV", bare(line.nav_open, unit)),
        part("realised", line.realised, Source.RESULTS, coloured=True),
        part("unrealised", line.unrealised, Source.TRADES, coloured=True),
        *([part("paid in", line.paid_in, Source.PAYMENTS)] if line.paid_in or not line.paid_out else []),
        *([part("paid out", -line.paid_out, Source.PAYMENTS)] if line.paid_out else []),
        *([part("outside the record", -line.outside, Source.RESULTS)] if outside else []),
        part("unexplained", line.unexplained, Source.TRADES),
        Figure("closing NAV", bare(line.nav_close, unit)),
    ]


def costs(line: Line, unit: str) -> list[Figure]:
    tally = line.tally
    known = {"fees, in the results": tally.fees, "gas": tally.gas, "running costs": line.running_costs}
    figures = [Figure(name, bare(amount, unit)) for name, amount in known.items() if amount is not None]
    if tally.gas is not None or line.running_costs is not None:
        figures.append(Figure("profit after costs", bare(line.net, unit, signed=True), gain=line.net))
    return figures


def ratios(line: Line, unit: str) -> list[Figure]:
    tally = line.tally
    return [
        Figure("trades", f"{tally.trades:,}"),
        Figure("win rate", win_rate(line), Source.WINS),
        Figure("profit factor", profit_factor(line), Source.RESULTS),
        Figure("expectancy", bare(tally.expectancy, unit, signed=True), Source.RESULTS, tally.expectancy),
        Figure("drawdown", drawdown(line, unit), Source.LOSSES),
    ]


def win_rate(line: Line) -> str:
    return UNKNOWN if line.tally.win_rate is None else f"{line.tally.win_rate:.0%}"


def profit_factor(line: Line) -> str:
    return UNKNOWN if line.tally.profit_factor is None else f"{line.tally.profit_factor:,.2f}"


def drawdown(line: Line, unit: str) -> str:
    if line.drawdown is None:
        return UNKNOWN
    amount, ratio = shown(line.drawdown.amount, line), line.drawdown.ratio
    return bare(amount, unit) + (f" ({ratio:.1%})" if amount and ratio is not None else "")


def facts_of(line: Line, book: Book) -> dict[str, str]:
    """Every figure by its name, to compare with those of another line."""
    unit = book.unit
    figures = (*ratios(line, unit), *reconciliation(line, unit), *costs(line, unit))
    profit = f"{bare(shown(line.profit, line), unit, signed=True)} ({book.title})"
    record = "; ".join(doubt.words for doubt in line.doubts) or "complete"
    return {"profit": profit, **{one.name: one.text for one in figures}, "record": record}


def _amount(get: Callable[[Line], Decimal | None], *, signed: bool = True) -> Callable[[Line, str], str]:
    return lambda line, unit: bare(shown(get(line), line), unit, signed=signed)


COLUMNS: Final[dict[str, Callable[[Line, str], str]]] = {
    "trades": lambda line, _: f"{line.tally.trades:,}",
    "won": lambda line, _: win_rate(line),
    "factor": lambda line, _: profit_factor(line),
    "fees": _amount(lambda line: line.tally.fees, signed=False),
    "costs": _amount(lambda line: (line.tally.gas_sum + (line.running_costs or 0)) or None, signed=False),
    "opening": _amount(lambda line: line.nav_open, signed=False),
    "realised": _amount(lambda line: line.realised),
    "unrealised": _amount(lambda line: line.unrealised),
    "profit": _amount(lambda line: line.profit),
    "paid": _amount(lambda line: (line.paid_in - line.paid_out) or None),
    "unexplained": _amount(lambda line: shown(line.unexplained, line) or None),
    "closing": _amount(lambda line: line.nav_close, signed=False),
    "drawdown": drawdown,
}
# Where room is short these columns go, in this order.
SPARE: Final = (
    "factor",
    "opening",
    "fees",
    "costs",
    "drawdown",
    "unrealised",
    "realised",
    "won",
    "trades",
    "closing",
)


def table_of(book: Book, by: By) -> dict[str, list[str]]:
    """The cells of the book's lines by column, without the columns that no line fills."""
    titles = [title for title in COLUMNS if not (by.facet and title == "realised")]
    cells = {title: [COLUMNS[title](line, book.unit) for line in book.lines] for title in titles}
    return {title: some for title, some in cells.items() if title == "profit" or set(some) != {UNKNOWN}}
