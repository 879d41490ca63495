"""One agent's HTTP routes."""

import asyncio
import json
import logging
from collections.abc import Mapping
from itertools import pairwise
from typing import Any
from zlib import crc32

from aiohttp import web

from bardo_kit import streams, values
from bardo_kit.agent import Agent
from bardo_kit.callbacks import Callbacks
from bardo_kit.orders import Orders
from bardo_kit.values import Json, encode

log = logging.getLogger("bardo_kit")

MAX_VIEWERS = 64  # open streams for one agent
MAX_PAGE_ITEMS = 200
MAX_CANDLES = 1500
READ_SECONDS = 10.0  # for a callback that answers a read
EVENTS = ("x.trading_halted", "x.trading_resumed", "x.trading_stopped", "x.action_done")


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.response = as_json({"ok": False, "error": {"code": code, "message": message}}, status)


def as_json(body: object, status: int = 200) -> web.Response:
    raw = body if isinstance(body, bytes) else encode(body)
    return web.Response(body=raw, status=status, content_type="application/json")


def _json_object(raw: bytes | str) -> Json:
    try:
        body = json.loads(raw)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refusal(400, "BAD_REQUEST", "Send one JSON object.")
    return body


def _count(query: Mapping[str, str], name: str) -> int | None:
    digits = query.get(name)
    if digits is not None and not (digits.isdecimal() and len(digits) < 16):
        raise Refusal(400, "BAD_REQUEST", f"`{name}` must be a whole number.")
    return None if digits is None else int(digits)


def _limit(query: Mapping[str, str], most: int = MAX_PAGE_ITEMS) -> int:
    return min(_count(query, "limit") or most, most)


class Routes:
    def __init__(self, agent: Agent, callbacks: Callbacks, orders: Orders, software: str) -> None:
        self.agent, self.callbacks, self.orders = agent, callbacks, orders
        self._software = software
        self._resources = ["control", "fills", *(r for r in ("candles", "logs", "locks") if r in callbacks)]

    def table(self, prefix: str) -> list[web.RouteDef]:
        api = f"{prefix}/api/v1"
        return [
            web.get(f"{prefix}/ws", self._socket),
            web.get(f"{prefix}/events", self._events, allow_head=False),
            web.get(f"{api}/state", self._state),
            web.post(api + "/{kind:steer|followup}", self._order),
            web.get(f"{api}/x/1", self._offer),
            *(web.get(f"{api}/x/1/{name}", getattr(self, f"_{name}")) for name in self._resources),
            web.post(f"{api}/x/1/actions/{{kind:{'|'.join(self.orders.actions)}}}", self._order),
        ]

    def _admit_viewer(self) -> None:
        if len(self.agent.feeds) >= MAX_VIEWERS:
            raise Refusal(429, "RATE_LIMITED", f"It already has {MAX_VIEWERS} viewers.")

    async def _socket(self, request: web.Request) -> web.StreamResponse:
        self._admit_viewer()
        with self.agent.listening() as feed:

            async def handle(line: str) -> None:
                try:
                    message = _json_object(line)
                except Refusal as refusal:
                    feed.send(encode({"status": "rejected", "reason": str(refusal)}))
                    return
                streams.follow(self.agent, feed, message.get("subscribe"), message.get("resume_from"))

            socket = await streams.open_socket(request)
            await streams.pump_socket(socket, feed, handle)
        return socket

    async def _events(self, request: web.Request) -> web.StreamResponse:
        self._admit_viewer()
        with self.agent.listening() as feed:
            return await streams.serve_events(request, self.agent, feed)

    async def _state(self, request: web.Request) -> web.Response:
        return as_json(self.agent.snapshot_line())

    async def _order(self, request: web.Request) -> web.Response:
        body = _json_object(await request.read())
        try:
            return as_json(await self.orders.obey(request.match_info["kind"], body))
        except (TypeError, ValueError) as error:
            raise Refusal(400, "BAD_REQUEST", str(error)) from None

    async def _offer(self, request: web.Request) -> web.Response:
        replies = ("x.reply", "x.followup_consumed") if "on_message" in self.callbacks else ()
        offer = {
            "version": 1,
            "software": self._software,
            "resources": self._resources,
            "actions": self.orders.actions,
            "events": [*EVENTS, *replies],
            "groups": ["heartbeat", "trading", "lifecycle", *(["prediction"] if self.agent.predicts else [])],
        }
        return as_json(offer)

    async def _control(self, request: web.Request) -> web.Response:
        with self.agent.lock:
            body = {"trading": self.agent.trading, "reason": self.agent.reason}
        if body["trading"] is None:
            raise Refusal(503, "GOLEM_NOT_READY", "It does not know whether its bot trades.")
        self.agent.flush()
        return as_json(body)

    async def _fills(self, request: web.Request) -> web.Response:
        before, limit = _count(request.query, "cursor"), _limit(request.query)
        with self.agent.lock:
            lines, older = self.agent.journal.page_of_fills(before, limit)
            total = len(self.agent.journal.fills)
        cursor = encode(str(older) if older else None)
        return as_json(b'{"items":[%s],"cursor":%s,"total":%d}' % (b",".join(lines), cursor, total))

    async def _candles(self, request: web.Request) -> web.Response:
        if not (asset := request.query.get("asset")):
            raise Refusal(400, "BAD_REQUEST", "`asset` is required.")
        limit = _limit(request.query, MAX_CANDLES)
        candles = sorted(await self._ask("candles", values.CANDLE, asset, limit), key=lambda c: c["at"])
        times = [candle["at"] for candle in candles]
        steps = [later - earlier for earlier, later in pairwise(times) if later > earlier]
        return as_json({"seconds": min(steps, default=60_000) // 1000, "candles": candles[-limit:]})

    async def _logs(self, request: web.Request) -> web.Response:
        lines = sorted(await self._ask("logs", values.LOG_LINE), key=lambda line: line["at"])
        for line in lines:
            line.setdefault("id", f"{line['at']}-{crc32(encode(line)):x}")
        return _page(request.query, lines[::-1])

    async def _locks(self, request: web.Request) -> web.Response:
        return _page(request.query, await self._ask("locks", values.LOCK))

    async def _ask(self, name: str, shape: values.Shape, *arguments: Any) -> list[Json]:
        call = asyncio.ensure_future(self.callbacks.call(name, *arguments))
        try:
            await asyncio.wait([call], timeout=READ_SECONDS)
            if not call.done():
                raise TimeoutError(f"it took over {READ_SECONDS:g} s")
            return shape.read_all(call.result(), name)
        except Exception as error:
            log.warning("%s failed: %s", name, error)
            raise Refusal(503, "GOLEM_NOT_READY", f"The agent's {name} failed: {error}") from None
        finally:
            call.cancel()


def _page(query: Mapping[str, str], items: list[Json]) -> web.Response:
    start = _count(query, "cursor") or 0
    end = start + _limit(query)
    cursor = str(end) if end < len(items) else None
    return as_json({"items": items[start:end], "cursor": cursor, "total": len(items)})
