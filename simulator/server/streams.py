"""The WebSocket and its fallback, server-sent events."""

import asyncio
from contextlib import suppress

import msgspec
from aiohttp import WSMsgType, web

from simulator.errors import Refusal
from simulator.model.records import Json
from simulator.server.access import Tier
from simulator.server.commands import obey, request_id_of
from simulator.server.feed import Feed
from simulator.server.responses import json_object
from simulator.server.station import Command, Station
from simulator.snapshot import snapshot

MESSAGE_BYTES = 64 * 1024
LINES_PER_MESSAGE = 50


def _send_snapshot(station: Station, feed: Feed) -> None:
    feed.send(msgspec.json.encode(snapshot(station.golem)))


def _replay(station: Station, feed: Feed, after: object) -> None:
    missed = station.golem.fabric.after(after) if isinstance(after, int) else None
    if missed is None:
        _send_snapshot(station, feed)
    for frame in missed or ():
        feed.offer(frame)


async def _handle(station: Station, feed: Feed, tier: Tier, message: Json) -> None:
    name = message.get("type")
    wanted = message.get("subscribe", message.get("categories") if name == "subscribe" else None)
    after = message.get("resume_from", message.get("lastSequence"))
    station.sync()
    if isinstance(wanted, list):
        feed.subscribe(map(str, wanted[:100]))
    if isinstance(wanted, list) or name == "Snapshot":
        _send_snapshot(station, feed)
    if after is not None:
        if not feed.categories:
            feed.subscribe(["all"])
        _replay(station, feed, after)
    if name == "ping":
        feed.send(b'{"type":"pong"}')
    elif isinstance(name, str) and name not in ("subscribe", "resync", "pong", "Snapshot"):
        try:
            reply = await station.carry_out(
                Command("socket", name, message), lambda: obey(station.golem, tier, name, message)
            )
        except Refusal as refusal:
            reason = f"{refusal.code}: {refusal.message}"
            reply = {"request_id": request_id_of(message), "status": "rejected", "reason": reason}
        feed.send(msgspec.json.encode(reply))


async def _write(socket: web.WebSocketResponse, feed: Feed) -> None:
    with suppress(ConnectionError):
        while frames := await feed.take():
            for start in range(0, len(frames), LINES_PER_MESSAGE):
                lines = b"".join(frame.line + b"\n" for frame in frames[start : start + LINES_PER_MESSAGE])
                await socket.send_frame(lines, WSMsgType.TEXT)
        await socket.close(code=1001)


async def serve_socket(request: web.Request, station: Station, tier: Tier, ping: float) -> web.StreamResponse:
    socket = web.WebSocketResponse(heartbeat=ping, max_msg_size=MESSAGE_BYTES, compress=False, timeout=1)
    await socket.prepare(request)
    with station.listening(request.transport) as feed:
        writer = asyncio.create_task(_write(socket, feed))
        try:
            async for message in socket:
                if message.type is not WSMsgType.TEXT:
                    continue
                for line in filter(str.strip, message.data.split("\n")):
                    try:
                        await _handle(station, feed, tier, json_object(line))
                    except Refusal as refusal:
                        feed.send(msgspec.json.encode({"status": "rejected", "reason": refusal.message}))
            if feed.closed:
                await writer
        finally:
            writer.cancel()
    return socket


async def serve_events(request: web.Request, station: Station, ping: float) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Cache-Control": "no-cache"})
    await response.prepare(request)
    station.sync()
    with station.listening(request.transport) as feed, suppress(ConnectionError):
        feed.subscribe(request.query.get("categories", "all").split(","))
        last = request.headers.get("Last-Event-ID", "")
        _replay(station, feed, int(last) if last.isdecimal() and len(last) < 20 else None)
        while True:
            try:
                async with asyncio.timeout(ping):
                    frames = await feed.take()
            except TimeoutError:
                await response.write(b": ping\n\n")
                continue
            if not frames:
                break
            await response.write(
                b"".join(
                    (b"id: %d\n" % frame.sequence if frame.sequence else b"") + b"data: %s\n\n" % frame.line
                    for frame in frames
                )
            )
    return response
