"""The list of trades. The store filters, searches and sorts it, so each of those covers the whole record."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace as changed
from typing import Any, Final

from msgspec.structs import replace

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.text import width_of
from app.panes.pane import KeyBinding, Modal, Scene
from app.panes.tables import Column, Table
from app.screens.soma.formatting import dim, feeling_spans, kind_word
from app.screens.soma.permit import permit_modal
from app.screens.soma.trade import is_fill, trade_modal
from app.widgets.numbers import gain
from golem.amounts import format_amount, format_price
from golem.extension.values import Feeling
from golem.history import MAX_PAGE_ROWS, LogPage, Sort, Trades
from golem.ledger.export import trade_facts
from golem.ledger.queries import Grouping, TradeTotals
from golem.state import Trade

FRESH_SECONDS: Final = 6.0  # a new trade's time is lit this long
_SORTS: Final = {
    "profit": Sort.AMOUNT,
    "loss": Sort.LOSS,
    "size": Sort.SIZE,
    "cost": Sort.COST,
    "oldest": Sort.OLDEST,
}

Fields = Mapping[str, Any]  # of `Trades`


def _time(trade: Trade, scene: Scene) -> Span:
    if fresh := 0 < (left := trade.our_time + FRESH_SECONDS - scene.now) <= FRESH_SECONDS + 1:
        scene.again_in(left)
    old = scene.now - trade.at > 300 * words.DAY
    text = words.moment(trade.at, scene.zone, "%Y-%m-%d") if old else scene.time(trade.at)
    return Span(text, inks.BONE if fresh else inks.LABEL)


def _assets(trade: Trade, _: Scene) -> list[Span]:
    side = f"{trade.side} " if trade.side in ("buy", "sell") else ""
    name = trade.asset or ""
    return [Span(side, inks.LABEL), Span(words.short_hash(name) if name[:2] == "0x" else name, inks.BRIGHT)]


def _side_and_asset(trade: Trade, _: Scene) -> list[Span]:
    """What a trade did. A future's `ETH/USDT:USDT` drops what it is settled in."""
    side = Span(f"{trade.side or trade.kind:<4} ", inks.COOL if trade.opens else inks.LABEL)
    return [side, Span((trade.asset or "").partition(":")[0], inks.BRIGHT)]


def _position(trade: Trade, _: Scene) -> Span:
    verb = {"opens": "open", "reduces": "close" if trade.closes else "reduce"}.get(trade.effect or "")
    times = f"{format_price(trade.leverage)}x" if trade.leverage not in (None, 1) else None
    return Span(" ".join(filter(None, (verb, trade.position_side, times))), inks.LABEL)


def _reason(trade: Trade, _: Scene) -> Span:
    if trade.kind == "liquidation":
        return Span("LIQUIDATED", inks.ALARM)
    return Span(trade.reason or "", inks.LABEL if trade.opens else inks.TEXT)


def _result(trade: Trade, _: Scene) -> Span:
    if trade.pnl is not None:
        return gain(trade.pnl, trade.unit)
    if trade.effect == "opens":
        return dim("entry")
    return Span(words.word(trade.outcome), inks.ALARM if trade.outcome == "failed" else inks.LABEL)


def _held(trade: Trade, _: Scene) -> str:
    return "" if trade.held_seconds is None else words.duration(trade.held_seconds)


def _eye(trade: Trade, _: Scene) -> Span:
    return feeling_spans(Feeling(emotion=trade.emotion) if trade.emotion else None)[0]


def _figure(title: str, cell: Callable[[Trade, Scene], str | Span], spare: int = 0) -> Column[Trade]:
    """A column that widens to its figures, which are never cut."""
    return Column(title, len(title), cell, align="right", spare=spare)


_SWAP_COLUMNS: Final[Sequence[Column[Trade]]] = (
    Column("Time", 12, _time),
    Column("Tick", 7, lambda t, _: Span(words.number(t.tick), inks.LABEL), align="right", spare=3),
    Column("Kind", 8, lambda t, _: kind_word(t.kind), grow=1, spare=2),
    Column("Assets", 15, _assets, grow=2),
    Column("Venue", 10, lambda t, _: t.venue or words.UNKNOWN, grow=1, spare=6),
    _figure("Paid", lambda t, _: format_price(t.amount_in, t.asset_in, figures=4), 1),
    _figure("Got", lambda t, _: format_price(t.amount_out, t.asset_out, figures=4), 4),
    _figure("Gas", lambda t, _: Span(format_amount(t.gas, t.unit), inks.LABEL), 4),
    _figure("Result", _result),
    Column("", 1, _eye),
    Column("Mood", 12, lambda t, _: words.word(t.emotion), spare=5),
    Column("Transaction", 11, lambda t, _: Span(words.short_hash(t.tx_hash), inks.LABEL), spare=7),
)
_FILL_COLUMNS: Final[Sequence[Column[Trade]]] = (
    Column("Time", 12, _time),
    Column("Trade", 14, _side_and_asset, grow=1),
    Column("Position", 16, _position, spare=4),
    _figure("Amount", lambda t, _: format_price(t.amount), 5),
    _figure("Price", lambda t, _: format_price(t.price), 3),
    _figure("Value", lambda t, _: format_amount(t.value, t.unit), 8),
    _figure("Fee", lambda t, _: Span(format_amount(t.fee, t.unit), inks.LABEL), 6),
    _figure("Result", _result),
    _figure("Held", _held, 2),
    Column("Reason", 11, _reason, grow=2, spare=1),
    Column("Tag", 10, lambda t, _: Span(t.position_tag or "", inks.LABEL), grow=1, spare=7),
)


