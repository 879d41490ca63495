"""Text as a terminal lays it out: one glyph a cell, two cells for a wide one, and never a control."""

import re
import unicodedata
from functools import lru_cache
from typing import Final

import numpy as np
from wcwidth import wcwidth

from app.canvas.cells import ALL_BITS, GLYPH_MASK, RIGHT_HALF, Cells

ELLIPSIS: Final = "…"
MAX_MARKS_PER_GLYPH: Final = 3
MAX_CLUSTERS: Final = 8192
FIRST_CLUSTER: Final = 0x110000
_FIGURE: Final = re.compile(r"(?<![\w-])[-+−]?\$?\d[\d,.]*$")
_MORE_OF_IT: Final = re.compile(r"[,.]?\d|[kMB%]")

# A letter with combining marks needs more than 21 bits, so its cell holds a number from this table.
_cluster_ids: dict[str, int] = {}
_clusters: list[str] = []
# Which glyphs are half of a wide one, among those laid out so far.
_is_half = np.zeros(GLYPH_MASK + 1, bool)
_is_half[RIGHT_HALF] = True


def glyph_text(glyph: int) -> str:
    """What to send to the terminal for a cell's glyph."""
    if glyph >= FIRST_CLUSTER:
        return _clusters[glyph - FIRST_CLUSTER]
    return chr(glyph) if glyph != RIGHT_HALF else ""


def _with_mark(glyph: int, mark: str) -> int:
    cluster = glyph_text(glyph) + mark
    if cluster not in _cluster_ids:
        if len(cluster) > 1 + MAX_MARKS_PER_GLYPH or len(_clusters) >= MAX_CLUSTERS:
            return glyph
        _cluster_ids[cluster] = FIRST_CLUSTER + len(_clusters)
        _clusters.append(cluster)
        _is_half[_cluster_ids[cluster]] = _is_half[glyph]
    return _cluster_ids[cluster]


@lru_cache(maxsize=4096)
def _columns(character: str) -> int | None:
    """A character's width: 0 for a combining mark; None for what takes no part in the picture."""
    category = unicodedata.category(character)
    # Joiners and variation selectors go too: terminals disagree on the width of what they build.
    if category[0] == "C" or category in ("Zl", "Zp") or "\ufe00" <= character <= "\ufe0f":
        return None
    columns = wcwidth(character)
    if columns > 0:
        return columns
    return 0 if category[0] == "M" else None


def _lay_out(text: str) -> list[int]:
    glyphs: list[int] = []
    for character in unicodedata.normalize("NFC", text):
        columns = _columns(character)
        if character in "\t\n":
            glyphs.append(ord(" "))
        elif columns:
            glyphs += (ord(character), RIGHT_HALF)[:columns]
            _is_half[ord(character)] = columns == 2
        elif columns == 0 and glyphs:
            last = -2 if glyphs[-1] == RIGHT_HALF else -1
            glyphs[last] = _with_mark(glyphs[last], character)
    return glyphs


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


@lru_cache(maxsize=8192)
def run_of(text: str, look: int = 0) -> Cells:
    """The cells of one line of text, each with the bits of `look`. Shared: never write to the result."""
    if _is_plain(text):
        glyphs = np.frombuffer(text.encode(), np.uint8).astype(np.uint64)
    else:
        glyphs = np.array(_lay_out(text), np.uint64)
    glyphs |= np.uint64(look)
    glyphs.flags.writeable = False
    return glyphs


def width_of(text: str) -> int:
    return len(text) if _is_plain(text) else len(run_of(text))


def clip(text: str, width: int) -> str:
    """The longest start of `text` that fits."""
    if _is_plain(text):
        return text[: max(width, 0)]
    used = 0
    for index, character in enumerate(text):
        used += 1 if character in "\t\n" else _columns(character) or 0
        if used > width:
            return text[:index]
    return text


def fit(text: str, width: int) -> str:
    """Cut with an ellipsis, so that a shortened name never passes for the whole. A figure stays or goes."""
    if width <= 0:
        return ""
    if clip(text, width) == text:
        return text
    head = clip(text, width - 1)
    if _MORE_OF_IT.match(text, len(head)):
        head = _FIGURE.sub("", head)
    return head + ELLIPSIS


@lru_cache(maxsize=1024)
def wrap(text: str, width: int) -> tuple[str, ...]:
    """Break at spaces and newlines; a word longer than a line is broken where the line ends."""
    if width <= 0:
        return ()
    lines: list[str] = []
    for rest in text.split("\n"):
        while (head := clip(rest, width)) != rest:
            space = rest.rfind(" ", 1, len(head) + 1)
            end = space if space > 0 else max(len(head), 1)
            lines.append(rest[:end].rstrip(" "))
            rest = rest[end:].lstrip(" ")
        lines.append(rest)
    return tuple(lines)


def mend_wide_glyphs(cells: Cells) -> None:
    """Blank each half of a wide glyph whose other half was drawn over or cut off."""
    glyphs = cells.view(np.int64) & GLYPH_MASK
    if not np.count_nonzero(halves := _is_half.take(glyphs)):
        return
    right = glyphs == RIGHT_HALF
    wide = halves ^ right
    paired = wide[:, :-1] & right[:, 1:]
    wide[:, :-1] &= ~paired
    right[:, 1:] &= ~paired
    broken = wide | right
    cells[broken] = cells[broken] & np.uint64(ALL_BITS ^ GLYPH_MASK) | np.uint64(ord(" "))


def lines_of(cells: Cells) -> list[str]:
    """The picture as plain text."""
    glyphs = (cells & np.uint64(GLYPH_MASK)).astype("<u4")
    if glyphs.max(initial=0) >= FIRST_CLUSTER:
        return ["".join(map(glyph_text, row)) for row in glyphs.tolist()]
    return [row.tobytes().decode("utf-32-le").replace(chr(RIGHT_HALF), "") for row in glyphs]
