"""The live strategy's profit beside that of its shadow, with the gap between them filled."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.dots import ACROSS, DOWN, Dots
from app.screens.oracle.widgets.style import leaning, liveliness
from app.widgets.context import WidgetContext
from app.widgets.traces import Floats
from golem.extension.values import History
from golem.values import Phase

FLASH_SECONDS: Final = 0.6


def _sampled(history: History, times: Floats) -> Floats:
    return np.asarray(np.interp(times, [point.at for point in history], [point.value for point in history]))


@dataclass(frozen=True)
class ShadowComparisonChart:
    live: History
    shadow: History

    def draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        if moment.phase is not Phase.TERMINAL:
            moment.memory.pop("frozen", None)
            self._draw(canvas, moment)
        else:
            moment.memory.setdefault("frozen", self)._draw(canvas, moment)
            canvas.line(0, Span("frozen", inks.WARNING), align="right")

    def _draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        if not (self.live and self.shadow):
            return
        values = [point.value for point in (*self.live, *self.shadow)]
        low, high = min(0, *values), max(0, *values)
        edges = (words.money(high, signed=True), words.money(low, signed=True))
        margin = max(map(len, edges)) + 1
        for y, text in zip((0, canvas.height - 1), edges, strict=True):
            canvas.text(0, y, text.rjust(margin - 1), inks.LABEL)
        plot = canvas.part(margin)
        dots = Dots(plot)
        if dots.width < 2:
            return
        xs, times = np.arange(dots.width), np.linspace(self.live[0].at, self.live[-1].at, dots.width)
        scale = (dots.height - 1) / (high - low or 1)
        live, shadow = ((high - _sampled(line, times)) * scale for line in (self.live, self.shadow))
        dots.segments(0, high * scale, dots.width - 1, high * scale, inks.DIM, every=4)
        shown = moment.phase is not Phase.DECLINING
        if shown:
            self._fill(dots, live, shadow, moment)
            dots.path(xs, shadow, inks.DREAM if moment.phase is Phase.CONSERVATION else inks.DREAM_BRIGHT)
        dots.path(xs, live, inks.ROSE)
        dots.flush()
        previous, age = moment.change("shadow leads", bool(shadow[-1] < live[-1]))
        crossings = np.flatnonzero(np.diff(shadow < live))
        flashes = shown and previous is not None and age < FLASH_SECONDS and not moment.gentle
        if flashes and len(crossings) and liveliness(moment):
            moment.again_in(FLASH_SECONDS - age)
            x = int(crossings[-1])
            flash = ("✸", inks.BRIGHT) if moment.aroused else ("✦", inks.BONE)
            plot.put(x // ACROSS, int(live[x]) // DOWN, *flash)

    @staticmethod
    def _fill(dots: Dots, live: Floats, shadow: Floats, moment: WidgetContext) -> None:
        lead, xs = live - shadow, np.arange(dots.width)  # dots count downward, so above 0 the shadow leads
        faint = 0.35 if leaning(moment.dominance) < 0 else 0.55
        shades = np.array(
            [[inks.fade(ink, faint), inks.fade(ink, faint - 0.25)] for ink in (inks.ROSE_DIM, inks.SUCCESS)]
        )
        ink = shades[(lead > 0).astype(int), (np.abs(lead) > lead.std()).astype(int)]
        dots.segments(xs, live, xs, shadow, ink, every=2)
