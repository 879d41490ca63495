"""The trades or the payments behind a figure of the books."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Final

from msgspec.structs import asdict, replace

from app import words
from app.canvas import inks
from app.canvas.canvas import Span, label
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable
from app.panes.tables import Column, Table
from app.screens.books.choice import asked, unit_note
from app.screens.fleet.wording import name_of
from app.screens.soma.trade import is_fill, trade_modal
from app.widgets.numbers import gain_ink
from golem.amounts import format_price
from golem.books.queries import Behind, Book, By, Entries, Line, Payment
from golem.books.wording import Source, bare
from golem.history import MAX_PAGE_ROWS, Sort, Trades
from golem.ledger.export import trade_facts
from golem.state import Trade
from golem.view import GolemKey

Item = tuple[GolemKey, Trade | Payment]

_SELECTIONS: Final[dict[Source, tuple[str, dict[str, Any]]]] = {
    Source.TRADES: ("Trades", {}),
    Source.RESULTS: ("Trades with a result", {"result": "any"}),
    Source.WINS: ("Profits", {"result": "profit", "sort": Sort.AMOUNT}),
    Source.LOSSES: ("Losses", {"result": "loss", "sort": Sort.LOSS}),
    Source.PAYMENTS: ("Payments", {}),
}
_SORTS: Final = {"profit": Sort.AMOUNT, "loss": Sort.LOSS, "oldest": Sort.OLDEST}


def golem_name(key: GolemKey, scene: Scene) -> str:
    return next((name_of(one, scene) for one in scene.roster if one.key == key), words.UNKNOWN)


def _what(one: Trade | Payment) -> list[Span]:
    if isinstance(one, Payment):
        return [Span("paid in" if one.amount > 0 else "paid out", inks.BRIGHT)]
    name = one.asset or ""
    name = words.short_hash(name) if name[:2] == "0x" else name.partition(":")[0]
    return [Span(f"{one.side or one.kind:<4} ", inks.LABEL), Span(name, inks.BRIGHT)]


def _why(one: Trade | Payment) -> Span:
    if isinstance(one, Trade):
        return Span(one.reason or "", inks.LABEL)
    return label("; ".join(filter(None, (one.note, one.author and f"declared by {one.author}"))))


class EntryList(Table[Item]):
    noun = "entry"
    empty = "Nothing of the kind is on record for this period."

    def __init__(self, question: Behind, book: Book) -> None:
        super().__init__()
        self._question, self._book = question, book
        self._last: tuple[Entries, Sequence[Item]] | None = None

        def figure(item: Item, _: Scene) -> Span:
            one = item[1]
            if isinstance(one, Payment):
                return Span(bare(one.amount, book.unit, signed=True))
            return Span("" if one.pnl is None else bare(one.pnl, book.unit, signed=True), gain_ink(one.pnl))

        def of_trade(name: str) -> Column[Item]:
            def cell(item: Item, _: Scene) -> Span:
                amount = getattr(item[1], name)
                return label(
                    ""
                    if amount is None
                    else format_price(amount)
                    if name == "price"
                    else bare(amount, book.unit)
                )

            return Column(name, 10, cell, align="right", spare=len(name))

        self.columns = (
            Column("time", 12, lambda item, scene: label(scene.time(item[1].at))),
            *(
                [Column[Item]("golem", 10, lambda item, scene: golem_name(item[0], scene), grow=1)]
                if len(question.golems) > 1
                else []
            ),
            Column("what", 18, lambda item, _: _what(item[1]), grow=1),
            *(() if question.payments else map(of_trade, ("price", "value", "fee"))),
            Column("amount" if question.payments else "result", 12, figure, align="right"),
            Column("why", 11, lambda item, _: _why(item[1]), grow=3, spare=1),
        )

    def items(self, scene: Scene) -> Sequence[Item]:
        log = self._question.log
        log = replace(log, limit=min(self.limit, MAX_PAGE_ROWS), sort=_SORTS.get(self.sort, log.sort))
        scene.dates_itself = True
        try:
            found = asked(scene, replace(self._question, log=log))
            if self._last is None or found is not self._last[0]:
                self._last = (found, (*found.trades, *found.payments))
        except Unavailable:
            if self._last is None:
                raise
        more = [label(f"the first {len(self._last[1]):,}")] if self._last[0].more else []
        scene.footnote = (unit_note(self._book), *more)
        return self._last[1]

    def sorts(self) -> Mapping[str, Any]:
        return {} if self._question.payments else dict.fromkeys(_SORTS, bool)  # the store applies them

    def id_of(self, item: Item) -> Hashable:
        return item[0], item[1].life, item[1].id

    def name_of(self, item: Item) -> str:
        return "".join(span.text for span in _what(item[1]))

    def topic_of(self, item: Item) -> None:
        return None

    def record_of(self, item: Item) -> Mapping[str, object]:
        return trade_facts(item[1]) if isinstance(item[1], Trade) else asdict(item[1])

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        source = {"simulated": self._book.money == "simulated", "paper": self._book.money == "paper"}
        return [
            {"golem": golem_name(item[0], scene), **source, **self.record_of(item)}
            for item in self.shown(scene)
        ]

    def item_keys(self, item: Item, scene: Scene) -> Sequence[KeyBinding]:
        key, trade = item
        if not isinstance(trade, Trade):
            return ()

        def show(later: Scene) -> None:
            if key != later.golem.key:
                later.actions.select(key)
            later.actions.open(trade_modal(trade.report_id or trade.id, fill=is_fill(trade), known=trade))

        return [KeyBinding("enter", "open", show)]


def entries_modal(book: Book, line: Line, source: Source, name: str, by: By | None = None) -> Modal:
    """`name` says which line it is, and `by` what its key is, unless that is a period."""
    title, fields = _SELECTIONS[source]
    named: dict[str, Any] = {by.facet.value: line.key} if by and by.facet else {}
    question = Behind(
        golems=line.golems,
        money=book.money,
        unit=book.unit,
        log=Trades(since=line.since, until=line.until, **fields | named),
        life=line.life if by is By.GOLEM else None,
        payments=source is Source.PAYMENTS,
    )
    return Modal.of(f"{title}: {name}", lambda: EntryList(question, book))
