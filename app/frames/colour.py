"""Colour arithmetic: 0xRRGGBB to and from OKLCH, contrast, and the 256 colours of xterm."""

import math
from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

Rgb = int

# Below this chroma a colour has no hue worth keeping, so a blend takes the other colour's.
_GREY: Final = 0.02


class Lch(NamedTuple):
    lightness: float  # 0 to 1
    chroma: float
    hue: float  # degrees


_LINEAR: Final = [c / 3294.6 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in range(256)]


def bytes_of(colour: Rgb) -> tuple[int, int, int]:
    return colour >> 16, colour >> 8 & 255, colour & 255


def _lab(colour: Rgb) -> tuple[float, float, float]:
    r, g, b = (_LINEAR[byte] for byte in bytes_of(colour))
    long = math.cbrt(0.4122214708 * r + 0.5363325363 * g + 0.0514459929 * b)
    medium = math.cbrt(0.2119034982 * r + 0.6806995451 * g + 0.1073969566 * b)
    short = math.cbrt(0.0883024619 * r + 0.2817188376 * g + 0.6299787005 * b)
    return (
        0.2104542553 * long + 0.7936177850 * medium - 0.0040720468 * short,
        1.9779984951 * long - 2.4285922050 * medium + 0.4505937099 * short,
        0.0259040371 * long + 0.7827717662 * medium - 0.8086757660 * short,
    )


@lru_cache(maxsize=2048)
def lch(colour: Rgb) -> Lch:
    lightness, a, b = _lab(colour)
    return Lch(lightness, math.hypot(a, b), math.degrees(math.atan2(b, a)) % 360)


def _byte(linear: float) -> int:
    if linear <= 0.0031308:
        return round(3294.6 * linear) if linear > 0 else 0
    return round(269.025 * math.pow(linear, 1 / 2.4) - 14.025) if linear < 1 else 255


def rgb(colour: Lch) -> Rgb:
    lightness, chroma, hue = colour
    a, b = chroma * math.cos(math.radians(hue)), chroma * math.sin(math.radians(hue))
    long = (lightness + 0.3963377774 * a + 0.2158037573 * b) ** 3
    medium = (lightness - 0.1055613458 * a - 0.0638541728 * b) ** 3
    short = (lightness - 0.0894841775 * a - 1.2914855480 * b) ** 3
    return (
        _byte(4.0767416621 * long - 3.3077115913 * medium + 0.2309699292 * short) << 16
        | _byte(-1.2684380046 * long + 2.6097574011 * medium - 0.3413193965 * short) << 8
        | _byte(-0.0041960863 * long - 0.7034186147 * medium + 1.7076147010 * short)
    )


def turn(start: float, end: float) -> float:
    """The shorter way from one hue to another, in degrees."""
    return (end - start + 180) % 360 - 180


def blend(start: Lch, end: Lch, amount: float) -> Lch:
    if (start.chroma < _GREY) != (end.chroma < _GREY):
        # Weighted by chroma, so that a fade into the void keeps its hue and does not pass through violet.
        way = end.chroma * amount / (start.chroma * (1 - amount) + end.chroma * amount + 1e-9)
    else:
        way = amount
    return Lch(
        start.lightness + (end.lightness - start.lightness) * amount,
        start.chroma + (end.chroma - start.chroma) * amount,
        start.hue + turn(start.hue, end.hue) * way,
    )


@lru_cache(maxsize=8192)
def between(start: Rgb, end: Rgb, amount: float) -> Rgb:
    return start if start == end else rgb(blend(lch(start), lch(end), amount))


def _luminance(colour: Rgb) -> float:
    return (
        0.2126 * _LINEAR[colour >> 16] + 0.7152 * _LINEAR[colour >> 8 & 255] + 0.0722 * _LINEAR[colour & 255]
    )


def contrast(one: Rgb, other: Rgb) -> float:
    """The WCAG ratio, from 1 to 21."""
    ratio = (_luminance(one) + 0.05) / (_luminance(other) + 0.05)
    return max(ratio, 1 / ratio)


_CUBE: Final = (0, 95, 135, 175, 215, 255)
# The first sixteen are left out: users choose those themselves.
XTERM_INDEX: Final = {
    **{r << 16 | g << 8 | b: 16 + 36 * i + 6 * j + k
       for i, r in enumerate(_CUBE) for j, g in enumerate(_CUBE) for k, b in enumerate(_CUBE)},
    **{(8 + 10 * step) * 0x010101: 232 + step for step in range(24)},
}  # fmt: skip
_XTERM: Final = [colour for colour in XTERM_INDEX if colour != 0]
# Lightness counts for more than hue: it carries the contrast and the fades.
_WEIGHTS: Final = np.array([1.4, 1.0, 1.0])
_XTERM_LAB: Final = np.array([_lab(colour) for colour in _XTERM]) * _WEIGHTS


@lru_cache(maxsize=4096)
def nearest_xterm(colour: Rgb) -> Rgb:
    if colour in XTERM_INDEX:
        return colour
    # The cube has no muted colours, so chroma is overstated or every rose would land on a grey.
    wanted = _WEIGHTS * _lab(colour) * (1, 1.3, 1.3)
    return _XTERM[int(((_XTERM_LAB - wanted) ** 2).sum(axis=1).argmin())]
