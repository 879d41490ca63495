"""An agent's Spectre, with what its loop is doing in words. It has no mood, so none is named."""

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.condition import trading_word
from app.panes.pane import Scene
from app.screens.creature import draw_named
from app.screens.soma.agent.nav import draw_summary
from app.spectre.sprite import SpriteKind
from golem.view import Trading


def activity(scene: Scene) -> Span:
    """Whether it trades, as far as we can tell just now."""
    if word := trading_word(scene.trading):
        return word
    if scene.trading is Trading.ACTIVE and scene.live:
        return Span("TRADING", inks.SUCCESS, BOLD)
    return Span("RUNNING", inks.TEXT, BOLD) if scene.live else Span("NOT LIVE", inks.WARNING, BOLD)


def _last_tick(scene: Scene) -> list[Span]:
    at = scene.state.stream.ticked_at
    return [label("no tick yet")] if at is None else [label("ticked "), Span(scene.ago(at), inks.LABEL)]


def draw_spectre(canvas: Canvas, scene: Scene) -> None:
    doing = [activity(scene)]
    draw_named(canvas, scene, [doing, _last_tick(scene)], [doing])


def draw_glance(canvas: Canvas, scene: Scene) -> None:
    """Draws the Spectre for a phone, with its money beside it."""
    width = min(canvas.width * 2 // 5, 2 * canvas.height + 2)
    scene.sprite(canvas.part(0, 0, width - 1), SpriteKind.RINGED_SPECTRE)
    side = canvas.part(width)
    side.line(0, activity(scene))
    if (at := scene.state.stream.ticked_at) is not None:
        scene.every(1)
        side.line(0, Span(f"♥ {words.duration(scene.now - at)}", inks.LABEL), align="right")
    draw_summary(side.part(0, 1), scene)
