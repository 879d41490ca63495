"""What a relay can tell in place of a Golem that doesn't: its fleet, and the WORLD around it."""

import time
from typing import Any
from urllib.parse import quote

from golem.decoding import BodyError, DecodeRun
from golem.extension.base import Resource
from golem.extension.fate import Achievements, Graveyard
from golem.extension.world import Bazaar, Bloodstains, Lethe, Solaris
from golem.fleet_feed import FleetMember, read_fleet, sky_of
from golem.queries import Answer, Status
from service.accounts.route import Route
from service.net.delivery import Answered
from service.pool.endpoint import Endpoint
from service.pool.failures import explain_status
from service.pool.rest import RestClient

FEEDS: dict[type[Resource[Any]], str] = {
    Solaris: "fleet/{owner}",
    Graveyard: "graveyard/{owner}",
    Achievements: "achievements/{golem}",
    Bloodstains: "bloodstains",
    Lethe: "lethe",
    Bazaar: "marketplace",
}


async def read_feed(
    rest: RestClient, route: Route, resource: Resource[Any], owner: str | None
) -> Answer[Any]:
    """Read a resource from the relay's feed. `owner` stands in for an id that the route leaves out."""
    address, template = route.address, FEEDS[type(resource)]
    if not (owner := address.owner or owner) and "{owner}" in template:
        return Answer(Status.UNSUPPORTED)
    found = await _get(rest, Endpoint.on(route), template, owner=owner or "", golem=address.relayed)
    if found.value is None:
        return found
    reading = DecodeRun()
    try:
        if isinstance(resource, Solaris):
            value = sky_of(read_fleet(found.value, reading), address.relayed)
        else:
            value = resource.decode(found.value, reading)
        return Answer(Status.READY, value, found.at, left_out=reading.left_out)
    except BodyError as error:
        return Answer(Status.FAILED, error=f"Styx: {error}")


async def fleet_at(rest: RestClient, relay: Endpoint, owner: str) -> Answer[tuple[FleetMember, ...]]:
    found = await _get(rest, relay, FEEDS[Solaris], owner=owner)
    try:
        return found if found.value is None else Answer(Status.READY, read_fleet(found.value), found.at)
    except BodyError as error:
        return Answer(Status.FAILED, error=f"Styx: its fleet {error}")


async def _get(rest: RestClient, relay: Endpoint, template: str, **names: str) -> Answer[Any]:
    path = template.format_map(
        {name: quote(text, safe="").replace(".", "%2E") for name, text in names.items()}
    )
    at = time.time()
    reply = await rest.get(Endpoint(relay.url, relay.token, relay.trusted), f"/v1/styx/{path}")
    if not isinstance(reply, Answered):
        return Answer(Status.FAILED, error=f"Styx: {reply.reason}")
    if reply.status == 404:
        return Answer(Status.UNSUPPORTED)
    if not reply.ok:
        return Answer(Status.FAILED, error=f"Styx: {explain_status(reply.status)}")
    return Answer(Status.READY, reply.body, at)
