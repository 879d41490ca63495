"""SOMA Trades."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.layout import Breakpoint, Columns, Rows, Slot
from app.panes.pane import Key, drawing
from app.panes.scene import Scene, Unavailable
from app.panes.specs import Modal, ScreenSpec, Window
from app.panes.tables import Column, Table
from app.panes.timelines import timeline
from app.screens.soma.curves import profit_chart
from app.screens.soma.ledger import trades
from app.screens.soma.marks import KIND_INKS, amount, feeling_spans, kind_word
from app.screens.soma.permit import permit_modal
from app.screens.soma.trade import trade_modal
from app.widgets.bars import Breakdown, Portion, stacked_bar
from app.widgets.chart import Chart
from app.widgets.numbers import gain
from golem import history
from golem.extension.soma import Trade

FRESH_SECONDS: Final = 6.0  # a new trade's time is lit this long


def _time(trade: Trade, scene: Scene) -> Span:
    if (left := trade.at + FRESH_SECONDS - scene.now) > 0:
        scene.again_in(left)
    return Span(scene.time(trade.at), inks.BONE if left > 0 else inks.LABEL)


def _assets(trade: Trade, _: Scene) -> list[Span]:
    side = f"{trade.side} " if trade.side in ("buy", "sell") else ""
    name = words.short_hash(trade.assets) if trade.assets.startswith("0x") else trade.assets
    return [Span(side, inks.LABEL), Span(name, inks.BRIGHT)]


def _result(trade: Trade, _: Scene) -> Span:
    if trade.pnl_usd is not None:
        return gain(trade.pnl_usd)
    return Span(words.word(trade.outcome), inks.ALARM if trade.outcome == "failed" else inks.LABEL)


def _of_kind(kind: str, trade: Trade) -> bool:
    return trade.kind == kind


class TradeLog(Table[Trade]):
    noun = "trade"
    empty = "It has made no trade yet."
    columns: Sequence[Column[Trade]] = (
        Column("Time", 12, _time),
        Column("Tick", 7, lambda t, _: Span(words.number(t.tick), inks.LABEL), align="right", spare=2),
        Column("Kind", 8, lambda t, _: kind_word(t.kind), grow=1, spare=1),
        Column("Assets", 15, _assets, grow=2),
        Column("Venue", 10, lambda t, _: t.venue or words.UNKNOWN, grow=1, spare=6),
        Column("Paid", 14, lambda t, _: amount(t.amount_in, t.asset_in, 4), align="right", grow=1, spare=1),
        Column("Got", 14, lambda t, _: amount(t.amount_out, t.asset_out, 4), align="right", grow=1, spare=4),
        Column("Gas", 7, lambda t, _: Span(words.money(t.gas_usd), inks.LABEL), align="right", spare=3),
        Column("Result", 9, _result, align="right"),
        Column("", 1, lambda t, _: feeling_spans(t.feeling)[0]),
        Column("Mood", 12, lambda t, _: words.word(t.feeling.emotion if t.feeling else None), spare=5),
        Column("Transaction", 11, lambda t, _: Span(words.short_hash(t.tx_hash), inks.LABEL), spare=7),
    )

    def items(self, scene: Scene) -> Sequence[Trade]:
        return trades(scene, self.limit)

    def id_of(self, item: Trade) -> Hashable:
        """The hash stays the same when the Golem's own account of a trade replaces ours."""
        return item.tx_hash or item.id

    def name_of(self, item: Trade) -> str:
        return f"{item.side or item.kind} {words.short_hash(item.assets, 6)}"

    def topic_of(self, item: Trade) -> str:
        return f"trade:{item.id}"

    def copy_of(self, item: Trade) -> str | None:
        return item.tx_hash

    def opens(self, item: Trade, scene: Scene) -> Modal:
        return trade_modal(item.id)

    def item_keys(self, item: Trade, scene: Scene) -> Sequence[Key]:
        return [Key("g", "permit", lambda s: s.desk.open(permit_modal(item.permit_id)))] * bool(
            item.permit_id
        )

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Trade], object]]:
        kinds = sorted({trade.kind for trade in self.items(scene)})
        return {
            "profits": lambda trade: (trade.pnl_usd or 0) > 0,
            "losses": lambda trade: (trade.pnl_usd or 0) < 0,
            **{kind: partial(_of_kind, kind) for kind in kinds},
        }

    def sorts(self) -> Mapping[str, Callable[[Trade], Any]]:
        return {
            "profit": lambda trade: -(trade.pnl_usd or 0),
            "loss": lambda trade: trade.pnl_usd or 0,
            "size": lambda trade: -(trade.value_usd or 0),
            "cost": lambda trade: -(trade.gas_usd or 0),
        }


