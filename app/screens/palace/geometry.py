"""The plan in terminal cells: where rooms and halls lie, and the way that a corridor takes between them."""

from functools import lru_cache
from itertools import pairwise
from typing import Final

from textual.geometry import Region

from app.screens.palace.plan import HALL_ACROSS, HALL_DOWN, Place, hall_of

Cell = tuple[int, int]

ROOM_WIDTH: Final = 9
ROOM_HEIGHT: Final = 5
PITCH_X: Final = 13
PITCH_Y: Final = 7
HALL_WIDTH: Final = HALL_ACROSS * PITCH_X + 4
HALL_HEIGHT: Final = HALL_DOWN * PITCH_Y + 2


def hall_region(hall: Place) -> Region:
    """A hall's floor, without the void between it and the next."""
    return Region(hall[0] * HALL_WIDTH, hall[1] * HALL_HEIGHT, HALL_WIDTH - 2, HALL_HEIGHT)


def corner_of(place: Place) -> Cell:
    across, down = hall_of(place)
    return (
        across * HALL_WIDTH + 3 + place[0] % HALL_ACROSS * PITCH_X,
        down * HALL_HEIGHT + 2 + place[1] % HALL_DOWN * PITCH_Y,
    )


def centre_of(place: Place) -> Cell:
    x, y = corner_of(place)
    return x + ROOM_WIDTH // 2, y + ROOM_HEIGHT // 2


def halls_within(area: Region) -> list[Place]:
    return [
        (across, down)
        for down in range(area.y // HALL_HEIGHT, (area.bottom - 1) // HALL_HEIGHT + 1)
        for across in range(area.x // HALL_WIDTH, (area.right - 1) // HALL_WIDTH + 1)
    ]


def places_in(hall: Place) -> list[Place]:
    return [
        (hall[0] * HALL_ACROSS + dx, hall[1] * HALL_DOWN + dy)
        for dy in range(HALL_DOWN)
        for dx in range(HALL_ACROSS)
    ]


def steps_between(first: Place, second: Place) -> int:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])


def _turns(start: Place, end: Place) -> list[Cell]:
    (x0, y0), (x1, y1) = centre_of(start), centre_of(end)
    if steps_between(start, end) <= 1:
        return [(x0, y0), (x1, y1)]
    # It keeps to the aisles: running under a third room, it would seem to lead there.
    down = 1 if y1 > y0 or (y1 == y0 and start[1] % HALL_DOWN == 0) else -1
    aisle = y0 + down * (ROOM_HEIGHT // 2 + 1 + (start[0] + end[0]) % 2)
    door = 2 if x1 > x0 else -2
    if abs(end[1] - start[1]) <= 1:
        return [(x0 + door, y0), (x0 + door, aisle), (x1 - door, aisle), (x1 - door, y1)]
    lane = x1 - (1 if x1 > x0 else -1) * (ROOM_WIDTH // 2 + 2 + start[1] % 2)
    return [(x0 + door, y0), (x0 + door, aisle), (lane, aisle), (lane, y1 - down), (x1, y1 - down)]


@lru_cache(maxsize=512)
def route(start: Place, end: Place) -> tuple[Cell, ...]:
    """Every cell from inside one room to inside the other. Both ways it is the same corridor."""
    if end < start:
        return route(end, start)[::-1]
    turns = _turns(start, end)
    cells = [turns[0]]
    for (x0, y0), (x1, y1) in pairwise(turns):
        dx, dy = (x1 > x0) - (x1 < x0), (y1 > y0) - (y1 < y0)
        cells += [(x0 + dx * n, y0 + dy * n) for n in range(1, abs(x1 - x0) + abs(y1 - y0) + 1)]
    return tuple(cells)
