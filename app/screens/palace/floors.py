"""What stands still on the map: halls, corridors and rooms, for any part of the plan."""

from collections.abc import Iterator
from typing import Final
from zlib import crc32

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD, DECAYS, INK_SHIFT, PAPER_MASK, Cells, Glyphs
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.screens.palace import geometry, rooms
from app.screens.palace.geometry import Cell
from app.screens.palace.plan import ATRIUM, FloorPlan, Place
from app.screens.palace.plan_updater import PalaceCondition
from app.screens.palace.rooms import Corridor, Integrity
from app.screens.palace.walls import Look, room_cells
from golem.extension.grimoire import Entry

NEAR_STEPS: Final = 3  # longer corridors are drawn only from the room where the viewer stands
MAX_DOORS: Final = 9
# Across, down, then the corners clockwise from the top left.
STROKES: Final = {
    Corridor.STRONG: ("═║╔╗╝╚", inks.ROSE),
    Corridor.MEDIUM: ("─│╭╮╯╰", inks.ROSE_DIM),
    Corridor.WEAK: ("┄┆╭╮╯╰", inks.DIM),
    Corridor.CONTRADICTS: ("╳╳╳╳╳╳", inks.ROSE_BRIGHT),
    Corridor.DEAD: ("┄┆††††", inks.fade(inks.ASH, 0.5)),
}
_WING_INKS: Final = (inks.ROSE_DIM, inks.DREAM, inks.BONE_DIM, inks.COOL, inks.SUCCESS, inks.MAGENTA)


def wing_ink(domain: str) -> Ink:
    return _WING_INKS[crc32(domain.encode()) % len(_WING_INKS)]


def look_of(entry: Entry, plan: FloorPlan, condition: PalaceCondition, steps_away: int) -> Look:
    fog = rooms.fog_of(entry, condition.tick) * (0, 0.5, 1)[min(steps_away, 2)]
    gone = entry.id in plan.gone or condition.is_dark(entry)
    tint = inks.ASH if condition.dead else rooms.tint_of(entry.emotion)
    undertone = rooms.tint_of(entry.dying_emotion) if entry.from_dead and entry.dying_emotion else None
    return Look(
        title=entry.title,
        shape=rooms.shape_of(entry),
        confidence=round(entry.confidence, 1),
        integrity=Integrity.GHOST if gone else rooms.integrity_of(entry, condition.ruin),
        tint=inks.DREAM_BRIGHT if condition.spectral and entry.from_dead else tint,
        undertone=inks.ELECTRIC if condition.spectral and entry.from_dead else undertone,
        temperature=rooms.temperature_of(entry, condition.tick),
        fog=0.0 if condition.dead else int(fog * 10) / 10,
        here=steps_away == 0,
        flagged=condition.is_flagged(entry),
    )


def lay(canvas: Canvas, x: int, y: int, cells: Cells) -> None:
    """Like `paste`, but a zero lets what is under it show."""
    target = canvas.part(x, y, cells.shape[1], cells.shape[0]).cells
    left, top = max(-x, 0), max(-y, 0)
    source = cells[top : top + target.shape[0], left : left + target.shape[1]]
    np.copyto(target, source, where=source != 0)


def mark(canvas: Canvas, x: int, y: int, glyph: str, ink: Ink, marks: int = DECAYS) -> None:
    """Like `put`, but on whatever floor is there."""
    if 0 <= x < canvas.width and 0 <= y < canvas.height:
        canvas.cells[y, x] = canvas.cells.item(y, x) & PAPER_MASK | ord(glyph) | marks | ink << INK_SHIFT


def _draw_hall(canvas: Canvas, at: Region, domain: str, condition: PalaceCondition) -> None:
    ink = inks.ASH if condition.dead else wing_ink(domain)
    canvas.part(at.x, at.y + 1, at.width, at.height - 2).clear(inks.mix(inks.VOID, ink, 1 / 16))
    faint = inks.fade(ink, 0.55)
    for y, corners in ((at.y + 1, "⌜⌝"), (at.bottom - 2, "⌞⌟")):
        mark(canvas, at.x, y, corners[0], faint)
        mark(canvas, at.right - 1, y, corners[1], faint)
    name = " ".join((domain or "unsorted").upper()[:20])
    canvas.text(at.x + 1, at.y, name, inks.mix(inks.LABEL, ink, 0.3), DECAYS)


