"""A rectangle of cells to draw in. Whatever falls outside it is clipped, never an error."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Final, Literal, NamedTuple

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.cells import (
    ALL_BITS,
    DECAYS,
    EMPTY,
    GLYPH_MASK,
    INK_SHIFT,
    PAPER_MASK,
    PAPER_SHIFT,
    VEIL_MASK,
    VEIL_SHIFT,
    Cells,
    Glyphs,
    Veil,
    blank_cells,
    pack,
)
from app.canvas.inks import Ink
from app.canvas.text import ELLIPSIS, fit, run_of, width_of, wrap

Align = Literal["left", "centre", "right"]

# Up to three words that open with a capital, or one word in front of its value.
_TITLE: Final = re.compile(r"(  +)?([A-Z][A-Za-z'-]*( +[A-Za-z&'-]+){0,2} *|[a-z]{4,} +)")
_MEASURE: Final = re.compile(
    r"\b((second|minute|hour|day|week|month|year|tick|token)s?|(hour|dai|week|month|year)ly|today|per|now"
    r"|lifetime|usdc?|ap[ry]|bps|gwei|ms|mon|tue|wed|thu|fri|sat|sun)\b",
    re.IGNORECASE,
)

# Corners clockwise from the top left, then the horizontal and the vertical stroke.
SINGLE: Final = "┌┐┘└─│"
ROUNDED: Final = "╭╮╯╰─│"
DOUBLE: Final = "╔╗╝╚═║"
DASHED: Final = "┌┐┘└╌╎"


class Span(NamedTuple):
    """A piece of a line. `marks` takes the style and effect bits of `cells`, such as BOLD and DECAYS."""

    text: str
    ink: Ink = inks.TEXT
    marks: int = 0


def label(text: str, ink: Ink = inks.LABEL) -> Span:
    """Our own quiet words, never a name, address or alert. Only a title or a figure's name may decay."""
    return Span(text, ink, DECAYS if _may_decay(text) else 0)


@lru_cache(maxsize=4096)
def _may_decay(text: str) -> bool:
    """Whether no figure loses its meaning with these words, as it would with a unit, period or sentence."""
    return _TITLE.fullmatch(text) is not None and _MEASURE.search(text) is None


def spans_width(spans: Iterable[Span]) -> int:
    return sum([width_of(span.text) for span in spans])


