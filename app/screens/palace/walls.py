"""One room as cells."""

import re
from functools import lru_cache
from typing import Final, NamedTuple
from zlib import crc32

import numpy as np

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, DECAYS, Cells, pack
from app.canvas.inks import Ink
from app.canvas.text import fit
from app.screens.palace.geometry import ROOM_HEIGHT, ROOM_WIDTH
from app.screens.palace.rooms import SHAPE_INKS, Integrity, RoomShape, Temperature

OUTLINES: Final = {
    RoomShape.EPISODE: ("┌───────┐", "│       │", "│       │", "│       │", "└───────┘"),
    RoomShape.INSIGHT: (" ╱‾‾‾‾‾╲ ", "╱       ╲", "<       >", "╲       ╱", " ╲_____╱ "),
    RoomShape.HEURISTIC: ("╭───────╮", "│       │", "(       )", "│       │", "╰───────╯"),
    RoomShape.SKILL: ("┬───────┬", "│       │", "{       }", "│       │", "┴───────┴"),
    RoomShape.WARNING: ("┏━━[!]━━┓", "┃       ┃", "┃       ┃", "┃       ┃", "┗━━━━━━━┛"),
    RoomShape.CAUSAL: ("╭~~~~~~~╮", ")       (", "(       )", ")       (", "╰~~~~~~~╯"),
    RoomShape.DEAD: ("†──[†]──†", "│       │", "│       │", "│       │", "†───────†"),
}
BAR_CELLS: Final = 3
_THIN: Final = str.maketrans("─│━┃", "┈┊┅┇")
_LOST_WALL: Final = {Integrity.PARTIAL: 0.3, Integrity.FRAGMENTS: 0.55}
_LOST_TEXT: Final = {Integrity.PARTIAL: 0.15, Integrity.FRAGMENTS: 0.55}
# The floor's colour, and how much of it shows on the void.
_FLOORS: Final = {
    Temperature.WARM: (inks.WARNING, 4 / 16),
    Temperature.MILD: (inks.ROSE_DIM, 4 / 16),
    Temperature.COOL: (inks.DREAM, 4 / 16),
    Temperature.COLD: (inks.DREAM_DIM, 2 / 16),
}
_SLIGHT: Final = re.compile(
    r"an|and|are|as|at|be|before|by|can|for|from|has|in|is|it|its|me|more|my|no|not|of|on|or|than|that"
    r"|the|then|to|too|was|we|when|will|with",
    re.IGNORECASE,
)


class Look(NamedTuple):
    """All that a room's picture depends on."""

    title: str
    shape: RoomShape
    confidence: float
    integrity: Integrity
    tint: Ink
    undertone: Ink | None  # how its dead author felt at the end
    temperature: Temperature
    fog: float  # 1 is out of sight
    here: bool = False
    flagged: bool = False


@lru_cache(maxsize=1024)
def key_terms(text: str) -> tuple[str, ...]:
    """The words that carry a text. Figures are left out: a cut one would be a false one."""
    found = re.findall(r"[^\W\d_]{2,}", text)
    return tuple(dict.fromkeys(word for word in found if not _SLIGHT.fullmatch(word)))


def _chance(title: str, x: int, y: int) -> float:
    return crc32(f"{x}{title}{y}".encode()) % 100 / 100


@lru_cache(maxsize=512)
def _stones(shape: RoomShape, integrity: Integrity, title: str) -> Cells:
    """The glyphs of a room's walls and floor, zero outside them. The title decides which have fallen."""
    lost, glyphs = _LOST_WALL.get(integrity), []
    for y, row in enumerate(OUTLINES[shape]):
        inside = range(len(row) - len(row.lstrip()), len(row.rstrip()))
        for x, stone in enumerate(row.translate(_THIN) if integrity is Integrity.THIN else row):
            if lost and stone not in " †!":
                fallen = _chance(title, x, y) < lost
                stone = " " if fallen else "·" if integrity is Integrity.FRAGMENTS else stone
            glyphs.append(ord(stone) if x in inside else 0)
    return np.array(glyphs, np.uint64).reshape(ROOM_HEIGHT, ROOM_WIDTH)


def _walls(look: Look, floor: Ink) -> Cells:
    wear = 0 if look.here else (Integrity.BRIGHT - look.integrity) * 0.1
    ink = inks.fade(inks.BONE if look.here else look.tint, min(wear + look.fog * 0.6, 0.85))
    marks = DECAYS | BOLD * (look.here or look.integrity is Integrity.BRIGHT)
    stones = _stones(look.shape, look.integrity, look.title if look.integrity in _LOST_WALL else "")
    return np.where(stones, stones | np.uint64(pack(0, ink, floor, marks)), stones)


def _worn(text: str, look: Look, y: int) -> str:
    if look.here or (lost := _LOST_TEXT.get(look.integrity)) is None:
        return text
    return "".join("░" if _chance(look.title, x, y) < lost else letter for x, letter in enumerate(text))


def _draw_contents(canvas: Canvas, look: Look) -> None:
    dimmed = look.fog * 0.7
    filled = round(look.confidence * BAR_CELLS)
    canvas.line(
        0,
        Span(f"{look.shape.value} ", inks.fade(SHAPE_INKS[look.shape], dimmed), BOLD),
        Span("▰" * filled, inks.fade(look.tint, dimmed)),
        Span("▱" * (BAR_CELLS - filled), inks.fade(inks.DIM, dimmed)),
        align="centre",
    )
    if look.fog < 0.7:
        sound = look.integrity >= Integrity.STANDARD
        ink = inks.BRIGHT if look.here else inks.fade(inks.BRIGHT if sound else inks.TEXT, look.fog * 0.6)
        for y, term in enumerate((key_terms(look.title) or (look.title,))[:2], 1):
            text = _worn(fit(term, canvas.width), look, y)
            canvas.line(y, Span(text, ink, BOLD if look.here else DECAYS), align="centre")


@lru_cache(maxsize=1024)
def room_cells(look: Look) -> Cells:
    """A room's picture, zero where the hall's floor shows. Shared: never write to the result."""
    if look.integrity is Integrity.GHOST and not look.here:
        canvas = Canvas(np.zeros((ROOM_HEIGHT, ROOM_WIDTH), np.uint64))
        canvas.put(ROOM_WIDTH // 2, ROOM_HEIGHT // 2, "·", inks.DIM)
        return canvas.cells
    colour, strength = _FLOORS[look.temperature]
    if look.undertone is not None:
        colour, strength = look.undertone, 2 / 16
    floor = inks.ROSE_DEEP if look.here else inks.mix(inks.VOID, colour, strength * (1 - look.fog * 0.7))
    canvas = Canvas(_walls(look, floor), paper=floor)
    _draw_contents(canvas.inset(1, 1), look)
    if look.flagged:
        canvas.put(ROOM_WIDTH - 2, 0, "⚑", inks.GOLD, BOLD)
    return canvas.cells
