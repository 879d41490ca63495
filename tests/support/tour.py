"""A day of use, through the real verbs and the simulator, that leaves rows in every table.

`scripts/release.py` stores its database and the shape of its answers. A new table or verb gets a step here.
"""

import asyncio
import json
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from unittest.mock import patch

import asyncssh

from golem.flags import Flag
from golem.values import Mode
from golem.view import LinkStatus
from scripts.harness import BRISK
from service.accounts.web import codes
from service.accounts.web.passes import Browser
from service.breakers.records import Trip
from service.signin import issuer
from service.store.tables.signin import TrialRow
from service.verbs.invocation import parse_invocation
from service.verbs.remote import run_remote
from service.verbs.words import CommandLine
from simulator.server.issuer import Issuer
from tests.support.accounts import public_line
from tests.support.alerts import SIGNING_SECRET, receiving
from tests.support.chain import USDC, local_chain
from tests.support.providers import FakeProvider
from tests.support.signin import decide, guarded_golem
from tests.support.simulator import running
from tests.support.tunnel import bastion
from tests.support.verbs import VerbResult, bardo
from tests.support.waiting import until
from tests.support.wallet_service import Owner, WalletHarness, WalletService
from tests.support.wallets import Wallet, privy_stand_in

TOKEN = "bardo_write_of_the_tour"


class Tour:
    def __init__(self, service, ops, sim):
        self.service, self.ops, self.sim = service, ops, sim
        self.runtime, self.core = service.runtime, service.runtime.core
        self.answers = defaultdict(list)  # by verb

    async def ask(self, line, stdin="", *, ran=None, codes=(0,)):
        ran = ran or VerbResult(stdin.encode())
        ran.code = await run_remote(f"{line} --json", self.ops, ran, self.runtime)
        return self.note(line, ran, codes, remote=True)

    async def local(self, line, home=None):
        return self.note(line, await bardo(home or self.service.home, f"{line} --json"), (0,), remote=False)

    def note(self, line, ran, codes, *, remote):
        assert ran.code in codes, (line, ran)
        answers = [json.loads(one) for one in ran.stdout.splitlines()]
        self.answers[parse_invocation(CommandLine.from_ssh(line), remote=remote).grammar.verb.name] += answers
        return answers[-1]

    def key(self, name):
        return self.core.access.resolve(self.ops, name).key

    async def catch_up(self, name, golem):
        def heard():
            view = self.runtime.pool.view(self.key(name))
            live = view.link.status is LinkStatus.LIVE and view.link.extended is not None
            return live and (view.state.stream.sequence or 0) >= golem.sequence

        await until(heard)
        await self.runtime.pool.flush()


@asynccontextmanager
async def toured(folder):
    """Gives the tour while its server still runs, with a visitor connected. It leaves `backup.zip`."""
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        sim = await enter(running(golems=2, past_ticks=12, tokens=[TOKEN]))
        guarded = await enter(guarded_golem(Issuer()))
        hook, model, tunnel = (
            await enter(receiving()),
            await enter(FakeProvider()),
            await enter(bastion(sim.port)),
        )
        chain, privy = stack.enter_context(local_chain()), await enter(privy_stand_in())
        settings = {"allow_golem_net": ["127.0.0.1/32"], "auth_server": guarded.url}
        settings |= {"oidc_issuer": hook.url, "oidc_client_id": "bardo", **chain.settings, **privy.settings}
        service = await enter(WalletService(folder, timing=replace(BRISK, state_save_interval=0), **settings))
        person = await service.add_user("ops", admin=True)
        tour = Tour(service, service.runtime.core.access.identify(person.key.get_fingerprint(), "::1"), sim)
        await _people(tour)
        await _golems(tour, guarded, tunnel)
        await _orders(tour)
        await _alerts(tour, hook)
        await _breakers(tour)
        await _watching(tour)
        await _books(tour)
        await _models(tour, model)
        await _doors(tour, person)
        await _ending(tour)
        await _wallets(tour, WalletHarness(service, chain, privy), person)
        await _upkeep(tour)
        yield tour


