"""One viewer's frames, from the painter's picture to bytes. No I/O and no clock: time is an argument."""

import math
import random
from typing import Final

from app.canvas.cells import Glyphs
from app.frames.batches import BATCH_SECONDS
from app.frames.capabilities import Capabilities
from app.frames.colourizer import SCANLINE_PITCH, ColourSettings
from app.frames.crisis import Crisis, crisis_of
from app.frames.effect_context import EffectContext, Effects
from app.frames.layers.stack import EffectStack
from app.frames.picture import Painter, Picture
from app.frames.screen import Screen
from app.frames.sprite_layer import SpriteLayer
from app.frames.tone import ToneFollower
from app.spectre.animator import SpectreAnimator
from app.spectre.draw_options import DrawOptions
from golem.view import GolemKey, LinkStatus

EFFECT_SECONDS: Final = 0.1
ROLL_SECONDS: Final = 45.0
DEGRADED_ROLL_SECONDS: Final = 12.0

_NOBODY: Final = GolemKey(-1)


class Compositor:
    def __init__(self, painter: Painter, capabilities: Capabilities, seed: int | None = None) -> None:
        self._painter = painter
        self._detected = capabilities
        self._random = random.Random(seed)
        self._steps_down = 0
        self._adopt_preferences()
        self._tone_follower = ToneFollower()
        self._picture: Picture | None = None
        self._shown_golems: tuple[GolemKey, ...] = ()
        self._screen: Screen | None = None
        self._renew = True
        self._beat = 0.0
        self._now: float | None = None
        self._seconds = self._elapsed = self._scanline_at = 0.0
        self._scanline = 0
        self._effects_due = -math.inf

    @property
    def limits_flashes(self) -> bool:
        """Whether each frame may differ only a little from the last, so that no two may be sent as one."""
        return self._preferences.photosensitive

    def redraw(self) -> None:
        """Send every cell again with the next frame."""
        self._renew = True

    def adapt(self, capabilities: Capabilities) -> None:
        """Draw for what the terminal has turned out to have."""
        self._renew |= capabilities != self._detected
        self._detected = capabilities
        self._adopt_preferences()

    def step_down(self, tiers: int) -> None:
        """Have pictures drawn this many glyph tiers more coarsely, unless the user chose a tier."""
        self._steps_down = tiers
        self._adopt_preferences()

    def frame(self, now: float, animator: SpectreAnimator, ahead: bool = False) -> bytes:
        """What to send so that the terminal shows this instant. The caller steps the animator.

        A frame is `ahead` if it is drawn at once after the last, so that no news can have come between.
        """
        painter = self._painter
        if self._now is not None and now < self._now < now + BATCH_SECONDS:
            now = self._now  # input overtook the frames drawn ahead, and time must not run back
        seconds = 0.0 if self._now is None else min(max(now - self._now, 0.0), 1.0)
        self._now = now
        self._elapsed += seconds
        if painter.preferences is not self._preferences:
            before = self._capabilities, self._preferences.photosensitive
            self._adopt_preferences()
            self._renew |= before != (self._capabilities, self._preferences.photosensitive)
        if self._effects.moving:
            self._seconds += seconds * self._effects.speed

        picture, last = painter.paint(now, self._glyphs, self._beat, ahead), self._picture
        if picture is not last:
            self._picture = picture
            self._shown_golems = tuple({_subject(picture), *(sprite.golem for sprite in picture.sprites)})
            self._renew |= last is None or last.cells.shape != picture.cells.shape
        new_scene = picture is not last or self._renew or self._elapsed >= self._effects_due
        for key in self._shown_golems if new_scene else ():
            animator.watch(key, None if key == _NOBODY else painter.view(key), now)
        if new_scene or not ahead:
            self._beat = animator.beat(_subject(picture))
        if new_scene:
            self._set_scene(picture, last, animator)
        assert self._screen is not None
        changed = self._sprite_layer.draw_sprites(animator, self._draw_options, new_scene, now)
        if last is not None and picture.golem != last.golem and self._effects.moving:
            self._screen.begin_crossfade()
            seconds = 0.0
        if changed or new_scene or self._screen.fading:
            return self._screen.show(changed, seconds, picture.urgent)
        return b""

    def _adopt_preferences(self) -> None:
        preferences = self._preferences = self._painter.preferences
        self._capabilities = self._detected.under(preferences)
        steps = self._steps_down if preferences.glyphs == "auto" else 0
        self._glyphs = Glyphs(min(self._capabilities.glyphs + steps, Glyphs.ASCII))
        self._effects = Effects.of(preferences, self._capabilities.colours)
        self._draw_options = DrawOptions.of(preferences, self._glyphs)
        self._effects_due = -math.inf

    def _set_scene(self, picture: Picture, last: Picture | None, animator: SpectreAnimator) -> None:
        context = self._effect_context(picture, animator)
        height, width = picture.cells.shape
        if self._renew or self._screen is None:
            self._renew, last = False, None
            gentle = self._preferences.photosensitive
            self._sprite_layer, settings = SpriteLayer(width, height), self._colour_settings(context)
            self._screen = Screen(self._sprite_layer.frame, width, settings, gentle, self._screen)
            self._stack = EffectStack(width, height, self._random)
        elif not self._screen.colourizer.repainting:
            self._screen.colourizer.recolour(self._colour_settings(context))
        if picture is not last:
            self._sprite_layer.arrange(picture)
        self._stack.draw(self._sprite_layer.scene, context)
        self._effects_due = self._elapsed + EFFECT_SECONDS - 0.005

    def _effect_context(self, picture: Picture, animator: SpectreAnimator) -> EffectContext:
        view = None if picture.golem is None else self._painter.view(picture.golem)
        return EffectContext(
            picture,
            self._effects,
            self._seconds,
            self._elapsed,
            animator.channels(_subject(picture)),
            self._beat,
            view.state if view else None,
            view is not None and view.link.status is LinkStatus.LIVE,
            crisis_of(view.state) if view else Crisis.NONE,
        )

    def _colour_settings(self, context: EffectContext) -> ColourSettings:
        tone = self._tone_follower.follow(context)
        if not tone.scanline:
            return ColourSettings(self._capabilities, tone, 0)
        period = DEGRADED_ROLL_SECONDS if context.channels.scanline_intensity > 0.25 else ROLL_SECONDS
        if self._seconds - self._scanline_at >= period:
            self._scanline, self._scanline_at = (self._scanline + 1) % SCANLINE_PITCH, self._seconds
        return ColourSettings(self._capabilities, tone, self._scanline)


def _subject(picture: Picture) -> GolemKey:
    return _NOBODY if picture.golem is None else picture.golem
