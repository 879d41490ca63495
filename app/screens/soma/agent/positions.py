"""An agent's open positions, a row each."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable
from app.screens.soma.agent.figures import book, is_whole, profit, side_word, unit_of
from app.screens.soma.agent.position import distance, position_keys, position_modal
from app.screens.soma.agent.table import FigureColumn, FigureTable
from app.widgets.numbers import gain_ink
from golem.amounts import format_price
from golem.books.wording import bare
from golem.state import Position
from golem.view import Trading

NEAR: Final = 0.05  # a liquidation price within this share of the price is an alarm


def _price(price: Decimal | None, ink: Ink = inks.TEXT) -> list[Span]:
    return [] if price is None else [Span(format_price(price), ink)]


def _side(held: Position, _: Scene) -> list[Span]:
    spans = [side_word(held.side)] if held.side else []
    if held.leverage not in (None, 1):
        spans.append(
            Span(f"{' ' * len(spans)}{format_price(held.leverage).removesuffix('.00')}×", inks.BRIGHT)
        )
    return spans


def _size(held: Position, _: Scene) -> list[Span]:
    return [Span("unfilled", inks.WARNING)] if held.size == 0 else _price(held.size)


def _value(held: Position, scene: Scene) -> list[Span]:
    return [] if held.value is None else [Span(bare(held.value, unit_of(scene)))]


def _present(held: Position, scene: Scene) -> list[Span]:
    stale = scene.state.performance.prices_frozen_since is not None or not scene.live
    return _price(held.price, inks.ASH if stale else inks.BRIGHT)


def _pnl(held: Position, scene: Scene) -> list[Span]:
    if held.pnl is None:
        return []
    return [Span(bare(held.pnl, unit_of(scene), signed=True), gain_ink(float(held.pnl)))]


def _ratio(held: Position, _: Scene) -> list[Span]:
    ratio = held.pnl_ratio
    return [] if ratio is None else [Span(words.percent(ratio, 2, signed=True), gain_ink(ratio), BOLD)]


def _stop(held: Position, scene: Scene) -> list[Span]:
    if held.stop_price is not None and scene.trading is Trading.STOPPED:
        return [Span(f"{format_price(held.stop_price)} OFF", inks.ALARM, BOLD)]
    return _price(held.stop_price, inks.WARNING)


def _is_near_liquidation(held: Position) -> bool:
    away = distance(held, held.liquidation_price)
    return away is not None and abs(away) < NEAR


def _liquidation(held: Position, _: Scene) -> list[Span]:
    return _price(held.liquidation_price, inks.ALARM if _is_near_liquidation(held) else inks.TEXT)


def _age(held: Position, scene: Scene) -> list[Span]:
    if held.opened_at is None:
        return []
    age = scene.now - held.opened_at
    scene.every(1 if age < words.MINUTE else 10)
    return [Span(words.duration(age if age < words.MINUTE else age - age % words.MINUTE), inks.LABEL)]


class AgentPositions(FigureTable[Position]):
    noun = "position"

    def pairs(self, scene: Scene) -> Sequence[Sequence[FigureColumn[Position]]]:
        return (
            (
                FigureColumn("asset", lambda held, _: [Span(held.asset or "", inks.BRIGHT, BOLD)], "left"),
                FigureColumn("side", _side, "left", 2),
            ),
            (FigureColumn("size", _size, spare=8), FigureColumn("value", _value, spare=7)),
            (
                FigureColumn("entry", lambda held, _: _price(held.entry_price), spare=4),
                FigureColumn("price", _present, spare=3),
            ),
            (FigureColumn(f"P&L {unit_of(scene)}", _pnl, spare=1), FigureColumn("%", _ratio)),
            (FigureColumn("stop", _stop, spare=5), FigureColumn("liq.", _liquidation, spare=9)),
            (
                FigureColumn("age", _age, "left", 6),
                FigureColumn("tag", lambda held, _: [Span(held.tag or "", inks.LABEL)], "left", 10),
            ),
        )

    def items(self, scene: Scene) -> Sequence[Position]:
        performance = scene.state.performance
        scene.dated(performance.time_of("positions"))
        if positions := book(scene).positions:
            return positions
        if not is_whole(scene):
            raise Unavailable("Its positions could not be read.", "`bardo probe` names the fields.")
        if performance.positions is not None:
            halted = "It is halted, and opens none." if scene.trading is Trading.HALTED else ""
            raise Unavailable("Flat: it holds no position.", halted)
        if performance.at is None and scene.state.heard_at is not None:
            raise Unavailable("Its positions come with its first tick.")
        raise scene.unreported("its positions")

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        positions, total = self.items(scene), book(scene).unrealised
        if near := sum(map(_is_near_liquidation, positions)):
            scene.footnote = (Span(f"{near:,} near liquidation", inks.ALARM, BOLD),)
        elif total is not None and len(positions) > 1:
            scene.footnote = (profit(total, unit_of(scene)),)
        super().draw(canvas, scene)

    def name_of(self, item: Position) -> str:
        return item.asset or ""

    def record_of(self, item: Position) -> Mapping[str, object]:
        names = (
            "id asset side size entry_price price value pnl pnl_ratio leverage stop_price liquidation_price"
        )
        return {name: getattr(item, name) for name in (*names.split(), "opened_at", "tag")}

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        return [{**record, "unit": unit_of(scene)} for record in super().records(scene)]

    def opens(self, item: Position, scene: Scene) -> Modal:
        return position_modal(item.id or "")

    def item_keys(self, item: Position, scene: Scene) -> Sequence[KeyBinding]:
        return position_keys(item.id or "")

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Position], object]]:
        return {
            "gaining": lambda held: (held.pnl or 0) > 0,
            "losing": lambda held: (held.pnl or 0) < 0,
            "long": lambda held: held.side == "long",
            "short": lambda held: held.side == "short",
        }

    def sorts(self) -> Mapping[str, Callable[[Position], Any]]:
        return {
            "value": lambda held: -(held.value or 0),
            "profit": lambda held: -(held.pnl or 0),
            "age": lambda held: held.opened_at or float("inf"),
        }


class PortfolioPositions(AgentPositions):
    """The positions that the chart follows. It would rather scroll than leave a figure out."""

    shows_selection = True

    def may_stack(self, rows: int, canvas: Canvas) -> bool:
        return canvas.height >= 4
