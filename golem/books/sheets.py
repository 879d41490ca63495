"""An account's figures for consecutive spans of time, as columns that add up across spans and accounts."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal, localcontext
from itertools import pairwise
from typing import Any, Final, NamedTuple

from msgspec import Struct

from golem.amounts import EXACT, exact_sum
from golem.books.queries import Mark, Payment
from golem.ledger.tally import TradeTally

MARK_SECONDS: Final = 900  # one NAV is kept for each; every zone's midnight is the edge of one
ZERO: Final = Decimal(0)
PLACES_STEP: Final = 8  # so that most sheets have the same places, and add up as they are
MAX_PLACES: Final = 64

# How equity moved within a span, from where it began. These alone don't add up.
SWINGS: Final = ("peak", "trough", "fall", "fall_from")
AMOUNTS: Final = frozenset(
    (
        *("gained", "lost", "fee_sum", "gas_sum"),
        *("carried", "joined", "moved"),  # NAV: brought in from before, first heard, and its change
        *("unrealised", "paid_in", "paid_out", "outside", "costs", *SWINGS),
    )
)

Columns = dict[str, list[int]]  # one that would hold only zeros is absent


class Heading(NamedTuple):
    """Whose figures a sheet holds."""

    account: int  # 0 for trades in a unit of which we have no NAV
    life: str
    unit: str
    paper: bool


class Sheet(Struct, array_like=True, gc=False):
    """Amounts are whole numbers of the last of its `places`: as exact as decimals, and quicker to read."""

    heading: Heading
    places: int
    columns: Columns

    def in_places(self, places: int) -> Columns:
        if places == self.places:
            return self.columns
        factor = 10 ** (places - self.places)
        return {
            name: [n * factor for n in one] if name in AMOUNTS else one for name, one in self.columns.items()
        }


def amount_of(number: int, places: int) -> Decimal:
    return Decimal(number).scaleb(-places, EXACT).normalize(EXACT) if number else ZERO


class Placed(NamedTuple):
    """A sheet whose first span is number `offset` of a longer period, which may be negative."""

    sheet: Sheet
    offset: int
    last: int | None = None  # its spans from this number on are left out
    first: int = 0  # and those before this one


def joined(parts: Iterable[Placed], size: int) -> list[Sheet]:
    """One sheet of `size` spans for each heading."""
    by_heading: defaultdict[Heading, list[Placed]] = defaultdict(list)
    for part in parts:
        by_heading[part.sheet.heading].append(part)
    sheets = []
    for heading, own in by_heading.items():
        places, columns = max(part.sheet.places for part in own), Columns()
        for sheet, offset, last, first in own:
            start, stop = max(first, offset), max((size if last is None else last) - offset, 0)
            for name, values in sheet.in_places(places).items():
                if (column := columns.get(name)) is None:
                    column = columns[name] = [0] * size
                some = values[start - offset : stop]
                column[start : start + len(some)] = some
        sheets.append(Sheet(heading, places, columns))
    return sheets


class SheetWriter:
    """Writes one account's sheet. Span `n` runs from `edges[n]` up to, but not including, `edges[n + 1]`."""

    def __init__(self, heading: Heading, edges: Sequence[float]) -> None:
        self._heading, self._edges = heading, edges
        self._cells: defaultdict[str, defaultdict[int, Any]] = defaultdict(lambda: defaultdict(int))
        self._tallies: defaultdict[int, list[TradeTally]] = defaultdict(list)
        self._payments: list[Payment] = []

    def add_trades(self, at: float, tally: TradeTally, *, before_nav: bool = False) -> None:
        span = bisect_right(self._edges, at) - 1
        self._tallies[span].append(tally)
        if before_nav:
            self._add("outside", span, tally.realised or ZERO)
            self._add("unvalued", span, tally.trades)

    def add_cost(self, at: float, amount: Decimal) -> None:
        span = bisect_right(self._edges, at) - 1
        self._add("costs", span, amount)
        self._add("costed", span, 1)

    def add_payment(self, payment: Payment) -> None:
        """Give them oldest first, from the opening NAV on, and before the NAVs."""
        self._payments.append(payment)
        if payment.at >= self._edges[0]:
            span = bisect_right(self._edges, payment.at) - 1
            self._add("paid_in" if payment.amount > 0 else "paid_out", span, payment.amount.copy_abs())
            self._add("outside", span, payment.amount)

    def add_navs(self, marks: Sequence[Mark], *, until: float, ended: bool, patience: float) -> None:
        """`marks` begin with the last one before the first span, if there is one.

        The account is open `until` its last reading if it has `ended`, and else until the present.
        A silence longer than `patience` casts doubt on its span.
        """
        times, paid_at = [mark.at for mark in marks], [payment.at for payment in self._payments]
        for span, (start, end) in enumerate(pairwise(self._edges)):
            first, last = bisect_left(times, start), bisect_left(times, end)
            if not last or (ended and until < start):
                continue
            readings = marks[max(first - 1, 0) : last]
            opening, closing = readings[0], readings[-1]
            paid = self._payments[bisect_right(paid_at, opening.at) : bisect_right(paid_at, closing.at)]
            moments = [*times[max(first - 1, 0) : last], min(end, until)]
            self._add("navs", span, 1)
            self._add("carried" if first else "joined", span, opening.nav)
            self._add("begun", span, not first)
            self._add("moved", span, EXACT.subtract(closing.nav, opening.nav))
            self._add("old", span, any(b - a > patience for a, b in pairwise(moments)))
            self._add("rough", span, opening.rough or closing.rough)
            if opening.unrealised is not None and closing.unrealised is not None:
                self._add("priced", span, 1)
                self._add("unrealised", span, EXACT.subtract(closing.unrealised, opening.unrealised))
            for payment in paid:
                self._add("outside", span, payment.amount.copy_negate())
            # A payment and the NAV that shows it may fall either side of a reading, which is no swing.
            if not paid and not self._cells["outside"].get(span):
                self._add_swings(span, [mark.nav for mark in readings])

    def _add_swings(self, span: int, navs: Sequence[Decimal]) -> None:
        top = fall_from = navs[0]
        fall = ZERO
        with localcontext(EXACT):
            for nav in navs:
                if nav > top:
                    top = nav
                elif top - nav > fall:
                    fall, fall_from = top - nav, top
            swings = (top - navs[0], min(navs) - navs[0], fall, fall_from if fall else ZERO)
        for name, value in zip(SWINGS, swings, strict=True):
            self._add(name, span, value)

    def _add(self, name: str, span: int, value: Decimal | int) -> None:
        if value:
            cells = self._cells[name]
            cells[span] = EXACT.add(cells[span], value) if name in AMOUNTS else cells[span] + value

    def sheet(self) -> Sheet:
        for span, tallies in self._tallies.items():
            for name, value in TradeTally.sum(tallies)._asdict().items():
                self._add(name, span, value)
        spans = range(len(self._edges) - 1)
        filled = {name: cells for name, cells in self._cells.items() if any(cells.values())}
        amounts = (one for name, cells in filled.items() if name in AMOUNTS for one in cells.values())
        exponent = min(int(exact_sum(one.copy_abs() for one in amounts).as_tuple().exponent), 0)
        places = min(math.ceil(-exponent / PLACES_STEP) * PLACES_STEP, MAX_PLACES)
        for name in filled.keys() & AMOUNTS:
            filled[name] = defaultdict(
                int, {n: round(one.scaleb(places, EXACT)) for n, one in filled[name].items()}
            )
        return Sheet(
            self._heading, places, {name: [cells[n] for n in spans] for name, cells in filled.items()}
        )
