"""A Golem that says exactly what a test tells it to, for what the simulator would never do."""

import json
import time
from contextlib import asynccontextmanager

from aiohttp import WSMsgType, web

from tests.support.loopback import http_server


def snapshot(sequence=0, tick=1, interval=60):
    return {
        "seq": sequence,
        "tick": tick,
        "timestamp": time.time() * 1000,
        "identity": {"golem_id": "g-1"},
        "heartbeat": {"tick_number": tick, "tick_interval_seconds": interval},
    }


def swap(sequence, **fields):
    header = {"type": "trading.swap_executed", "sequence": sequence, "timestamp": time.time() * 1000}
    return header | {"pair": "ETH/USDC", "gas_usd": 1.0} | fields


class Scripted:
    """`respond(frame)` returns the frames that answer one of ours."""

    def __init__(self, respond, greeting, routes):
        self.respond, self.greeting, self.routes = respond, greeting, routes
        self.received, self.requests, self.sockets, self.pongs = [], [], [], []
        self.url = ""

    async def send(self, *frames):
        for frame in frames:
            await self.sockets[-1].send_str(frame if isinstance(frame, str) else json.dumps(frame))

    async def handle(self, request):
        if request.path != "/ws":
            self.requests.append(request.path_qs)
            route = self.routes.get(request.path)
            return await route(request) if route else web.Response(status=404)
        socket = web.WebSocketResponse(autoping=False)
        await socket.prepare(request)
        self.sockets.append(socket)
        await self.send(*self.greeting)
        async for message in socket:
            if message.type is WSMsgType.PING:
                await socket.pong(message.data)
            elif message.type is WSMsgType.PONG:
                self.pongs.append(message.data)
            else:
                self.received.append(json.loads(message.data))
                await self.send(*self.respond(self.received[-1]))
        return socket


def just_a_snapshot(frame):
    return [snapshot()] if "subscribe" in frame else []


def keeping(**books):
    return lambda frame: [snapshot() | {"performance": books}] if "subscribe" in frame else []


@asynccontextmanager
async def scripted(respond=just_a_snapshot, greeting=(), routes=None):
    golem = Scripted(respond, greeting, routes or {})
    async with http_server(golem.handle) as golem.url:
        yield golem
