"""HEARTH Overview."""

from typing import Final

from app import words
from app.canvas.canvas import Canvas, Span, label
from app.frames.picture import Figure
from app.panes.layout import Columns, Slot
from app.panes.pane import drawing
from app.panes.scene import Scene
from app.panes.specs import ScreenSpec, Window


def _log(canvas: Canvas, scene: Scene) -> None:
    for y, tick in enumerate(scene.state.ticks[-canvas.height :]):
        canvas.text(0, y, f"{scene.time(tick.at)}  #{tick.tick}  T{tick.tier}  {tick.action or ''}")


def _spectre(canvas: Canvas, scene: Scene) -> None:
    state = scene.state
    scene.sprite(canvas.part(height=min(canvas.height - 2, 15)), Figure.RINGED_SPECTRE)
    scene.dated(state.performance.at)
    canvas.line(canvas.height - 2, label("Vitality "), Span(words.number(state.vitality.composite, 3)))
    canvas.line(canvas.height - 1, label("NAV "), Span(words.money(state.performance.nav_usdc)))


SCREEN: Final = ScreenSpec(
    Window.HEARTH,
    1,
    "Overview",
    Columns(Slot("Heartbeat Log", drawing(_log), share=55), Slot("Vitality", drawing(_spectre), share=45)),
    help="The Golem as it is now.",
)
