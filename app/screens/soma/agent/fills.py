"""An agent's latest trades, newest first."""

from collections.abc import Sequence

from app.canvas import inks
from app.canvas.canvas import Span
from app.canvas.cells import BOLD
from app.panes.pane import Modal, Scene, Unavailable
from app.screens.soma.agent.figures import profit, side_word
from app.screens.soma.agent.table import FigureColumn, FigureTable
from golem.amounts import format_price
from golem.history import MAX_PAGE_ROWS, LogPage, Trades
from golem.state import Trade


def _side_and_asset(trade: Trade, _: Scene) -> list[Span]:
    if trade.kind == "liquidation":
        return [Span("LIQUIDATED", inks.ALARM, BOLD)]
    return [side_word(trade.side or trade.kind)]


def _result(trade: Trade, _: Scene) -> list[Span]:
    if trade.pnl is None:
        return [Span({"opens": "entry", "reduces": "exit"}.get(trade.effect or "", ""), inks.LABEL)]
    return [profit(trade.pnl, trade.unit)]


_FIELDS: Sequence[Sequence[FigureColumn[Trade]]] = [
    [field]
    for field in (
        FigureColumn[Trade]("time", lambda trade, scene: [Span(scene.time(trade.at), inks.LABEL)], "left", 2),
        FigureColumn("side", _side_and_asset, "left", 1),
        FigureColumn[Trade]("asset", lambda trade, _: [Span(trade.asset or "", inks.BRIGHT)], "left"),
        FigureColumn[Trade](
            "size", lambda trade, _: [Span(format_price(trade.amount))] if trade.amount else [], spare=5
        ),
        FigureColumn[Trade](
            "price", lambda trade, _: [Span(format_price(trade.price))] if trade.price else [], spare=3
        ),
        FigureColumn("result", _result),
        FigureColumn[Trade]("why", lambda trade, _: [Span(trade.reason or "", inks.LABEL)], "left", 4),
    )
]


class LatestTrades(FigureTable[Trade]):
    noun = "trade"
    empty = "No trade yet."
    _rows: LogPage[Trade] | None = None  # kept while a longer page loads

    def pairs(self, scene: Scene) -> Sequence[Sequence[FigureColumn[Trade]]]:
        return _FIELDS

    def items(self, scene: Scene) -> Sequence[Trade]:
        answer = scene.read(Trades(limit=min(self.limit, MAX_PAGE_ROWS)))
        self._rows = answer.value or self._rows
        if self._rows is None:
            raise Unavailable(
                "Could not read its trades." if answer.error else "Reading…", answer.error or ""
            )
        return self._rows.items

    def count(self, items: Sequence[Trade], scene: Scene) -> int:
        return self._rows.total if self._rows and items is self._rows.items else len(items)

    def begin_search(self) -> bool:
        """Leaves searching to Trades: this pane holds only the latest, and would miss the rest."""
        return False

    def opens(self, item: Trade, scene: Scene) -> Modal | None:
        return scene.actions.modal_for("trade", item.id)