def _draw_atrium(canvas: Canvas, at: Region) -> None:
    aside = Canvas.blank(at.width, at.height, canvas.glyphs)
    dots = Dots(aside)
    x, y = dots.width / 2, dots.height / 2
    turn = np.linspace(0, 2 * np.pi, 420)
    petals = 0.86 + 0.12 * np.cos(12 * turn)
    dots.plot(x + x * petals * np.cos(turn), y + y * petals * np.sin(turn), inks.ROSE_EMBER)
    dots.ellipse(x, y, x * 0.66, y * 0.7, inks.fade(inks.BONE_DIM, 0.5), 2)
    dots.flush(DECAYS)
    canvas.paste(at.x, at.y, aside.cells)


def _stroke(before: Cell, here: Cell, after: Cell) -> int:
    if before[1] == after[1] or before[0] == after[0]:
        return int(before[0] == after[0])
    east, south = max(before[0], after[0]) > here[0], max(before[1], after[1]) > here[1]
    return (2 if east else 3) if south else (5 if east else 4)


def draw_corridor(
    canvas: Canvas, area: Region, cells: tuple[Cell, ...], style: Corridor, ruin: float, lit: bool
) -> None:
    if style is Corridor.STRONG and ruin >= 0.5 and not lit:
        style = Corridor.MEDIUM
    strokes, ink = STROKES[style]
    ink = (inks.ALARM if style is Corridor.CONTRADICTS else inks.BONE) if lit else ink
    for index in range(1, len(cells) - 1):
        x, y = cells[index]
        if lit or (x * 7 + y * 13) % 10 >= ruin * 5:
            glyph = strokes[_stroke(cells[index - 1], cells[index], cells[index + 1])]
            if style is Corridor.DEAD and (x + y) % 5 == 0:
                glyph = "†"
            mark(canvas, x - area.x, y - area.y, glyph, ink, DECAYS | BOLD * lit)


def rooms_within(plan: FloorPlan, area: Region) -> Iterator[tuple[Place, Entry]]:
    for hall in geometry.halls_within(area):
        if hall in plan.halls:
            for place in geometry.places_in(hall):
                if place in plan.rooms:
                    yield place, plan.entries[plan.rooms[place]]


def _corridors(
    plan: FloorPlan, shown: dict[Place, Entry], condition: PalaceCondition
) -> dict[frozenset[Place], Corridor]:
    found: dict[frozenset[Place], Corridor] = {}
    for place, entry in shown.items():
        for other, edge, source in plan.doors.get(entry.id, [])[: 4 * MAX_DOORS]:
            there = plan.places.get(other)
            near = there is not None and geometry.steps_between(place, there) <= NEAR_STEPS
            if there and near and not condition.is_dark(entry) and not condition.is_dark(plan.entries[other]):
                ends = frozenset((place, there))
                found[ends] = max(found.get(ends, Corridor.DEAD), rooms.corridor_of(edge, source))
    return found


def draw_ground(plan: FloorPlan, condition: PalaceCondition, area: Region, glyphs: Glyphs) -> Cells:
    """Halls and the corridors between near rooms: all that is the same wherever the viewer stands."""
    canvas = Canvas.blank(area.width, area.height, glyphs)
    for hall in geometry.halls_within(area):
        at = geometry.hall_region(hall).translate((-area.x, -area.y))
        if hall == ATRIUM:
            _draw_atrium(canvas, at)
        elif hall in plan.halls:
            _draw_hall(canvas, at, plan.halls[hall], condition)
    corridors = _corridors(plan, dict(rooms_within(plan, area)), condition)
    for ends, style in sorted(corridors.items(), key=lambda pair: (pair[1], sorted(pair[0]))):
        draw_corridor(canvas, area, geometry.route(*sorted(ends)), style, condition.ruin, False)
    return canvas.cells


def draw_rooms(canvas: Canvas, area: Region, plan: FloorPlan, condition: PalaceCondition, here: str) -> None:
    standing = plan.places[here]
    for other, edge, source in plan.doors.get(here, [])[:MAX_DOORS]:
        if other in plan.places:
            way = geometry.route(standing, plan.places[other])
            draw_corridor(canvas, area, way, rooms.corridor_of(edge, source), 0, True)
    for place, entry in rooms_within(plan, area):
        x, y = geometry.corner_of(place)
        look = look_of(entry, plan, condition, geometry.steps_between(place, standing))
        lay(canvas, x - area.x, y - area.y, room_cells(look))
