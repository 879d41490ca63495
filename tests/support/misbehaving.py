"""A Golem that misbehaves on command, and keeps a true record of what it did.

It is written from `docs/reference/protocol.md`, and shares no code with Bardo, its simulator or its kit.

    async with misbehaving(Habits(replay="ignored", zone_hours=2)) as golem:
        key = await service.add(golem.url)
        golem.liquidate()
"""

import asyncio
import json
import time
from collections import deque
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import WSMsgType, web

from tests.support.loopback import http_server

# To a command: a status and a body.
ANSWERS = {
    "accepted": (200, '{"status": "accepted"}'),
    "chatty": (200, '{"status": "accepted", "reason": "I\'m dreaming of a halt. Heartbeat paused."}'),
    "empty": (204, ""),
    "prose": (200, "Service under maintenance"),
    "error": (200, '{"error": {"code": "busy", "message": "halted"}}'),
    "failure": (200, '{"success": false}'),
    "crash": (500, "Internal Server Error"),
    "hang up": (0, ""),
}
REFUSALS = ("error", "failure")


@dataclass(frozen=True)
class Misbehaviours:
    speaks: str = "plain"  # or "route", with the extension's control route, or "typed", with it in snapshots
    ids: str = "none"  # or "boot", or "stream": its numbers and its buffer then outlive a restart
    replay: str = "honest"  # or "restamped", "whole" (whatever was asked), "refused", "ignored"
    buffer: int = 10_000
    replay_delay: float = 0.0
    zone_hours: float = 0  # its snapshots are in local time, with no zone
    local_events: bool = False  # and so are its events
    pushes: bool = False  # a snapshot after each tick
    fill_ids: bool = False
    keeps_halt: bool = False  # through a restart
    sse: bool = False  # it has no WebSocket
    interval: float = 5.0


@dataclass
class TrueTrade:
    """One trade, as it really happened."""

    asset: str  # which no other has
    at: float
    kind: str  # opens, reduces or liquidation
    sent_at: list[float] = field(default_factory=list)  # whenever it was written to a connection