async def _people(tour):
    ask = tour.ask
    for name in ("oncall", "leaver"):
        await ask(f"user add {name} --key -", public_line())
    await ask("user promote oncall")
    await ask("user demote oncall")
    await ask("user remove leaver")
    await ask("user list")
    added = await ask("key add --role viewer", public_line() + public_line())
    await ask(f"key remove {added['keys'][0]['fingerprint']}")
    await ask("key list")
    await ask("key import --by-comment", public_line().strip() + " newcomer@example.com\n")
    for name in ("guest", "other"):
        await ask(f"invite add {name}")
    await ask("invite remove other")
    await ask("invite list")
    authorities = [asyncssh.generate_private_key("ssh-ed25519") for _ in range(3)]
    for authority in authorities[:2]:
        await ask("ca add", public_line(authority))
    await ask(f"ca remove {authorities[1].get_fingerprint()}")
    await ask(f"ca revoke {authorities[2].get_fingerprint()}")
    await ask("ca list")
    await tour.core.notes.load(tour.ops.user_id)
    tour.core.notes.remember(tour.ops.user_id, "draft", "sell at 4,000 · 🜂")
    await tour.core.notes.flush()


async def _golems(tour, guarded, tunnel):
    ask, sim = tour.ask, tour.sim
    await ask(f"golem add quill {sim.url} --simulated --token-file -", TOKEN)
    await ask(f"golem add old {sim[1].url} --token-file -", TOKEN)  # a simulated one has no wallet
    await ask("golem rename old vesper")
    await ask("golem set vesper --token-file -", TOKEN)
    await ask("golem token vesper", TOKEN)
    await ask("golem tag quill prod base")
    await ask("golem untag quill base")
    await ask("grant add vesper oncall viewer")
    await ask("grant remove vesper oncall")
    await ask("grant add quill oncall viewer")  # which the handover stands on
    await ask("handover oncall responder --tag prod --until 3d")
    await ask("grant list")

    ran = VerbResult()
    with patch.object(issuer, "HANDOFF_INTERVAL_SECONDS", 0.02):
        signing = asyncio.create_task(ask(f"golem signin wren --url {guarded.url} --simulated", ran=ran))
        await until(lambda: ran.stdout)
        await decide(ran.json["open"]["url"])
        await signing
    await tour.catch_up("wren", guarded)
    await tour.catch_up("quill", sim[0])
    await tour.catch_up("vesper", sim[1])

    guarded.set_id("g-other")
    tour.runtime.pool.refresh(tour.key("wren"))
    await until(lambda: tour.core.access.golems[tour.key("wren")].changed_id)
    await ask("golem confirm wren")

    await ask(f"route fleet http://127.0.0.1:{sim.port} me --token-file -", TOKEN)
    await ask(f"route add quill sse+{sim.url}")
    await ask("route list quill")
    await ask("route remove quill 2")
    pin = tunnel.host_key.get_fingerprint()
    await ask(f"route add vesper {tunnel.address}/g/2 --host-key {pin} --token-file -", TOKEN)
    await tour.catch_up("quill", sim[0])
    await tour.catch_up("vesper", sim[1])
    await ask("golem list")


async def _orders(tour):
    ask, sim = tour.ask, tour.sim
    steered = await ask("steer quill how are you doing --wait 60 --request-id first")
    await ask("followup quill keep gas under 3 dollars")
    await ask(f"cancel quill {sim.force_permit()} --wait 60")
    await ask("halt quill --wait 60")
    await ask("resume quill --wait 60")
    await ask("wake quill", codes=(0, 1))
    await ask("exit quill no-such-position", codes=(1,))
    await ask(f"receipt {steered['receipts'][0]['id']}")
    await tour.runtime.flags.send(tour.ops, tour.key("quill"), Flag(entry_id="e-1", title="Gas is dear"))
    sim.force_trade()
    sim.step(3)
    await tour.catch_up("quill", sim[0])


async def _alerts(tour, hook):
    ask = tour.ask
    for name in ("hook", "spare"):
        await ask(f"alert connect {name} webhook", f"{hook.url}/hook\n{SIGNING_SECRET}")
    await ask("alert disconnect spare")
    await ask("alert events hook --on trade")
    await ask("alert test hook")
    await ask("alert channels")
    hook.down = True  # so that letters stay in the outbox
    await ask("alert set quill nav above 1000000000")
    await ask("alert unset t-1")
    await ask("alert set quill nav below 1000000000 --critical")
    await ask("alert thresholds")
    await ask("alert escalate quill --to oncall --after 1h")
    await ask("maintenance quill 2h --at 30d --note upgrade")

    async def raised():
        await tour.runtime.alert_service.round()
        return (await ask("alert list quill"))["alerts"]

    alert = (await until(raised))[0]["id"]
    await ask("check", codes=(1, 2))
    await ask(f"alert snooze {alert} 2h")
    await ask(f"alert ack {alert} --note looking")
    await ask("alert list --all")


