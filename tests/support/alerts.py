"""A stand-in for Telegram, Discord and a webhook's receiver, on loopback."""

import json
import time
from collections import deque
from contextlib import asynccontextmanager
from types import SimpleNamespace

from aiohttp import web

from tests.support.loopback import http_server
from tests.support.verbs import ssh

SIGNING_SECRET = "whsec_" + "c2l4dGVlbiBieXRlcyBvZiBrZXkh"


class Receiver:
    def __init__(self):
        self.requests, self.refusals = [], deque()
        self.down = False

    async def handle(self, request):
        body = await request.read()
        refusal = (
            self.refusals.popleft() if self.refusals else web.Response(status=503) if self.down else None
        )
        self.requests.append(
            SimpleNamespace(
                at=time.time(),
                path=request.path,
                headers=request.headers,
                body=body,
                json=json.loads(body or "null"),
                taken=refusal is None,
            )
        )
        return web.json_response({"ok": True}) if refusal is None else refusal

    def letters(self, event=None, path="/hook"):
        taken = [one.json for one in self.requests if one.taken and one.path == path]
        return [letter for letter in taken if event is None or letter["event"] == event]

    async def connect(self, runtime, caller, flags="", path="/hook"):
        ran = await ssh(
            runtime, caller, f"alert connect hook webhook {flags}", f"{self.url}{path}\n{SIGNING_SECRET}"
        )
        assert ran.code == 0, ran.stderr


@asynccontextmanager
async def receiving():
    receiver = Receiver()
    async with http_server(receiver.handle) as receiver.url:
        yield receiver


async def pass_time(watchdog, seconds, step=1):
    """Runs the watchdog's rounds on a clock set ahead. A step over a second is the server's own lag."""
    for _ in range(seconds // step):
        ahead = watchdog.now() - time.time() + step
        watchdog.now = lambda ahead=ahead: time.time() + ahead
        await watchdog.round()
