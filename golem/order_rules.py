"""Whether an order may go to a Golem. Screens ask before they offer it, and the sender before it leaves."""

from enum import Enum, auto

from golem.extension.fate import SpawnSuccessor
from golem.orders import Halt, NameSuccessor, Order
from golem.values import Mode


class Obstacle(Enum):
    DEAD = auto()
    LINK_DOWN = auto()


def obstacle_to(order: Order | type[Order], mode: Mode | None, *, link_down: bool) -> Obstacle | None:
    """A halt is always tried, since what we believe may be wrong. A successor is for a dead Golem too."""
    if order.kind in (Halt.kind, NameSuccessor.kind):
        return None
    if mode is Mode.DEAD:
        return None if order.kind == SpawnSuccessor.kind else Obstacle.DEAD
    return Obstacle.LINK_DOWN if link_down else None
