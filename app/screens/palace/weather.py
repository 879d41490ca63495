"""What moves on the map: fog, ash, the gold of new rooms, and the echo of a somatic marker."""

from functools import lru_cache
from typing import Final

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import ALL_BITS, DECAYS, EMPTY, GLYPH_MASK, INK_MASK, INK_SHIFT, PAPER_MASK, PAPER_SHIFT
from app.canvas.dots import GLYPH_OF_DOTS
from app.screens.palace import rooms
from app.screens.palace.floors import mark
from app.screens.palace.geometry import ROOM_HEIGHT, ROOM_WIDTH, Cell
from app.screens.palace.plan import FloorPlan
from app.screens.palace.plan_updater import GOLD_SECONDS, PalaceCondition
from app.widgets.context import WidgetContext
from app.widgets.traces import Floats
from golem.extension.grimoire import Entry

Rooms = list[tuple[Cell, Entry]]

STEP_SECONDS: Final = 0.25
ECHO_SECONDS: Final = 1.6
_MIST: Final = np.array([0x00, 0x10, 0x02, 0x21, 0x14, 0x4A, 0x95, 0x5B], np.intp)  # ever more dots
_MIST_INKS: Final = np.array([inks.fade(inks.DREAM, 0.55 - n / 16) for n in range(len(_MIST))], np.uint64)


def _glow(centres: Floats, length: int, reach: float) -> Floats:
    return np.exp(-(((np.arange(length) - centres[:, None]) / reach) ** 2))


@lru_cache(maxsize=8)
def _nearness_to_edge(width: int, height: int) -> Floats:
    return np.maximum(
        np.abs(np.linspace(-1, 1, height) ** 3)[:, None], np.abs(np.linspace(-1, 1, width) ** 3)
    )


def fog_field(shown: Rooms, condition: PalaceCondition, size: tuple[int, int], walker: Cell) -> Floats:
    """How thick the fog lies on each cell: round neglected rooms, and from the edges as the mind fails."""
    width, height = size
    fogs = np.array([rooms.fog_of(entry, condition.tick) for _, entry in shown]) * (not condition.dead)
    xs, ys = np.array([corner for corner, _ in shown], float).reshape(-1, 2).T
    banks = _glow(ys + ROOM_HEIGHT // 2, height, 4.5).T * np.where(fogs > 0.4, fogs**2, 0)
    # Not `@`: BLAS would wake its threads on a large screen, and spin for as long as their cores are busy.
    field = np.einsum("yr,rx->yx", banks, _glow(xs + ROOM_WIDTH // 2, width, 9))
    lantern = _glow(np.array([walker[1]]), height, 6).T * _glow(np.array([walker[0]]), width, 13)
    thickness: Floats = np.minimum(field + condition.ruin * _nearness_to_edge(*size), 1) * (1 - lantern)
    return thickness


def draw_fog(canvas: Canvas, area: Region, field: Floats, seconds: float) -> None:
    ys, xs = np.arange(area.y, area.bottom)[:, None], np.arange(area.x, area.right)
    drift = np.sin(xs * 0.13 - seconds * 0.22 + 2 * np.sin(ys * 0.5 + seconds * 0.08))
    grain = (xs * 73 + ys * 151 + xs * ys * 7) % 17 / 17
    level = np.clip((field * (0.62 + 0.38 * drift) * 8 - grain * 2.5).astype(np.intp), 0, len(_MIST) - 1)
    cells = canvas.cells
    misty = (level > 0) & (cells & np.uint64(EMPTY) != 0)
    look = GLYPH_OF_DOTS[canvas.glyphs][_MIST[level[misty]]] | _MIST_INKS[level[misty]] << np.uint64(
        INK_SHIFT
    )
    cells[misty] = cells[misty] & np.uint64(PAPER_MASK) | look | np.uint64(DECAYS)


def draw_room_life(
    canvas: Canvas, shown: Rooms, plan: FloorPlan, moment: WidgetContext, seconds: float
) -> None:
    for (x, y), entry in shown:
        if entry.from_dead:
            for flake in (1, 4, 7):
                fall = int(seconds * 1.5 + flake * 3 + len(entry.title)) % 10
                _flake(canvas, x + flake, y + ROOM_HEIGHT + fall // 4, fall)
        if (age := moment.now - plan.found_at.get(entry.id, -GOLD_SECONDS)) < GOLD_SECONDS:
            moment.again_in(GOLD_SECONDS - age)
            _gild(canvas.part(x, y, ROOM_WIDTH, ROOM_HEIGHT), 0.5 + 0.5 * np.cos(seconds * 2.5))


def _flake(canvas: Canvas, x: int, y: int, fall: int) -> None:
    if fall < 8 and 0 <= x < canvas.width and 0 <= y < canvas.height and canvas.cells.item(y, x) & EMPTY:
        mark(canvas, x, y, "⠁⠂⠄⡀"[fall % 4], inks.fade(inks.ASH, 0.2 + fall / 16))


def _gild(room: Canvas, glow: float) -> None:
    drawn = room.cells & np.uint64(GLYPH_MASK) != ord(" ")
    gold = np.uint64(inks.mix(inks.GOLD, inks.BONE, glow) << INK_SHIFT)
    room.cells[drawn] = room.cells[drawn] & np.uint64(ALL_BITS ^ INK_MASK) | gold
    room.tint(inks.mix(inks.VOID, inks.GOLD, (2 + 2 * glow) / 16))


def draw_echo(canvas: Canvas, marker: float, age: float) -> None:
    """Warmth where a chest would be, or a shudder in the gut."""
    swell = np.sin(np.pi * age / ECHO_SECONDS) * abs(marker)
    ys, xs = np.linspace(0, 1, canvas.height)[:, None], np.linspace(-1, 1, canvas.width)
    if marker > 0:
        ink, zone = inks.WARNING, np.exp(-(((ys - 0.35) / 0.2) ** 2)) * np.exp(-((xs / 0.55) ** 2))
    else:
        ink, zone = inks.ALARM, np.exp(-(((ys - 0.8 - 0.04 * np.sin(xs * 14 + age * 9)) / 0.11) ** 2))
    steps = (zone * swell * 4).astype(np.intp)
    papers = np.array([inks.mix(inks.VOID, ink, step / 16) << PAPER_SHIFT for step in range(5)], np.uint64)
    lit = (steps > 0) & (canvas.cells & np.uint64(EMPTY) != 0)
    canvas.cells[lit] = canvas.cells[lit] & np.uint64(ALL_BITS ^ PAPER_MASK ^ EMPTY) | papers[steps[lit]]
