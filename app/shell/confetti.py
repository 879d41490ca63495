"""The sparks that fall from an achievement's pop-up. They light only empty cells, so they hide nothing."""

from typing import Final

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import EMPTY

SECONDS: Final = 3.5
STEP_SECONDS: Final = 1 / 12
SPARKS: Final = 90
GLYPHS: Final = "✦✧*·"  # as a spark cools
SHADES: Final = (inks.BONE, inks.GOLD, inks.ROSE_BRIGHT, inks.ROSE_DIM)
_ANGLES, _SPEEDS, _DELAYS = np.random.default_rng(0).random((3, SPARKS))


def draw_confetti(canvas: Canvas, x: int, y: int, age: float) -> None:
    """Draw confetti `age` seconds after it burst at a cell."""
    lives = (age - _DELAYS * SECONDS / 3) / (SECONDS * 2 / 3)
    reach = (0.25 + _SPEEDS) * (1 - (1 - np.clip(lives, 0, 1)) ** 2)
    xs, ys = x + 40 * reach * np.cos(_ANGLES * np.pi), y + 8 * reach * np.sin(_ANGLES * np.pi) + 7 * lives**2
    for column, row, life in zip(
        xs.astype(int).tolist(), ys.astype(int).tolist(), lives.tolist(), strict=True
    ):
        inside = 0 <= column < canvas.width and 0 <= row < canvas.height
        if 0 <= life < 1 and inside and int(canvas.cells[row, column]) & EMPTY:
            canvas.put(column, row, GLYPHS[int(life * len(GLYPHS))], inks.ramp(SHADES, life))
