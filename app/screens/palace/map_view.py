"""The map: a viewport that follows the viewer from room to room, and the minimap."""

from collections.abc import Callable
from functools import partial
from typing import Final, NamedTuple

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD, Cells
from app.canvas.dots import ACROSS, DOWN, Dots
from app.panes.pane import Hotspot, Scene
from app.screens.palace import floors, geometry, rooms, weather
from app.screens.palace.geometry import HALL_HEIGHT, HALL_WIDTH, ROOM_HEIGHT, ROOM_WIDTH, Cell
from app.screens.palace.plan import ATRIUM, FloorPlan
from app.screens.palace.plan_updater import PalaceCondition
from app.screens.palace.walls import key_terms
from app.widgets.context import ease_in_out
from app.widgets.memo import Memo
from app.widgets.traces import Floats
from golem.extension.grimoire import Entry

SHORTEST_WALK: Final = 0.3
LONGEST_WALK: Final = 0.5
WALK_FRAME_SECONDS: Final = 1 / 15
MAX_MINIMAP_ROOMS: Final = 1500


class MapWalk(NamedTuple):
    start: str
    end: str
    at: float
    seconds: float


class _View(NamedTuple):
    """All of a viewport that stands still."""

    area: Region
    cells: Cells
    rooms: list[tuple[Cell, Entry]]  # by their corners in it
    fog: Floats


def walk_seconds(plan: FloorPlan, start: str, end: str) -> float:
    steps = geometry.steps_between(plan.places[start], plan.places[end])
    return min(SHORTEST_WALK + 0.05 * (steps - 1), LONGEST_WALK)


def passing_words(plan: FloorPlan, start: str, end: str) -> list[str]:
    """What two rooms have in common, and then a word of each."""
    first, second = (
        [term.lower() for term in key_terms(f"{plan.entries[room].title} {plan.entries[room].text}")]
        for room in (start, end)
    )
    return list(dict.fromkeys([*(term for term in first if term in second), *first[:1], *second[:1]]))[:3]


