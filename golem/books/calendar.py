"""A report's period as the days of a zone, and which of them are closed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from golem.books.lines import INSTANT
from golem.books.queries import MAX_DAYS, Books
from golem.ledger.queries import Grouping, period_of
from golem.times import day_bounds, day_of


@dataclass(frozen=True, eq=False)
class Month:
    edges: tuple[int, ...]  # the midnights around its closed days
    offset: int  # the number that its first day has among the report's spans, or would have
    is_inside: bool  # the report holds all those days
    is_open_day: bool = False  # it is no month, but the hours of one day


class Calendar:
    """A span for each day of the period. The first and the last may be parts of a day."""

    def __init__(self, question: Books, began_at: float, now: float, closed_before: float) -> None:
        self.zone, self.now, self._closed_before = question.zone, now, closed_before
        self.zone_name = str(self.zone)
        until = max(question.until, 0) if question.until is not None and question.until < now else None
        last = day_of(now if until is None else until, self.zone)
        first = day_of(min(max(question.since or 0, began_at, 0), now), self.zone)
        self.cut = (last - first).days >= MAX_DAYS
        self._first = last - timedelta(MAX_DAYS - 1) if self.cut else first
        days = (last - self._first).days + 1
        self.edges: list[float] = [
            self._midnight(self._first + timedelta(n)) for n in range(max(days, 0) + 1)
        ]
        self._ragged_start = (question.since or 0) > self.edges[0]
        self._ragged_end = until is not None and until + 2 * INSTANT < self.edges[-1]
        if self._ragged_end and until is not None:
            self.edges[-1] = math.nextafter(until, math.inf)
        if self._ragged_start:
            self.edges[0] = question.since or 0
        self.size = len(self.edges) - 1 if self.edges[0] < self.edges[-1] else 0
        self.until = now if until is None else until
        self.since = min(self.edges[0], self.until) if self.size else question.since or self.until

    def _midnight(self, day: date) -> int:
        return round(day_bounds(day, self.zone)[0])

    def keys(self, by: Grouping) -> list[str]:
        """For each span, the first day of its day, week or month."""
        return [period_of(edge, by, self.zone).isoformat() for edge in self.edges[:-1]]

    @cached_property
    def closed(self) -> range:
        """The spans that are whole days, and over."""
        stop = min(self.size - self._ragged_end, (day_of(self._closed_before, self.zone) - self._first).days)
        return range(self._ragged_start, stop) if stop > self._ragged_start else range(0)

    def open_stretches(self) -> Iterator[tuple[int, list[float]]]:
        """The edges of the spans before and after the closed ones, each list with its first span's number."""
        for first, last in ((0, self.closed.start), (self.closed.stop, self.size)):
            if first < last:
                yield first, self.edges[first : last + 1]

    def hours_of(self, span: int) -> Month | None:
        """The hours of an open day that are over, if the period holds all that has passed of that day."""
        start, end = round(self.edges[span]), min(self.edges[span + 1], self._closed_before)
        is_ragged = (span == 0 and self._ragged_start) or (span == self.size - 1 and self._ragged_end)
        edges = tuple(range(start, math.floor(end) + 1, 3600))
        return None if is_ragged or len(edges) < 2 else Month(edges, span, is_inside=True, is_open_day=True)

    @cached_property
    def months(self) -> list[Month]:
        """Those that hold the closed spans."""
        months, today = [], day_of(self._closed_before, self.zone)
        day = (self._first + timedelta(self.closed.start)).replace(day=1)
        while self.closed and (offset := (day - self._first).days) < self.closed.stop:
            following = (day + timedelta(31)).replace(day=1)
            days = (min(following, today) - day).days
            edges = tuple(self._midnight(day + timedelta(n)) for n in range(days + 1))
            months.append(Month(edges, offset, self.closed.start <= offset <= self.closed.stop - days))
            day = following
        return months
