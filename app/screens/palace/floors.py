"""What stands still on the map: halls, corridors and rooms, for any part of the plan."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Final, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD, DECAYS, INK_SHIFT, PAPER_MASK, Cells, Glyphs
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.screens.palace import geometry, rooms
from app.screens.palace.geometry import ROOM_HEIGHT, ROOM_WIDTH, Cell
from app.screens.palace.plan import ATRIUM, FloorPlan, Place
from app.screens.palace.plan_updater import PalaceCondition
from app.screens.palace.rooms import Corridor, Integrity
from app.screens.palace.walls import Look, room_cells
from golem.extension.grimoire import Entry

NEAR_STEPS: Final = 3  # longer corridors are drawn only from the room where the viewer stands
FAR_STEPS: Final = 2  # from so far away, a room is in all of its fog
ASH_ROWS: Final = 2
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


class RoomInSight(NamedTuple):
    place: Place
    corner: Cell  # in the area
    entry: Entry


def wing_ink(domain: str) -> Ink:
    return _WING_INKS[crc32(domain.encode()) % len(_WING_INKS)]


def look_of(entry: Entry, plan: FloorPlan, condition: PalaceCondition, steps_away: int) -> Look:
    fog = rooms.fog_of(entry, condition.tick) * min(steps_away / FAR_STEPS, 1)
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


def draw_hall_names(canvas: Canvas, area: Region, plan: FloorPlan, condition: PalaceCondition) -> None:
    """Call it after the corridors are drawn, or they would run through the letters."""
    for hall in geometry.halls_within(area):
        if (domain := plan.halls.get(hall)) is not None:
            x, y, _, _ = geometry.hall_region(hall)
            ink = inks.mix(inks.LABEL, inks.ASH if condition.dead else wing_ink(domain), 0.3)
            name = " ".join((domain or "unsorted").upper()[:20])
            canvas.text(x + 1 - area.x, y - area.y, name, ink, DECAYS)


@lru_cache(maxsize=len(Glyphs))
def _atrium(glyphs: Glyphs) -> Cells:
    aside = Canvas.blank(*geometry.hall_region(ATRIUM).size, glyphs)
    dots = Dots(aside)
    x, y = dots.width / 2, dots.height / 2
    turn = np.linspace(0, 2 * np.pi, 420)
    petals = 0.86 + 0.12 * np.cos(12 * turn)
    dots.plot(x + x * petals * np.cos(turn), y + y * petals * np.sin(turn), inks.ROSE_EMBER)
    dots.ellipse(x, y, x * 0.66, y * 0.7, inks.fade(inks.BONE_DIM, 0.5), 2)
    dots.flush(DECAYS)
    return aside.cells


def _corner(before: Cell, here: Cell, after: Cell) -> int:
    east, south = max(before[0], after[0]) > here[0], max(before[1], after[1]) > here[1]
    return (2 if east else 3) if south else (5 if east else 4)


@lru_cache(maxsize=1024)
def _corridor(start: Place, end: Place, style: Corridor, ruin: float, lit: bool) -> NDArray[np.int64]:
    """A corridor's columns, rows and cells, the last without a floor. Shared: never write to the result."""
    if style is Corridor.STRONG and ruin >= 0.5 and not lit:
        style = Corridor.MEDIUM
    strokes, ink = STROKES[style]
    ink = (inks.ALARM if style is Corridor.CONTRADICTS else inks.BONE) if lit else ink
    way, glyphs = geometry.route(start, end), [ord(stroke) for stroke in strokes]
    xs, ys = zip(*way[1:-1], strict=True)
    laid = [
        glyphs[0 if before[1] == after[1] else 1 if before[0] == after[0] else _corner(before, here, after)]
        for before, here, after in zip(way, way[1:], way[2:], strict=False)
    ]
    stones = np.array([xs, ys, laid], np.int64)
    if style is Corridor.DEAD:
        stones[2, (stones[0] + stones[1]) % 5 == 0] = ord("†")
    stones[2] |= DECAYS | BOLD * lit | ink << INK_SHIFT
    return stones if lit or not ruin else stones[:, (stones[0] * 7 + stones[1] * 13) % 10 >= ruin * 5]


