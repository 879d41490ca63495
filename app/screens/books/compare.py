"""F3 on two Golems: their equity curves and their figures, side by side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from msgspec.structs import replace as changed

from app import words
from app.canvas.canvas import Canvas, label
from app.panes.comparison import Comparison, Pair, pairs_of
from app.panes.money import money_of
from app.panes.pane import Element, Modal, Scene
from app.screens.books.choice import Scope, asked
from app.screens.books.entries import golem_name
from app.screens.books.equity import equity_chart
from app.screens.fleet.wording import fleet_of, link_of
from golem.amounts import format_amount
from golem.books.queries import Book
from golem.books.wording import facts_of
from golem.view import GolemKey

SCOPE: Final = Scope(of_fleet=True)
LEAST_CHART_ROWS: Final = 5


def _book(key: GolemKey, scene: Scene) -> Book | None:
    """The book of its present money, in the unit of its NAV if there is one."""
    books = asked(scene, changed(SCOPE.question(scene), golems=(key,), by=None)).books
    listing = next((one for one in scene.roster if one.key == key), None)
    money = money_of(scene, listing) if listing else None
    return next((book for book in books if book.money is money), None)


def _facts(key: GolemKey, scene: Scene) -> dict[str, str]:
    book, facts = _book(key, scene), {}
    if member := next((one for one in fleet_of(scene).members if one.listing.key == key), None):
        worth, view = member.worth, member.view
        facts = {
            "link": link_of(member).text,
            "NAV": f"{format_amount(worth.amount, worth.unit)}, {scene.ago(worth.at)}"
            if worth
            else words.UNKNOWN,
        } | ({"phase": words.word(view.state.phase)} if view.state.phase else {})
    return (facts_of(book.total, book) if book else {}) | facts


class GolemComparison(Comparison):
    def __init__(self, keys: tuple[GolemKey, GolemKey]) -> None:
        super().__init__(Element(""), Element(""))
        self._keys = keys

    def items(self, scene: Scene) -> Sequence[Pair]:
        return pairs_of(*(_facts(key, scene) for key in self._keys))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        scene.dates_itself = True
        first, second = (golem_name(key, scene) for key in self._keys)
        self.names, books = (first, second), [_book(key, scene) for key in self._keys]
        rows = max(canvas.height - self.header_height - len(self.items(scene)), canvas.height // 3)
        rows = rows if rows >= LEAST_CHART_ROWS else 0
        times = [at for book in books if book for at in book.equity.times]
        half = canvas.width // 2
        for place, book in enumerate(books if rows else ()):
            part = canvas.part(place * (half + 1), 0, half - 1, rows)
            part.line(0, label(f"{self.names[place]}, {book.title}" if book else self.names[place]))
            if book:
                replace(equity_chart(book), x_span=(min(times), max(times))).draw(part.part(0, 1), scene)
            else:
                part.line(rows // 2, label("Nothing is on record."), align="centre")
        scene.footnote = (label(SCOPE.choice(scene).period(scene).title),)
        super().draw(canvas.part(0, rows), scene)


def golem_comparison(first: GolemKey, second: GolemKey) -> Modal:
    modal = Modal.of("Compare", lambda: GolemComparison((first, second)), buttons=SCOPE.keys()[:3])
    return replace(modal, ageless=True)
