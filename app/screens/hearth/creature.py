"""The Spectre in its ring, with what it feels and does in words."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label, spans_width
from app.canvas.cells import BOLD
from app.panes.condition import condition, trading_word
from app.panes.scene import Scene
from app.screens.hearth.instruments import clocks_of
from app.spectre.sprite import Figure
from app.spectre.words import feeling
from app.widgets.gauges import MortalityGauge
from app.widgets.numbers import BIG_ROWS, VitalityNumber
from golem.values import Mode

MOST_ROWS: Final = 34  # the ring grows no larger
_DOT: Final = Span(" · ", inks.DIM)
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


def _name(scene: Scene, spaced: bool) -> list[Span]:
    name = scene.golem.name.upper()
    text = Span(" ".join(name) if spaced else name, inks.ROSE_BRIGHT if scene.focused else inks.BRIGHT, BOLD)
    return [
        Span("▸ " if scene.focused else "⌈ ", inks.ROSE_DIM),
        text,
        Span(" ◂" if scene.focused else " ⌋", inks.ROSE_DIM),
    ]


def draw_creature(canvas: Canvas, scene: Scene) -> None:
    mood, generation = feeling(scene.state), scene.state.identity.generation_number
    caption = [Span(mood, inks.ROSE), _DOT, _doing(scene)] if mood else [_doing(scene)]
    below = 1 if canvas.height < 16 and not scene.focused else 2 if canvas.height < 28 else 3
    rows = min(canvas.height - below, MOST_ROWS, canvas.width // 2 + 2)
    top = (canvas.height - rows - below) // 2
    scene.sprite(canvas.part(0, top, None, rows), Figure.RINGED_SPECTRE)
    last = top + rows + below - 1
    if below > 1:
        canvas.line(last - 1, *_name(scene, canvas.width > 2 * len(scene.golem.name) + 4), align="centre")
    if below > 1 and generation is not None and spans_width(caption) + 16 < canvas.width:
        caption = [Span(f"generation {generation}", inks.LABEL), _DOT, *caption]
    canvas.line(last, *(caption if spans_width(caption) <= canvas.width else caption[-1:]), align="centre")


def draw_glance(canvas: Canvas, scene: Scene) -> None:
    """For a phone: the creature, with the figures that matter most beside it."""
    state, half = scene.state, canvas.width // 2
    scene.sprite(canvas.part(0, 0, half - 1), Figure.RINGED_SPECTRE)
    side = canvas.part(half, max((canvas.height - 9) // 2, 0))
    scene.dated(state.vitality.time_of("composite"), state.performance.time_of("nav_usdc"))
    VitalityNumber(state.vitality.composite).draw(side.part(height=BIG_ROWS), scene)
    side.line(3, condition(state), align="centre")
    side.line(4, Span(feeling(state) or "", inks.ROSE), align="centre")
    for y, (clock, left) in enumerate(clocks_of(state).items(), 5):
        MortalityGauge(clock, left).draw(side.part(0, y, None, 1), scene)
    side.line(8, label("NAV"))
    side.line(8, Span(words.money(state.performance.nav_usdc), inks.BRIGHT, BOLD), align="right")
