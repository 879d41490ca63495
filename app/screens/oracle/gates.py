"""Which categories the Golem lets itself act on, and by what margin."""

from collections.abc import Sequence
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene
from app.screens.oracle.category import category_modal
from app.screens.oracle.widgets.gate import ActionGateIndicator
from golem.extension.oracle import ActionGate, Workings

LEAST_WIDTH: Final = 13


class Gates(ListPane[ActionGate]):
    noun = "gate"
    empty = "It has no gates."
    item_height = 3

    def items(self, scene: Scene) -> Sequence[ActionGate]:
        return scene.need(Workings(), "its action gates").gates

    def id_of(self, item: ActionGate) -> str:
        return item.category

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        count = max(len(self.items(scene)), 1)
        self.item_width = max(canvas.width // count, LEAST_WIDTH)
        super().draw(canvas, scene)
        if (
            self.across_in(canvas.width) * max(canvas.height // self.item_height, 1) < count
            and not scene.locked
        ):
            shut = sum(not gate.open for gate in self.items(scene))
            scene.footnote = (Span(f"{shut} of {count} shut", inks.LABEL),)
        if scene.locked and (gate := self.selected(scene)) and gate.reason:
            scene.footnote = (Span(gate.reason, inks.LABEL),)

    def draw_item(self, canvas: Canvas, item: ActionGate, scene: Scene) -> None:
        icon = ActionGateIndicator(item.category, item.open).span(scene)
        canvas.line(0, icon, Span(f" {item.category}", inks.BRIGHT if item.open else inks.TEXT))
        margin = Span(
            words.percent(item.margin, 1, signed=True), inks.SUCCESS if item.open else inks.ROSE_BRIGHT
        )
        canvas.line(1, Span("open " if item.open else "shut ", inks.LABEL), margin)
        if not item.open:
            canvas.line(
                2,
                Span("need ", inks.LABEL),
                Span(words.percent(item.required_margin, 1, signed=True), inks.LABEL),
            )

    def item_keys(self, item: ActionGate, scene: Scene) -> Sequence[KeyBinding]:
        state = "open" if item.open else f"shut: {item.reason or 'it gives no reason'}"
        margins = f"margin {words.percent(item.margin, 1)}, needs {words.percent(item.required_margin, 1)}"
        return [
            KeyBinding(
                "?", "why", lambda later: later.actions.toast(f"{item.category} is {state} ({margins})")
            )
        ]

    def opens(self, item: ActionGate, scene: Scene) -> Modal | None:
        return category_modal(item.category)