def _draw_corridors(canvas: Canvas, area: Region, corridors: list[NDArray[np.int64]]) -> None:
    """Draws them on whatever floor is there, the later on top."""
    if corridors:
        stones = np.concatenate(corridors, axis=1)
        xs, ys = stones[0], stones[1]
        xs, ys, cells = stones[:, (xs >= area.x) & (xs < area.right) & (ys >= area.y) & (ys < area.bottom)]
        at = ys - area.y, xs - area.x
        canvas.cells[at] = canvas.cells[at] & np.uint64(PAPER_MASK) | cells.astype(np.uint64)


def rooms_within(plan: FloorPlan, area: Region) -> Iterator[tuple[Place, Entry]]:
    for hall in geometry.halls_within(area):
        if hall in plan.halls:
            for place in geometry.places_in(hall):
                if place in plan.rooms:
                    yield place, plan.entries[plan.rooms[place]]


def _near_corridors(
    plan: FloorPlan, area: Region, condition: PalaceCondition
) -> dict[tuple[Place, Place], Corridor]:
    found: dict[tuple[Place, Place], Corridor] = {}
    for place, entry in rooms_within(plan, area):
        for other, edge, source in plan.doors.get(entry.id, [])[: 4 * MAX_DOORS]:
            there = plan.places.get(other)
            near = there is not None and geometry.steps_between(place, there) <= NEAR_STEPS
            if there and near and not condition.is_dark(entry) and not condition.is_dark(plan.entries[other]):
                ends = (place, there) if place < there else (there, place)
                found[ends] = max(found.get(ends, Corridor.DEAD), rooms.corridor_of(edge, source))
    return found


def draw_ground(plan: FloorPlan, condition: PalaceCondition, area: Region, glyphs: Glyphs) -> Cells:
    """Halls and the corridors between near rooms: all that is the same wherever the viewer stands."""
    canvas = Canvas.blank(area.width, area.height, glyphs)
    for hall in geometry.halls_within(area):
        at = geometry.hall_region(hall).translate((-area.x, -area.y))
        if hall == ATRIUM:
            canvas.paste(at.x, at.y, _atrium(glyphs))
        elif hall in plan.halls:
            _draw_hall(canvas, at, plan.halls[hall], condition)
    corridors = _near_corridors(plan, area, condition)
    in_order = sorted((style, ends) for ends, style in corridors.items())
    _draw_corridors(
        canvas, area, [_corridor(*ends, style, condition.ruin, False) for style, ends in in_order]
    )
    return canvas.cells


def rooms_in_sight(plan: FloorPlan, area: Region) -> list[RoomInSight]:
    """The rooms that show in the area, if only by the ash that falls from them."""
    left, top, width, height = area
    return [
        RoomInSight(place, (x - left, y - top), entry)
        for place, entry in rooms_within(plan, area)
        for x, y in [geometry.corner_of(place)]
        if -ROOM_WIDTH < x - left < width and -ROOM_HEIGHT - ASH_ROWS < y - top < height
    ]


def draw_ways_out(canvas: Canvas, area: Region, plan: FloorPlan, here: str) -> None:
    """Lights the corridors of the room where the viewer stands."""
    ways = [
        _corridor(plan.places[here], plan.places[other], rooms.corridor_of(edge, source), 0, True)
        for other, edge, source in plan.doors.get(here, [])[:MAX_DOORS]
        if other in plan.places
    ]
    _draw_corridors(canvas, area, ways)


class RoomLayer:
    """The rooms of one area. A step redraws only those whose look depends on how near the viewer is."""

    def __init__(self, plan: FloorPlan, condition: PalaceCondition, area: Region) -> None:
        self.rooms = rooms_in_sight(plan, area)
        self._plan, self._condition = plan, condition
        self._canvas = Canvas(np.zeros((area.height, area.width), np.uint64))
        self._drawn_from: dict[Place, int] = {}  # how many steps away the viewer stood

    def draw(self, canvas: Canvas, standing: Place) -> None:
        for place, corner, entry in self.rooms:
            steps = min(geometry.steps_between(place, standing), FAR_STEPS)
            if self._drawn_from.get(place) != steps:
                self._drawn_from[place] = steps
                self._canvas.paste(*corner, room_cells(look_of(entry, self._plan, self._condition, steps)))
        np.copyto(canvas.cells, self._canvas.cells, where=self._canvas.cells != 0)
