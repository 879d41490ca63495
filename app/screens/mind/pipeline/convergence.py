"""The workspace as a picture: modules on a ring, and their items drawn in towards the middle by weight."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.text import fit, width_of
from app.screens.mind.pipeline.known_modules import KnownModule, module_ink
from app.widgets.context import WidgetContext
from app.widgets.density import DensityField
from golem.extension.mind import ContextItem

STEP_SECONDS: Final = 0.5  # in step with the cloud's shimmer, so the two share a repaint
NAME_ROOM: Final = 13
CORE: Final = 0.16  # of the ring's radius; the heaviest item rests here
MAX_DRAWN: Final = 60
ITEM_GLYPHS: Final = {"pinned": "◆", "suppressed": "×"}


def item_glyph(item: ContextItem) -> Span:
    glyph = ITEM_GLYPHS.get(item.state, "●" if item.weight >= 0.5 else "•")
    return Span(glyph, inks.GOLD if item.state == "pinned" else module_ink(item.source))


@dataclass(frozen=True)
class Convergence:
    modules: Sequence[KnownModule]
    items: Sequence[ContextItem]
    load: float | None
    chosen: ContextItem | None = None

    def draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        ring = canvas.inset(min(NAME_ROOM, canvas.width // 5), 1)
        if ring.width < 8 or ring.height < 3:
            return
        if self.load is not None:
            field = DensityField(self.load, inks.mix(inks.ROSE_EMBER, inks.ROSE_DIM, 0.4))
            field.draw(ring.inset(ring.width // 6, ring.height // 6), moment)
        count = len(self.modules)
        angles = {module.id: math.tau * (n / count - 0.25) for n, module in enumerate(self.modules)}
        dots = Dots(ring)
        across, down = (dots.width - 1) / 2, (dots.height - 1) / 2
        dots.ellipse(across, down, across, down, inks.ROSE_DIM, every=2)
        step = moment.every(STEP_SECONDS / moment.speed) if moment.live and not moment.still else 0
        for module in self.modules:
            self._draw_current(dots, module, angles[module.id], step)
        dots.flush()

        def cell(angle: float, radius: float) -> tuple[int, int]:
            x, y = across * (1 + radius * math.cos(angle)), down * (1 + radius * math.sin(angle))
            return ring.left - canvas.left + round(x) // ACROSS, 1 + round(y) // DOWN

        for module in self.modules:
            self._draw_module(canvas, module, angles[module.id], cell(angles[module.id], 1))
        before: Counter[str] = Counter()
        places = {}
        for number, item in enumerate(self.items[:MAX_DRAWN]):
            # Items of one module fan out to either side of its spoke.
            turn = before[item.source]
            before[item.source] += 1
            fan = (turn + 1) // 2 % 4 * (0.13 if turn % 2 else -0.13)
            angle = angles[item.source] + fan if item.source in angles else number * 2.4
            places[item.id] = cell(angle, CORE + (0.85 - CORE) * (1 - item.weight))
            canvas.spans(*places[item.id], [item_glyph(item)])
        if self.chosen and (place := places.get(self.chosen.id)):
            x, y = place
            mark = (Span("[", inks.BONE), item_glyph(self.chosen), Span("]", inks.BONE))
            canvas.spans(x - 1, y, (*mark, Span(fit(self.chosen.label, ring.width // 3), inks.BRIGHT)))

    @staticmethod
    def _draw_current(dots: Dots, module: KnownModule, angle: float, step: int) -> None:
        """A spoke, and motes that run down it while the module is at work."""
        across, down = (dots.width - 1) / 2, (dots.height - 1) / 2
        ink, reported = module_ink(module.id), module.reported
        x, y = across * math.cos(angle), down * math.sin(angle)
        active = reported is not None and reported.active
        spoke = inks.fade(ink, 0.25 if active else 0.5)
        dots.segments(across + x, down + y, across + x * CORE, down + y * CORE, spoke, 1 if active else 2)
        if reported and active:
            motes = 1 + int(3 * reported.load)
            radii = 1 - (1 - CORE) * ((np.arange(motes) / motes + step % 4096 / 12) % 1)
            for aside in (0, 1):
                dots.plot(across + x * radii + aside, down + y * radii + 1 - aside, ink)

    @staticmethod
    def _draw_module(canvas: Canvas, module: KnownModule, angle: float, cell: tuple[int, int]) -> None:
        (x, y), name, reported = cell, module.id.upper(), module.reported
        active = reported is not None and reported.active
        canvas.put(x, y, "◉" if active else "○", module_ink(module.id))
        lean = math.cos(angle)
        lines = [Span(name, module_ink(module.id) if active else inks.LABEL, BOLD * active)]
        if reported and canvas.height > 11:
            lines.append(Span(words.percent(reported.load), inks.BRIGHT if active else inks.LABEL))
        if abs(lean) < 0.5:
            lines = [lines[0]._replace(text=" ".join(line.text for line in lines))]
            y += 1 if math.sin(angle) > 0 else -1
        for row, line in enumerate(lines):
            width = width_of(line.text)
            start = x - width // 2 if abs(lean) < 0.1 else x + 2 if lean > 0 else x - 1 - width
            canvas.spans(max(start, 0), y + row, [line])
