"""What one Golem can feed, which decides the screens that it has and how they are laid out."""

from typing import Any, Final, NamedTuple

from golem.extension.base import Offer, Resource


class Profile(NamedTuple):
    agent: bool = False  # it only trades: no vitality, mood or credit
    tabulated: bool = False  # its snapshot's positions are shown as a trader's table, in its own unit
    offer: Offer | None = None
    left_out: frozenset[str] = frozenset()  # screens, by name
    nav: bool = True  # it reports one, or has yet to tick
    positions: bool = True  # likewise

    def serves(self, resource: type[Resource[Any]]) -> bool:
        return self.offer is not None and resource.route in self.offer.resources


WHOLE: Final = Profile()
