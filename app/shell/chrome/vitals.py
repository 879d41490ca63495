"""The selected Golem's clocks and mood, in the width of the sidebar."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.panes.pane import Scene
from app.spectre.words import feeling
from app.widgets.bars import bar
from app.widgets.gauges import CLOCK_INKS, LOW
from app.widgets.pad import PadDial
from app.widgets.traces import Sparkline
from golem.history import Figure, Series
from golem.state.kinds import is_agent

CLOCK_ROWS: Final = 6
TRACE_SECONDS: Final = 3600
_SHORT_NAMES: Final = {"economic": "ECO", "epistemic": "EPI", "stochastic": "STO"}


def _draw_clocks(canvas: Canvas, scene: Scene) -> None:
    vitality = scene.state.vitality
    lefts = (vitality.economic, vitality.epistemic, vitality.life_left)
    for row, ((clock, name), left) in enumerate(zip(_SHORT_NAMES.items(), lefts, strict=True)):
        ink = (
            inks.ASH
            if not scene.live
            else inks.ALARM
            if left is not None and left < LOW
            else CLOCK_INKS[clock]
        )
        canvas.line(2 * row, label(name[: 3 if canvas.width >= 8 else 2]))
        canvas.line(2 * row, Span(words.percent(left), ink), align="right")
        bar(canvas.part(0, 2 * row + 1), left, ink)


def _draw_mood(canvas: Canvas, scene: Scene) -> Canvas:
    """Draw the mood, and return the room below it."""
    mood, rows = scene.state.mood, 5 if canvas.width >= 10 else 3
    if canvas.height <= rows or canvas.width < 8:
        return canvas.part(height=0)
    canvas.line(0, Span(feeling(scene.state) or "", inks.ROSE), align="centre")
    pad, baseline = (
        (one.pleasure, one.arousal, one.dominance) if one else None
        for one in (mood.pad, mood.personality_baseline)
    )
    PadDial(pad, baseline).draw(canvas.part(0, 1, None, rows), scene)
    return canvas.part(0, rows + 2)


def draw_vitals(canvas: Canvas, scene: Scene) -> None:
    if is_agent(scene.state):
        return
    margin = canvas.width > 6
    _draw_clocks(canvas.inset(margin), scene)
    rest = _draw_mood(canvas.part(0, CLOCK_ROWS + 1), scene).inset(margin)
    traces = (("mood 1h", Figure.PLEASURE, inks.ROSE), ("pulse 1h", Figure.AROUSAL, inks.WARNING))
    for row, (name, figure, ink) in enumerate(traces[: (rest.height + 1) // 4]):
        if curve := scene.read(Series(figure, TRACE_SECONDS, 2 * rest.width)).value:
            rest.line(4 * row, label(name))
            Sparkline(curve.values, ink).draw(rest.part(0, 4 * row + 1, None, 2), scene)
