"""Sorts Golems' sheets into books, and each book into the lines that were asked for."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from golem.books.calendar import Calendar
from golem.books.lines import Account, Summed
from golem.books.names import NameSheet, by_name
from golem.books.queries import MAX_LINES, Book, Books, By, Doubt, Equity, Line, Report
from golem.books.sheets import Heading, Sheet
from golem.ledger.queries import Grouping
from golem.ledger.tally import TradeTally
from golem.state import Gap
from golem.state.kinds import Money
from golem.view import GolemKey

BookKey = tuple[Money, str, str]


class Member(NamedTuple):
    key: GolemKey
    name: str
    granted_by: str
    simulated: bool
    tags: Sequence[str]
    life: str
    sheets: Sequence[Sheet]  # by day
    hourly: Sequence[Sheet]
    gaps: Sequence[Gap]

    def book_of(self, heading: Heading) -> BookKey:
        return Money.of(self.simulated, heading.paper), self.granted_by, heading.unit


def report_of(
    question: Books,
    calendar: Calendar,
    members: Sequence[Member],
    named: Iterable[tuple[GolemKey, NameSheet]],
    hours: Sequence[float],
    doubles: tuple[GolemKey, ...],
) -> Report:
    by_key = {member.key: member for member in members}
    accounts: defaultdict[BookKey, list[Account]] = defaultdict(list)
    for member in members:
        hourly = {sheet.heading: sheet for sheet in member.hourly}
        for sheet in member.sheets:
            life = "" if sheet.heading.life == member.life else sheet.heading.life
            if (account := Account(member.key, life, sheet, hourly.get(sheet.heading))).is_active:
                _mark_gaps(account, member.gaps, calendar.edges)
                accounts[member.book_of(sheet.heading)].append(account)
    names: defaultdict[BookKey, list[NameSheet]] = defaultdict(list)
    for key, one in named:
        if key in by_key:
            names[by_key[key].book_of(one.sheet.heading)].append(one)
    token = question.token if question.by is By.ASSET else ""

    def add_up(some: Sequence[Account]) -> Summed:
        finer = [one._replace(sheet=one.finer) for one in some if one.finer]
        return Summed(some, calendar.edges, Summed(finer, hours) if finer else None)

    books, by = [], question.by
    for place, own in accounts.items():
        summed = add_up(own)
        total, lines = summed.line(), []
        if by and by.period:
            lines = list(summed.periods(calendar.keys(by.period)))
        elif by:
            found = (
                _named_lines(by_name(names[place], token), total)
                if by.facet
                else _by_member(own, by, by_key, add_up)
            )
            lines = sorted(found, key=lambda line: (-(line.result or 0), line.key, line.life))
        days: Sequence[Line] = ()
        equity = Equity()
        if question.curves:
            days = lines if by is By.DAY else list(summed.periods(calendar.keys(Grouping.DAY)))
            equity = summed.equity(calendar.until)
        books.append(
            Book(
                money=place[0],
                granted_by=place[1],
                unit=place[2],
                total=total,
                lines=tuple(lines[:MAX_LINES]),
                more=max(len(lines) - MAX_LINES, 0),
                days=tuple(days),
                equity=equity,
            )
        )
    books.sort(
        key=lambda b: (
            list(Money).index(b.money),
            b.granted_by,
            -len(b.total.golems),
            b.total.nav_open is None,
            b.unit,
        )
    )
    return Report(
        since=calendar.since, until=calendar.until, books=tuple(books), doubles=doubles, cut=calendar.cut
    )


def _mark_gaps(account: Account, gaps: Sequence[Gap], edges: Sequence[float]) -> None:
    """Adds a column for the spans that a gap touches. Those after an account has ended are not its."""
    if not gaps:
        return
    size, navs = len(edges) - 1, account.sheet.columns.get("navs", ())
    stop = size - navs[::-1].index(1) if 1 in navs else size
    column = account.sheet.columns["gaps"] = [0] * size
    for gap in gaps:
        first = max(bisect_right(edges, gap.at) - 1, 0)
        last = min(bisect_left(edges, max(gap.until or math.inf, math.nextafter(gap.at, math.inf))), stop)
        column[first:last] = [1] * (last - first)


def _by_member(
    accounts: Sequence[Account],
    by: By,
    members: dict[GolemKey, Member],
    add_up: Callable[[Sequence[Account]], Summed],
) -> list[Line]:
    groups: defaultdict[tuple[str, str], list[Account]] = defaultdict(list)
    for account in accounts:
        member = members[account.golem]
        keys = [(member.name, account.life)] if by is By.GOLEM else [(tag, "") for tag in member.tags or [""]]
        for key in keys:
            groups[key].append(account)
    return [add_up(own).line(*key) for key, own in groups.items()]


def _named_lines(tallies: dict[str, TradeTally], total: Line) -> list[Line]:
    gap = (Doubt.GAP,) if Doubt.GAP in total.doubts else ()
    return [
        Line(
            key=name,
            golems=total.golems,
            since=total.since,
            until=total.until,
            tally=tally,
            doubts=(*gap, Doubt.NO_RESULT) if tally.unstated else gap,
        )
        for name, tally in tallies.items()
    ]
