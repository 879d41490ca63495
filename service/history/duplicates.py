"""Refuses an address that already leads to one of its owner's living Golems, which would count twice."""

from golem.values import Mode
from service.accounts.core import Core
from service.base.errors import BardoError
from service.history.stored import stored_state
from service.net.route_address import RouteAddress


async def refuse_duplicate(core: Core, owner_id: int, address: RouteAddress, name: str) -> None:
    """Checks an address for the Golem called `name`. That of a dead or replaced Golem is free."""
    for golem in list(core.access.golems.values()):
        if golem.owner_id != owner_id or golem.name == name or golem.changed_id:
            continue
        if address.place in golem.places:
            state = await stored_state(core.database, golem.key)
            if state is None or state.mode is not Mode.DEAD:
                raise BardoError(
                    f"{golem.name} is already at that address, and a second entry would count it twice. "
                    f"Rename it with `golem rename`, or give it another way in with `route add {golem.name} "
                    "ADDRESS`."
                )
