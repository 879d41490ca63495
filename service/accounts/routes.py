"""Adding and removing a Golem's routes."""

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.roles import Role
from golem.view import GolemKey
from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import ONE_GOLEM, RegisteredGolem
from service.accounts.golems import golem_row, seal_token
from service.accounts.route import MAIN, Route, route_of
from service.base.errors import BardoError, NotFound
from service.net.route_address import RouteAddress
from service.secrets.key_folder import new_ssh_key, public_half
from service.store.keys.sealed_places import secret_place
from service.store.tables.accounts import GolemRow
from service.store.tables.routes import RouteRow

MAX_ROUTES = 8  # of one Golem, its own address among them


async def add_route(
    core: Core,
    caller: Caller,
    key: GolemKey,
    address: RouteAddress,
    token: str | None = None,
    host_key: str | None = None,
) -> Route:
    """Add a route, or update the token or pin of the same address. A new pin discards the old token."""
    golem = core.access.check(caller, key, Role.OWNER)
    async with core.changes.writing(ONE_GOLEM, key) as session:
        own = await golem_row(session, key)
        rows = list(await session.scalars(select(RouteRow).where(RouteRow.golem_id == key)))
        row = next((row for row in rows if row.address == address.text), None)
        if row is None and address.text == own.url:
            raise BardoError(f"That is {golem.name}'s own address. `golem set` gives it another token.")
        if row is None:
            numbers = {MAIN, *(row.number for row in rows)}
            if len(numbers) >= MAX_ROUTES:
                raise BardoError(f"A Golem has at most {MAX_ROUTES} routes. Remove one with `route remove`.")
            row = RouteRow(
                golem_id=key, number=max(numbers) + 1, address=address.text, guarded=not caller.local
            )
            session.add(row)
        news = {address.text: True, "new token": bool(token), "new host key": host_key != row.host_key}
        if row.number == MAIN and (token or host_key != row.host_key):
            seal_token(core, own, token)
        _seal(core, row, None if row.number == MAIN else token, host_key)
        _audit(session, caller, "route.add", golem, "; ".join(part for part in news if news[part]))
    return core.access.golems[key].route(row.number)


async def pin_own_tunnel(core: Core, host_key: str, session: AsyncSession, golem: GolemRow) -> None:
    """Store the pinned host key of a Golem that is being registered with a tunnel as its address."""
    row = RouteRow(golem_id=golem.id, number=MAIN, address=golem.url, guarded=golem.guarded)
    _seal(core, row, None, host_key)
    session.add(row)


async def remove_route(core: Core, caller: Caller, key: GolemKey, number: int) -> None:
    golem = core.access.check(caller, key, Role.OWNER)
    if number == MAIN:
        raise BardoError(f"Route {MAIN} is {golem.name}'s own address. Change it with `golem set --url`.")
    async with core.changes.writing(ONE_GOLEM, key) as session:
        known = any(route.number == number for route in golem.others)
        row = await session.get(RouteRow, (key, number)) if known else None
        if row is None:
            raise NotFound(f"{golem.name} has no route {number}. `route list {golem.name}` shows its routes.")
        await session.delete(row)
        _audit(session, caller, "route.remove", golem, row.address)


def authorized_line(route: Route) -> str | None:
    """The authorized_keys line that lets a tunnel's key reach the Golem's port, and nothing else."""
    if route.keys is None:
        return None
    text = public_half(route.keys.private_key.encode())
    target = route.address.base.removeprefix("http://").partition("/")[0]
    # OpenSSH can't allow one direction of forwarding alone, so listening is held to a port that needs root.
    options = f'restrict,port-forwarding,permitopen="{target}",permitlisten="127.0.0.1:1",command="false"'
    return f"{options} {text} bardo"


def key_advice(route: Route) -> str:
    """Tell the owner how to authorise a tunnel's key. Empty for any other route."""
    login, line = route.address.login, authorized_line(route)
    return (
        f"\nPut this line in ~{login.user}/.ssh/authorized_keys on {login.host}:\n\n{line}\n"
        if login and line
        else ""
    )


def _seal(core: Core, row: RouteRow, token: str | None, host_key: str | None) -> None:
    sealer = core.keyring.sealer
    before = route_of(row, sealer)
    token = token or (before.token if host_key == row.host_key else None)
    private_key = host_key and (before.keys.private_key if before.keys else new_ssh_key().decode())
    row.host_key = host_key
    row.sealed_token = sealer.seal(token, secret_place(row, "token")) if token else None
    row.sealed_key = sealer.seal(private_key, secret_place(row, "key")) if private_key else None
    row.sealing_key_id = sealer.key_id if token or private_key else None


def _audit(session: AsyncSession, caller: Caller, action: str, golem: RegisteredGolem, detail: str) -> None:
    audit.record(session, caller, action, golem.full_name, detail, user_id=golem.owner_id, golem_id=golem.key)
