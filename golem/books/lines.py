"""Adds accounts' sheets up into the lines of a book."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, groupby
from operator import add, sub
from typing import Any, Final, NamedTuple

from golem.books.queries import Doubt, Drawdown, Equity, Line
from golem.books.sheets import AMOUNTS, SWINGS, ZERO, Sheet, amount_of
from golem.ledger.tally import TradeTally
from golem.view import GolemKey

INSTANT: Final = 1e-6  # a line's last instant is this far before the next one's first
_DOUBTS: Final = {
    "gaps": Doubt.GAP,
    "old": Doubt.OLD_NAV,
    "rough": Doubt.ROUGH_NAV,
    "unvalued": Doubt.NO_NAV,
    "unstated": Doubt.NO_RESULT,
}
_ACTIVITY: Final = ("navs", "trades", "paid_in", "paid_out", "costed")


class Account(NamedTuple):
    golem: GolemKey
    life: str  # empty for the present one
    sheet: Sheet
    finer: Sheet | None = None  # by the hour, in a short period

    @property
    def is_active(self) -> bool:
        return any(any(self.sheet.columns.get(name, ())) for name in _ACTIVITY)


class Summed:
    """Some accounts of one book, added span by span."""

    def __init__(
        self, accounts: Sequence[Account], edges: Sequence[float], finer: "Summed | None" = None
    ) -> None:
        """`finer` is the same accounts in shorter spans, which show more of a drawdown."""
        self._finer = finer
        self._edges, self._zeros = edges, [0] * (len(edges) - 1)
        self._golems = tuple(dict.fromkeys(account.golem for account in accounts))
        self._places = max(account.sheet.places for account in accounts)
        by_name: defaultdict[str, list[list[int]]] = defaultdict(list)
        for account in accounts:
            for name, column in account.sheet.in_places(self._places).items():
                if len(accounts) == 1 or name not in SWINGS:
                    by_name[name].append(column)
        self._columns = {
            name: some[0] if len(some) == 1 else list(map(sum, zip(*some, strict=True)))
            for name, some in by_name.items()
        }

    def _amount(self, number: int) -> Decimal:
        return amount_of(number, self._places)

    def _column(self, name: str) -> list[int]:
        return self._columns.get(name, self._zeros)

    def line(self, key: str = "", life: str = "", first: int = 0, last: int | None = None) -> Line:
        """The line of the spans from `first` up to, but not including, `last`."""
        last = len(self._zeros) if last is None else last
        whole = {name: sum(one[first:last]) for name, one in self._columns.items() if name not in SWINGS}
        sums: dict[str, Any] = {
            name: self._amount(one) if name in AMOUNTS else one for name, one in whole.items()
        }
        opening, has_nav = self._column("carried")[first] + whole.get("joined", 0), whole.get("navs")
        return Line(
            key=key,
            golems=self._golems,
            life=life,
            since=self._edges[first],
            until=self._edges[last] - INSTANT,
            tally=TradeTally(**{name: sums[name] for name in TradeTally._fields if name in sums}),
            nav_open=self._amount(opening) if has_nav else None,
            nav_close=self._amount(opening + whole.get("moved", 0)) if has_nav else None,
            unrealised=sums.get("unrealised", ZERO) if sums.get("priced") else None,
            paid_in=sums.get("paid_in", ZERO),
            paid_out=sums.get("paid_out", ZERO),
            outside=sums.get("outside", ZERO),
            running_costs=sums.get("costs", ZERO) if sums.get("costed") else None,
            drawdown=self._drawdown(first, last) if has_nav or sums.get("results") else None,
            begun=bool(sums.get("begun")),
            doubts=tuple(doubt for name, doubt in _DOUBTS.items() if sums.get(name)),
        )

    def periods(self, keys: Sequence[str]) -> Iterator[Line]:
        """A line for each run of spans with one key, unless nothing is on record for it."""
        activity, first = [self._columns[name] for name in _ACTIVITY if name in self._columns], 0
        for key, run in groupby(keys):
            last = first + len(list(run))
            if any(any(column[first:last]) for column in activity):
                yield self.line(key, "", first, last)
            first = last

    def equity(self, now: float) -> Equity:
        """Its course from the start of the first span that has a record."""
        if self._finer:
            return self._finer.equity(now)
        activity = zip(*(self._column(name) for name in _ACTIVITY), strict=True)
        first = next((span for span, counts in enumerate(activity) if any(counts)), 0)
        counts = list(accumulate(self._column("navs")))[first:]
        navs = zip((self._opens[first], *self._closes[first:]), (counts[0], *counts), strict=True)
        return Equity(
            tuple(min(edge, now) for edge in self._edges[first:]),
            (0.0, *(float(self._amount(gain)) for gain in accumulate(self._steps[first:]))),
            tuple(float(self._amount(nav)) if count else None for nav, count in navs),
        )

    @cached_property
    def _opens(self) -> list[int]:
        return self._added("carried", "joined")

    @cached_property
    def _closes(self) -> list[int]:
        return self._added("carried", "joined", "moved")

    @cached_property
    def _steps(self) -> list[int]:
        """What each span gained, payments apart: the change in NAV, and results that no NAV shows."""
        gains = self._added("moved", "outside", "paid_out")
        return list(map(sub, gains, self._columns["paid_in"])) if "paid_in" in self._columns else gains

    def _added(self, *names: str) -> list[int]:
        first, *others = [self._columns[name] for name in names if name in self._columns] or [self._zeros]
        for column in others:
            first = list(map(add, first, column))
        return first

    def _drawdown(self, first: int, last: int) -> Drawdown:
        level = top = deepest = 0
        top_nav = base = self._opens[first]
        columns = (self._steps, self._opens, self._closes, *map(self._column, SWINGS))
        for step, opening, closing, peak, trough, fall, fall_from in zip(
            *(column[first:last] for column in columns), strict=True
        ):
            if (depth := top - level - (trough if trough < step else step)) > deepest:
                # Money paid in since the peak was at risk too.
                lowest = opening + trough if trough < step else closing
                deepest, base = depth, max(top_nav, lowest + depth) if opening else 0
            if fall > deepest:
                deepest, base = fall, fall_from
            if level + peak > top:
                top, top_nav = level + peak, opening + peak
            if (level := level + step) > top:
                top, top_nav = level, closing
        found = Drawdown(self._amount(deepest), deepest / base if base > 0 else None)
        if finer := self._finer:
            start, stop = (bisect_left(finer._edges, self._edges[span]) for span in (first, last))
            if start < (stop := min(stop, len(finer._zeros))):
                return max(found, finer._drawdown(start, stop), key=lambda one: one.amount)
        return found
