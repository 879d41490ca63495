"""route add, list, remove, fleet"""

import asyncio
from pathlib import Path
from typing import Any

from golem.roles import Role
from service.accounts import routes
from service.accounts.directory import RegisteredGolem
from service.accounts.route import Route
from service.accounts.routes import key_advice
from service.base.errors import BardoError, Exit, UsageError
from service.net.address_guard import AddressGuard
from service.net.route_address import base_url, relay_route
from service.pool.dial import DialFailed
from service.pool.endpoint import Endpoint
from service.pool.rest import RestClient
from service.pool.route_choice import try_route
from service.pool.timing import Timing
from service.pool.world_feeds import fleet_at
from service.verbs.addressing import pinned, token_in, vetted
from service.verbs.call import Call


async def add(
    call: Call, golem: str, address: str, /, *, token_file: Path | None = None, host_key: str | None = None
) -> None:
    """Give a Golem another route. Its link takes the best that works, and fails over to the rest.

    The Golem's own token goes only to its own origin, so a route elsewhere needs --token-file.
    Add an address again to give it a new token or host key.

    Parameters
    ----------
    address
        https://HOST, sse+https://HOST, styx+https://RELAY/GOLEM_ID, or ssh://USER@HOST/127.0.0.1:8080.
    token_file
        A file that holds the token for this route; - is standard input.
    host_key
        For ssh://, the fingerprint of the host's key, as in SHA256:uN1kq...
    """
    found = call.core.access.resolve(call.caller, golem, Role.OWNER)
    where = await vetted(call, address)
    token = await token_in(call, token_file)
    route = await routes.add_route(
        call.core, call.caller, found.key, where, token, await pinned(call, where, host_key)
    )
    carries = "without a token"
    if route.token:
        carries = "with the Golem's own token" if route.borrows_token else "with its token sealed"
    said = f"Route {route.number} of {found.full_name} is {where.text}, {carries}."
    if found.token and not route.token:
        said += " The Golem's own is not sent there: add the route again with --token-file."
    await call.answer(
        {"route": _describe(route)}, f"{said} `route list {golem}` tries it.{key_advice(route)}"
    )


async def show(call: Call, golem: str, /) -> int:
    """Try each of a Golem's routes now, and list them, the best first. No command is sent.

    Exits with 1 if none works.
    """
    found = call.core.access.resolve(call.caller, golem, Role.OWNER)
    async with RestClient(AddressGuard(call.core.settings.allow_golem_net)) as rest:
        tried = await asyncio.gather(*(_try(rest, found, route) for route in found.routes))
    if call.runtime:
        await call.runtime.pool.wait_until_known([found.key])
    view = call.runtime.pool.view(found.key) if call.runtime else None
    for one in tried:
        one["in_use"] = view and bool(view.link.route and view.link.route.number == one["number"])
    rows = [
        [
            one["number"],
            one["transport"],
            one["address"],
            "in use" if one["in_use"] else "fails" if one["problem"] else "works",
            None if one["problem"] else f"{one['seconds'] * 1000:,.0f} ms",
        ]
        for one in tried
    ]
    text = call.table(["route", "transport", "address", "state", "snapshot"], rows, ["route", "snapshot"])
    for route, one in zip(found.routes, tried, strict=True):
        if one["problem"]:
            text += f"\n\nRoute {route.number}: {one['problem']}.{key_advice(route)}".rstrip()
    await call.answer({"routes": tried}, text)
    return Exit.FAILED if all(one["problem"] for one in tried) else Exit.DONE


async def remove(call: Call, golem: str, number: int, /) -> None:
    """Forget a route, with its token and key.

    Parameters
    ----------
    number
        As `route list` shows it.
    """
    found = call.core.access.resolve(call.caller, golem, Role.OWNER)
    await routes.remove_route(call.core, call.caller, found.key, number)
    await call.answer({"removed": {"number": number}}, f"Removed route {number} of {found.full_name}.")


async def fleet(call: Call, relay: str, owner: str, /, *, token_file: Path | None = None) -> None:
    """List the Golems that a Styx relay knows as yours, each with the address of its route.

    Parameters
    ----------
    relay
        The relay's address, as in https://styx.example.
    owner
        Your user id there.
    token_file
        A file that holds your token for the relay; - is standard input.
    """
    call.core.access.require_full_key(call.caller)
    url = (await vetted(call, base_url(relay.removeprefix("styx+")))).base
    if url.count("/") > 2:
        raise UsageError("Give the relay's address without a path, as in https://styx.example.")
    relay_route(url, "any", owner)
    endpoint = Endpoint(url, await token_in(call, token_file), trusted=not call.remote)
    async with RestClient(AddressGuard(call.core.settings.allow_golem_net)) as rest:
        answer = await fleet_at(rest, endpoint, owner)
    if answer.value is None:
        raise BardoError(f"{answer.error or 'It lists no fleet for that id (404); check both'}.")
    found = [
        {
            "name": member.name or None,
            "id": member.golem_id,
            "phase": member.phase or None,
            "nav_usdc": member.nav_usd,
            "address": _address_of(url, member.golem_id, owner),
        }
        for member in answer.value
    ]
    text = call.table(
        ["name", "phase", "address"], [[one["name"], one["phase"], one["address"]] for one in found]
    )
    advice = "\n\nGive an address to `golem add NAME` or to `route add GOLEM`."
    await call.answer(
        {"golems": found}, text + advice if found else "The relay knows no Golem of that owner."
    )


def _address_of(relay: str, golem_id: str, owner: str) -> str | None:
    try:
        return relay_route(relay, golem_id, owner).text
    except UsageError:
        return None


async def _try(rest: RestClient, golem: RegisteredGolem, route: Route) -> dict[str, Any]:
    try:
        trial = await try_route(rest, golem, route, Timing())
    except DialFailed as failure:
        return _describe(route) | {"seconds": None, "problem": failure.reason}
    return _describe(route) | {
        "transport": trial.transport,
        "seconds": round(trial.seconds, 4),
        "problem": None,
    }


def _describe(route: Route) -> dict[str, Any]:
    return {
        "number": route.number,
        "transport": route.address.transport,
        "address": route.address.text,
        "has_token": bool(route.token),
        "authorized_key": routes.authorized_line(route),
    }
