"""Plain bars, which the gauges are built from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import Cells, Glyphs, pack
from app.canvas.inks import Ink
from app.canvas.text import width_of
from app.widgets.context import WidgetContext

EIGHTHS: Final = " ▏▎▍▌▋▊▉█"
SERIES_INKS: Final = (
    inks.ROSE,
    inks.DREAM_BRIGHT,
    inks.WARNING,
    inks.SUCCESS,
    inks.COOL,
    inks.BONE_DIM,
    inks.TEXT,
)


def unit(share: float) -> float:
    return min(max(share, 0.0), 1.0)


@lru_cache(maxsize=1024)
def _lit_run(glyph: str, length: int, ink: Ink, paper: Ink) -> Cells:
    # An ink holds two tokens at most, so a mixed one darkens further along its own way.
    first, toward, step = inks.parts(ink)
    start = step / inks.MIX_STEPS
    shades = (
        inks.mix(first, toward, start + 0.45 * (1 - start) * (1 - (x + 1) / length)) for x in range(length)
    )
    return np.array([[pack(ord(glyph), shade, paper) for shade in shades]], np.uint64)


def bar(canvas: Canvas, share: float | None, ink: Ink = inks.ROSE, *, thin: bool = True) -> int:
    """Draw a bar and return its edge. Unknown is dotted, so as not to pass for empty."""
    row = canvas.part(height=1)
    if share is None:
        row.fill("·", inks.DIM, 0)
        return 0
    fine = not thin and canvas.glyphs is Glyphs.BRAILLE
    length = unit(share) * row.width
    full = int(length) if fine else max(round(length), share > 0)
    row.part(full).fill("─" if thin else "░", inks.GHOST, 0)
    row.paste(0, 0, _lit_run("━" if thin else "█", full, ink, row.paper))
    if fine and (eighths := round((length - full) * 8) or (share > 0 and not full)):
        row.put(full, 0, EIGHTHS[eighths], ink)
        return full + 1
    return full


def signed_bar(canvas: Canvas, value: float | None, ink: Ink = inks.ROSE) -> None:
    """Draw a bar from -1 to 1, growing out from the middle."""
    row, middle = canvas.part(height=1), canvas.width // 2
    row.fill("·" if value is None else "─", inks.GHOST, 0)
    if value is not None:
        length = round(unit(abs(value)) * (middle if value < 0 else row.width - middle - 1))
        row.part(middle - length if value < 0 else middle + 1, 0, length).fill("━", ink, 0)
    row.put(middle, 0, "┼", inks.DIM)


def stacked_bar(canvas: Canvas, parts: Sequence[tuple[float, Ink]], glyph: str = "█") -> None:
    total, done = sum(max(value, 0) for value, _ in parts), 0.0
    canvas.fill("─", inks.GHOST, 0)
    for value, ink in parts if total > 0 else ():
        start, done = round(done / total * canvas.width), done + max(value, 0)
        canvas.part(start, 0, round(done / total * canvas.width) - start).fill(glyph, ink, 0)


class Portion(NamedTuple):
    name: str
    value: float
    text: str  # the value as it is printed, with its unit
    ink: Ink | None = None


@dataclass(frozen=True)
class Breakdown:
    """Parts of a whole: a row each, with name, bar, figure and share."""

    portions: Sequence[Portion]
    shares: bool = True  # off where the values don't add up to anything

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        portions = self.portions
        total = sum(abs(portion.value) for portion in portions)
        largest = max((abs(portion.value) for portion in portions), default=0)
        names = min(max((width_of(p.name) for p in portions), default=0), canvas.width // 3) + 1
        figures = max((width_of(p.text) for p in portions), default=0) + 1 + 5 * self.shares
        shown = portions if len(portions) <= canvas.height else portions[: max(canvas.height - 1, 0)]
        for y, (name, value, text, ink) in enumerate(shown):
            canvas.part(0, y, names - 1).text(0, 0, name, inks.TEXT)
            ink = SERIES_INKS[y % len(SERIES_INKS)] if ink is None else ink
            bar(canvas.part(names, y, canvas.width - names - figures), abs(value) / (largest or 1), ink)
            share = f"{words.percent(abs(value) / total if total else None):>5}" if self.shares else ""
            canvas.line(y, Span(text, inks.BRIGHT), Span(share, inks.LABEL), align="right")
        if len(shown) < len(portions):
            canvas.line(len(shown), label(f"and {len(portions) - len(shown)} more"))
