"""A Golem that answers orders as a test tells it to and obeys none by itself, under the whole service."""

import asyncio
import json
import sqlite3
import time
from contextlib import asynccontextmanager, closing, suppress

from aiohttp import web

from golem.view import LinkStatus
from scripts.harness import open_harness
from service.accounts.golems import add_golem
from tests.support.loopback import http_server
from tests.support.verbs import ssh
from tests.support.waiting import until

API = "/api/v1"


class DisobedientGolem:
    """Its dialect is `plain`, `route` (it has the control route) or `typed` (and typed actions, too)."""

    def __init__(self, dialect="plain", golem_id="g-1"):
        self.dialect, self.id = dialect, golem_id
        self.trading, self.followups, self.extra = "active", [], {}
        self.answer = lambda order: web.json_response({"status": "accepted"})
        self.orders, self.log, self.sockets = [], [], []
        self.linked, self.replays, self.boot, self.skew = True, True, 1, 0.0

    def snapshot(self):
        body = {
            "type": "snapshot",
            "sequence": len(self.log),
            "timestamp": (time.time() + self.skew) * 1000,
            "identity": {"golem_id": self.id},
            "heartbeat": {"tick_number": 1, "tick_interval_seconds": 600},
            "boot_id": str(self.boot),
        }
        return body | ({"control": {"trading": self.trading}} if self.dialect == "typed" else {}) | self.extra

    async def emit(self, tag, ago=0.0, **fields):
        stamp = (time.time() + self.skew - ago) * 1000
        self.log.append({"type": tag, "sequence": len(self.log) + 1, "timestamp": stamp, **fields})
        await self._send(self.log[-1])

    async def fill(self, **fields):
        await self.emit("trading.fill", asset="ETH", side="buy", amount="1", price="3000", **fields)

    async def take_halt(self):
        self.trading = "halted"
        if self.dialect == "plain":
            await self.emit("heartbeat.suppressed", reason="halted by owner")
        else:
            await self.emit("x.trading_halted", request_id=self.orders[-1][1]["request_id"])

    async def push(self):
        await self._send(self.snapshot() | {"unasked": True})

    async def unlink(self):
        self.linked = False
        while self.sockets:
            await self.sockets.pop().close()

    async def restart(self, trading="active"):
        await self.unlink()
        self.log, self.trading, self.boot, self.linked = [], trading, self.boot + 1, True

    async def _send(self, frame):
        for socket in [one for one in self.sockets if not one.closed]:
            with suppress(ConnectionResetError):  # Bardo has just left, and will ask for it again
                await socket.send_json(frame)

    async def handle(self, request):
        path = request.path[request.path.rfind("/api/") :] if "/api/" in request.path else request.path
        if path.endswith("/ws"):
            return await self._stream(request) if self.linked else web.Response(status=503)
        if request.method == "POST":
            self.orders.append((path.removeprefix(API), await request.json()))
            answer = self.answer(self.orders[-1])
            return await answer if asyncio.iscoroutine(answer) else answer
        bodies = {f"{API}/state": self.snapshot()}
        if self.dialect != "plain":
            actions = ["trading.halt", "trading.resume"] if self.dialect == "typed" else []
            bodies[f"{API}/x/1"] = {"version": 1, "resources": ["control"], "actions": actions}
            bodies[f"{API}/x/1/control"] = {"trading": self.trading, "followups": self.followups}
        return web.json_response(bodies[path]) if path in bodies else web.Response(status=404)

    async def _stream(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            frame = json.loads(message.data)
            if "subscribe" in frame:
                self.sockets.append(socket)
                await socket.send_json(self.snapshot())
            elif "resume_from" in frame:
                missed = self.log[frame["resume_from"] :] if self.replays else []
                for one in missed or [self.snapshot()]:
                    await socket.send_json(one)
        return socket


class HaltHarness:
    """The service, and one Golem of ops's called quill."""

    def __init__(self, harness):
        self.harness, self.runtime, self.ops = harness, harness.runtime, harness.caller()

    async def add(self, url, name="quill"):
        self.harness.keys[name] = (await add_golem(self.runtime.core, self.ops, name, url)).key

    async def linked(self):
        self.harness.keys.update({one.name: key for key, one in self.runtime.core.access.golems.items()})
        await until(lambda: self.view.link.status is LinkStatus.LIVE and self.view.link.extended is not None)

    @property
    def view(self):
        return self.harness.view("quill")

    def ssh(self, line):
        return ssh(self.runtime, self.ops, line)

    async def receipt(self, line):
        [receipt] = (await self.ssh(f"{line} --json")).json["receipts"]
        return receipt

    async def halted(self, golem):
        """Halts it, has it confirm, and returns the receipt's id."""
        sent = await self.receipt("halt quill --wait 0")
        await golem.take_halt()
        receipt = await self.receipt(f"receipt {sent['id']} --wait 30")
        assert receipt["confirmed"], (receipt, self.view.halt, self.view.state.gaps)
        return sent["id"]

    async def heard(self, golem):
        await until(lambda: self.view.state.stream.sequence == len(golem.log))

    def alerts(self, topic):
        return [
            one
            for one in self.runtime.alert_service.alert_cache.alerts_of(self.ops).open
            if one.topic == topic
        ]

    async def alert(self, topic):
        return (await until(lambda: self.alerts(topic)))[0]


@asynccontextmanager
async def watching(url, home=None):
    """With a `home` that has been used, it is the same service started again."""
    async with open_harness(home) as harness:
        watched = HaltHarness(harness)
        if not harness.runtime.core.access.golems:
            await watched.add(url)
        await watched.linked()
        yield watched


@asynccontextmanager
async def disobedient(dialect="plain"):
    golem = DisobedientGolem(dialect)
    async with http_server(golem.handle) as golem.url:
        yield golem
        await golem.unlink()


@asynccontextmanager
async def locked_store(home):
    with closing(sqlite3.connect(home / "bardo.db", check_same_thread=False, timeout=30)) as other:
        await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
        yield
