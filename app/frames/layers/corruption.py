"""The screen rots as its Golem does, but only where a cell is marked as open to decay."""

from typing import Final

import numpy as np

from app.canvas.cells import DECAYS, Cells
from app.frames.effect_context import EffectContext
from app.frames.layers.geometry import BUT_GLYPH, GLYPH, PictureGeometry, Places

HOLD_SECONDS: Final = 2.0
# Frames take the full rate. Words take less, so that a label can still be made out.
WORD_SHARE: Final = 0.3

# No skull or warning sign: an effect must not pass for an alert.
_ACROSS: Final = np.array([ord(glyph) for glyph in "╌ ┄╌·░╌ ╴┈╳"], np.uint64)
_DOWN: Final = np.array([ord(glyph) for glyph in "╎ ┆╎·░╎ ┃┊╳"], np.uint64)
_LETTERS: Final = np.array([ord(glyph) for glyph in "░▒░·░╌░▒·░░"], np.uint64)
_UPRIGHTS: Final = "│┃║╎┆┊"


def _decay_table() -> Cells:
    """For each glyph under U+2580, what it may turn into. A row of zeros for one that never decays."""
    table = np.zeros((0x2581, len(_LETTERS)), np.uint64)
    table[0x2500:0x2580] = _ACROSS
    table[[ord(glyph) for glyph in _UPRIGHTS]] = _DOWN
    table[ord("a") : ord("z") + 1] = table[ord("A") : ord("Z") + 1] = _LETTERS
    return table


_DECAYED: Final = _decay_table()
_LAST_ROW: Final = np.uint64(len(_DECAYED) - 1)


class Corruption:
    """Decayed glyphs. A window slides along a shuffle of the cells, so they come and go singly."""

    def __init__(self, size: int, random: np.random.Generator) -> None:
        self._order: Places = np.tile(random.permutation(size), 2)
        self._forms: Places = random.integers(len(_LETTERS), size=size)
        self._eats_words = random.random(size) < WORD_SHARE
        self._position = 0.0
        self._seconds: float | None = None

    def draw(self, scene: Cells, geometry: PictureGeometry, context: EffectContext) -> None:
        rate = context.channels.corruption_rate * context.effects.glitch
        if not context.effects.moving:
            rate = round(rate * 20) / 20
        count = int(rate * len(scene))
        passed = 0.0 if self._seconds is None else min(context.seconds - self._seconds, 1.0)
        self._seconds = context.seconds
        if not count or context.picture.urgent:
            return
        self._position += count * passed / HOLD_SECONDS
        start = int(self._position) % len(scene)
        places = self._order[start : start + count]
        places = places[(geometry.cells[places] & np.uint64(DECAYS)).astype(bool)]
        cells = scene[places]
        glyphs = np.minimum(cells & GLYPH, _LAST_ROW)
        decayed = _DECAYED[glyphs, self._forms[places]]
        # Wounds that stand still would hide the same letters for good.
        eaten = (decayed != 0) & ((glyphs > 0x7F) | (self._eats_words[places] & context.effects.moving))
        scene[places[eaten]] = (cells & BUT_GLYPH | decayed)[eaten]
