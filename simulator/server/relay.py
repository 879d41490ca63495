"""Styx's own feeds: the fleet and the WORLD around it. It has one customer, whatever id is asked for."""

from collections.abc import Callable, Sequence

from aiohttp import web

from simulator import bodies
from simulator.errors import Refusal
from simulator.extension.part import found
from simulator.model.dying import NARRATIVES
from simulator.model.golem import Golem
from simulator.model.mood import pad_json
from simulator.model.records import Json
from simulator.server.access import Gate
from simulator.server.responses import error_response, json_response
from simulator.server.station import Station

SOCKET_PATH = "/v1/relay/events"
PASSAGE_PREFIX = "/v1/relay/golems/{relayed}"  # the extension's routes, passed through
PAID_FEEDS = ("lethe", "pheromones", "marketplace")


def relayed_station(stations: Sequence[Station], golem_id: str) -> Station:
    station = next((one for one in stations if one.golem.identity.id == golem_id), None)
    if station is None:
        raise Refusal("NOT_FOUND", "No Golem with that id is known to this relay.")
    return station


def _member(golem: Golem) -> Json:
    return {
        "golem_id": golem.identity.id,
        "name": golem.identity.name,
        "archetype": golem.identity.strategy,
        "phase": golem.vitals.phase,
        "vitality": round(golem.vitals.composite, 4),
        "pad": pad_json(golem.mood.pad),
        "primary_emotion": golem.mood.emotion,
        "generation": golem.identity.generation,
        "nav_usd": round(golem.portfolio.nav, 2),
        "is_dreaming": golem.dream is not None,
    }


def _stains(golem: Golem) -> list[Json]:
    return [
        {
            "id": f"stain-{ancestor.id}",
            "warning": ancestor.last_words,
            "at": int(ancestor.died_at * 1000),
            "source": ancestor.name,
            "generation": ancestor.generation,
            "ticks_lived": ancestor.ticks_lived,
            "cause": ancestor.cause,
            "story": NARRATIVES[ancestor.cause],
        }
        for ancestor in golem.ancestors
    ]


GATHERED_FEEDS: dict[str, Callable[[Golem], list[Json]]] = {
    "fleet": lambda golem: [] if golem.dead else [_member(golem)],
    "bloodstains": _stains,
    "graveyard": bodies.graveyard,
}


class Feeds:
    def __init__(self, stations: Sequence[Station], gate: Gate) -> None:
        self._stations = stations
        self._gate = gate

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/v1/styx/{feed}{slash:/?}{id:.*}", self._serve)]

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        try:
            self._gate.tier_of(request)
            return json_response(self._read(request.match_info["feed"], request.match_info["id"]))
        except Refusal as refusal:
            return error_response(refusal)

    def _read(self, feed: str, subject: str) -> object:
        if feed in PAID_FEEDS:
            raise Refusal("PAYMENT_INVALID", "This feed needs a signed x402 payment.")
        if feed == "achievements":
            return bodies.achievements(relayed_station(self._stations, subject).golem)
        part = found(GATHERED_FEEDS.get(feed), "route")
        return [item for station in self._stations for item in part(station.golem)]
