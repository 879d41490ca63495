"""A stand-in for Telegram, Discord and a webhook's receiver, on loopback."""

import asyncio
import itertools
import json
import time
from collections import deque
from contextlib import asynccontextmanager
from types import SimpleNamespace

from aiohttp import web

from golem.view import LinkStatus
from service.accounts.golems import add_golem
from service.base.settings import load_settings
from service.runtime import open_runtime
from tests.support.accounts import at_console, new_user
from tests.support.loopback import http_server
from tests.support.pool import QUICK
from tests.support.scripted import scripted, snapshot
from tests.support.verbs import ssh
from tests.support.waiting import until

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

    def notifications(self, event=None, path="/hook"):
        taken = [one.json for one in self.requests if one.taken and one.path == path]
        return [notification for notification in taken if event is None or notification["event"] == event]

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


async def pass_time(alert_service, seconds, step=1):
    """Runs the watchdog's rounds on a clock set ahead. A step over a second is the server's own lag."""
    for _ in range(seconds // step):
        ahead = alert_service.now() - time.time() + step
        alert_service.now = lambda ahead=ahead: time.time() + ahead
        await alert_service.round()
        await asyncio.sleep(0)  # or a write that is under way would seem stuck


class AlertHarness:
    """A server in the test's process, whose one user, ops, has a scripted Golem called quill."""

    def __init__(self, runtime, ops, golem):
        self.runtime, self.ops, self.golem = runtime, ops, golem
        self.alert_service, self._numbers = runtime.alert_service, itertools.count(2)

    @property
    def state(self):
        return self.runtime.pool.view(1).state

    @property
    def open(self):
        return self.alert_service.alert_cache.alerts_of(self.ops).open

    async def run(self, line, stdin=""):
        """As on the server's own command line."""
        return await ssh(self.runtime, at_console(self.ops), line, stdin)

    async def report(self, **parts):
        """A snapshot after a tick, and the rounds in which its alerts open or recover."""
        tick = next(self._numbers)
        await self.golem.send(snapshot(self.state.stream.sequence or 0, tick) | parts)
        await until(lambda: self.state.tick == tick)
        await pass_time(self.alert_service, 5)

    async def emit(self, kind, **fields):
        number = (self.state.stream.sequence or 0) + 1
        await self.golem.send({"type": kind, "sequence": number, "timestamp": time.time() * 1000} | fields)
        await until(lambda: self.state.stream.sequence == number)
        await self.alert_service.round()


@asynccontextmanager
async def watched(home, routes=None, golem=None, **settings):
    """`golem` is a context manager that serves another in place of the scripted one."""
    settings = load_settings(home, environ={}, allow_golem_net="127.0.0.1/32", **settings)
    async with golem or scripted(routes=routes) as golem, open_runtime(settings, QUICK) as runtime:
        ops = await new_user(runtime.core, "ops")
        await add_golem(runtime.core, ops, "quill", golem.url)
        await until(lambda: runtime.pool.view(1).link.status is LinkStatus.LIVE)
        yield AlertHarness(runtime, ops, golem)
