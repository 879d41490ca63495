"""A costly picture is drawn once, and stamped for as long as its data stays the same."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, Final, TypeVar

import numpy as np
from numpy.typing import NDArray

from app.canvas.canvas import Canvas
from app.canvas.cells import Cells, Glyphs
from app.canvas.inks import Ink

W = TypeVar("W", bound=Hashable)

MAX_STAMPS: Final = 1024


@lru_cache(maxsize=MAX_STAMPS)
def _cut(
    widget: Any, trace: Callable[[Any, Canvas], None], shape: tuple[int, int], glyphs: Glyphs, paper: Ink
) -> tuple[Cells, NDArray[np.bool_]]:
    canvas = Canvas(np.zeros(shape, np.uint64), glyphs, paper=paper)
    trace(widget, canvas)
    return canvas.cells, canvas.cells != 0


def draw_cached(canvas: Canvas, widget: W, trace: Callable[[W, Canvas], None]) -> None:
    """Draw a widget from a cache. `trace` must depend on nothing but the widget and the canvas's size."""
    cells, drawn = _cut(widget, trace, (canvas.height, canvas.width), canvas.glyphs, canvas.paper)
    np.copyto(canvas.cells, cells, where=drawn)