class MapView:
    def __init__(self) -> None:
        self.area = Region()  # of the plan, as last drawn
        self._from: Cell = (0, 0)
        self._to: Cell | None = None
        self._left: _View | None = None
        self._walk: MapWalk | None = None  # as last drawn
        self._ground, self._rooms, self._still = Memo(), Memo(), Memo()
        self._minimap, self._frame = Memo(), Memo()

    def _aim(self, canvas: Canvas, room: Cell) -> None:
        """Scrolls the viewport only when the viewer nears its edge: a scroll repaints every cell."""
        view = Region(*(self._to or (0, 0)), canvas.width, canvas.height)
        reach_x, reach_y = min(ROOM_WIDTH + 6, canvas.width // 3), min(ROOM_HEIGHT + 1, canvas.height // 3)
        x, y = view.offset
        if self._to is None or not view.x + reach_x <= room[0] < view.right - reach_x:
            x = room[0] - canvas.width // 2
        if self._to is None or not view.y + reach_y <= room[1] < view.bottom - reach_y:
            y = room[1] - canvas.height // 2
        if (x, y) != self._to:
            self._from, self._to = self.area.offset if self._to else (x, y), (x, y)

    def draw(
        self,
        canvas: Canvas,
        scene: Scene,
        plan: FloorPlan,
        condition: PalaceCondition,
        walk: MapWalk,
        go: Callable[[str, Scene], object],
    ) -> None:
        share = 1.0 if scene.still or walk.seconds <= 0 else min((scene.now - walk.at) / walk.seconds, 1.0)
        here, last, self._walk = walk.end, self._walk, walk
        if share < 1 and last and last is not walk and last.end == walk.start and self._from == self._to:
            # The frame of a key also has the plaque and the bars to draw, so the map follows in the next.
            here = walk.start
            scene.again_in(0)
        self._aim(canvas, geometry.centre_of(plan.places[here]))
        assert self._to is not None
        if share < 1:
            scene.again_in(WALK_FRAME_SECONDS)
        else:
            self._from = self._to
        goal = Region(*self._to, canvas.width, canvas.height)
        view = self._still.get(
            (goal, condition, here, canvas.glyphs), lambda: self._survey(goal, canvas, plan, condition, here)
        )
        # Three positions are enough to read as a glide.
        glide = 1.0 if scene.gentle else round(ease_in_out(share) * 3) / 3
        x, y = (round(start + (end - start) * glide) for start, end in zip(self._from, self._to, strict=True))
        area = self.area = Region(x, y, canvas.width, canvas.height)
        if area != goal:
            for shown in filter(None, (self._left, view)):
                canvas.paste(shown.area.x - x, shown.area.y - y, shown.cells)
        else:
            canvas.cells[:], self._left = view.cells, view
            moving = not scene.still and scene.live
            step = scene.every(weather.STEP_SECONDS / scene.speed) if moving else 0
            seconds = step * weather.STEP_SECONDS % 1e5
            weather.draw_room_life(canvas, view.rooms, plan, scene, seconds)
            weather.draw_fog(canvas, area, view.fog, seconds)
            scene.hotspots += [
                Hotspot(
                    Region(canvas.left + left, canvas.top + top, ROOM_WIDTH, ROOM_HEIGHT).intersection(
                        canvas.region
                    ),
                    partial(go, entry.id),
                )
                for (left, top), entry in view.rooms
            ]
        self._draw_atrium(canvas, scene, condition)
        self._draw_walker(canvas, plan, walk, share)

    def _survey(
        self, area: Region, canvas: Canvas, plan: FloorPlan, condition: PalaceCondition, here: str
    ) -> _View:
        glyphs = canvas.glyphs
        key = (
            area,
            condition.edition,
            condition.ruin,
            condition.dark_below,
            condition.only,
            condition.dead,
            glyphs,
        )
        ground = self._ground.get(key, lambda: floors.draw_ground(plan, condition, area, glyphs))
        aside = Canvas(ground.copy(), glyphs)
        floors.draw_ways_out(aside, area, plan, here)
        floors.draw_hall_names(aside, area, plan, condition)
        layer = self._rooms.get((area, condition), lambda: floors.RoomLayer(plan, condition, area))
        layer.draw(aside, plan.places[here])
        lit = [(corner, entry) for _, corner, entry in layer.rooms if not condition.is_dark(entry)]
        walker = geometry.centre_of(plan.places[here])
        fog = weather.fog_field(lit, condition, area.size, (walker[0] - area.x, walker[1] - area.y))
        return _View(area, aside.cells, lit, fog)

    def _draw_atrium(self, canvas: Canvas, scene: Scene, condition: PalaceCondition) -> None:
        stand = geometry.hall_region(ATRIUM).shrink((4, 19, 4, 19))
        if self.area.contains_region(stand) and not condition.dead:
            scene.sprite(canvas.part(*stand.translate((-self.area.x, -self.area.y))))

    def _draw_walker(self, canvas: Canvas, plan: FloorPlan, walk: MapWalk, share: float) -> None:
        left, top = self.area.offset
        if share >= 1:
            x, y = geometry.centre_of(plan.places[walk.end])
            floors.mark(canvas, x - left, y + ROOM_HEIGHT // 2 - top, "◆", inks.BONE, BOLD)
            return
        way = geometry.route(plan.places[walk.start], plan.places[walk.end])
        x, y = way[int(share * len(way))]
        if any(other == walk.end for other, _, _ in plan.doors.get(walk.start, ())):
            passing = f" {' · '.join(passing_words(plan, walk.start, walk.end))} "
            behind = 1 if way[-1][0] >= way[0][0] else -1
            start = x - left - len(passing) // 2 + round(behind * (0.5 - share) * 12)
            canvas.text(start, y - top - 3, passing, inks.BONE)
        floors.mark(canvas, x - left, y - top, "◆", inks.BONE, BOLD)

    def draw_minimap(self, canvas: Canvas, plan: FloorPlan, condition: PalaceCondition, here: str) -> None:
        shown = (condition.edition, (condition.tick or 0) // 25, condition.dark_below, condition.only)
        key = (canvas.region.size, canvas.glyphs, shown)
        picture, origin, scale = self._minimap.get(key, lambda: _minimap(canvas, plan, condition))
        area = Region(*(self._to or (0, 0)), *self.area.size)

        def framed() -> Cells:
            aside = Canvas(picture.copy(), canvas.glyphs, paper=canvas.paper)
            (left, top), (right, bottom) = (np.array([area.offset, area.bottom_right]) - origin) * scale
            dots = Dots(aside)
            dots.path([left, right, right, left, left], [top, top, bottom, bottom, top], inks.BONE_DIM, 2)
            dots.flush()
            return aside.cells

        canvas.cells[:] = self._frame.get((key, area), framed)
        x, y = (geometry.centre_of(plan.places[here]) - origin) * scale
        canvas.put(int(x) // ACROSS, int(y) // DOWN, "◆", inks.BONE, BOLD)


def _minimap(canvas: Canvas, plan: FloorPlan, condition: PalaceCondition) -> tuple[Cells, Floats, Floats]:
    aside = Canvas.blank(canvas.width, canvas.height, canvas.glyphs)
    aside.clear(canvas.paper, 0)
    dots = Dots(aside)
    halls = np.array([ATRIUM, *plan.halls]) * (HALL_WIDTH, HALL_HEIGHT)
    low, high = halls.min(0), halls.max(0) + np.array([HALL_WIDTH, HALL_HEIGHT])
    room, cell = np.array([dots.width - 1, dots.height - 1]), np.array([1.0, 2.0])  # a cell is twice as tall
    scale = cell * (room / ((high - low) * cell)).min()
    origin = (low + high) / 2 - room / 2 / scale
    sample = list(plan.places.items())[:: len(plan.places) // MAX_MINIMAP_ROOMS + 1]
    shown = [
        (place, plan.entries[room]) for room, place in sample if not condition.is_dark(plan.entries[room])
    ]
    if shown:
        xs, ys = ((np.array([geometry.centre_of(place) for place, _ in shown]) - origin) * scale).T
        fogged = [rooms.is_fogged(entry, condition.tick) for _, entry in shown]
        dots.plot(xs, ys, np.where(fogged, inks.DREAM, inks.ROSE_BRIGHT))
    dots.flush()
    return aside.cells, origin, scale
