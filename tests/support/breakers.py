"""Agents whose books a test writes, and a server that guards them."""

import itertools
import time
from contextlib import AsyncExitStack, asynccontextmanager

from aiohttp import web

from golem.view import LinkStatus
from service.accounts.golems import add_golem
from service.base.settings import load_settings
from service.runtime import open_runtime
from tests.support.accounts import at_console, new_user
from tests.support.alerts import pass_time, receiving
from tests.support.pool import QUICK
from tests.support.scripted import scripted, snapshot
from tests.support.verbs import ssh
from tests.support.waiting import until


class Agent:
    """It holds 400 in cash and the rest of its NAV in one position, which cost 600."""

    def __init__(self, name, unit="USDC"):
        self.name, self.unit, self.halts, self.status = name, unit, [], 200
        self.cash, self.nav, self.more = 400, 1000, {}
        self.ticks, self.tick, self.sequence = itertools.count(1), None, 0

    def frame(self):
        value = self.nav - self.cash
        position = {"id": "p-1", "asset": "ETH", "size": 1, "value": value, "pnl": value - 600}
        books = {"nav_amount": self.nav, "nav_unit": self.unit, "cash": self.cash, "positions": [position]}
        self.tick = next(self.ticks)
        own = {"identity": {"golem_id": self.name}, "performance": books | self.more}
        return snapshot(self.sequence, self.tick) | own

    async def steer(self, request):
        self.halts.append(await request.json())
        return web.json_response(
            {"status": "accepted" if self.status == 200 else "error"}, status=self.status
        )

    @asynccontextmanager
    async def serving(self):
        def respond(frame):
            return [self.frame()] if "subscribe" in frame else []

        async with scripted(respond, routes={"/api/v1/steer": self.steer}) as self.golem:
            yield self


class Guarded:
    """ops owns every agent, and is paged through a webhook."""

    def __init__(self, home, stack, hook):
        self._home, self._stack, self.hook = home, stack, hook
        self._server = AsyncExitStack()

    async def start(self):
        settings = load_settings(self._home, environ={}, allow_golem_net="127.0.0.1/32")
        self.runtime = await self._server.enter_async_context(open_runtime(settings, QUICK))

    async def stop(self):
        await self._server.aclose()

    async def add(self, name, unit="USDC", **options):
        agent = await self._stack.enter_async_context(Agent(name, unit).serving())
        agent.key = (
            await add_golem(self.runtime.core, at_console(self.ops), name, agent.golem.url, **options)
        ).key
        await self.hears(agent)
        return agent

    async def hears(self, agent):
        def heard():
            view = self.runtime.pool.view(agent.key)
            return view.link.status is LinkStatus.LIVE and view.state.tick == agent.tick

        await until(heard)
        self.runtime.breakers.round(full=True)

    async def report(self, agent, nav, *, paid=0, **more):
        agent.nav, agent.cash, agent.more = nav, agent.cash + paid, more
        await agent.golem.send(agent.frame())
        await self.hears(agent)

    async def emit(self, agent, kind, **fields):
        agent.sequence += 1
        await agent.golem.send(
            {"type": kind, "sequence": agent.sequence, "timestamp": time.time() * 1000} | fields
        )
        await until(lambda: self.runtime.pool.view(agent.key).state.stream.sequence == agent.sequence)

    async def run(self, line, caller=None):
        return await ssh(self.runtime, caller or self.ops, line)

    async def do(self, line, caller=None):
        ran = await self.run(line, caller)
        assert ran.code == 0, ran.stderr
        self.runtime.breakers.round(full=True)
        return ran.stdout

    async def colleague(self, name, role, *golems):
        caller = await new_user(self.runtime.core, name)
        for golem in golems:
            await self.do(f"grant add {golem} {name} {role}")
        return caller

    async def distances(self, caller=None):
        listed = (await self.run("breaker list --json", caller)).json["breakers"]
        return [one for breaker in listed for one in breaker["distances"]]

    async def statuses(self):
        return {" ".join(one["golems"]): one["status"] for one in await self.distances()}

    async def alerts(self, caller=None, seconds=1):
        """The open alerts about breakers, after the rounds of so many seconds."""
        service = self.runtime.alert_service
        service.reconsider(self.runtime.core.access.golems)
        await pass_time(service, seconds)
        return [
            one for one in service.alert_cache.alerts_of(caller or self.ops).open if one.topic == "breaker"
        ]

    def pages(self, event="opened"):
        return [one for one in self.hook.notifications(event) if one["topic"] == "breaker"]

    async def page(self, number=1):
        async def arrived():
            await self.runtime.alert_service.round()
            return self.pages()[number - 1 :]

        return (await until(arrived))[0]


@asynccontextmanager
async def guarding(home):
    async with AsyncExitStack() as stack:
        bardo = Guarded(home, stack, await stack.enter_async_context(receiving()))
        await bardo.start()
        try:
            bardo.ops = await new_user(bardo.runtime.core, "ops")
            await bardo.hook.connect(bardo.runtime, bardo.ops)
            bardo.quill = await bardo.add("quill")
            yield bardo
        finally:
            await bardo.stop()
