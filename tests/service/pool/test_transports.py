"""One contract, which every transport keeps."""

from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import pytest

from golem.extension.base import Discovery
from golem.extension.fate import Dissolve
from golem.extension.world import Solaris
from golem.orders import FollowUp, Halt, Steer
from golem.queries import Status
from golem.receipts import Outcome
from golem.view import LinkStatus, Transport
from service.accounts.golems import add_golem, change_golem
from service.accounts.route import MAIN
from service.accounts.routes import authorized_line, pin_own_tunnel
from service.commands.service import CommandService
from service.pool.transports import in_process
from simulator.errors import Refusal
from tests.support.accounts import at_console
from tests.support.pool import serving
from tests.support.simulator import running
from tests.support.tunnel import bastion
from tests.support.waiting import until

TOKEN = "bardo_write_sesame"


@asynccontextmanager
async def reached_by(transport, service, sim):
    async with AsyncExitStack() as stack:
        host = await stack.enter_async_context(bastion(sim.port)) if transport is Transport.TUNNEL else None
        await stack.enter_async_context(in_process.hosting(service.rest.connectors, sim.server))
        address = {
            Transport.WEBSOCKET: sim.url,
            Transport.SSE: f"sse+{sim.url}",
            Transport.RELAY: f"styx+{sim.url}/{sim.golem.identity.id}",
            Transport.TUNNEL: host and host.address,
            Transport.IN_PROCESS: in_process.address_of(1),
        }[transport]
        beside = host and partial(pin_own_tunnel, service.core, host.pin)
        golem = await add_golem(service.core, at_console(service.ops), "quill", address, TOKEN, beside=beside)
        if host:
            host.authorize(authorized_line(golem.route(MAIN)))
        commands = CommandService(service.core, service.rest, service.pool)
        await commands.start()
        stack.push_async_callback(commands.stop)
        yield golem.key, partial(commands.send, service.ops, golem.key)


def wants_payment(request):
    raise Refusal("PAYMENT_INVALID", "Pay first.")


@pytest.mark.parametrize("transport", list(Transport))
async def test_the_contract(transport, tmp_path):
    async with (
        serving(tmp_path, snapshot_interval=3600) as service,
        running(past_ticks=3, tokens=[TOKEN]) as sim,
        reached_by(transport, service, sim) as (key, send),
    ):
        # A snapshot, the past, and the present, with the route named and timed.
        await service.caught_up(key, sim)
        assert (await service.reaches(key)).route.transport is transport
        assert len(service.state(key).ticks) >= 3
        await until(lambda: service.link(key).latency_seconds)

        # Requests: a fresh snapshot after a trade, and the extension.
        before = service.state(key).performance.nav_usdc
        sim.force_trade()
        await until(lambda: service.state(key).performance.nav_usdc != before)
        assert service.state(key).performance.nav_usdc == pytest.approx(sim.nav, abs=0.01)
        assert (await service.pool.fetch(key, Discovery())).value.obeys(Dissolve)
        assert (await service.pool.fetch(key, Solaris())).value.golems

        # A broken connection resumes with every event once, in order.
        await service.caught_up(key, sim)
        heard, last = [], sim.sequence
        service.pool.listen(lambda _key, envelope, _state: heard.append(envelope.sequence))
        sim.drop_sockets()
        sim.step(2)
        await service.caught_up(key, sim)
        assert heard == list(range(last + 1, sim.sequence + 1))
        assert (service.state(key).gaps, service.link(key).broken_frames) == ((), 0)
        assert service.link(key).reconnects == 1

        # Each command arrives once, and one whose answer is lost is not sent again.
        assert (await send(Steer(text="how are you"))).outcome is Outcome.ACCEPTED
        assert (await send(FollowUp(text="mind the gas"))).outcome is Outcome.QUEUED
        sim.cut_before_effect()
        assert (await send(Halt())).outcome is Outcome.UNKNOWN
        assert len(sim.commands) == 3
        assert str(sim.commands[-1].body["priority"]).lower() == "urgent"

        # A 402 is shown as such: on a read, on a command and on the link.
        sim.server.gate.tier_of = wants_payment
        service.pool.refresh(key)
        answer = await service.pool.fetch(key, Solaris())
        assert answer.status is Status.FAILED and "payment (402)" in answer.error
        receipt = await send(Halt())
        assert receipt.outcome is Outcome.REFUSED and "payment (402)" in receipt.reason
        sim.drop_sockets()
        assert "payment (402)" in (await service.reaches(key, LinkStatus.REFUSED)).reason

        # So is a rejected token, until a good one is stored.
        del sim.server.gate.tier_of
        sim.accept_tokens("bardo_write_new")
        await until(lambda: "(401)" in service.link(key).reason)
        await change_golem(service.core, service.ops, key, token="bardo_write_new")
        await service.reaches(key)
        assert len(sim.commands) == 3
