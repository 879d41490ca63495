"""The Spectre in its ring, with what it feels and does in words."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.condition import condition, trading_word
from app.panes.pane import Scene
from app.screens.creature import draw_named
from app.screens.hearth.instruments import clocks_of, worth_text
from app.spectre.sprite import SpriteKind
from app.spectre.words import feeling
from app.widgets.gauges import MortalityGauge
from app.widgets.numbers import BIG_ROWS, VitalityNumber
from golem.values import Mode

_SLEEP: Final = {"nrem": "replaying, NREM", "rem": "imagining, REM"}


def _doing(scene: Scene) -> Span:
    state = scene.state
    if state.mode is Mode.DEAD:
        return Span("dead", inks.LABEL)
    if not scene.live:
        return Span("not live", inks.WARNING)
    if state.mode is Mode.DYING:
        return Span(f"dying: {words.word(state.death.phase)}", inks.ALARM)
    if state.mode is Mode.DREAMING:
        phase = state.dream.current_phase or "dreaming"
        return Span(_SLEEP.get(phase) or words.word(phase), inks.DREAM_BRIGHT)
    phase = state.heartbeat.phase or "idle"
    return trading_word(scene.trading) or Span(
        "watching" if phase == "idle" else words.word(phase), inks.LABEL
    )


def draw_creature(canvas: Canvas, scene: Scene) -> None:
    mood, generation = feeling(scene.state), scene.state.identity.generation_number
    doing = [[_doing(scene)]]
    captions = [[[Span(mood, inks.ROSE)], *doing], doing] if mood else [doing]
    if generation is not None and (canvas.height >= 16 or scene.focused):
        captions.insert(0, [[Span(f"generation {generation}", inks.LABEL)], *captions[0]])
    draw_named(canvas, scene, *captions)


def draw_glance(canvas: Canvas, scene: Scene) -> None:
    """Draws the Spectre for a phone, with the figures that matter most beside it."""
    state, half, worth = scene.state, canvas.width // 2, scene.state.performance.worth
    scene.sprite(canvas.part(0, 0, half - 1), SpriteKind.RINGED_SPECTRE)
    side = canvas.part(half, max((canvas.height - 9) // 2, 0))
    scene.dated(state.vitality.time_of("composite"), worth.at if worth else None)
    VitalityNumber(state.vitality.composite).draw(side.part(height=BIG_ROWS), scene)
    side.line(3, condition(state), align="centre")
    side.line(4, Span(feeling(state) or "", inks.ROSE), align="centre")
    for y, (clock, left) in enumerate(clocks_of(state).items(), 5):
        MortalityGauge(clock, left).draw(side.part(0, y, None, 1), scene)
    side.line(8, label("NAV"))
    side.line(
        8,
        Span(worth_text(worth.amount, worth.unit) if worth else words.UNKNOWN, inks.BRIGHT, BOLD),
        align="right",
    )
