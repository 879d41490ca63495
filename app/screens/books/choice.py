"""Which period, grouping and book a viewer has chosen, and the report that answers it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import Final, NamedTuple, TypeVar

from app import words
from app.canvas import inks
from app.canvas.canvas import Span
from app.panes.pane import KeyBinding, Scene, Unavailable
from golem.books.queries import Book, Books, By, Report
from golem.queries import Query
from golem.times import day_bounds, day_of

T = TypeVar("T")

PERIODS: Final = ("30 days", "month", "week", "day", "year", "all time")
_MONTHS: Final = {"month": 1, "year": 12}
_DAYS: Final = {"30 days": 30, "week": 7, "day": 1}
MAX_STEPS_BACK: Final = 1000


class Period(NamedTuple):
    title: str
    first: date | None
    last: date  # it may be still to come

    @classmethod
    def of(cls, kind: str, back: int, today: date) -> "Period":
        """The period of that kind which holds today, or the one so many `back`."""
        if size := _MONTHS.get(kind):
            number = ((today.year * 12 + today.month - 1) // size - back) * size
            first, after = (date(one // 12, one % 12 + 1, 1) for one in (number, number + size))
            return cls(f"{first:%B %Y}" if size == 1 else str(first.year), first, after - timedelta(1))
        if size := _DAYS.get(kind):
            last = today + timedelta((6 - today.weekday() if kind == "week" else 0) - back * size)
            first = last - timedelta(size - 1)
            present = {"30 days": "Last 30 days", "week": "This week", "day": "Today"}[kind]
            past = f"{last:%a %b %d, %Y}" if size == 1 else f"{first:%b %d} to {last:%b %d, %Y}"
            return cls(past if back else present, first, last)
        return cls("All time", None, today)


@dataclass
class Choice:
    by: By
    kind: str = PERIODS[0]
    back: int = 0
    book: str = ""  # its title; the first book if there is none of that name
    last: tuple[Books, Report] | None = None

    def period(self, scene: Scene) -> Period:
        return Period.of(self.kind, self.back, day_of(scene.now, scene.zone))


def asked(scene: Scene, question: Query[T]) -> T:
    """The books' answer. It comes from our own record, so the selected Golem's link says nothing of it."""
    answer = scene.watch(("books", question), partial(scene.host.books, question))
    if answer.value is None:
        raise Unavailable(
            "Could not read the books." if answer.error else "Reading the books…", answer.error or ""
        )
    if answer.error:
        scene.dated(answer.at)
    return answer.value


@dataclass(frozen=True)
class Scope:
    """The books of the fleet, or of the selected Golem."""

    of_fleet: bool

    @property
    def groupings(self) -> Sequence[By]:
        of_golems = (By.GOLEM, By.TAG) if self.of_fleet else ()
        return (By.DAY, By.WEEK, By.MONTH, *of_golems, By.ASSET, By.REASON, By.ENTRY)

    def choice(self, scene: Scene) -> Choice:
        first = By.GOLEM if self.of_fleet else By.DAY
        return scene.lasting(f"books of {'all' if self.of_fleet else 'one'}", lambda: Choice(first))

    def question(self, scene: Scene) -> Books:
        choice = self.choice(scene)
        period = choice.period(scene)
        scene.every(words.MINUTE)  # for midnight
        return Books(
            golems=None if self.of_fleet else (scene.golem.key,),
            since=day_bounds(period.first, scene.zone)[0] if period.first else None,
            until=day_bounds(period.last, scene.zone)[1] if choice.back else None,
            zone=scene.zone,
            by=choice.by,
            fine=True,
            curves=True,
        )

    def report(self, scene: Scene, *, any_lines: bool = True) -> Report:
        """With `any_lines`, the last report stands while the same one by another grouping is read."""
        choice, question = self.choice(scene), self.question(scene)
        scene.dates_itself = scene.dates_itself or self.of_fleet
        try:
            choice.last = (question, asked(scene, question))
        except Unavailable:
            if not (any_lines and choice.last and _but_for_lines(choice.last[0]) == _but_for_lines(question)):
                raise
        return choice.last[1]

    def book(self, scene: Scene, *, any_lines: bool = True) -> Book:
        choice, books = self.choice(scene), self.report(scene, any_lines=any_lines).books
        if not books:
            raise Unavailable(
                f"{choice.period(scene).title}: nothing is on record.", "p chooses another period."
            )
        return next((book for book in books if book.title == choice.book), books[0])

    def keys(self) -> Sequence[KeyBinding]:
        return (
            KeyBinding("p", "period", self._next_period),
            KeyBinding("-", "earlier", partial(self._step, 1)),
            KeyBinding("= +", "later", partial(self._step, -1), "="),
            KeyBinding("b", "by", self._next_grouping),
            KeyBinding("u", "unit", self._next_book),
        )

    def _next_period(self, scene: Scene) -> None:
        choice = self.choice(scene)
        choice.kind, choice.back = _after(choice.kind, PERIODS), 0

    def _step(self, steps: int, scene: Scene) -> None:
        choice = self.choice(scene)
        if choice.period(scene).first:
            choice.back = min(max(choice.back + steps, 0), MAX_STEPS_BACK if choice.kind != "year" else 50)

    def _next_grouping(self, scene: Scene) -> None:
        choice = self.choice(scene)
        choice.by = _after(choice.by, self.groupings)

    def _next_book(self, scene: Scene) -> None:
        choice = self.choice(scene)
        titles = [book.title for book in choice.last[1].books] if choice.last else []
        if len(titles) > 1:
            choice.book = _after(choice.book if choice.book in titles else titles[0], titles)
        else:
            scene.actions.toast("There is no other unit or kind of money in this period.")


def _after(current: T, order: Sequence[T]) -> T:
    return order[(order.index(current) + 1) % len(order)]


def _but_for_lines(question: Books) -> tuple[object, ...]:
    return question.golems, question.since, question.until, question.zone


def unit_note(book: Book) -> Span:
    return Span(book.title, inks.COOL if book.money.label else inks.LABEL)
