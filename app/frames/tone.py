"""The palette's few inputs, in coarse steps: each step repaints every glyph, so steps must be rare."""

import math
from typing import Final, NamedTuple

from app.frames.crisis import Crisis
from app.frames.effect_context import EffectContext

DECLINE_STEPS: Final = 12
DREAM_STEPS: Final = 12
MOOD_STEPS: Final = 2
SWING_STEPS: Final = 3
SCANLINE_STEPS: Final = 20

TERMINAL_DIMMING: Final = 0.35
SWING_SECONDS: Final = 5.0
MOOD_HOLD_SECONDS: Final = 2.0
_LONGEST_STRIDE: Final = 4
_HYSTERESIS: Final = 0.75


class PaletteTone(NamedTuple):
    theme: str = "rosedust"
    high_contrast: bool = False
    decline: int = 0
    dream: int = 0
    pleasure: int = 0
    arousal: int = 0
    warmth: int = 0
    swing: int = 0
    scanline: int = 0


def _follow(step: int, exact: float) -> int:
    """Round a value to steps, without flipping to and fro where it hovers at an edge."""
    return step if abs(exact - step) < _HYSTERESIS else round(exact)


def _stride(step: int, exact: float) -> int:
    return min(max(_follow(step, exact), step - _LONGEST_STRIDE), step + _LONGEST_STRIDE)


class ToneFollower:
    """Follows the eased channels with a tone."""

    def __init__(self) -> None:
        self._tone: PaletteTone | None = None
        self._mood_at = -math.inf

    def follow(self, context: EffectContext) -> PaletteTone:
        channels, effects = context.channels, context.effects
        last = self._tone or PaletteTone()
        approach = _follow if self._tone is None else _stride
        decline = min(max((1 - channels.phase_dimming) / TERMINAL_DIMMING, 0), 1)
        dream = channels.dream_alpha
        if not effects.moving:
            decline, dream = round(decline * 3) / 3, round(dream)
        self._tone = PaletteTone(
            effects.theme,
            effects.high_contrast,
            approach(last.decline, decline * DECLINE_STEPS),
            approach(last.dream, dream * DREAM_STEPS),
            *self._mood(last, context),
            self._swing(context),
            _follow(last.scanline, channels.scanline_intensity * effects.scanlines * SCANLINE_STEPS),
        )
        return self._tone

    def _mood(self, last: PaletteTone, context: EffectContext) -> tuple[int, int, int]:
        if not context.effects.mood:
            return 0, 0, 0
        before = last.pleasure, last.arousal, last.warmth
        if context.seconds - self._mood_at < MOOD_HOLD_SECONDS:
            return before
        channels = context.channels
        mood = (
            _follow(last.pleasure, channels.pleasure * MOOD_STEPS),
            _follow(last.arousal, channels.arousal * MOOD_STEPS),
            _follow(last.warmth, (channels.dominance + channels.market_regime) * MOOD_STEPS),
        )
        if mood != before:
            self._mood_at = context.seconds
        return mood

    @staticmethod
    def _swing(context: EffectContext) -> int:
        if context.crisis is not Crisis.TERMINAL or not context.effects.swings:
            return 0
        return round(SWING_STEPS * (1 - math.cos(math.tau * context.seconds / SWING_SECONDS)) / 2)
