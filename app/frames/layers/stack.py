"""The layers in their order. The void and scanlines are the tube's; content and chrome are the picture."""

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
        self._ground: PictureGeometry | None = None

    def draw(self, scene: Cells, moment: EffectContext) -> None:
        """Fill `scene`, which is flat, with the picture and every effect on it."""
        ground = self._ground
        if ground is None or ground.picture is not moment.picture:
            before, ground = ground, PictureGeometry(moment.picture)
            self._ground = ground
            if before is not None:
                self._glow.notice(before, ground, moment)
        scene[:] = ground.cells
        pulse(scene, ground, moment)
        (self._particles if moment.picture.liminal else self._noise).draw(scene, ground, moment)
        self._fragments.draw(scene, ground, moment)
        self._glow.draw_phosphor(scene, ground, moment)
        self._glow.draw_bloom(scene, ground, moment)
        self._corruption.draw(scene, ground, moment)
        alarm.draw_stripes(scene, ground, moment)
        alarm.light_frames(scene, ground, moment)