async def _breakers(tour):
    ask = tour.ask
    await ask("breaker add --tag prod drawdown 90 --together")
    await ask("breaker add quill nav 1000000000 --dry-run")
    await ask("breaker add quill loss 1000000000")
    registry, place = tour.runtime.breakers.registry, (2, tour.key("quill"))
    trip = Trip(at=time.time(), figures="the tour's figures", golems=())
    registry.put(place, registry.state(place).next_generation(trip=trip))  # a real one would halt quill
    await ask("breaker list")
    await ask("breaker reset b-2")
    await ask("breaker add quill nav 1")
    await ask("breaker remove b-3")


async def _watching(tour):
    await tour.ask("status --at now")
    await tour.ask("timeline")
    await tour.ask("positions")
    await tour.ask("positions --at now")
    for line in ("status", "events quill", "trades", "oracle quill", "ask who runs out of credit first"):
        await tour.ask(line)


async def _books(tour):
    for amount in ("250", "0.5"):
        added = await tour.ask(f"payment add quill in {amount} --at 2d --note funding")
    await tour.ask(f"payment remove quill {added['payment']['id']}")
    await tour.ask("payment list")
    await tour.ask("report")


async def _models(tour, model):
    ask = tour.ask
    for name in ("fast", "spare"):
        await ask(
            f"model add {name} openai --url {model.url} --model small --price 1/2 --key-file -", "sk-tour"
        )
    await ask("model remove spare")
    await ask("model order fast")
    await ask("model test fast")
    await ask("model budget 2.50")
    await ask("model list")
    await ask("model usage")


async def _doors(tour, person):
    ask, service = tour.ask, tour.service
    await ask("web")
    await ask("web allow ops@example.com")
    async with service.client(person), service.client(person):
        await ask(f"web revoke {(await ask('web list'))['sessions'][0]['id']}")
    code, _ = await codes.ask(tour.core, Browser("192.0.2.7", "Firefox on Linux"))
    await ask(f"web approve {code} --confirm {(await ask(f'web approve {code}'))['confirm']}")
    for _ in range(2):
        await service.connect(person)
    await tour.runtime.presence.flush()
    sessions = (await ask("session list"))["sessions"]
    await ask(f"session kick {sessions[0]['id']} left open")
    await ask("session broadcast restarting at 14:00 UTC")
    await tour.runtime.presence.flush()


async def _ending(tour):
    ask, sim, vesper = tour.ask, tour.sim, tour.key("vesper")
    await tour.runtime.pool.save_resources(vesper)
    sim[1].force_death()
    await tour.catch_up("vesper", sim[1])
    await ask(f"spawn vesper heir --url {sim.url}")
    await ask("golem remove heir")
    # As if the service had started its simulator, which would take a process.
    async with tour.core.database.write() as session:
        wren = tour.core.access.golems[tour.key("wren")]
        session.add(TrialRow(golem_id=wren.key, scenario="stable", url=wren.url))


async def _wallets(tour, world, person):
    ask, chain = tour.ask, world.chain
    owner = Owner(world, person, tour.key("vesper"), tour.sim[1], Wallet(chain, smart=True))
    owner.ask = ask
    await owner.sign("wallet connect")
    await ask(f"wallet custody vesper delegation --address {chain.new_address()}")
    await owner.sign("wallet grant vesper 250 --until 7d")
    await ask("wallet show vesper")
    await owner.sign("wallet revoke vesper")
    await ask("wallet custody vesper embedded")
    hosted = chain.fund((await ask("wallet show vesper"))["address"], 90 * USDC)
    await ask(f"wallet lock vesper {chain.lock(hosted, 40 * USDC, int(time.time()) + 10**6)}")
    tour.sim[1].finish_dying()
    await until(lambda: tour.runtime.pool.view(owner.key).state.mode is Mode.DEAD)
    await owner.sign("wallet sweep vesper")
    await ask("wallet show vesper")


async def _upkeep(tour):
    local, folder = tour.local, tour.service.folder
    await tour.ask("audit")
    (folder / "token").write_text(TOKEN)
    await local(f"probe {tour.sim.url} --token-file {folder / 'token'}")
    for line in ("settings --changed", "completion bash", "completion bash --line 'bardo st'"):
        await local(line)
    await local("doctor --no-golems --listen 127.0.0.1:0")
    await tour.runtime.pool.flush()
    await local(f"backup {folder / 'backup.zip'} --with-keys")
    for line in (
        f"restore {folder / 'backup.zip'}",
        "rotate host-key",
        "rotate sealing-key",
        "database move sqlite:///moved.db",
    ):
        await local(line, folder / "elsewhere")
