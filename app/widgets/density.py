"""Cognitive load as a cloud of dots."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import DECAYS
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.widgets.context import WidgetContext
from app.widgets.traces import Floats
from golem.values import Phase

SPILLS_OVER: Final = 0.8
SHIMMER_SECONDS: Final = 0.5
SHIMMER_TURNS: Final = 24  # each dot is drawn anew once in so many steps
# The most load shown, and the size of the cloud.
DECLINE: Final = {Phase.CONSERVATION: (0.6, 1.0), Phase.DECLINING: (0.6, 0.7), Phase.TERMINAL: (0.15, 0.5)}


def cognitive_load(pleasure: float, arousal: float, context: float) -> float:
    """How busy its mind is. Pleasure and arousal run from -1 to 1; context is the share in use."""
    return 0.3 * (arousal + 1) / 2 + 0.3 * (1 - (pleasure + 1) / 2) + 0.4 * context


@lru_cache(maxsize=16)
def _field(width: int, height: int) -> tuple[Floats, Floats, Floats]:
    """For each dot: how far out it lies, its own chance, and its turn."""
    ys, xs = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    chance = np.random.default_rng(0)
    return np.hypot(xs, ys), chance.random((height, width)), chance.random((height, width)) * SHIMMER_TURNS


@dataclass(frozen=True)
class DensityField:
    load: float
    ink: Ink = inks.ROSE_DIM

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        dots = Dots(canvas)
        most, size = DECLINE.get(context.phase or Phase.STABLE, (1.0, 1.0))
        load = min(self.load, most)
        distance, chance, turn = _field(dots.width, dots.height)
        step = (
            0 if context.still or not context.live else context.every(SHIMMER_SECONDS / context.speed) % 10**6
        )
        draw = (chance + 0.618 * ((step + turn) // SHIMMER_TURNS)) % 1
        reach = size * (0.9 + 2.5 * max(load - SPILLS_OVER, 0))
        density = 0.6 * load * np.clip(1 - (distance / reach) ** 2, 0, 1)
        for inner, outer, fade in ((0.7, np.inf, 0.5), (0.4, 0.7, 0.25), (0.0, 0.4, 0.0)):
            ys, xs = np.nonzero((draw < density) & (distance >= inner * reach) & (distance < outer * reach))
            dots.plot(xs, ys, inks.fade(self.ink, fade))
        dots.flush(DECAYS)
