"""Now and then a few words rise in a stretch of void, stay a moment, and sink."""

import random
from typing import Final, NamedTuple

import numpy as np

from app.canvas import inks
from app.canvas.cells import INK_SHIFT, ITALIC, Cells
from app.canvas.text import run_of
from app.frames.effect_context import EffectContext
from app.frames.layers import whispers
from app.frames.layers.geometry import PictureGeometry, Places
from golem.values import Mode, Phase

RISE_SECONDS: Final = 2.0
HOLD_SECONDS: Final = (5.0, 8.0)
SINK_SECONDS: Final = 3.0
RETRY_SECONDS: Final = 5.0
_MARGIN: Final = 3


class _Fragment(NamedTuple):
    text: str
    places: Places
    clearing: Places  # what must stay empty, so that the words never sit beside data
    since: float
    until: float


def _pool(context: EffectContext) -> tuple[str, ...]:
    state, channels = context.state, context.channels
    if state is not None and state.mode is Mode.DEAD:
        return whispers.DEAD
    if channels.dream_alpha > 0.5:
        return whispers.DREAMING
    pool = whispers.BY_PHASE[(state.phase if state else None) or Phase.STABLE]
    if channels.pleasure < -0.3:
        return pool + (whispers.UNEASY if channels.arousal > 0 else whispers.LOW)
    return pool + whispers.GLAD if channels.pleasure > 0.3 else pool


class Fragments:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._showing: _Fragment | None = None
        self._last_text = ""
        self._quiet_since: float | None = None

    def draw(self, scene: Cells, geometry: PictureGeometry, context: EffectContext) -> None:
        now, effects = context.elapsed, context.effects
        if self._quiet_since is None:
            self._quiet_since = now
        welcome = effects.fragments and not context.crisis and context.picture.depth < 2
        if self._showing is None and welcome and now - self._quiet_since >= effects.whisper_seconds:
            self._quiet_since = now - effects.whisper_seconds + RETRY_SECONDS
            self._showing = self._next_fragment(geometry, context)
        if (fragment := self._showing) is None:
            return
        if not welcome or now >= fragment.until or not geometry.empty[fragment.clearing].all():
            self._showing, self._quiet_since = None, now
            return
        height = min((now - fragment.since) / RISE_SECONDS, (fragment.until - now) / SINK_SECONDS, 1)
        ink = inks.mix(inks.VOID, inks.DIM, height * effects.fragments)
        geometry.scatter(scene, fragment.places, run_of(fragment.text, ITALIC) | np.uint64(ink << INK_SHIFT))

    def _next_fragment(self, geometry: PictureGeometry, context: EffectContext) -> _Fragment | None:
        text = self._chance.choice([text for text in _pool(context) if text != self._last_text])
        span, width = len(text) + 2 * _MARGIN, geometry.width
        empty = geometry.empty.reshape(geometry.height, width)
        taken = np.cumsum(~(empty[:-2] & empty[1:-1] & empty[2:]), axis=1)
        rows, columns = np.nonzero(taken[:, span:] == taken[:, : max(width - span, 0)])
        if not len(rows):
            return None
        pick = self._chance.randrange(len(rows))
        corner = rows[pick] * width + columns[pick] + 1
        clearing = (corner + width * np.arange(3)[:, None] + np.arange(span)).reshape(-1)
        self._last_text = text
        until = context.elapsed + RISE_SECONDS + self._chance.uniform(*HOLD_SECONDS) + SINK_SECONDS
        return _Fragment(
            text, corner + width + _MARGIN + np.arange(len(text)), clearing, context.elapsed, until
        )
