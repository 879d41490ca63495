"""Every watched Golem's creature, stepped together in batches of frames and shared by all its viewers."""

import math
from collections.abc import Iterator
from typing import Final

from app.spectre.anatomy import STEPS_PER_SECOND
from app.spectre.animation import LIVELY, SpectreAnimation
from app.spectre.channels import ChannelBank, Channels
from app.spectre.draw_options import DrawOptions
from app.spectre.springs import DotSprings
from app.spectre.sprite import Sprite, SpriteKind
from app.spectre.sprite_cells import SpriteCells
from golem.view import GolemKey, GolemView

FORGET_SECONDS: Final = 30.0
ROWS_ADDED: Final = 8
_USUAL: Final = DrawOptions()


class SpectreAnimator:
    """Animates all Spectres. For each batch: `step` once, then read those that are watched. Unix times."""

    def __init__(self) -> None:
        self._views: dict[GolemKey, GolemView | None] = {}
        self._animations: dict[tuple[GolemKey, bool, bool, float], SpectreAnimation] = {}
        self._free: list[int] = []
        self._bank, self._springs = ChannelBank(0), DotSprings(0)
        self._now: float | None = None
        self._channels: dict[GolemKey, Channels] = {}

    def __len__(self) -> int:
        return len(self._animations)

    def watch(self, key: GolemKey, view: GolemView | None, now: float) -> None:
        """Keep a Golem animated. The first call starts its creature at the present values."""
        self._views[key] = view
        self._animation(key, _USUAL, now).used_at = now

    @property
    def frame(self) -> int:
        """The number of the latest frame. Channels and heartbeats are those of that one."""
        return self._springs.frame

    def frame_at(self, now: float) -> int:
        """The number of the frame in the latest batch that shows at a time."""
        springs = self._springs
        early = math.ceil(((self._now or now) - now) * STEPS_PER_SECOND - 0.25)  # ticks jitter
        return max(springs.frame - early, springs.first_frame) if early > 0 else springs.frame

    def step(self, now: float, frames: int = 1) -> None:
        """Work out a batch of frames, a sixtieth of a second apart. The first is at `now`."""
        for name in [name for name, one in self._animations.items() if now - one.used_at > FORGET_SECONDS]:
            self._forget(name)
        self._channels.clear()
        self._springs.begin_batch(frames)
        watched = [(animation, self._views.get(animation.key)) for animation in self._animations.values()]
        for frame in range(frames):
            at = now + frame / STEPS_PER_SECOND
            seconds = 0.0 if self._now is None else max(at - self._now, 0.0)
            self._now = at
            self._bank.ease(seconds)
            for animation, view in watched:
                if animation.is_due(view, at):
                    animation.update(view, at, self._bank, self._springs)
            self._springs.advance(seconds)

    def channels(self, key: GolemKey) -> Channels:
        if key not in self._channels:
            self._channels[key] = self._bank.read(self._animation(key, _USUAL).row)
        return self._channels[key]

    def beat(self, key: GolemKey) -> float:
        """The heartbeat's place in its cycle, from 0 to 1. It stands still while the link is not live."""
        return self._bank.heartbeat(self._animation(key, _USUAL).row) / math.tau

    def cells(self, sprite: Sprite, options: DrawOptions) -> SpriteCells:
        """A sprite's cells in the latest batch. A creature that nobody asks for is forgotten."""
        figure, key, (_, _, width, height) = sprite
        animation = self._animation(key, options)
        animation.used_at = self._now or animation.used_at
        if figure is SpriteKind.PULSE:
            return animation.pulse((False, width, height, options.glyphs))
        shape = (figure is SpriteKind.RINGED_SPECTRE, width, height, options.glyphs)
        return animation.cells(shape, self._springs)

    def draw_shown(self) -> Iterator[None]:
        """Draw all that was asked for in the batch before, yielding after each. In a row they cost less."""
        for animation in list(self._animations.values()):
            for shape in animation.shapes_asked_in(self._springs.first_frame - 1):
                animation.draw(shape, self._springs)
                yield

    def _animation(self, key: GolemKey, options: DrawOptions, now: float | None = None) -> SpectreAnimation:
        name = (key, options.still, options.gentle, options.speed)
        animation = self._animations.get(name)
        if animation is None:
            now = self._now or 0.0 if now is None else now
            if not self._free:
                self._grow()
            animation = self._animations[name] = SpectreAnimation(key, options, self._free.pop(), now)
            animation.update(self._views.get(key), now, self._bank, self._springs)
            # Creatures that start together would all be posed in the same batch ever after.
            animation.due_at = now + animation.row % 2 * LIVELY
        return animation

    def _forget(self, name: tuple[GolemKey, bool, bool, float]) -> None:
        animation = self._animations.pop(name)
        self._free.append(animation.row)
        if not any(other.key == animation.key for other in self._animations.values()):
            self._views.pop(animation.key, None)
        if not self._animations:
            self._bank, self._springs, self._free = ChannelBank(0), DotSprings(0), []

    def _grow(self) -> None:
        rows = len(self._bank)
        self._bank.grow(ROWS_ADDED)
        self._springs.grow(ROWS_ADDED)
        self._free = list(reversed(range(rows, rows + ROWS_ADDED)))
