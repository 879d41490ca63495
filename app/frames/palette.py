"""ROSEDUST under a tone: first the theme, then the phase, the dream and the mood."""

from functools import lru_cache
from typing import Final, NamedTuple

from app.canvas import inks
from app.canvas.cells import VEIL_BRIGHTNESS
from app.canvas.inks import Ink
from app.frames.colour import Lch, Rgb, between, blend, contrast, lch, nearest_xterm, rgb
from app.frames.tone import (
    DECLINE_STEPS,
    DREAM_STEPS,
    MOOD_STEPS,
    SCANLINE_STEPS,
    SWING_STEPS,
    TERMINAL_DIMMING,
    PaletteTone,
)

READABLE_CONTRAST: Final = 4.5
HIGH_CONTRAST: Final = 7.0
MAX_SHADES: Final = 16_384  # of all palettes together

_READABLE_LIGHTNESS: Final = 0.58
_FAINT_LIGHTNESS: Final = 0.27  # frames and the selection dim no further
_TERMINAL_DESATURATION: Final = 0.3
_DEEPEST_SWING: Final = 0.3


class Theme(NamedTuple):
    turn: float  # degrees round the hue circle
    chroma: float
    paper_turn: float  # the void is violet, so the same turn would take it elsewhere


THEMES: Final = {
    "rosedust": Theme(0, 1, 0),
    "ember": Theme(62, 1.15, 110),
    "abyss": Theme(-125, 0.95, -45),
    "ash": Theme(-70, 0.12, 0),
}

_PAPERS: Final = frozenset({inks.VOID, inks.RAISED, inks.MID, inks.WARM, inks.HALFTONE, inks.SCANLINE})
# These mean something by their hue, so no theme turns them and no dream takes them over.
_SIGNALS: Final = frozenset(
    {
        *(inks.BONE, inks.BONE_DIM, inks.WARNING, inks.SUCCESS, inks.GOLD, inks.ALARM, inks.COOL),
        *(inks.MAGENTA, inks.ELECTRIC, inks.DREAM, inks.DREAM_DIM, inks.DREAM_DEEP, inks.DREAM_BRIGHT),
    }
)
_DYING_PAPER: Final = lch(0x0A0808)
_DREAM_PAPER: Final = lch(0x060610)
_DREAM_HUE: Final = lch(inks.BASE_COLOURS[inks.DREAM]).hue
# The least lightness of each structural tone when contrast is high.
_LIFTED: Final = {
    inks.BORDER: 0.52,
    inks.BORDER_DREAM: 0.52,
    inks.BORDER_ACTIVE: 0.8,
    inks.PHANTOM: 0.38,
    inks.GHOST: 0.52,
    inks.DIM: 0.62,
    inks.ROSE_EMBER: 0.45,
    inks.ROSE_DEEP: 0.34,
    inks.ROSE_DIM: 0.68,
    inks.DREAM_DEEP: 0.38,
    inks.DREAM_DIM: 0.52,
    inks.DREAM: 0.66,
}
_VOID: Final = lch(inks.BASE_COLOURS[inks.VOID])


def _paper_colour(colour: Lch, tone: PaletteTone) -> Lch:
    """A background's colour. It ignores mood and moves in few steps, since each repaints every cell."""
    rise = colour.lightness - _VOID.lightness
    for toward, amount in (
        (_DYING_PAPER, round(3 * tone.decline / DECLINE_STEPS) / 3),
        (_DREAM_PAPER, round(3 * tone.dream / DREAM_STEPS) / 3),
    ):
        colour = blend(colour, toward._replace(lightness=toward.lightness + rise), amount)
    return colour


