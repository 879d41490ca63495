"""Where each room lies. Rooms fill halls, each hall holds one domain, and a domain's halls make a wing."""

from bisect import bisect_left, insort
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Final

from golem.extension.grimoire import Edge, Entry

Place = tuple[int, int]  # a column and a row, of rooms or of halls
Door = tuple[str, Edge, Entry]  # the room that it leads to, the link, and the entry that holds the link

HALL_ACROSS: Final = 4
HALL_DOWN: Final = 2
ATRIUM: Final = (0, 0)  # the hall where the Golem stands; it has no rooms
ROOMS_PER_STEP: Final = 250
SEARCH_ROWS: Final = 6
# Snaking, so that rooms placed one after another are neighbours.
_PLACES_IN_HALL: Final = ((0, 0), (0, 1), (1, 1), (1, 0), (2, 0), (2, 1), (3, 1), (3, 0))
_AROUND: Final = ((1, 0), (0, 1), (-1, 0), (0, -1))


def hall_of(place: Place) -> Place:
    return place[0] // HALL_ACROSS, place[1] // HALL_DOWN


def _outward() -> Iterator[Place]:
    """Every hall but the atrium, nearest first."""
    for ring in count(1):
        span = range(-ring, ring + 1)
        rim = [(x, y) for x in span for y in span if ring in (abs(x), abs(y))]
        yield from sorted(rim, key=lambda hall: (abs(hall[0]) + abs(hall[1]), hall[1] < 0, hall[0] < 0))


class _Wing:
    def __init__(self) -> None:
        self.free_places: deque[Place] = deque()
        self.frontier: deque[Place] = deque()


class FloorPlan:
    """Where each room is. Rooms never move, and one that the Curator removed leaves a ghost."""

    def __init__(self, after: int = 0) -> None:
        """Its editions are numbered on from `after`, that of a plan which it replaces."""
        self.entries: dict[str, Entry] = {}
        self.gone: frozenset[str] = frozenset()
        self.doors: dict[str, list[Door]] = {}
        self.places: dict[str, Place] = {}
        self.rooms: dict[Place, str] = {}
        self.halls: dict[Place, str] = {}  # the domain of each
        self.found_at: dict[str, float] = {}  # when each room that came after the first survey was seen
        self.edition = 0
        self._editions = count(after + 1)
        self._wings: defaultdict[str, _Wing] = defaultdict(_Wing)
        self._free_halls = _outward()
        self._rows: dict[int, list[int]] = {}
        self._row_order: list[int] = []

    def update(self, entries: Sequence[Entry], now: float) -> Iterator[None]:
        """Takes in the whole Grimoire. It yields often, so that a large one can be spread over frames."""
        known = {entry.id: entry for entry in entries}
        doors: defaultdict[str, list[Door]] = defaultdict(list)
        for number, entry in enumerate(entries, 1):
            for edge in entry.edges:
                if edge.to in known and edge.to != entry.id:
                    doors[entry.id].append((edge.to, edge, entry))
                    doors[edge.to].append((entry.id, edge, entry))
            if number % (4 * ROOMS_PER_STEP) == 0:
                yield
        fresh = [entry for entry in reversed(entries) if entry.id not in self.places]
        self.gone = frozenset(self.entries.keys() - known.keys())
        self.entries |= known
        self.doors = doors
        if self.edition:
            self.found_at |= dict.fromkeys((entry.id for entry in fresh), now)
        # Each domain gets a hall beside the atrium before the largest has taken them all.
        for domain in dict.fromkeys(entry.domain for entry in fresh):
            if domain not in self._wings:
                self._open_hall(domain)
        for number, entry in enumerate(self._linked_together(fresh), 1):
            self._place(entry)
            if number % ROOMS_PER_STEP == 0:
                yield
        self.edition = next(self._editions)

    def _linked_together(self, fresh: Sequence[Entry]) -> Iterator[Entry]:
        places, entries, doors = self.places, self.entries, self.doors
        for first in fresh:
            waiting = [first]
            while waiting:
                entry = waiting.pop()
                if entry.id not in places:
                    yield entry
                    for other, _, _ in doors.get(entry.id, ()):
                        if other not in places and entries[other].domain == first.domain:
                            waiting.append(entries[other])

    def _place(self, entry: Entry) -> None:
        wing = self._wings[entry.domain]
        if not wing.free_places:
            self._open_hall(entry.domain)
        place = self.places[entry.id] = wing.free_places.popleft()
        self.rooms[place] = entry.id
        if place[1] not in self._rows:
            self._rows[place[1]] = []
            insort(self._row_order, place[1])
        insort(self._rows[place[1]], place[0])

    def _open_hall(self, domain: str) -> None:
        wing = self._wings[domain]
        while True:
            hall = wing.frontier.popleft() if wing.frontier else next(self._free_halls)
            if hall not in self.halls and hall != ATRIUM:
                break
        self.halls[hall] = domain
        x, y = hall
        wing.frontier += [(x + dx, y + dy) for dx, dy in _AROUND]
        # West of the atrium they fill from the east, so that a young palace is not all empty floor.
        order = reversed(_PLACES_IN_HALL) if x < 0 else _PLACES_IN_HALL
        wing.free_places += [(x * HALL_ACROSS + dx, y * HALL_DOWN + dy) for dx, dy in order]

    def beside(self, room: str, dx: int, dy: int) -> str:
        """Where an arrow leads. Left and Right go on into the next row at a row's end, so all is reached."""
        column, row = self.places[room]
        at = bisect_left(self._row_order, row)
        if dx:
            columns = self._rows[row]
            if 0 <= (index := bisect_left(columns, column) + dx) < len(columns):
                return self.rooms[columns[index], row]
            if not 0 <= at + dx < len(self._row_order):
                return room
            row = self._row_order[at + dx]
            return self.rooms[self._rows[row][0 if dx > 0 else -1], row]
        order = self._row_order
        ahead = order[at + 1 : at + 1 + SEARCH_ROWS] if dy > 0 else order[max(at - SEARCH_ROWS, 0) : at]
        nearest = [
            (2 * abs(other - column) + abs(there - row), (other, there))
            for there in ahead
            for index in [bisect_left(self._rows[there], column)]
            for other in self._rows[there][max(index - 1, 0) : index + 1]
        ]
        return self.rooms[min(nearest)[1]] if nearest else room
