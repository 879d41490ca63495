"""Phosphor and bloom: what a tube does when something bright goes out, or comes on."""

from collections import deque
from functools import lru_cache
from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.cells import ALL_BITS, FRAME, INK_SHIFT, PAPER_MASK, PAPER_SHIFT, VEIL_MASK, Cells
from app.frames.colour import lch
from app.frames.effect_context import EffectContext
from app.frames.layers.geometry import GLYPH, Mask, PictureGeometry, Places, stroke

MAX_AFTERIMAGES: Final = 6
MAX_AFTERIMAGE_CELLS: Final = 240
MAX_BLOOM_SOURCES: Final = 2
MAX_BLOOM_CELLS: Final = 24
BLOOM_SECONDS: Final = 0.2
BLOOM_LIGHTNESS: Final = 0.7

_BUT_PAPER: Final = np.uint64(ALL_BITS ^ PAPER_MASK)
# Never the glyph that was there: a dim old digit beside a new one would be a false figure.
_AFTERIMAGE: Final = tuple(
    stroke(glyph, ink)
    for glyph, ink in (("▒", inks.PHOSPHOR), ("░", inks.PHOSPHOR), ("░", inks.fade(inks.PHOSPHOR, 0.5)))
)


def _tokens_over(lightness: float) -> Mask:
    tokens = np.zeros(inks.TOKEN_MASK + 1, bool)
    tokens[: len(inks.BASE_COLOURS)] = [lch(colour).lightness > lightness for colour in inks.BASE_COLOURS]
    return tokens


_LEAVES_A_TRACE: Final = _tokens_over(0.6)
_BLOOMS: Final = _tokens_over(BLOOM_LIGHTNESS)


def _tokens(cells: Cells) -> Places:
    return (cells >> np.uint64(INK_SHIFT) & np.uint64(inks.TOKEN_MASK)).astype(np.intp)


@lru_cache(maxsize=MAX_BLOOM_CELLS)
def _halo(length: int) -> tuple[Places, Places, Places]:
    """Rows and columns round a run of cells, and the sixteenths of glow that each gets."""
    rows, columns = np.mgrid[-1:2, -3 : length + 3].reshape(2, -1)
    beyond = np.maximum(np.maximum(-columns, columns - length + 1), 0)
    return rows, columns, np.maximum(12 - 3 * beyond - 6 * np.abs(rows), 0)


class Glow:
    def __init__(self) -> None:
        self._afterimages: deque[tuple[float, Places]] = deque(maxlen=MAX_AFTERIMAGES)
        self._blooms: deque[tuple[float, int, int]] = deque(maxlen=MAX_BLOOM_SOURCES)

    def notice(self, before: PictureGeometry, after: PictureGeometry, context: EffectContext) -> None:
        effects = context.effects
        if not (effects.phosphor_seconds or effects.bloom) or before.picture.golem != after.picture.golem:
            return
        changed = ((before.cells ^ after.cells) & GLYPH).nonzero()[0]
        if not len(changed):
            return
        if effects.phosphor_seconds:
            gone = changed[after.open[changed]]
            gone = gone[_LEAVES_A_TRACE[_tokens(before.cells[gone])]]
            # When a whole screen goes, its ghost would only smear the next.
            if 0 < len(gone) <= MAX_AFTERIMAGE_CELLS:
                self._afterimages.append((context.elapsed, gone))
        if effects.bloom:
            cells = after.cells[changed]
            bright = changed[_BLOOMS[_tokens(cells)] & (cells & np.uint64(FRAME | VEIL_MASK) == 0)]
            if 0 < len(bright) <= MAX_BLOOM_CELLS * MAX_BLOOM_SOURCES:
                self._start_bloom(bright.tolist(), context.elapsed)

    def _start_bloom(self, places: list[int], at: float) -> None:
        start = last = places[0]
        for place in [*places[1:], -1]:
            if not 0 < place - last <= 2:
                self._blooms.append((at, start, min(last - start + 1, MAX_BLOOM_CELLS)))
                start = place
            last = place

    def draw_phosphor(self, scene: Cells, geometry: PictureGeometry, context: EffectContext) -> None:
        lasts = context.effects.phosphor_seconds
        while self._afterimages and context.elapsed - self._afterimages[0][0] >= lasts:
            self._afterimages.popleft()
        for at, places in self._afterimages:
            stage = _AFTERIMAGE[int(len(_AFTERIMAGE) * (context.elapsed - at) / lasts)]
            geometry.scatter(scene, places, np.full(len(places), stage, np.uint64))

    def draw_bloom(self, scene: Cells, geometry: PictureGeometry, context: EffectContext) -> None:
        while self._blooms and context.elapsed - self._blooms[0][0] >= BLOOM_SECONDS - 0.01:
            self._blooms.popleft()
        for at, start, length in self._blooms:
            rows, columns, glow = _halo(length)
            rows, columns = rows + start // geometry.width, columns + start % geometry.width
            glow = glow if context.elapsed - at < BLOOM_SECONDS / 2 - 0.01 else glow // 2
            inside = (
                (glow > 0)
                & (rows >= 0)
                & (rows < geometry.height)
                & (columns >= 0)
                & (columns < geometry.width)
            )
            places = (rows * geometry.width + columns)[inside]
            free = geometry.empty[places]
            places, glow = places[free], glow[inside][free]
            papers = (geometry.cells[places] >> np.uint64(PAPER_SHIFT)).tolist()
            lit = [
                inks.mix(paper, inks.BLEED, step / inks.MIX_STEPS) << PAPER_SHIFT
                for paper, step in zip(papers, glow.tolist(), strict=True)
            ]
            scene[places] = scene[places] & _BUT_PAPER | np.array(lit, np.uint64)
