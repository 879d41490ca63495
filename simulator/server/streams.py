"""What a viewer may say on the socket, in either dialect. The kit carries the stream."""

import msgspec
from aiohttp import web

from bardo_kit import streams
from bardo_kit.feed import Feed
from simulator.errors import Refusal
from simulator.model.records import Json
from simulator.server.access import Tier
from simulator.server.commands import obey, request_id_of
from simulator.server.responses import json_object
from simulator.server.station import Command, Station

COMPOSITES = {
    "dashboard": ("heartbeat", "vitality", "daimon", "dream", "trading", "permit"),
    "vitals": ("vitality", "mortality", "death", "daimon"),
    "activity": ("heartbeat", "tool", "permit", "trading"),
    "cognitive": ("inference", "model", "context", "grimoire", "dream"),
    "llm": ("inference", "model"),
    "creature": ("engagement",),
}


def _add_composites(feed: Feed, categories: object) -> None:
    for category in categories[: streams.MAX_CATEGORIES] if isinstance(categories, list) else ():
        feed.subscribe(COMPOSITES.get(str(category), ()))


async def _handle(station: Station, feed: Feed, tier: Tier, message: Json) -> None:
    name = message.get("type")
    wanted = message.get("subscribe", message.get("categories") if name == "subscribe" else None)
    station.sync()
    _add_composites(feed, wanted)
    if name == "Snapshot" and not isinstance(wanted, list):
        feed.send(station.snapshot_line())
    streams.follow(station, feed, wanted, message.get("resume_from", message.get("lastSequence")))
    if name == "ping":
        feed.send(b'{"type":"pong"}')
    elif isinstance(name, str) and name not in ("subscribe", "resync", "pong", "Snapshot"):
        try:
            reply = await station.carry_out(
                Command("socket", name, message), lambda: obey(station.golem, tier, name, message)
            )
        except Refusal as refusal:
            reason = f"{refusal.code}: {refusal}"
            reply = {"request_id": request_id_of(message), "status": "rejected", "reason": reason}
        feed.send(msgspec.json.encode(reply))


async def serve_socket(request: web.Request, station: Station, tier: Tier, ping: float) -> web.StreamResponse:
    socket = await streams.open_socket(request, ping)
    with station.listening(request.transport) as feed:

        async def handle(line: str) -> None:
            try:
                await _handle(station, feed, tier, json_object(line))
            except Refusal as refusal:
                feed.send(msgspec.json.encode({"status": "rejected", "reason": str(refusal)}))

        await streams.pump_socket(socket, feed, handle)
    return socket


async def serve_events(request: web.Request, station: Station, ping: float) -> web.StreamResponse:
    station.sync()
    with station.listening(request.transport) as feed:
        _add_composites(feed, request.query.get("categories", "").split(","))
        return await streams.serve_events(request, station, feed, ping)
