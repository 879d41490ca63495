"""A figure before it is put in words: lines and their total, for each kind of money and unit."""

from dataclasses import dataclass, field
from typing import NamedTuple

from golem.state.kinds import Money
from service.hermes.answers.measures import Value
from service.hermes.visible_golems import VisibleGolem


class Cell(NamedTuple):
    value: Value
    golem: VisibleGolem | None = None
    label: str = ""  # a group's name; with a Golem, which of its figures this is
    at: float | None = None  # when it was true
    summed: bool = True  # false for an old figure, or a double's


class Place(NamedTuple):
    """Figures are summed or ranked only within one of these."""

    money: Money
    owner: str  # empty for the asker's own, and for a figure that is never summed
    unit: str  # empty for a figure that is no amount


@dataclass
class Table:
    cells: list[Cell] = field(default_factory=list)
    total: Value | None = None  # of them all together, where that has a meaning
    remark: str = ""  # on the total


@dataclass
class Tables:
    name: str  # of the figure
    places: dict[Place, Table] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def at(self, place: Place) -> Table:
        return self.places.setdefault(place, Table())
