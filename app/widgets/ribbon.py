"""Phases or regimes along a time axis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.inks import Ink
from app.canvas.text import width_of
from app.widgets.context import WidgetContext
from golem.history import Curve

REGIME_INKS: Final = {
    "calm": inks.SUCCESS,
    "trending": inks.COOL,
    "volatile": inks.WARNING,
    "crisis": inks.ALARM,
}


class Stretch(NamedTuple):
    start: float
    end: float
    name: str
    ink: Ink
    projected: bool = False


def stretches_of(curve: Curve, ink_of: Callable[[str], Ink]) -> list[Stretch]:
    """The stretches in a recorded series of words. One holds until the next, except across a gap."""
    held, names = None, []
    for index, name in enumerate(curve.words):
        at = curve.start + (index + 0.5) * curve.step
        unheard = any(gap.at <= at <= (gap.until or curve.end) for gap in curve.gaps)
        held = name or (None if unheard else held)
        names.append(held)
    found, start = [], curve.start
    for name, run in groupby(names):
        end = start + len(list(run)) * curve.step
        if name:
            found.append(Stretch(start, end, name, ink_of(name)))
        start = end
    return found


@dataclass(frozen=True)
class TimelineRibbon:
    """The ribbon, then names under it and times under those, as far as there are rows."""

    stretches: Sequence[Stretch]
    cursor: float | None = None
    reading: str = ""  # more about the cursor's moment, such as its vitality

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        canvas.part(height=1).fill("·", inks.GHOST, 0)
        if not self.stretches:
            return
        start, end = min(s.start for s in self.stretches), max(s.end for s in self.stretches)

        def column(at: float) -> int:
            return round((at - start) / (end - start or 1) * canvas.width)

        # The latest is always named, however brief, or an older name would pass for the present.
        latest = next((s for s in reversed(self.stretches) if not s.projected), self.stretches[0])
        last_name = words.word(latest.name)
        named_at = max(min(column(latest.start), canvas.width - width_of(last_name)), 0)
        for stretch in self.stretches:
            left = min(column(stretch.start), canvas.width - 1)
            width, name = max(column(stretch.end) - left, 1), words.word(stretch.name)
            canvas.part(left, 0, width, 1).fill("╌" if stretch.projected else "▆", stretch.ink, 0)
            ink = stretch.ink if stretch.ink in inks.READABLE else inks.LABEL
            if stretch is latest:
                canvas.text(named_at, 1, name, ink)
            elif stretch.start < latest.start:
                name = name if canvas.height > 2 else f"was {name}"  # no times stand under it
                if min(width, named_at - left) > width_of(name):
                    canvas.text(left, 1, name, ink)
            elif width > width_of(name) and left > named_at + width_of(last_name):
                canvas.text(left, 1, name, ink)
        if start <= context.now <= end + (end - start) / max(canvas.width, 1):
            canvas.put(min(column(context.now), canvas.width - 1), 0, "┃", inks.BONE)
        pattern = "%b %d %H:%M" if end - start > words.HOUR else "%H:%M:%S"
        if self.cursor is None:
            canvas.text(0, 2, words.moment(start, context.zone, pattern), inks.LABEL)
            canvas.line(2, Span(words.moment(end, context.zone, f"{pattern} %Z"), inks.LABEL), align="right")
            return
        canvas.put(min(max(column(self.cursor), 0), canvas.width - 1), 0, "◆", inks.BRIGHT)
        name = next((s.name for s in reversed(self.stretches) if s.start <= self.cursor <= s.end), "no data")
        date = words.moment(self.cursor, context.zone, "%b %d %H:%M %Z")
        canvas.line(2, Span(f"{date}  {words.word(name)}  {self.reading}", inks.BRIGHT), align="centre")


def regime_ink(name: str) -> Ink:
    """A regime's ink on every screen. Events have finer names than the four, such as `bull_calm`."""
    return (
        inks.ALARM
        if "crash" in name
        else next((ink for word, ink in REGIME_INKS.items() if word in name), inks.ROSE)
    )
