"""A tree with a row for each node, joined by threads that curve."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from app.canvas.canvas import Canvas, Span, spans_width
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink

MAX_INDENT: Final = 7
_TURN: Final = np.linspace(0, np.pi / 2, 12)


class TreeRow(NamedTuple):
    depth: int  # its parent is the nearest twig before it that is less deep
    glyph: Span
    text: Span
    thread: Ink
    aside: Sequence[Span] = ()  # at the right edge
    dotted: bool = False


def draw_tree(canvas: Canvas, twigs: Sequence[TreeRow], first: int = 0) -> list[int]:
    """Draws a tree from twig `first` on, spaced where there is room. Returns the row of each twig."""
    pitch = 2 if 2 * len(twigs) - 1 <= canvas.height else 1
    indent = min(max(canvas.width // 11, 3), MAX_INDENT)
    rows = [(index - first) * pitch for index in range(len(twigs))]
    dots, above = Dots(canvas), dict[int, int]()
    for twig, y in zip(twigs, rows, strict=True):
        above[twig.depth] = y
        if twig.depth - 1 in above and y >= 0 and above[twig.depth - 1] < canvas.height:
            left, right = (twig.depth - 1) * indent * ACROSS + 1, (twig.depth * indent - 1) * ACROSS + 1
            top, bottom = max(above[twig.depth - 1] + 1, 0) * DOWN, y * DOWN + 2
            radius = min(bottom - top, right - left, 6)
            xs = [left, *(left + radius * (1 - np.cos(_TURN))), right]
            ys = [top, *(bottom - radius * (1 - np.sin(_TURN))), bottom]
            dots.path(xs, ys, twig.thread, 2 if twig.dotted else 1)
    dots.flush()
    for twig, y in zip(twigs, rows, strict=True):
        if 0 <= y < canvas.height:
            room = canvas.width - spans_width(twig.aside) - 1
            canvas.part(width=room).spans(twig.depth * indent, y, (twig.glyph, Span(" "), twig.text))
            canvas.line(y, *twig.aside, align="right")
    return rows
