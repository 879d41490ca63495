"""The period's figures: the profit with its reconciliation, and the ratios and costs."""

from collections.abc import Hashable, Mapping, Sequence

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene
from app.screens.books.choice import Scope, unit_note
from app.screens.books.entries import entries_modal
from app.screens.books.rolling import rolling_profits
from app.widgets.numbers import BIG_ROWS, big_number, big_width, gain_ink
from golem.books import wording
from golem.books.export import line_fields
from golem.books.queries import Book
from golem.books.wording import Figure, bare


class _FigureList(ListPane[Figure]):
    noun = "figure"

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self.scope = scope

    def draw_item(self, canvas: Canvas, item: Figure, scene: Scene) -> None:
        is_nav = item.name.endswith("ing NAV")
        ink = inks.BONE if is_nav else gain_ink(item.gain) if item.gain else inks.BRIGHT
        if item.name == "unexplained" and item.text.strip("$0.—"):
            ink = inks.WARNING
        canvas.part(width=canvas.width - len(item.text) - 1).line(
            0, Span(item.name, inks.TEXT if is_nav else inks.LABEL)
        )
        canvas.line(0, Span(item.text, ink), align="right")

    def id_of(self, item: Figure) -> Hashable:
        return item.name

    def name_of(self, item: Figure) -> str:
        return item.name

    def topic_of(self, item: Figure) -> None:
        return None

    def record_of(self, item: Figure) -> Mapping[str, object]:
        return {item.name: item.text}

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        book = self.scope.book(scene)
        return [{"since": book.total.since, "until": book.total.until, **line_fields(book, book.total)}]

    def opens(self, item: Figure, scene: Scene) -> Modal:
        book = self.scope.book(scene)
        return entries_modal(
            book,
            item.line or book.total,
            item.source,
            item.name if item.line else self.scope.choice(scene).period(scene).title,
        )


class Reconciliation(_FigureList):
    def items(self, scene: Scene) -> Sequence[Figure]:
        book = self.scope.book(scene)
        return wording.reconciliation(book.total, book.unit)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        report, book = self.scope.report(scene), self.scope.book(scene)
        total, rows = book.total, len(self.items(scene))
        who = label(f" · {words.count(len(total.golems), 'Golem')}" if self.scope.of_fleet else "")
        canvas.line(0, Span(self.scope.choice(scene).period(scene).title, inks.BONE, BOLD), who)
        y = 1 + _draw_result(canvas.part(0, 1, None, canvas.height - rows - 1), book)
        if canvas.height - y > rows:
            canvas.rule(y)
            y += 1
        notes = [f"{words.count(len(report.doubles), 'double')} counted once"] if report.doubles else []
        notes += [f"only since {scene.date(report.since)}"] if report.cut else []
        scene.footnote = (
            *(() if total.complete else (Span("incomplete", inks.WARNING),)),
            *(
                [Span(f"{report.books.index(book) + 1} of {len(report.books)} books", inks.ROSE)]
                if len(report.books) > 1
                else []
            ),
            *(Span(note, inks.LABEL) for note in notes),
        )
        super().draw(canvas.part(0, y, None, rows + bool(self.search.text or self.typing)), scene)
        if total.doubts and canvas.height - y - rows > 2:
            said = "; ".join(doubt.words for doubt in total.doubts)
            canvas.part(2, y + rows + 1).prose(0, f"Incomplete: {said}.", inks.LABEL)


def _draw_result(canvas: Canvas, book: Book) -> int:
    """Draws the profit, large where there is room, and returns the rows that it took."""
    result = wording.shown(book.total.result, book.total)
    text, ink = bare(result, book.unit, signed=True), gain_ink(result)
    kind = "NAV change" if book.total.profit is None and result is not None else ""
    notes = [
        Span(kind or (book.granted_by and f"{book.granted_by}'s"), inks.LABEL),
        Span(book.money.label, inks.COOL),
        Span(book.unit, inks.BONE),
    ]
    end = big_width(text) + 1
    if canvas.height < BIG_ROWS or end + max(len(note.text) for note in notes) > canvas.width:
        canvas.line(0, Span(text, ink, BOLD), Span(" "), unit_note(book), label(f" {kind}"))
        return 1
    big_number(canvas.part(height=BIG_ROWS), text, lambda _: ink, "left")
    for y, note in enumerate(notes):
        canvas.spans(end, y, [note])
    return BIG_ROWS


class Figures(_FigureList):
    def items(self, scene: Scene) -> Sequence[Figure]:
        book = self.scope.book(scene)
        figures = [*wording.ratios(book.total, book.unit), *wording.costs(book.total, book.unit)]
        return figures if self.scope.of_fleet else [*figures, *_beside_its_own(scene)]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if (hidden := len(self.items(scene)) - canvas.height) > 0 and not scene.locked:
            scene.footnote = (Span(f"↓ {hidden} more", inks.ROSE),)
        super().draw(canvas, scene)


def _beside_its_own(scene: Scene) -> list[Figure]:
    """Each figure that the Golem sends, and ours for the same time."""
    performance, figures = scene.state.performance, []
    unit = performance.worth.unit if performance.worth else ""
    profits = rolling_profits(scene) if performance.pnl_24h is not None else []
    for name, own, ours in profits:
        if own is not None and ours:
            figures += [
                Figure(f"{name}, its own", bare(own, unit, signed=True), line=ours.line),
                Figure(f"{name}, {ours.label}", bare(ours.amount, unit, signed=True), line=ours.line),
            ]
    if profits and (month := profits[-1].ours):
        fall = month.line.drawdown
        ratios = {
            "30d won": (performance.win_rate_30d, month.line.tally.win_rate),
            "30d fall": (performance.max_drawdown_30d, fall and fall.ratio),
        }
        for name, (stated, found) in ratios.items():
            if stated is not None and found is not None:
                figures += [
                    Figure(f"{name}, its own", words.percent(stated, 1), line=month.line),
                    Figure(f"{name}, {month.label}", words.percent(found, 1), line=month.line),
                ]
    return figures