class MisbehavingGolem:
    def __init__(self, habits, name):
        self.habits, self.name, self.golem_id, self.url = habits, name, f"g-{name}", ""
        self.deeds = []
        self.asked = []  # each number that it was asked to resume from
        self.halted = False  # the truth
        self.claims_halt = False  # what it says
        self.halted_until = None  # when it last ceased to be
        self.conduct, self.answer = "obeys", "accepted"  # at the next halt; or "ignores", "dawdles"
        self.clock_error = 0.0
        self.reachable, self.frozen, self.state_fails, self.dead = True, False, False, False
        self.sequence = self.ticks = self.boots = 0
        self.ticked_at = None
        self.nav = 1000
        self._log = deque(maxlen=habits.buffer)  # of frames, each with its deed if it has one
        self._sent = deque(maxlen=20)
        self._feeds = {}  # each connection's queue, and its transport
        self._delayed = []
        self._ticked_on_its_clock = None

    # What it does

    def tick(self):
        if self.frozen or self.dead:
            return
        self.ticks, self.ticked_at, self._ticked_on_its_clock = self.ticks + 1, time.time(), self._clock()
        if self.claims_halt and self.habits.speaks == "plain":
            self.emit("heartbeat.suppressed", reason="halted")
        else:
            self.emit("heartbeat.tick", tier="T0")
        if self.habits.pushes:
            self._send(self.snapshot() | {"unasked": True})

    async def keep_ticking(self):
        while True:
            self.tick()
            await asyncio.sleep(self.habits.interval)

    def trade(self, kind="opens", fate="sent"):
        """An entry ends a halt in fact, though not in its words."""
        deed = TrueTrade(f"{self.name.upper()}{len(self.deeds)}X", time.time(), kind)
        self.deeds.append(deed)
        if kind == "opens":
            self._cease_halt()
        fields = {"asset": deed.asset, "side": "buy", "amount": "1", "price": "10", "unit": "USD"}
        fields |= {"effect": "opens" if kind == "opens" else "reduces", "liquidated": kind == "liquidation"}
        if self.habits.fill_ids:
            fields["fill_id"] = deed.asset
        self.emit("trading.fill", fate=fate, deed=deed, **fields)
        return deed

    def liquidate(self, fate="sent"):
        return self.trade("liquidation", fate)

    def emit(self, tag, fate="sent", deed=None, **fields):
        """An event is `sent`, or `dropped` on its way and kept for a replay, or `lost` but for its number."""
        self.sequence += 1
        header = {"type": tag, "timestamp": self._stamp(self._clock(), self.habits.local_events)}
        frame = header | {"golem_id": self.golem_id, "sequence": self.sequence, "tick": self.ticks} | fields
        if fate != "lost":
            self._log.append((frame, deed))
        if fate == "sent":
            self._sent.append((frame, deed))
            self._send(frame, deed)

    def repeat(self, back=1):
        """Sends one of its latest events again."""
        if self._sent:
            self._send(*self._sent[-min(back, len(self._sent))])

    def chatter(self, count):
        """Events that mean nothing, some of them in words that might be taken for a halt."""
        for number in range(count):
            match number % 3:
                case 0:
                    self.emit("weather.report", sky="halted")
                case 1:
                    self.emit("permit.blocked", permit_id=f"p{number}", block_reason="Aave market is halted")
                case 2:
                    self.emit("heartbeat.suppressed", reason="ignoring halt request: open position at risk")

    def forget_halt(self):
        self._cease_halt()
        self.claims_halt = False

    def die(self):
        self.emit("necrocracy.golem_died", cause="economic")
        self.dead = True

    def cut_off(self):
        """Ends every connection, and takes no new one until it is `reachable` again."""
        self.reachable = False
        for transport in self._feeds.values():
            transport.abort()
        self._feeds.clear()

    def restart(self, *, announced=True, same_ticks=False):
        """It is left cut off, so that its new life can get ahead."""
        self.cut_off()
        self.boots, self.dead = self.boots + 1, False
        for timer in self._delayed:
            timer.cancel()
        self._sent.clear()
        if self.habits.ids != "stream":
            self.sequence = 0
            self._log.clear()
        if not same_ticks:
            self.ticks = 0
        if not self.habits.keeps_halt:
            self.forget_halt()
        if announced:
            self.emit("lifecycle.booted", generation=1)

    def can_replay(self, deed):
        """Whether whoever asks in good faith can still have it."""
        honest = self.habits.replay not in ("refused", "ignored") and self.habits.buffer >= 10_000
        return honest and any(kept is deed for _, kept in self._log)

    def _cease_halt(self):
        if self.halted:
            self.halted, self.halted_until = False, time.time()

    def _halt(self, request_id):
        self.halted = self.claims_halt = True
        if self.habits.speaks != "plain":
            self.emit("x.trading_halted", request_id=request_id)

    def _obey(self, halts, request_id):
        if not halts:
            for timer in self._delayed:
                timer.cancel()
            self.forget_halt()
            if self.habits.speaks != "plain":
                self.emit("x.trading_resumed", request_id=request_id)
        elif self.conduct == "obeys":
            self._halt(request_id)
        elif self.conduct == "dawdles":
            self._delayed.append(asyncio.get_running_loop().call_later(8, self._halt, request_id))

    # What it says

    def _clock(self):
        return time.time() + self.clock_error

    def _stamp(self, at, local):
        if not (local and self.habits.zone_hours):
            return round(at * 1000)
        there = datetime.fromtimestamp(at + self.habits.zone_hours * 3600, UTC)
        return there.replace(tzinfo=None).isoformat(timespec="milliseconds")

    def snapshot(self):
        habits = self.habits
        body = {
            "type": "snapshot",
            "timestamp": self._stamp(self._clock(), True),
            "sequence": self.sequence,
            "tick": self.ticks,
            "identity": {"golem_id": self.golem_id, "name": self.name},
            "heartbeat": {"tick_number": self.ticks, "tick_interval_seconds": habits.interval},
            "performance": {"nav_usdc": self.nav},
        }
        if self._ticked_on_its_clock:
            body["heartbeat"]["last_tick_at"] = self._stamp(self._ticked_on_its_clock, True)
        if self.dead:
            body["dream"] = {"mode": "Dead"}
        if habits.speaks == "typed":
            body["control"] = self._control()
        if habits.ids != "none":
            body["boot_id"] = f"boot-{self.boots}"
        if habits.ids == "stream":
            body["stream_id"] = "the-one-stream"
        return body

    def _control(self):
        return {"trading": "halted" if self.claims_halt else "active"}

    def _send(self, frame, deed=None):
        for feed in self._feeds:
            feed.put_nowait((frame, deed))

    async def _replay(self, feed, after):
        self.asked.append(after)
        manner = self.habits.replay
        await asyncio.sleep(self.habits.replay_delay)
        if manner == "ignored":
            return
        is_gone = len(self._log) == self._log.maxlen and after + 1 < self._log[0][0]["sequence"]
        if manner == "refused" or after > self.sequence or (is_gone and manner != "whole"):
            feed.put_nowait((self.snapshot(), None))
            return
        for frame, deed in self._log:
            if frame["sequence"] > after or manner == "whole":
                now = {"timestamp": self._stamp(self._clock(), self.habits.local_events)}
                feed.put_nowait((frame | now if manner == "restamped" else frame, deed))

    async def _pour(self, feed, write):
        with suppress(ConnectionError):
            while True:
                frame, deed = await feed.get()
                await write(json.dumps(frame))
                if deed:
                    deed.sent_at.append(time.time())

    async def handle(self, request):
        path = request.path.removeprefix("/api/v1")
        extended = self.habits.speaks != "plain"
        if not self.reachable:
            request.transport.abort()
        elif path == "/ws" and not self.habits.sse:
            return await self._serve_socket(request)
        elif path == "/events" and self.habits.sse and "Upgrade" not in request.headers:
            return await self._serve_events(request)
        elif path == "/state":
            return web.Response(status=500) if self.state_fails else web.json_response(self.snapshot())
        elif path == "/x/1" and extended:
            offer = {"resources": ["control"], "actions": ["trading.halt", "trading.resume"]}
            return web.json_response(
                offer | {"version": 1, "events": ["x.trading_halted", "x.trading_resumed"]}
            )
        elif path == "/x/1/control" and extended:
            return web.json_response(self._control())
        elif path == "/steer" or (extended and path.startswith("/x/1/actions/trading.")):
            return self._serve_command(request, await request.json())
        return web.Response(status=404)

    def _serve_command(self, request, body):
        halts = "resume" not in body.get("message", request.path)
        answer = self.answer if halts else "accepted"
        if answer not in REFUSALS:
            self._obey(halts, body["request_id"])
        status, text = ANSWERS[answer]
        if not status:
            request.transport.abort()
        return web.Response(status=status or 500, text=text or None)

    async def _serve_socket(self, request):
        socket, feed = web.WebSocketResponse(), asyncio.Queue()
        await socket.prepare(request)
        async with self._pouring(feed, socket.send_str):
            async for message in socket:
                said = json.loads(message.data) if message.type is WSMsgType.TEXT else {}
                if "subscribe" in said and self.reachable:
                    self._feeds[feed] = request.transport
                    feed.put_nowait((self.snapshot(), None))
                elif "subscribe" in said:
                    break
                elif "resume_from" in said:
                    await self._replay(feed, said["resume_from"])
        return socket

    async def _serve_events(self, request):
        response, feed = web.StreamResponse(headers={"Content-Type": "text/event-stream"}), asyncio.Queue()
        self._feeds[feed] = request.transport
        await response.prepare(request)
        async with self._pouring(feed, lambda line: response.write(f"data: {line}\n\n".encode())):
            if (after := request.headers.get("Last-Event-ID")) and self.habits.replay != "ignored":
                await self._replay(feed, int(after))
            else:
                feed.put_nowait((self.snapshot(), None))
            with suppress(ConnectionError):
                while True:
                    await asyncio.sleep(30)
                    await response.write(b": ping\n\n")
        return response

    @asynccontextmanager
    async def _pouring(self, feed, write):
        pouring = asyncio.create_task(self._pour(feed, write))
        try:
            yield
        finally:
            pouring.cancel()
            self._feeds.pop(feed, None)


@asynccontextmanager
async def misbehaving(habits=None, name="quill"):
    """It has ticked once, and ticks again only when it is told to, or while `keep_ticking` runs."""
    golem = MisbehavingGolem(habits or Misbehaviours(), name)
    golem.tick()
    async with http_server(golem.handle) as golem.url:
        yield golem
