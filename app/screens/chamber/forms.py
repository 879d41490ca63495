"""The four form constants: tunnel, spiral, lattice and cobweb, each melting into the next."""

from functools import lru_cache
from typing import Final

import numpy as np

from app.screens.chamber.backdrop import Field, plane_of
from app.widgets.context import ease_in_out

FORMS: Final = ("tunnel", "spiral", "lattice", "cobweb")
FORM_SECONDS: Final = 5.0
MORPH_SHARE: Final = 0.4
_SPOKES: Final = 18


def form_at(seconds: float) -> tuple[str, str, float]:
    """The form, the next, and how far the one has become the other."""
    count, within = divmod(seconds / FORM_SECONDS, 1)
    morph = ease_in_out((within - 1 + MORPH_SHARE) / MORPH_SHARE)
    return FORMS[int(count) % len(FORMS)], FORMS[(int(count) + 1) % len(FORMS)], morph


@lru_cache(maxsize=8)
def _cortex(width: int, height: int) -> tuple[Field, Field, Field, Field]:
    """Maps cells to the visual cortex by the logarithm of radius, so its stripes look like the forms."""
    plane = plane_of(width, height)
    depth = np.log(plane.radius + 0.12) * min(max(plane.unit / 64, 0.6), 1.4)
    spokes = np.cos(plane.angle * (_SPOKES // 2))
    return depth, depth + 0.022 * np.cos(6 * plane.angle + 4 * depth), spokes, depth + 0.06 * np.abs(spokes)


def form(name: str, width: int, height: int, seconds: float) -> Field:
    depth, fluted, spokes, sagging = _cortex(width, height)
    angle, drift = plane_of(width, height).angle, seconds * 0.55 % (4 * np.pi)
    values: Field
    if name == "tunnel":
        values = np.cos(19 * fluted - drift)
    elif name == "spiral":
        values = np.cos(14 * depth + 7 * angle - drift)
    elif name == "lattice":
        # Three sets of stripes, sixty degrees apart, make a honeycomb.
        outward = 6.9 * depth - drift / 2
        values = (np.cos(2 * outward) + 2 * np.cos(outward) * np.cos(12 * angle) + 0.85) * 1.3
    else:
        values = 2.6 * spokes * np.cos(12 * sagging - drift)
    return values


def phosphenes(width: int, height: int, seconds: float) -> Field:
    now, then, morph = form_at(seconds)
    values = form(now, width, height, seconds)
    return values if morph == 0 else values * (1 - morph) + form(then, width, height, seconds) * morph
