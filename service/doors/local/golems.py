"""The one user of a local app, and the Golems that it shows."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from sqlalchemy.ext.asyncio import AsyncSession

from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.accounts.golems import add_golem, change_golem, remove_golem, rename_golem
from service.accounts.route import MAIN
from service.accounts.routes import add_route, key_advice, pin_own_tunnel
from service.accounts.users import add_user
from service.base.errors import BardoError
from service.net.address_guard import AddressGuard
from service.net.failures import as_sentence
from service.net.route_address import RouteAddress
from service.pool.dial import DialFailed
from service.pool.failures import TOKEN_REFUSALS
from service.pool.rest import RestClient
from service.pool.route_choice import read_state
from service.pool.timing import Timing
from service.runtime import Runtime
from service.store.tables.accounts import GolemRow

USER = "local"
NAMELESS = "golem"
MAX_SIMULATED = 12


async def local_caller(core: Core) -> Caller:
    if not core.access.directory.users:
        await add_user(core, None, USER, [], admin=True)
    return Caller(user_id=core.access.user(USER).id, name=USER)


def known_at(core: Core, address: RouteAddress) -> RegisteredGolem | None:
    return next((golem for golem in core.access.golems.values() if golem.url == address.text), None)


async def admit(
    core: Core, address: RouteAddress, token: str | None, pin: str | None, *, simulated: bool
) -> GolemKey:
    """Register the Golem to open. One that has answered before opens even while it is away."""
    caller = await local_caller(core)
    if (golem := known_at(core, address)) is None:
        name = f"{NAMELESS}-{len(core.access.golems) + 1}" if core.access.golems else NAMELESS
        beside = partial(pin_own_tunnel, core, pin) if pin else None
        golem = await add_golem(core, caller, name, address.text, token, simulated=simulated, beside=beside)
    elif pin:
        await add_route(core, caller, golem.key, address, token, pin)
    elif token:
        await change_golem(core, caller, golem.key, token=token)
    if simulated and not golem.simulated:
        await change_golem(core, caller, golem.key, beside=_label_simulated)
    golem = core.access.golems[golem.key]
    if golem.golem_id is None:
        await _meet(core, caller, golem)
    return golem.key


async def _label_simulated(_session: AsyncSession, row: GolemRow) -> None:
    row.simulated = True


async def _meet(core: Core, caller: Caller, golem: RegisteredGolem) -> None:
    route = golem.route(MAIN)
    try:
        async with RestClient(AddressGuard()) as rest:
            snapshot = await read_state(rest, golem, route, Timing().dial_timeout)
    except DialFailed as failure:
        if not route.keys:  # a tunnel's key must stay, for its line in authorized_keys
            await remove_golem(core, caller, golem.key)
        wants_token = failure.status in TOKEN_REFUSALS
        advice = " Give one with --token-file." if wants_token else key_advice(route)
        raise BardoError(f"No Golem answered at {golem.url}: {as_sentence(failure.reason)}{advice}") from None
    told = str(snapshot.parts.get("identity", {}).get("name") or "")
    name = re.sub(r"[^a-z0-9]+", "-", told.lower()).strip("-")[:32]
    if name and all(other.name != name for other in core.access.golems.values()):
        await rename_golem(core, caller, golem.key, name)


async def remove_local_golems(core: Core) -> None:
    """Forget the last run's simulated Golems, which ended with it."""
    caller = await local_caller(core)
    for golem in list(core.access.golems.values()):
        if golem.simulated:
            await remove_golem(core, caller, golem.key)


@asynccontextmanager
async def simulated_golems(runtime: Runtime, scenarios: str, speed: float) -> AsyncIterator[GolemKey]:
    """Start and register simulated Golems, and give the first of them."""
    from service.pool.transports import in_process  # a real Golem is spared the simulator's import

    core, caller = runtime.core, await local_caller(runtime.core)
    taken = {golem.name for golem in core.access.golems.values()}
    async with in_process.simulated(runtime.rest.connectors, scenarios, speed, MAX_SIMULATED) as golems:
        added = [
            await add_golem(core, caller, f"{name}-sim" if name in taken else name, address, simulated=True)
            for name, address in golems
        ]
        yield added[0].key