def _listed(scene: Scene) -> Sequence[Trade]:
    """Those that the log's filter and search leave, newest first."""
    log = scene.pane("Log", TradeLog)
    if not (listed := log.shown(scene)):
        raise Unavailable("No trade to sum.")
    return sorted(listed, key=lambda trade: -trade.at) if log.sort else listed


def _profit(scene: Scene) -> Chart:
    listed = _listed(scene)
    # The Golem's own list is whole; ours lacks what it did while we did not hear.
    if not scene.extended and (page := scene.read(history.Trades()).value) and page.gaps:
        scene.footnote = (Span(f"{words.count(len(page.gaps), 'gap')} in our record", inks.WARNING),)
    return profit_chart(listed)


def _tally(canvas: Canvas, scene: Scene) -> None:
    listed = _listed(scene)
    results = [trade.pnl_usd for trade in listed if trade.pnl_usd is not None]
    wins, losses = sum(pnl > 0 for pnl in results), sum(pnl < 0 for pnl in results)
    total = gain(sum(results) if results else None)._replace(marks=BOLD)
    canvas.line(0, total, label(" from "), Span(words.count(len(listed), "trade")))
    gas = sum(trade.gas_usd or 0 for trade in listed)
    canvas.line(
        0 if canvas.height < 3 else 1,
        label("gas "),
        Span(words.money(gas)),
        align="right" if canvas.height < 3 else "left",
    )
    row = canvas.part(0, min(3, canvas.height - 1), None, 1)
    left, right = f"{wins} won ", f" {losses} lost"
    row.line(0, Span(left, inks.SUCCESS))
    row.line(0, Span(right, inks.ROSE_BRIGHT), align="right")
    between = row.part(len(left), 0, row.width - len(left) - len(right))
    stacked_bar(between, [(wins, inks.SUCCESS), (losses, inks.ROSE_DIM)], "━")
    kinds = Counter(trade.kind for trade in listed).most_common()
    portions = [Portion(kind, count, str(count), KIND_INKS.get(kind)) for kind, count in kinds]
    if canvas.height > 5:
        Breakdown(portions).draw(canvas.part(0, 5), scene)


_LOG: Final = Slot("Log", TradeLog, share=68, least=(60, 8), help="Every trade, the newest first.")
_TALLY_HELP: Final = "The sums of the trades that the log lists."
_NARROW: Final = Rows(Slot("Tally", drawing(_tally), rows=4, help=_TALLY_HELP), _LOG)

SCREEN: Final = ScreenSpec(
    Window.SOMA,
    2,
    "Trades",
    Rows(
        Columns(
            Slot("Realised Profit", timeline(_profit), share=66, help="It steps at each listed trade."),
            Slot("Tally", drawing(_tally), share=34, least=(32, 7), help=_TALLY_HELP),
            share=34,
        ),
        _LOG,
    ),
    layouts={Breakpoint.MINIMAL: _NARROW, Breakpoint.COMPACT: _NARROW},
    help="What it has traded. A trade leads to its permit, its tick, and the knowledge that it used.",
    focus="Log",
    has_data=lambda scene: scene.state.trades or scene.state.performance.trade_count_24h,
    hint="Lights up with its first trade.",
    news=lambda state: state.trades[-1].id if state.trades else None,
)
