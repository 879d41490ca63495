"""The effect layers in their order. Scanlines are the colourizer's; content and chrome are the picture."""

import random

import numpy as np

from app.canvas.cells import Cells
from app.frames.effect_context import EffectContext
from app.frames.layers import alarm
from app.frames.layers.atmosphere import Noise, Particles, pulse
from app.frames.layers.corruption import Corruption
from app.frames.layers.fragments import Fragments
from app.frames.layers.geometry import PictureGeometry
from app.frames.layers.glow import Glow


class EffectStack:
    def __init__(self, width: int, height: int, chance: random.Random) -> None:
        generator = np.random.default_rng(chance.getrandbits(64))
        self._noise = Noise(width * height, generator)
        self._particles = Particles(generator)
        self._corruption = Corruption(width * height, generator)
        self._fragments = Fragments(chance)
        self._glow = Glow()
        self._geometry: PictureGeometry | None = None

    def draw(self, scene: Cells, context: EffectContext) -> None:
        """Fill `scene`, which is flat, with the picture and every effect on it."""
        geometry = self._geometry
        if geometry is None or geometry.picture is not context.picture:
            before, geometry = geometry, PictureGeometry(context.picture)
            self._geometry = geometry
            if before is not None:
                self._glow.notice(before, geometry, context)
        scene[:] = geometry.cells
        pulse(scene, geometry, context)
        (self._particles if context.picture.liminal else self._noise).draw(scene, geometry, context)
        self._fragments.draw(scene, geometry, context)
        self._glow.draw_phosphor(scene, geometry, context)
        self._glow.draw_bloom(scene, geometry, context)
        self._corruption.draw(scene, geometry, context)
        alarm.draw_stripes(scene, geometry, context)
        alarm.light_frames(scene, geometry, context)
