"""A successor joins the Golems of whoever asked for it, linked to the one that it follows."""

from collections.abc import Sequence

from golem.decoding import BodyError
from golem.extension.base import Action
from golem.extension.fate import SpawnSuccessor
from golem.extension.values import Fact
from golem.orders import NameSuccessor, Order
from golem.receipts import Outcome
from golem.roles import Role
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.accounts.golems import add_golem
from service.accounts.names import check_name
from service.base.errors import BardoError
from service.commands.preconditions import BY_ADDRESS
from service.commands.state_requests import ASK_SECONDS
from service.commands.store import restate
from service.commands.verdicts import CommandVerdict
from service.net.delivery import Answered
from service.net.route_address import base_url, origin
from service.pool.endpoint import API, Endpoint
from service.pool.rest import RestClient
from service.store.tables.commands import CommandRow


def successor_problem(core: Core, owner: Caller, parent: RegisteredGolem, order: Order) -> str | None:
    """Says why the successor could not be registered. Ask first: an unregistered one holds money unseen."""
    if not isinstance(order, SpawnSuccessor | NameSuccessor):
        return None
    try:
        check_name(order.name, "Golem")
    except BardoError as error:
        return str(error)
    owned = [golem for golem in core.access.golems.values() if golem.owner_id == owner.user_id]
    if heir := _heir_of(core, parent):
        return f"it already has a successor, {heir.name}"
    if any(golem.name == order.name for golem in owned):
        return f"{owner.name} already has a Golem called {order.name}; choose another name"
    if len(owned) >= (limit := core.settings.max_golems_per_user):
        return f"a user has at most {limit} Golems; remove one, or raise max_golems_per_user"
    return None


async def register_successor(
    core: Core, owner: Caller, parent: RegisteredGolem, name: str, reply: bytes
) -> str:
    """Registers the heir that a Golem has just made, and says how that went: it is born in any case."""
    try:
        return await _register(core, owner, parent, name, Action.decode_reply(reply).result)
    except BodyError as error:
        return f"{name} was born, and is not registered: {error}"


async def register_late_successor(
    core: Core, parent: RegisteredGolem, spawn: CommandRow, result: Sequence[Fact]
) -> None:
    """Registers the heir of a spawn whose answer was lost, from the event that followed it."""
    owner = Caller(user_id=spawn.user_id, name=spawn.author)
    if heir := _heir_of(core, parent):
        await restate(core, spawn, f"{heir.name} is registered as the successor of {parent.name}")
    elif result and core.access.role(owner, parent.key) is Role.OWNER:
        name = SpawnSuccessor.name_in(spawn.text)
        await restate(core, spawn, await _register(core, owner, parent, name, result))


async def _register(
    core: Core, owner: Caller, parent: RegisteredGolem, name: str, result: Sequence[Fact]
) -> str:
    given = next((fact.value for fact in result if fact.name == "url"), None)
    if not given:
        return f"it gave no address for {name}; {BY_ADDRESS}"
    try:
        url = base_url(given)
        # The token, and the way past the address guard, were given to one user for one host. An owner by
        # grant would keep both after the grant had ended.
        trusted = origin(url) == origin(parent.url) and owner.user_id == parent.owner_id
        await add_golem(
            core,
            owner,
            name,
            url,
            parent.token if trusted else None,
            simulated=parent.simulated,
            parent=parent.key,
            guarded=parent.guarded or not trusted,
        )
    except BardoError as error:
        return f"{name} was born, and is not registered: {error}"
    token = f"; it has no token until `golem set {name}` gives one" if parent.token and not trusted else ""
    return f"{name} is born, and registered as the successor of {parent.name}{token}"


async def adopt(
    core: Core, rest: RestClient, owner: Caller, parent: RegisteredGolem, order: NameSuccessor
) -> CommandVerdict:
    """Registers a running Golem as heir. It gets no token of its parent's, and the usual address guard."""
    try:
        url = base_url(order.url)
        there = Endpoint(url, trusted=owner.local)
        answer = await rest.get(there, f"{API}/state", timeout=ASK_SECONDS)
        if not isinstance(answer, Answered):
            return CommandVerdict(Outcome.REFUSED, f"no Golem answered at that address: {answer.reason}")
        wants_token = answer.status in (401, 403)
        if not (answer.ok or wants_token):
            return CommandVerdict(
                Outcome.REFUSED, f"that address answered {answer.status}; give the Golem's base"
            )
        await add_golem(core, owner, order.name, url, simulated=parent.simulated, parent=parent.key)
    except BardoError as error:
        return CommandVerdict(Outcome.REFUSED, str(error))
    token = f"; it wants a token, which `golem set {order.name}` takes" * wants_token
    return CommandVerdict(
        Outcome.ACCEPTED, f"{order.name} is registered as the successor of {parent.name}{token}"
    )


def _heir_of(core: Core, parent: RegisteredGolem) -> RegisteredGolem | None:
    return next((golem for golem in core.access.golems.values() if golem.parent == parent.key), None)
