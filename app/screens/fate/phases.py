"""The phases that a Golem has lived through, and those that it expects."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.pane import KeyBinding, Pane, Scene
from app.screens.fate.life import phase_ink
from app.widgets.ribbon import Stretch, TimelineRibbon, stretches_of
from golem.extension.fate import Mortality
from golem.extension.hearth import Vitality
from golem.history import Figure, Series

CURSOR_STOPS: Final = 60


def _stretches(scene: Scene) -> list[Stretch]:
    """The Golem's phases over time, as it tells them, or else as we recorded them."""
    if (prognosis := scene.get(Mortality())) and prognosis.phases:
        return [
            Stretch(s.started_at, s.ended_at or scene.now, s.phase, phase_ink(s.phase), s.projected)
            for s in prognosis.phases
        ]
    curve = scene.get(Series(Figure.PHASE, buckets=120))
    if stretches := stretches_of(curve, phase_ink) if curve else []:
        return stretches
    if (phase := scene.state.phase) and (at := scene.state.vitality.at):
        return [Stretch(at - 1, at, phase, phase_ink(phase))]
    raise scene.unreported("its phase")


def _reading(scene: Scene, at: float) -> str:
    vitals, curve = scene.get(Vitality()), scene.get(Series(Figure.VITALITY, buckets=120))
    points = (*vitals.history, *vitals.projection) if vitals else ()
    value = None
    if points and points[0].at <= at <= points[-1].at:
        value = float(np.interp(at, [p.at for p in points], [p.value for p in points]))
    elif curve and curve.start <= at < curve.end:
        value = curve.values[int((at - curve.start) / curve.step)]
    return f"{'projected ' * (at > scene.now)}vitality {words.number(value, 2)}"


class PhaseTimeline(Pane):
    def __init__(self) -> None:
        self._steps = 0  # from now

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        stretches = _stretches(scene)
        start, end = stretches[0].start, stretches[-1].end
        if coming := next((s for s in stretches if s.projected), None):
            scene.footnote = (
                Span(f"{words.word(coming.name)} in about {scene.until(coming.start)}", coming.ink),
            )
        if not scene.locked:
            TimelineRibbon(stretches).draw(canvas, scene)
            return
        step, now = (end - start) / CURSOR_STOPS or 1, min(max(scene.now, start), end)
        self._steps = min(max(self._steps, int((start - now) / step) - 1), int((end - now) / step) + 1)
        at = min(max(now + self._steps * step, start), end)
        TimelineRibbon(stretches, at, _reading(scene, at)).draw(canvas, scene)
        if canvas.height < 3:
            scene.footnote = (Span(f"{scene.time(at)}  {_reading(scene, at)}", inks.BRIGHT),)

    def _move(self, steps: int, _: Scene) -> None:
        self._steps += steps

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return (
            KeyBinding("left h", "read", partial(self._move, -1), "←→"),
            KeyBinding("right l", "later", partial(self._move, 1), ""),
            KeyBinding("home", "now", lambda _: setattr(self, "_steps", 0)),
        )

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        return [
            {"phase": s.name, "from": scene.date(s.start), "to": scene.date(s.end), "projected": s.projected}
            for s in _stretches(scene)
        ]
