"""The table of the books: a line for each period, Golem or name."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.text import width_of
from app.panes.pane import Element, Modal, Scene
from app.panes.tables import Column, Table
from app.screens.books.choice import Scope, unit_note
from app.screens.books.entries import entries_modal, golem_name
from app.widgets.bars import signed_bar
from app.widgets.numbers import gain_ink
from golem.books import wording
from golem.books.export import line_fields
from golem.books.queries import Book, By, Line

MAX_NAME_WIDTH = 22


class Lines(Table[Line]):
    noun = "line"
    empty = "No trade has such a name in this period."

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self._scope, self._by = scope, By.DAY
        self._book: Book | None = None
        self._lines: Sequence[Line] = ()

    def items(self, scene: Scene) -> Sequence[Line]:
        book, by = self._scope.book(scene, any_lines=False), self._scope.choice(scene).by
        if book is not self._book:
            self._book, self._by, self._lines = book, by, book.lines[::-1] if by.period else book.lines
            self.columns, self._fitted = self._columns(book, scene), (-1, ())
        return self._lines

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        book = self._scope.book(scene, any_lines=False)
        by = self._scope.choice(scene).by
        more = [Span(f"{book.more:,} more in the total", inks.WARNING)] if book.more else []
        scene.footnote = (Span(f"by {wording.NOUNS.get(by, by)}", inks.ROSE), unit_note(book), *more)
        super().draw(canvas, scene)

    def _title(self, line: Line, scene: Scene) -> str:
        if self._by.period:
            first = line.first_day
            day = f"{first:%b %d}" if scene.now - line.since < 300 * words.DAY else line.key
            return {By.DAY: f"{first:%a} {day}", By.WEEK: f"from {day}", By.MONTH: f"{first:%b %Y}"}[self._by]
        if self._by is By.GOLEM:
            return golem_name(line.golems[0], scene) + (", earlier" if line.life else "")
        return words.short_hash(line.key) if line.key[:2] == "0x" else line.key or "none"

    def _columns(self, book: Book, scene: Scene) -> Sequence[Column[Line]]:
        largest = max((abs(float(line.result or 0)) for line in book.lines), default=0) or 1

        def name(line: Line, later: Scene) -> list[Span]:
            return [
                Span(self._title(line, later), inks.BRIGHT),
                Span("" if line.complete else " *", inks.WARNING),
            ]

        def bar(canvas: Canvas, line: Line, _: Scene) -> None:
            signed_bar(canvas, float(line.result or 0) / largest, gain_ink(line.result))

        columns: list[Column[Line]] = []
        for title, cells in wording.table_of(book, self._by).items():

            def cell(line: Line, _: Scene, title: str = title) -> Span:
                text = wording.COLUMNS[title](line, book.unit)
                ink = {
                    "profit": gain_ink(line.profit),
                    "closing": inks.BONE,
                    "unexplained": inks.WARNING,
                }.get(title)
                return (
                    Span(text, ink) if ink is not None and text != words.UNKNOWN else Span(text, inks.LABEL)
                )

            spare = len(wording.SPARE) - wording.SPARE.index(title) if title in wording.SPARE else 0
            columns.append(
                Column(title, max([len(title), *map(len, cells)]), cell, align="right", spare=spare)
            )
            if title == "profit":
                columns.append(Column("", 9, draw=bar, grow=1, spare=5))
        title = wording.NOUNS.get(self._by, self._by.value)
        width = max([len(title), *(width_of(self._title(line, scene)) + 2 for line in book.lines)])
        return [Column(title, min(width, MAX_NAME_WIDTH), name, grow=1), *columns]

    def id_of(self, item: Line) -> Hashable:
        return item.key, item.life, item.golems[0] if self._by is By.GOLEM else None

    def topic_of(self, item: Line) -> None:
        return None

    def record_of(self, item: Line) -> Mapping[str, object]:
        return line_fields(self._book, item) if self._book else {}

    def element(self, scene: Scene) -> Element | None:
        if (line := self.selected(scene)) is None or self._book is None:
            return None
        golem = line.golems[0] if self._by is By.GOLEM and not line.life else None
        return Element(self._title(line, scene), wording.facts_of(line, self._book), golem=golem)

    def sorts(self) -> Mapping[str, Callable[[Line], Any]]:
        return {
            "profit": lambda line: -(line.result or 0),
            "loss": lambda line: line.result or 0,
            "trades": lambda line: -line.tally.trades,
        }

    def opens(self, item: Line, scene: Scene) -> Modal | None:
        title = self._title(item, scene)
        return entries_modal(self._book, item, wording.Source.TRADES, title, self._by) if self._book else None
