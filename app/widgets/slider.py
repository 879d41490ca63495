"""A value's place in its range."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.inks import Ink
from app.widgets.bars import bar, unit


@dataclass(frozen=True)
class Slider:
    place: float | None  # 0 to 1
    ink: Ink = inks.ROSE
    marks: Sequence[tuple[float | None, str, Ink]] = ()  # other places of note, each with its glyph

    def draw(self, canvas: Canvas) -> None:
        bar(canvas, self.place, self.ink)
        for place, glyph, ink in (*self.marks, (self.place, "●", inks.BONE)):
            if place is not None:
                canvas.put(round(unit(place) * (canvas.width - 1)), 0, glyph, ink)
