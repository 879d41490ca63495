"""What lives in the empty cells: static, drifting motes, and the heartbeat spreading from the Spectre."""

from bisect import bisect_left
from functools import lru_cache
from typing import Final

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.cells import Cells
from app.canvas.inks import Ink
from app.frames.effect_context import EffectContext
from app.frames.layers.geometry import PictureGeometry, Places, stroke
from golem.values import Mode

MAX_PARTICLES: Final = 64
NOISE_HOLD_SECONDS: Final = 1.2
DEEP_NOISE_SHARE: Final = 0.001
DEEP: Final = 2
SILENT_DEPTH: Final = 4

_AWAKE: Final = "░·∙·░∙·▒"
_ASLEEP: Final = "·∙◦·∙·◦·"
_SPECKS: Final = "·∙······"
_DUST_SHARE: Final = 0.07
_PULSE_REACH: Final = 22.0  # rows
_PULSE_WIDTH: Final = 0.16  # of a beat


@lru_cache(maxsize=64)
def _static(glyphs: str, ink: Ink) -> Cells:
    # A shaded block fills its cell, so it is drawn fainter than a dot to weigh the same.
    fades = {"░": 0.25, "▒": 0.6}
    return np.array([stroke(glyph, inks.fade(ink, fades.get(glyph, 0))) for glyph in glyphs], np.uint64)


class Noise:
    """Static in empty cells. A window slides along a shuffle of them, so specks come and go singly."""

    def __init__(self, size: int, random: np.random.Generator) -> None:
        self._order: Places = np.tile(random.permutation(size), 2)
        self._kinds = (self._order % 8 ^ self._order // 8 % 8).astype(np.uint8)  # which stroke each one gets
        self._size = size
        self._position = 0.0
        self._seconds: float | None = None

    def draw(self, scene: Cells, geometry: PictureGeometry, context: EffectContext) -> None:
        channels, depth = context.channels, context.picture.depth
        share = channels.noise_floor * (1.5 if channels.arousal > 0.5 else 1)
        if depth >= DEEP:
            share = min(share, DEEP_NOISE_SHARE) if depth < SILENT_DEPTH else 0
        count = share * context.effects.noise * self._size
        passed = 0.0 if self._seconds is None else min(context.seconds - self._seconds, 1.0)
        self._seconds = context.seconds
        self._position += count * passed / NOISE_HOLD_SECONDS * (1 + 0.5 * channels.arousal)
        start = int(self._position) % self._size
        if len(places := self._order[(window := slice(start, start + round(count)))]):
            geometry.scatter(scene, places, self._strokes(context).take(self._kinds[window]))

    @staticmethod
    def _strokes(context: EffectContext) -> Cells:
        channels = context.channels
        if not context.effects.shaded:
            return _static(_SPECKS, inks.GHOST)
        if channels.dream_alpha > 0.5:
            return _static(_ASLEEP, inks.mix(inks.NOISE_COOL, inks.DREAM_DIM, 0.75))
        return _static(_AWAKE, inks.NOISE_WARM if channels.noise_floor > 0.012 else inks.ROSE_DEEP)


_MOTES: Final = np.array(
    [
        stroke(glyph, ink)
        for glyph, ink in (
            ("·", inks.PHANTOM),
            ("·", inks.DREAM_DEEP),
            ("·", inks.DREAM_DIM),
            ("∙", inks.DREAM_DIM),
            ("∙", inks.ROSE_EMBER),
            ("◦", inks.DREAM_DIM),
        )
    ],
    np.uint64,
)


class Particles:
    """Motes that rise, sway and glimmer, each at its own pace."""

    def __init__(self, random: np.random.Generator) -> None:
        self._x, self._y, self._pace, self._phase = random.random((4, MAX_PARTICLES))

    def draw(self, scene: Cells, geometry: PictureGeometry, context: EffectContext) -> None:
        if context.picture.depth >= SILENT_DEPTH:
            return
        most = min(MAX_PARTICLES, len(scene) // 75) / (3 if context.picture.depth >= DEEP else 1)
        count = round(most * context.effects.noise * (0.7 + 0.3 * context.channels.grimoire_density))
        travelled = context.seconds * (0.15 + 0.45 * self._pace[:count])
        angle = 0.6 * travelled + 6.28 * self._phase[:count]
        x = (self._x[:count] * geometry.width + 3 * np.sin(angle) + 0.5 * travelled).astype(np.intp)
        y = np.floor(self._y[:count] * geometry.height - travelled).astype(np.intp)
        glow = ((1 + np.sin(1.7 * angle)) * 0.499 * len(_MOTES)).astype(np.intp)
        geometry.scatter(scene, y % geometry.height * geometry.width + x % geometry.width, _MOTES[glow])


@lru_cache(maxsize=32)
def _dust(width: int, height: int, source: Region) -> tuple[Places, list[float], Cells]:
    """Specks round the Spectre, nearest first: their places, their distances (0 to 1) and their strokes."""
    y, x = np.divmod(np.arange(width * height), width)
    centre_x, centre_y = source.center
    distance = np.hypot((x - centre_x) / 2, y - centre_y) / _PULSE_REACH
    chosen = np.random.default_rng(0).random(len(distance)) < _DUST_SHARE * 2 * (1 - distance)
    places = np.flatnonzero(chosen)
    places = places[np.argsort(distance[places])]
    strokes = [stroke("·", inks.fade(inks.ROSE_DEEP, round(far * 3) / 6)) for far in distance[places]]
    return places, distance[places].tolist(), np.array(strokes, np.uint64)


def pulse(scene: Cells, geometry: PictureGeometry, context: EffectContext) -> None:
    """Draw each beat as a widening ring in the dust. A Golem that we cannot hear has no pulse."""
    picture, effects = context.picture, context.effects
    awake = (
        context.live and context.state is not None and context.state.mode in (Mode.WAKING, Mode.DYING, None)
    )
    if not (awake and effects.noise and effects.shaded) or picture.depth >= DEEP:
        return
    if body := geometry.body:
        places, distance, strokes = _dust(geometry.width, geometry.height, body)
        front = context.beat * (1 + _PULSE_WIDTH)
        near, far = bisect_left(distance, front - _PULSE_WIDTH * effects.noise), bisect_left(distance, front)
        geometry.scatter(scene, places[near:far], strokes[near:far])