def _ink_colour(token: Ink, colour: Lch, tone: PaletteTone) -> Lch:
    lightness, chroma, hue = colour
    decline = 0 if token == inks.ALARM else tone.decline / DECLINE_STEPS
    chroma *= 1 - _TERMINAL_DESATURATION * decline
    if tone.dream and token not in _SIGNALS:
        asleep = Lch(lightness * 0.97, 0.02 + chroma * 0.6, _DREAM_HUE)
        lightness, chroma, hue = blend(Lch(lightness, chroma, hue), asleep, tone.dream / DREAM_STEPS)
    if tone.high_contrast:
        lifted = 0.42 + 0.6 * lightness if token in inks.READABLE else _LIFTED.get(token, 0)
        return Lch(max(lightness, lifted), chroma, hue)
    brightness = (1 - TERMINAL_DIMMING * decline) * (1 - _DEEPEST_SWING * tone.swing / SWING_STEPS)
    # Words dim toward the least that can be read, not toward the void, and so keep their order.
    floor = min(_READABLE_LIGHTNESS if token in inks.READABLE else _FAINT_LIGHTNESS, lightness)
    return Lch(
        (floor + (lightness - floor) * brightness**1.5) * (1 + 0.03 * tone.arousal / MOOD_STEPS),
        chroma * (1 + 0.05 * tone.pleasure / MOOD_STEPS) * (1 - 0.4 * tone.swing / SWING_STEPS),
        hue + 2 * tone.warmth / MOOD_STEPS,
    )


@lru_cache(maxsize=4096)
def _token_colour(token: Ink, tone: PaletteTone) -> Lch:
    colour = lch(inks.BASE_COLOURS[token])
    if token not in _SIGNALS:
        theme = THEMES[tone.theme]
        turn = theme.paper_turn if token in _PAPERS else theme.turn
        colour = Lch(colour.lightness, colour.chroma * theme.chroma, colour.hue + turn)
    return _paper_colour(colour, tone) if token in _PAPERS else _ink_colour(token, colour, tone)


def is_readable(ink: Ink) -> bool:
    first, second, step = inks.parts(ink)
    return first in inks.READABLE and (step == 0 or second in inks.READABLE)


class Palette:
    def __init__(self, tone: PaletteTone, indexed: bool) -> None:
        self._tone = tone
        self._indexed = indexed

    def colours(self, ink: Ink, paper: Ink, veil: int = 0, scanline: bool = False) -> tuple[Rgb, Rgb]:
        """The foreground and background of a cell, as the terminal will show them."""
        return _kept_shade(self, ink, paper, veil, scanline)

    def _shade(self, ink: Ink, paper: Ink, veil: int, scanline: bool) -> tuple[Rgb, Rgb]:
        front, back = self._colour(ink), rgb(self._colour(paper))
        if is_readable(ink):
            front = self._legible(front, self._shown(back))
        fg, bg = rgb(front), back
        if veil:
            brightness = VEIL_BRIGHTNESS[veil]
            if self._tone.high_contrast:
                brightness = (1 + brightness) / 2
            void = rgb(self._colour(inks.VOID))
            fg, bg = between(void, fg, brightness), between(void, bg, brightness)
        if scanline and paper in _PAPERS:
            # Only the dark of the tube: lines across text or a highlight would read as stripes.
            lightness, chroma, hue = lch(bg)
            bg = rgb(Lch(lightness * (0.975 - 0.2 * self._tone.scanline / SCANLINE_STEPS), chroma, hue))
        return self._shown(fg), self._shown(bg)

    def _colour(self, ink: Ink) -> Lch:
        first, second, step = inks.parts(ink)
        colour = _token_colour(first, self._tone)
        return blend(colour, _token_colour(second, self._tone), step / inks.MIX_STEPS) if step else colour

    def _shown(self, colour: Rgb) -> Rgb:
        return nearest_xterm(colour) if self._indexed else colour

    def _legible(self, colour: Lch, paper: Rgb) -> Lch:
        least = HIGH_CONTRAST if self._tone.high_contrast else READABLE_CONTRAST
        step = 0.01 if contrast(0xFFFFFF, paper) > contrast(0, paper) else -0.01
        while contrast(self._shown(rgb(colour)), paper) < least and 0 < colour.lightness < 1.1:
            colour = Lch(colour.lightness + step, colour.chroma, colour.hue)
        return colour


_kept_shade: Final = lru_cache(maxsize=MAX_SHADES)(Palette._shade)


@lru_cache(maxsize=256)
def palette_of(tone: PaletteTone, indexed: bool = False) -> Palette:
    return Palette(tone, indexed)