class Canvas:
    __slots__ = ("cells", "glyphs", "height", "left", "paper", "top", "width")
    height: int
    width: int

    def __init__(
        self,
        cells: Cells,
        glyphs: Glyphs = Glyphs.BRAILLE,
        left: int = 0,
        top: int = 0,
        paper: Ink = inks.VOID,
    ) -> None:
        self.cells = cells
        self.glyphs = glyphs
        self.height, self.width = cells.shape
        self.left, self.top = left, top
        self.paper = paper

    @classmethod
    def blank(cls, width: int, height: int, glyphs: Glyphs = Glyphs.BRAILLE) -> "Canvas":
        return cls(blank_cells(width, height), glyphs)

    @property
    def region(self) -> Region:
        """Where this canvas lies on the screen."""
        return Region(self.left, self.top, self.width, self.height)

    def part(self, x: int = 0, y: int = 0, width: int | None = None, height: int | None = None) -> "Canvas":
        """A window on the same cells. Without a width or height it reaches to the edge."""
        right = self.width if width is None else x + width
        bottom = self.height if height is None else y + height
        if x < 0 or y < 0 or right < 0 or bottom < 0:
            x, y, right, bottom = max(x, 0), max(y, 0), max(right, 0), max(bottom, 0)
        return Canvas(self.cells[y:bottom, x:right], self.glyphs, self.left + x, self.top + y, self.paper)

    def inset(self, x: int, y: int = 0) -> "Canvas":
        return self.part(x, y, self.width - 2 * x, self.height - 2 * y)

    def clear(self, paper: Ink | None = None, marks: int = EMPTY) -> None:
        """Empty the canvas. `paper` also becomes the background of what is drawn on it next."""
        if paper is not None:
            self.paper = paper
        self.cells[:] = pack(ord(" "), inks.VOID, self.paper, marks)

    def fill(self, glyph: str, ink: Ink, marks: int = DECAYS) -> None:
        self.cells[:] = pack(ord(glyph), ink, self.paper, marks)

    def put(self, x: int, y: int, glyph: str, ink: Ink, marks: int = 0) -> None:
        """Draw one narrow glyph of our own choosing. Outside text goes through `text`."""
        if 0 <= x < self.width and 0 <= y < self.height:
            self.cells[y, x] = ord(glyph) | marks | ink << INK_SHIFT | self.paper << PAPER_SHIFT

    def is_blank(self, x: int, y: int) -> bool:
        return int(self.cells[y, x]) & GLYPH_MASK == ord(" ")

    def text(self, x: int, y: int, text: str, ink: Ink = inks.TEXT, marks: int = 0) -> int:
        """Write one line, ending in an ellipsis if it is too long. Returns the next free column."""
        room = self.width - x
        if not 0 <= y < self.height or room <= 0 or not text:
            return x
        look = marks | ink << INK_SHIFT | self.paper << PAPER_SHIFT
        run = run_of(text, look) if len(text) <= room else None
        if run is None or len(run) > room:
            shown = fit(text, room)
            # Nothing may follow the ellipsis, though a dropped figure leaves room.
            run = run_of(shown if shown == text else shown + " " * (room - width_of(shown)), look)
        end = x + len(run)
        if x >= 0:
            self.cells[y, x:end] = run
        elif end > 0:
            self.cells[y, :end] = run[-x:]
        return end

    def spans(self, x: int, y: int, spans: Iterable[Span]) -> int:
        last: tuple[int, Span] | None = None
        for span in spans:
            if x < self.width:
                last, x = (x, span), self.text(x, y, *span)
            elif last is not None and span.text.strip():
                # The span before may have filled the line exactly, and must not pass for all of it.
                start, before = last
                self.text(start, y, before.text + ELLIPSIS, before.ink, before.marks)
                break
        return x

    def line(self, y: int, *spans: Span, align: Align = "left") -> int:
        spare = 0 if align == "left" else max(self.width - spans_width(spans), 0)
        return self.spans(spare // 2 if align == "centre" else spare, y, spans)

    def prose(self, y: int, text: str, ink: Ink = inks.TEXT, marks: int = 0, align: Align = "left") -> int:
        """Wrapped text; an ellipsis shows where the canvas cut it short. Returns the next free row."""
        lines = wrap(text, self.width)
        shown = lines[: max(self.height - y, 0)]
        for offset, line in enumerate(shown, 1):
            cut = offset == len(shown) < len(lines)
            self.line(y + offset - 1, Span(line + " …" if cut else line, ink, marks), align=align)
        return y + len(shown)

    def rule(self, y: int, ink: Ink = inks.GHOST, glyph: str = "─") -> None:
        self.part(0, y, None, 1).fill(glyph, ink)

    def box(self, ink: Ink, strokes: str = SINGLE, marks: int = DECAYS) -> None:
        if self.width < 2 or self.height < 2:
            return
        *corners, across, down = (pack(ord(stroke), ink, self.paper, marks) for stroke in strokes)
        cells = self.cells
        cells[0] = cells[-1] = across
        cells[:, 0] = cells[:, -1] = down
        cells[0, 0], cells[0, -1], cells[-1, -1], cells[-1, 0] = corners

    def tint(self, paper: Ink) -> None:
        """Change the background under what is already drawn, and keep the atmosphere off it."""
        self.cells &= np.uint64(ALL_BITS ^ PAPER_MASK ^ EMPTY)
        self.cells |= np.uint64(paper << PAPER_SHIFT)

    def veil(self, veil: Veil) -> None:
        self.cells &= np.uint64(ALL_BITS ^ VEIL_MASK)
        self.cells |= np.uint64(veil << VEIL_SHIFT)

    def paste(self, x: int, y: int, cells: Cells) -> None:
        (height, width), left, top = cells.shape, max(-x, 0), max(-y, 0)
        right, bottom = min(width, self.width - x), min(height, self.height - y)
        if left < right and top < bottom:
            self.cells[y + top : y + bottom, x + left : x + right] = cells[top:bottom, left:right]
