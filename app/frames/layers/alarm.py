"""A crisis on the frames and in the empty cells. The chrome names it in words."""

from functools import lru_cache
from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.cells import AFFECTED, FRAME, INK_SHIFT, Cells
from app.frames.crisis import Crisis, seconds_left
from app.frames.effect_context import EffectContext
from app.frames.layers.geometry import BUT_INK, PictureGeometry, Places, stroke

FLASH_SECONDS: Final = 0.2
# Far under the three flashes a second that can bring on a seizure.
FLASH_PERIODS: Final = {Crisis.ROSE: 4.0, Crisis.CRITICAL: 3.0, Crisis.TERMINAL: 2.5}
LAST_MINUTE: Final = 60.0
WIDEST_STRIPES: Final = 0.4  # of the screen
STRIPE_ROWS: Final = 4
CRAWL_SECONDS: Final = 1.0

_PERIOD: Final = 8
_EMBER: Final = inks.mix(inks.ROSE_EMBER, inks.ROSE_DIM, 0.25)


@lru_cache(maxsize=64)
def _stripes(width: int, height: int, rows: int, shift: int) -> tuple[Places, Cells]:
    """Hazard bands that lean one way at the top and the other at the bottom, fading toward the middle."""
    y, x = np.divmod(np.arange(width * height), width)
    top = y < height / 2
    inward = np.where(top, y, height - 1 - y)
    places = np.flatnonzero((inward < rows) & ((x + inward + shift) % _PERIOD < 3))
    looks = [
        [
            stroke(glyph, inks.mix(inks.ROSE_DIM, inks.PHOSPHOR, round(4 * row / rows) / 4))
            for row in range(rows)
        ]
        for glyph in "╲╱"
    ]
    return places, np.array(looks, np.uint64)[top[places].astype(np.intp), inward[places]]


def draw_stripes(scene: Cells, geometry: PictureGeometry, context: EffectContext) -> None:
    if context.crisis < Crisis.CRITICAL or context.state is None:
        return
    rows = max(min(STRIPE_ROWS, geometry.height // 8), 1)
    left = seconds_left(context.state) if context.crisis is Crisis.TERMINAL else None
    if left is not None and left < LAST_MINUTE:
        widest = geometry.height * WIDEST_STRIPES / 2
        rows = max(rows, round(rows + (widest - rows) * min(1.5 * (1 - left / LAST_MINUTE), 1)))
    shift = int(context.seconds / CRAWL_SECONDS) % _PERIOD
    geometry.scatter(scene, *_stripes(geometry.width, geometry.height, rows, shift))


def light_frames(scene: Cells, geometry: PictureGeometry, context: EffectContext) -> None:
    """Flash the panes' frames. Where flashes are unwanted, the same frames glow steadily."""
    if not context.crisis:
        return
    if not context.effects.flashes:
        if context.effects.high_contrast or not context.effects.shaded:
            return
        mark, ink = AFFECTED, _EMBER
    else:
        since = context.elapsed % FLASH_PERIODS[context.crisis]
        if since >= FLASH_SECONDS * 1.5:
            return
        mark = AFFECTED if context.crisis is Crisis.ROSE else FRAME | AFFECTED
        ink = inks.ROSE_BRIGHT if since < FLASH_SECONDS else _EMBER
    places = (geometry.cells & np.uint64(mark)).nonzero()[0]
    scene[places] = scene[places] & BUT_INK | np.uint64(ink << INK_SHIFT)