class TradeLog(Table[Trade]):
    noun = "trade"
    empty = "It has made no trade yet."

    def __init__(self) -> None:
        super().__init__()
        self.narrowings: dict[
            str, tuple[str, Fields]
        ] = {}  # by the pane that chose each: its name and fields
        self._filters: dict[str, Fields] = {}
        self._answer: LogPage[Trade] | None = None
        self._asked = Trades()
        self._widths: dict[str, int] = {}

    def selection(self, *, without: str = "") -> Trades:
        """Every trade that the filter, the search and the other panes leave, listed or not."""
        fields = dict(self._filters.get(self.filter, {}))
        for pane, (_, more) in self.narrowings.items():
            fields |= {} if pane == without else more
        return Trades(search=" ".join(self.search.text.split()), **fields)

    def selection_names(self) -> list[str]:
        search = self.search.text.strip()
        names = (self.filter, search and f"“{search}”", *(name for name, _ in self.narrowings.values()))
        return [name for name in names if name]

    def shown(self, scene: Scene) -> Sequence[Trade]:
        order = replace(self.selection(), sort=_SORTS.get(self.sort, Sort.NEWEST))
        if order != self._asked:
            self._asked, self._paused = order, None
        return self.items(scene) if self._paused is None else self._paused

    def items(self, scene: Scene) -> Sequence[Trade]:
        answer = scene.read(replace(self._asked, limit=min(self.limit, MAX_PAGE_ROWS)))
        # While another page loads, the last stays, and with it the selection.
        self._answer = answer.value or self._answer
        if self._answer is None:
            raise scene.lacking(answer, "its trades")
        return self._answer.items

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        items = self.shown(scene)
        index = self._find(items) if items else 0
        self._fit(items[max(index - canvas.height, 0) : index + canvas.height], scene)
        notes = [Span(f"only {name}", inks.ROSE) for name, _ in self.narrowings.values()]
        if self._answer and self._answer.total > len(items):
            notes.append(dim(f"first {len(items):,} of {self._answer.total:,}"))
        scene.footnote = tuple(notes)
        if self.narrowings and not items:
            canvas.line(canvas.height // 2, dim("No trade matches."), align="centre")
        else:
            super().draw(canvas, scene)

    def _fit(self, trades: Sequence[Trade], scene: Scene) -> None:
        fills = 2 * sum(map(is_fill, trades)) > len(trades)
        columns = list(_FILL_COLUMNS if fills else _SWAP_COLUMNS)
        for place, column in enumerate(columns):
            if column.align == "right" and column.cell:
                cells = (column.cell(trade, scene) for trade in trades)
                widths = (width_of(cell.text if isinstance(cell, Span) else str(cell)) for cell in cells)
                self._widths[column.title] = max(self._widths.get(column.title, column.width), *widths, 0)
                columns[place] = changed(column, width=self._widths[column.title])
        if columns != self.columns:
            self.columns, self._fitted = columns, (-1, ())

    def id_of(self, item: Trade) -> Hashable:
        return item.id

    def name_of(self, item: Trade) -> str:
        return f"{item.side or item.kind} {words.short_hash(item.asset, 6)}"

    def topic_of(self, item: Trade) -> str:
        return f"trade:{item.report_id or item.id}"

    def record_of(self, item: Trade) -> Mapping[str, object]:
        return trade_facts(item)

    def copy_of(self, item: Trade) -> str | None:
        return item.tx_hash or item.fill_id

    def opens(self, item: Trade, scene: Scene) -> Modal:
        earlier = item if self._asked.lives == "earlier" else None  # its id may since have been used again
        return trade_modal(item.report_id or item.id, fill=is_fill(item), known=earlier)

    def item_keys(self, item: Trade, scene: Scene) -> Sequence[KeyBinding]:
        permit_id = item.permit_id
        return (
            [KeyBinding("g", "permit", lambda s: s.actions.open(permit_modal(permit_id)))]
            if permit_id
            else []
        )

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        widen = [KeyBinding("x", "all trades", lambda _: self.narrowings.clear())]
        return [*super().keys(scene), *(widen if self.narrowings and not self.typing else ())]

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Trade], object]]:
        self._filters |= {"profits": {"result": "profit"}, "losses": {"result": "loss"}}
        if sums := scene.read(TradeTotals(by=Grouping.KIND)).value:
            kinds, units = sorted({line.key for line in sums.lines}), [line.unit for line in sums.totals]
            if "fill" in kinds:
                self._filters["closed"] = {"result": "any"}
            self._filters |= {kind: {"category": kind} for kind in kinds if kind != "fill"}
            self._filters |= {f"in {unit or 'no unit'}": {"unit": unit} for unit in units if len(units) > 1}
            self._filters |= {"earlier lives": {"lives": "earlier"}} if sums.other_lives else {}
        return dict.fromkeys(self._filters, bool)  # the store applies them

    def sorts(self) -> Mapping[str, Callable[[Trade], Any]]:
        return dict.fromkeys(_SORTS, bool)
