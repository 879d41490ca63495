"""Every watched Golem's creature, stepped together once a frame and shared by all its viewers."""

import math
from typing import Final

import numpy as np

from app.canvas.cells import Cells
from app.spectre.animation import Shape, SpectreAnimation
from app.spectre.channels import HEARTBEAT, ChannelBank, Channels
from app.spectre.draw_options import DrawOptions
from app.spectre.springs import DotSprings
from app.spectre.sprite import Sprite, SpriteKind
from golem.view import GolemKey, GolemView

FORGET_SECONDS: Final = 30.0
ROWS_ADDED: Final = 8
_USUAL: Final = DrawOptions()


class SpectreAnimator:
    """Each frame: `watch` the Golems on screen, `step` once, then read. Times are Unix seconds."""

    def __init__(self) -> None:
        self._views: dict[GolemKey, GolemView | None] = {}
        self._presences: dict[tuple[GolemKey, bool, bool, float], SpectreAnimation] = {}
        self._free: list[int] = []
        self._bank, self._swarm = ChannelBank(0), DotSprings(0)
        self._now: float | None = None
        self._cells: dict[tuple[int, Shape], Cells] = {}  # of this frame
        self._channels: dict[GolemKey, Channels] = {}

    def __len__(self) -> int:
        return len(self._presences)

    def watch(self, key: GolemKey, view: GolemView | None, now: float) -> None:
        """The first call for a Golem starts its creature at the present values."""
        self._views[key] = view
        self._presence(key, _USUAL, now).used_at = now

    def step(self, now: float) -> None:
        seconds = 0.0 if self._now is None else max(now - self._now, 0.0)
        self._now = now
        self._cells.clear()
        self._channels.clear()
        self._bank.ease(seconds)
        for name, presence in list(self._presences.items()):
            if now - presence.used_at > FORGET_SECONDS:
                self._forget(name)
            elif presence.is_due(view := self._views.get(presence.key), now):
                presence.update(view, now, self._bank, self._swarm)
        self._swarm.advance(seconds)

    def channels(self, key: GolemKey) -> Channels:
        if key not in self._channels:
            self._channels[key] = self._bank.read(self._presence(key, _USUAL).row)
        return self._channels[key]

    def beat(self, key: GolemKey) -> float:
        """The heartbeat's place in its cycle, from 0 to 1. It stands still while the link is not live."""
        return self._bank.levels.item(self._presence(key, _USUAL).row, HEARTBEAT) / math.tau

    def cells(self, sprite: Sprite, manner: DrawOptions) -> Cells:
        """The same object until it changes; never write to it.

        A cell of 0 is transparent. Any other has no marks, and a paper only where the body glows.
        """
        figure, key, (_, _, width, height) = sprite
        if width <= 0 or height <= 0:
            return np.zeros((max(height, 0), max(width, 0)), np.uint64)
        presence = self._presence(key, manner)
        presence.used_at = self._now or presence.used_at
        if figure is SpriteKind.PULSE:
            return presence.pulse(width, height, manner.glyphs)
        shape = (figure is SpriteKind.RINGED_SPECTRE, width, height, manner.glyphs)
        if (cells := self._cells.get((presence.row, shape))) is None:
            cells = self._cells[presence.row, shape] = presence.cells(shape, self._swarm)
        return cells

    def _presence(self, key: GolemKey, manner: DrawOptions, now: float | None = None) -> SpectreAnimation:
        name = (key, manner.still, manner.gentle, manner.speed)
        presence = self._presences.get(name)
        if presence is None:
            now = self._now or 0.0 if now is None else now
            if not self._free:
                self._grow()
            presence = self._presences[name] = SpectreAnimation(key, manner, self._free.pop(), now)
            presence.update(self._views.get(key), now, self._bank, self._swarm)
            # Creatures that start together would all be redrawn in the same frame ever after.
            presence.due_at -= presence.row % 12 / 60
        return presence

    def _forget(self, name: tuple[GolemKey, bool, bool, float]) -> None:
        presence = self._presences.pop(name)
        self._free.append(presence.row)
        if not any(other.key == presence.key for other in self._presences.values()):
            self._views.pop(presence.key, None)
        if not self._presences:
            self._bank, self._swarm, self._free = ChannelBank(0), DotSprings(0), []

    def _grow(self) -> None:
        rows = len(self._bank.levels)
        self._bank.grow(ROWS_ADDED)
        self._swarm.grow(ROWS_ADDED)
        self._free = list(reversed(range(rows, rows + ROWS_ADDED)))
