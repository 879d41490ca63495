"""SOMA Portfolio."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.panes.layout import Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import Element, KeyBinding, Modal, Pane, Scene, Slot, Unavailable, drawing
from app.panes.specs import ScreenSpec, Window
from app.panes.timelines import timeline_modal
from app.screens.books.rolling import rolling_profits
from app.screens.soma.agent import layouts
from app.screens.soma.cards import draw_card, in_danger
from app.screens.soma.curves import draw_course, figure_line
from app.screens.soma.formatting import dollars
from app.screens.soma.holdings import holdings, is_tradable, is_whole
from app.screens.soma.position import position_keys, position_modal
from app.screens.soma.ring_chart import RingChart
from app.widgets.bars import Portion
from app.widgets.chart import Chart
from app.widgets.numbers import BIG_ROWS, FlashNumber, big_number, big_width, gain_ink
from golem.extension.soma import Holdings, Position
from golem.history import Figure

SPANS: Final = {"all": None, "hour": words.HOUR, "day": words.DAY, "week": 7 * words.DAY}
CARD_ROWS: Final = (4, 13)  # the least and the most
FIGURE_WIDTH: Final = 11


def _figures(held: Holdings, scene: Scene) -> tuple[list[tuple[str, float | None, str]], list[Span]]:
    """Its own figures, with ours where it sends none, and the notes that say so or give ours beside them."""
    owns = {"1 day": held.pnl_1d_usd, "7 days": held.pnl_7d_usd, "30 days": held.pnl_30d_usd}
    figures, differing, borrowed = [], [], []
    for (name, pnl), (_, _, ours) in zip(owns.items(), rolling_profits(scene), strict=True):
        if ours and pnl is None:
            name, pnl = f"{name}*", float(ours.amount)
            borrowed.append(ours.label)
        elif ours and ours.differs_from(pnl):
            differing.append(f"{name} {words.money(ours.amount, signed=True)}")
        figures.append((name, pnl, words.money(pnl, signed=True)))
    fall, drawdown = ("Drawdown", held.max_drawdown)
    if drawdown is None and ours and ours.line.drawdown:
        fall, drawdown = "Drawdown*", ours.line.drawdown.ratio
        borrowed.append(ours.label)
    figures += [("Sharpe", None, words.number(held.sharpe, 2)), (fall, None, words.percent(drawdown, 1))]
    notes = [label(f"* {max(borrowed)}")] if borrowed else []
    return figures, notes + ([Span(f"ours: {', '.join(differing)}", inks.WARNING)] if differing else [])


class Nav(Pane):
    _span = "all"

    def _chart(self, scene: Scene) -> Chart:
        line = figure_line(scene, Figure.NAV, holdings(scene).nav_history, inks.BONE_DIM, SPANS[self._span])
        return Chart([line], dollars)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        held = holdings(scene)
        text, (figures, notes) = words.money(held.nav_usd), _figures(held, scene)
        big_number(canvas.part(height=BIG_ROWS), text, align="left")
        beside = canvas.part(big_width(text) + 4, 1)
        abreast = beside.width >= len(figures) * FIGURE_WIDTH
        row = beside if abreast else canvas.part(0, BIG_ROWS)
        if row.width >= len(figures) * FIGURE_WIDTH - 4:
            step, top = row.width // len(figures), BIG_ROWS + (1 if abreast else 2 + (canvas.height > 12))
            places = [
                (row.part(i * step, 0, step), row.part(i * step, 1, step + 2)) for i in range(len(figures))
            ]
        else:
            top, half = BIG_ROWS + 3, row.width // 2
            half = max(half, max(len(name + shown) for name, _, shown in figures[:3]) + 3)
            lines = [
                row.part(i // 3 * half, i % 3, None if i // 3 else half - 2) for i in range(len(figures))
            ]
            places = [
                (line, line.part(line.width - len(f[2]))) for line, f in zip(lines, figures, strict=True)
            ]
        for (name, pnl, shown), (above, below) in zip(figures, places, strict=True):
            above.line(0, label(name))
            FlashNumber(name, pnl, shown, gain_ink(pnl) if pnl else inks.BRIGHT).draw(below, scene)
        draw_course(canvas.part(0, top), self._chart(scene), scene)
        scene.footnote = (*notes, *scene.footnote)
        if self._span != "all":
            scene.footnote = (Span(f"last {self._span}", inks.ROSE), *scene.footnote)

    def _next_span(self, _: Scene) -> None:
        names = list(SPANS)
        self._span = names[(names.index(self._span) + 1) % len(names)]

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return (
            KeyBinding(
                "enter", "read the chart", lambda s: s.actions.open(timeline_modal("NAV", self._chart))
            ),
            KeyBinding("f", "period", self._next_span),
        )

    def element(self, scene: Scene) -> Element:
        held = holdings(scene)
        facts = {
            "NAV": words.money(held.nav_usd),
            **{name: shown for name, _, shown in _figures(held, scene)[0]},
        }
        return Element(f"{scene.golem.name}'s NAV", facts)


def _allocation(canvas: Canvas, scene: Scene) -> None:
    held = holdings(scene)
    if not held.allocation:
        raise scene.unreported("where its funds are")
    shares = sorted(held.allocation, key=lambda share: -share.value)
    portions = [Portion(share.name, share.value, words.money(share.value)) for share in shares]
    # The ring is of the whole NAV, so a list that was cut must not fill it.
    if not is_whole(scene) and (rest := held.nav_usd - sum(share.value for share in shares)) >= 0.005:
        portions.append(Portion("not read", rest, words.money(rest)))
    RingChart(portions, words.money(held.nav_usd), "NAV").draw(canvas, scene)


class Positions(ListPane[Position]):
    noun = "position"
    empty = "It holds no position."
    item_width = 34
    item_height = CARD_ROWS[0]
    _nav = 0.0

    def items(self, scene: Scene) -> Sequence[Position]:
        held = holdings(scene)
        self._nav = held.nav_usd
        if not held.positions and not is_whole(scene):
            raise Unavailable("Its positions could not be read.", "`bardo probe` names the fields.")
        return held.positions

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        positions = self.shown(scene)
        rows = -(-len(positions) // max(canvas.width // self.item_width, 1))
        self.item_height = min(max(canvas.height // max(rows, 1), CARD_ROWS[0]), CARD_ROWS[1])
        super().draw(canvas, scene)
        if endangered := sum(map(in_danger, self.items(scene))):
            scene.footnote = (
                Span(f"{words.count(endangered, 'loan')} in danger", inks.ALARM),
                *scene.footnote,
            )
        elif rows * self.item_height > canvas.height and not scene.locked:
            scene.footnote = (Span(f"{len(positions)} in all", inks.LABEL), *scene.footnote)

    def draw_item(self, canvas: Canvas, item: Position, scene: Scene) -> None:
        # Drawn whole and then cut, or the last card's foot would land on its title.
        card = Canvas.blank(canvas.width, self.item_height, canvas.glyphs)
        card.paper = canvas.paper
        card.paste(0, 0, canvas.cells)
        draw_card(card, item, self._nav, scene)
        canvas.paste(0, 0, card.cells)

    def name_of(self, item: Position) -> str:
        return f"{item.protocol} {item.name}"

    def opens(self, item: Position, scene: Scene) -> Modal:
        return position_modal(item.id)

    def item_keys(self, item: Position, scene: Scene) -> Sequence[KeyBinding]:
        return position_keys(item.id) if is_tradable(item) else ()

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Position], object]]:
        return {
            "gaining": lambda position: (position.pnl_usd or 0) > 0,
            "losing": lambda position: (position.pnl_usd or 0) < 0,
            "in danger": in_danger,
        }

    def sorts(self) -> Mapping[str, Callable[[Position], Any]]:
        return {
            "value": lambda position: -(position.value_usd or 0),
            "profit": lambda position: -(position.pnl_usd or 0),
            "age": lambda position: position.opened_at or float("inf"),
        }


SCREEN: Final = ScreenSpec(
    Window.SOMA,
    1,
    "Portfolio",
    Rows(
        Columns(
            Slot("NAV", Nav, share=64, least=(39, 8), help="What it is worth, and how that has changed."),
            Slot("Allocation", drawing(_allocation), share=36, least=(33, 8), help="Its funds by protocol."),
            share=52,
        ),
        Slot("Positions", Positions, share=48, help="A card for each. They add up to the NAV."),
    ),
    help="What the Golem holds. Open a position for its risks and plan, or to close or resize it.",
    fitted=layouts.portfolio,
    focus="Positions",
    has_data=lambda scene: scene.state.performance.worth,
    hint="Lights up with the first snapshot of its holdings.",
)
