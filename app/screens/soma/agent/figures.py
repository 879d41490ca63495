"""An agent's figures as its panes read and write them."""

from decimal import Decimal

from app.canvas import inks
from app.canvas.canvas import Span
from app.panes.pane import Scene
from app.widgets.numbers import gain_ink
from golem import left_out
from golem.amounts import format_amount
from golem.holdings import OpenPositions, open_positions_of


def unit_of(scene: Scene) -> str:
    worth = scene.state.performance.worth
    return worth.unit if worth else ""


def is_whole(scene: Scene) -> bool:
    """Whether the snapshot's positions came with none cut or unreadable."""
    return not left_out.under(scene.state.left_out, "performance.positions")


def book(scene: Scene) -> OpenPositions:
    """The open positions: the same object until the snapshot changes."""
    performance, whole = scene.state.performance, is_whole(scene)
    kept: list[tuple[object, bool, OpenPositions]] = scene.kept("book", list)
    if not kept or kept[0][0] is not performance or kept[0][1] != whole:
        kept[:] = [(performance, whole, open_positions_of(performance, whole=whole))]
    return kept[0][2]


def profit(amount: Decimal | float, unit: str) -> Span:
    return Span(format_amount(amount, unit, signed=True), gain_ink(float(amount)))


def side_word(side: str | None) -> Span:
    return Span((side or "").upper(), inks.WARNING if side in ("short", "sell") else inks.COOL)
