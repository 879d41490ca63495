"""A service with a chain, Privy's stand-in and simulated Golems, and the signing page without a browser."""

import asyncio
import secrets
from contextlib import asynccontextmanager

import pytest_asyncio

from golem.values import Mode
from scripts.harness import BRISK, Harness
from tests.support.simulator import running
from tests.support.verbs import ssh
from tests.support.waiting import PATIENCE_SECONDS, until
from tests.support.wallets import Wallet, privy_stand_in
from tests.support.web import WebService


class Owner:
    """A user of their own for each test, with one Golem, quill."""

    def __init__(self, world, person, key, controlled, wallet):
        self.world, self.person, self.key, self.controlled, self.wallet = (
            world,
            person,
            key,
            controlled,
            wallet,
        )

    async def run(self, line):
        runtime = self.world.service.runtime
        return await ssh(runtime, Harness(runtime).caller(self.person.name), line)

    async def ask(self, line):
        ran = await self.run(f"{line} --json")
        assert ran.code == 0, ran
        return ran.json

    async def refusal(self, line):
        ran = await self.run(line)
        assert ran.code in (1, 2), ran
        return ran.stderr

    async def page(self, line):
        return Tab(self.world.service, (await self.ask(line))["url"], self.wallet)

    async def sign(self, line):
        view = await (await self.page(line)).finish()
        assert view["stage"] == "done", view
        return view

    async def shown(self):
        return await self.ask("wallet show quill")

    async def visit(self, screen, size=(120, 40)):
        harness = Harness(self.world.service.runtime)
        harness.keys["quill"] = self.key
        return await harness.visit(screen, size, user=self.person.name)

    async def bury(self):
        self.controlled.force_death()
        self.controlled.finish_dying()
        await until(lambda: self.world.service.runtime.pool.view(self.key).state.mode is Mode.DEAD)


class Tab:
    def __init__(self, service, url, wallet):
        self._service, self.url, self.wallet, self.name = service, url, wallet, secrets.token_hex(8)

    async def post(self, route, **body):
        async with self._service.client() as client:
            reply = await client.post(
                route, json={"secret": self.url.partition("#")[2], "tab": self.name, **body}
            )
            return await reply.json()

    async def begin(self, at=0):
        return await self.post(
            "sign-begin", at=at, account=self.wallet.address, chain_id=self.wallet.chain_id
        )

    async def press(self, at=0, tamper=lambda request: request):
        if not (request := (view := await self.begin(at)).get("request")):
            return view
        said = self.wallet.request(tamper(request))
        return await self.post("sign-answer", at=at, result=said.get("result"), failure=said.get("error"))

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not condition(view := await self.post("sign-view")):
                await asyncio.sleep(0.05)
        return view

    async def settled(self):
        return await self.until(lambda view: view["stage"] not in ("signing", "sent"))

    async def finish(self):
        while (view := await self.settled())["stage"] == "waiting":
            if (view := await self.press(view["at"])).get("trouble") or "error" in view:
                break
        return view


class WalletHarness:
    def __init__(self, service, chain, privy):
        self.service, self.chain, self.privy = service, chain, privy

    @asynccontextmanager
    async def owner(self, name, *, smart=False, connected=True):
        async with running(past_ticks=4) as sim:
            person = await self.service.add_user(name)
            key = await self.service.add_golem(person, "quill", sim.url, simulated=False)
            await until(
                lambda: (view := self.service.runtime.pool.view(key)) and view.state.identity.wallet_address
            )
            owner = Owner(self, person, key, sim[0], Wallet(self.chain, smart=smart))
            if connected:
                await owner.sign("wallet connect")
            yield owner


class WalletService(WebService):
    async def start(self):
        await super().start()
        self.runtime.wallets.settle_seconds = 0.1


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def world(chain, tmp_path_factory):
    async with privy_stand_in() as privy:
        folder = tmp_path_factory.mktemp("wallets")
        async with WalletService(folder, timing=BRISK, **chain.settings, **privy.settings) as service:
            yield WalletHarness(service, chain, privy)
