"""A calendar of days in profit and in loss: a month's page, or for a longer period a mark for each day."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.pane import DIRECTIONS, Element, KeyBinding, Pane, Scene
from app.screens.books.choice import Scope
from app.screens.books.entries import entries_modal
from app.widgets.numbers import gain_ink
from golem.books.export import line_fields
from golem.books.queries import Book, Line
from golem.books.wording import Source, bare, facts_of, shown
from golem.times import day_of

WEEKDAYS: Final = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
PAGE_WEEKS: Final = 6
LABEL_WIDTH: Final = 4


def _monday(day: date) -> date:
    return day - timedelta(day.weekday())


def _result(line: Line | None) -> float | None:
    result = shown(line.result, line) if line else None
    return None if result is None else float(result)


def _mark(result: float | None) -> str:
    return "·" if not result else "▲" if result > 0 else "▼"


class DayCalendar(Pane):
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._cursor: date | None = None  # None rests on the last day
        self._is_page = True

    def _days(self, scene: Scene) -> tuple[Book, dict[date, Line], date, date, date]:
        """The book, its days, the first and last day to show, and the one under the cursor."""
        book, period = self._scope.book(scene), self._scope.choice(scene).period(scene)
        days = {line.first_day: line for line in book.days}
        last = min(period.last, day_of(scene.now, scene.zone))
        first = period.first or min(days, default=last)
        return book, days, first, last, min(max(self._cursor or last, first), last)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        book, days, first, last, cursor = self._days(scene)
        weeks = (_monday(last) - _monday(first)).days // 7 + 1
        self._is_page = weeks <= min(PAGE_WEEKS, canvas.height - 1)
        results = {day: _result(line) for day, line in days.items()}
        largest = max((abs(one or 0) for one in results.values()), default=0) or 1
        places = (
            self._page(canvas, first, last, weeks)
            if self._is_page
            else self._marks(canvas, first, last, cursor)
        )
        for day, place in places:
            result, selected = results.get(day), scene.locked and day == cursor
            strength = (abs(result or 0) / largest) ** 0.5
            if selected:
                place.clear(inks.ROSE_DEEP, 0)
            elif self._is_page:
                place.clear(
                    inks.mix(canvas.paper, gain_ink(result), 0.1 + 0.17 * strength if result else 0.05), 0
                )
            if self._is_page:
                _draw_day(place, day, days.get(day), book.unit)
            else:
                ink = inks.mix(inks.DIM, gain_ink(result), 0.45 + 0.55 * strength) if result else inks.DIM
                place.put(0, 0, _mark(result), inks.BONE if selected else ink)
            scene.hotspot(place, partial(self._click, day, selected))
        if scene.locked:
            result = results.get(cursor)
            scene.footnote = (
                Span(f"{cursor:%a %b %d}", inks.BRIGHT),
                Span(f"{bare(result, book.unit, signed=True)}", gain_ink(result)),
            )
        else:
            up, down = (sum((one or 0) * sign > 0 for one in results.values()) for sign in (1, -1))
            scene.footnote = (
                Span(f"▲ {words.count(up, 'day')}", inks.SUCCESS),
                Span(f"▼ {down:,}", inks.ROSE_BRIGHT),
            )

    def _page(self, canvas: Canvas, first: date, last: date, weeks: int) -> Iterator[tuple[date, Canvas]]:
        width, height = (canvas.width + 1) // 7, min(max((canvas.height - 1) // weeks, 1), 3)
        left = (canvas.width + 1 - 7 * width) // 2
        for column, name in enumerate(WEEKDAYS):
            canvas.part(left + column * width, 0, width - 1).line(0, Span(name, inks.LABEL))
        for number in range((last - first).days + 1):
            row, column = divmod(first.weekday() + number, 7)
            yield (
                first + timedelta(number),
                canvas.part(left + column * width, 1 + row * height, width - 1, min(height, 2)),
            )

    def _marks(self, canvas: Canvas, first: date, last: date, cursor: date) -> Iterator[tuple[date, Canvas]]:
        room, weeks = canvas.width - LABEL_WIDTH, (_monday(last) - _monday(first)).days // 7 + 1
        step = min(max(room // weeks, 1), 3)
        start = max(_monday(first), min(_monday(last) - timedelta(weeks=room // step - 1), _monday(cursor)))
        top = max((canvas.height - 8) // 2, 0) + (canvas.height > 7)
        for row in range(0, 7, 2):
            canvas.spans(0, top + row, [label(WEEKDAYS[row])])
        free = 0
        for week in range(min(weeks, room // step)):
            monday, x = start + timedelta(weeks=week), LABEL_WIDTH + week * step
            if top and (monday + timedelta(6)).day <= 7 and free <= x <= canvas.width - 3:
                free = canvas.spans(x, top - 1, [label(f"{monday + timedelta(6):%b}")]) + 1
            for row in range(7):
                if first <= (day := monday + timedelta(row)) <= last:
                    yield day, canvas.part(x, top + row, 1, 1)

    def _click(self, day: date, again: bool, scene: Scene) -> None:
        self._cursor = day
        if again:
            self._open(scene)

    def _move(self, dx: int, dy: int, scene: Scene) -> None:
        *_, first, last, cursor = self._days(scene)
        moved = cursor + timedelta(dx + 7 * dy if self._is_page else 7 * dx + dy)
        self._cursor = min(max(moved, first), last)

    def _open(self, scene: Scene) -> None:
        book, days, *_, cursor = self._days(scene)
        if line := days.get(cursor):
            scene.actions.open(entries_modal(book, line, Source.TRADES, f"{cursor:%a %b %d, %Y}"))
        else:
            scene.actions.toast(f"Nothing is on record for {cursor:%b %d}.")

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        moves = (
            KeyBinding(names, "day", partial(self._move, *step), "←↑↓→" if step == (0, -1) else "")
            for names, step in DIRECTIONS.items()
        )
        return (*moves, KeyBinding("enter", "its trades", self._open))

    def element(self, scene: Scene) -> Element | None:
        book, days, *_, cursor = self._days(scene)
        line = days.get(cursor)
        return Element(f"{cursor:%b %d}", facts_of(line, book)) if line else None

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        book = self._scope.book(scene)
        return [line_fields(book, line) for line in book.days]


def _draw_day(place: Canvas, day: date, line: Line | None, unit: str) -> None:
    """Its number and its result; where the whole figure does not fit, a mark for its sign."""
    result, doubt = _result(line), "*" if line and not line.complete else ""
    name = f"{day:%b} 1" if day.day == 1 and place.height > 1 else f"{day.day:>2}"
    end = place.spans(0, 0, [Span(name, inks.TEXT if line else inks.LABEL), Span(doubt, inks.WARNING)])
    if result is not None:
        text, room = bare(result, unit, signed=True), place.width - (end + 1 if place.height == 1 else 0)
        figure = Span(text if len(text) <= room else _mark(result), gain_ink(result), BOLD if result else 0)
        place.line(place.height - 1, figure, align="right")
