"""The passage between two pictures: a ring of light opens, with the new one inside it."""

from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import Cells
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.screens.chamber.backdrop import plane_of

_RAYS: Final = 56
_REACH: Final = 1.12  # a little past the corners, so that the ring has left when the passage ends


def draw_iris(canvas: Canvas, outside: Cells, opened: float, ink: Ink, *, gentle: bool) -> None:
    """Draws an iris over the canvas's inner picture. `opened` runs from 0, all outside, to 1."""
    plane = plane_of(canvas.width, canvas.height)
    radius = opened * _REACH * float(plane.cell_radius.max())
    if outside.shape == canvas.cells.shape:
        np.copyto(canvas.cells, outside, where=plane.cell_radius >= radius)
    dots = Dots(canvas)
    x, y, size = dots.width / 2, dots.height / 2, radius * plane.unit
    turns = np.arange(_RAYS)
    angles = turns * 2 * np.pi / _RAYS
    near = size + 3 + turns * 7 % 5
    far = near + (4 + size * 0.45) * (0.3 + turns * 13 % 7 / 8)
    cos, sin = np.cos(angles), np.sin(angles)
    dots.segments(x + near * cos, y + near * sin, x + far * cos, y + far * sin, inks.fade(ink, 0.5), 2)
    dots.ellipse(x, y, size * 0.86, size * 0.86, inks.fade(ink, 0.4), 3)
    dots.ellipse(x, y, size, size, inks.fade(ink, 0.4) if gentle else inks.mix(ink, inks.BONE, 0.4))
    dots.ellipse(x, y, size + 1, size + 1, inks.fade(ink, 0.4) if gentle else ink)
    dots.flush()
