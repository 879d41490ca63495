"""The REST routes: the documented ones, and those of the extension."""

from aiohttp import web

from simulator.bodies import BODIES
from simulator.extension.part import found
from simulator.server.access import Tier, require
from simulator.server.commands import obey
from simulator.server.responses import json_object, json_response
from simulator.server.station import Command, Station
from simulator.snapshot import snapshot

# The actions that are steering rather than editing or spending.
FEEDBACK_ACTIONS = ("dream.force", "dream.incubate", "strategy.adjust", "entry.flag", "hypothesis.flag")


async def read(request: web.Request, station: Station, tier: Tier) -> web.StreamResponse:
    name = request.match_info["name"]
    with station.present() as golem:
        if station.extension and name in station.extension.documented:
            return json_response(station.extension.documented[name](request.query))
        return json_response(BODIES.get(name, snapshot)(golem))


async def command(request: web.Request, station: Station, tier: Tier) -> web.StreamResponse:
    name, body = request.match_info["name"], json_object(await request.read())
    reply = await station.carry_out(
        Command("rest", name, body), lambda: obey(station.golem, tier, name, body)
    )
    return json_response(reply)


async def read_extension(request: web.Request, station: Station, tier: Tier) -> web.StreamResponse:
    extension = found(station.extension, "route")
    with station.present():
        return json_response(extension.read(request.match_info["path"].strip("/"), request.query))


async def act(request: web.Request, station: Station, tier: Tier) -> web.StreamResponse:
    extension = found(station.extension, "route")
    kind, body = request.match_info["kind"], json_object(await request.read())
    require(tier, Tier.FEEDBACK if kind in FEEDBACK_ACTIONS else Tier.WRITE)
    # A successor's address is given as the caller reaches us, which may not be as we listen.
    addressed = {**body, "origin": f"{request.scheme}://{request.host}"}
    reply = await station.carry_out(Command("rest", kind, body), lambda: extension.act(kind, addressed))
    return json_response(reply)
