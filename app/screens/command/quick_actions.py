"""The list of quick actions, each with its key or the reason why it is of no use now."""

from collections.abc import Mapping, Sequence

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Scene
from app.panes.send_order import obstacle
from app.screens.command.orders import QuickAction, fitting
from golem.orders import Halt
from golem.roles import Role
from golem.values import Mode


def _why_idle(action: QuickAction, scene: Scene) -> str | None:
    if scene.state.mode is Mode.DEAD and action.order is not Halt:
        return "dead"
    if action.order is None:
        return None
    if scene.golem.role < action.order.role:
        return f"{action.order.role.label}s only"
    return scene.link.status.value if obstacle(scene, action.order) else action.idle(scene)


class QuickActions(ListPane[QuickAction]):
    noun = "action"

    def items(self, scene: Scene) -> Sequence[QuickAction]:
        return fitting(scene)

    def draw_item(self, canvas: Canvas, item: QuickAction, scene: Scene) -> None:
        drawback = _why_idle(item, scene)
        key = Span(f"{item.key}  ", inks.LABEL) if drawback else Span(f"{item.key}  ", inks.BONE, BOLD)
        glyph = Span(f"{item.glyph} ", inks.DIM if drawback else item.ink)
        end = canvas.line(0, key, glyph, Span(item.name, inks.LABEL if drawback else inks.BRIGHT))
        if drawback and canvas.width - end > len(drawback):
            canvas.line(0, Span(drawback, inks.LABEL), align="right")
        elif not drawback and canvas.width > 24 + len(item.help):
            canvas.line(0, Span(item.help.lower(), inks.TEXT), align="right")

    def record_of(self, item: QuickAction) -> Mapping[str, object]:
        role = item.order.role if item.order else Role.VIEWER
        return {"action": item.name, "effect": item.help, "role": role.label}

    def topic_of(self, item: QuickAction) -> None:
        return None

    def item_keys(self, item: QuickAction, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", item.name.lower(), item.run)]
