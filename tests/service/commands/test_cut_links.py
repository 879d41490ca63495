"""Every command, with the link cut at each point: it arrives at most once, and the receipt is exact."""

import asyncio
from contextlib import suppress

import pytest

from golem.extension.command import AdjustStrategy, SetConfig
from golem.extension.dreams import ForceDream
from golem.extension.fate import Dissolve, Kill, SpawnSuccessor
from golem.orders import CancelPermit, FollowUp, Halt, Resume, Steer, Wake
from golem.view import LinkStatus
from tests.support.commands import command_harness
from tests.support.waiting import until

ORDERS = {
    "steer": lambda sim: Steer("how are you?"),
    "urgent": lambda sim: Steer("be careful", urgent=True),
    "followup": lambda sim: FollowUp("mind the gas"),
    "halt": lambda sim: Halt(),
    "resume": lambda sim: sim.force_halt() or Resume(),
    "wake": lambda sim: Wake(),
    "cancel": lambda sim: CancelPermit(sim.force_permit()),
    "strategy": lambda sim: AdjustStrategy(text="be careful"),
    "config": lambda sim: SetConfig(key="max_gas_usd", value=3),
    "dream": lambda sim: ForceDream(),
    "dissolve": lambda sim: Dissolve(),
    "kill": lambda sim: Kill(),
    "spawn": lambda sim: SpawnSuccessor(name="heir", funding_usd=50),
}


class Fleet:
    """A Golem for each order, so that none disturbs another."""

    def __init__(self, harness):
        self.harness, self.sims = harness, {name: harness.sim[n] for n, name in enumerate(ORDERS, 1)}

    async def gather(self):
        keys = await asyncio.gather(*(self.harness.watch(sim, name) for name, sim in self.sims.items()))
        self.keys = dict(zip(ORDERS, keys, strict=True))

    async def send(self, request_id=None):
        self.orders = getattr(self, "orders", None) or {n: make(self.sims[n]) for n, make in ORDERS.items()}
        send, ops = self.harness.commands.send, self.harness.ops
        sent = await asyncio.gather(*(send(ops, self.keys[n], self.orders[n], request_id) for n in ORDERS))
        return dict(zip(ORDERS, sent, strict=True))

    def counts(self, what):
        return {len(getattr(sim, what)) for sim in self.sims.values()}

    async def outcomes(self, receipts):
        latest = {n: await self.harness.commands.receipt(self.harness.ops, r.id) for n, r in receipts.items()}
        return {name: receipt.outcome.value for name, receipt in latest.items()}


@pytest.fixture
async def fleet(tmp_path):
    async with command_harness(tmp_path, golems=len(ORDERS) + 1, past_ticks=1) as harness:
        fleet = Fleet(harness)
        await fleet.gather()
        yield fleet


async def test_cut_before_the_effect_it_is_unknown_and_cut_before_sending_it_is_refused(fleet):
    harness, unknown = fleet.harness, dict.fromkeys(ORDERS, "unknown")
    for sim in fleet.sims.values():
        sim.cut_before_effect()
    cut = await fleet.send("first")
    repeated = await fleet.send("first")
    assert await fleet.outcomes(cut) == unknown
    assert [one.id for one in repeated.values()] == [one.id for one in cut.values()]
    assert (fleet.counts("commands"), fleet.counts("effects")) == ({1}, {0})

    # It arrives, and Bardo stops before any answer.
    for sim in fleet.sims.values():
        sim.never_answer(effect=False)
    sending = asyncio.create_task(fleet.send())
    await until(lambda: fleet.counts("commands") == {2})
    await harness.restart()
    await asyncio.gather(sending, return_exceptions=True)
    assert {harness.pool.view(key).conversation[-1].receipt.outcome for key in fleet.keys.values()} == {
        "unknown"
    }

    await harness.sim.stop()
    for key in fleet.keys.values():
        await harness.service.reaches(key, LinkStatus.RECONNECTING)
    assert {one.outcome for one in (await fleet.send()).values()} == {"refused"}
    await harness.sim.start()
    for key in fleet.keys.values():
        await harness.service.reaches(key)
    assert (fleet.counts("commands"), fleet.counts("effects")) == ({2}, {0})


async def test_with_the_answer_lost_its_own_events_settle_the_receipt(fleet):
    for sim in fleet.sims.values():
        sim.cut_after_effect()

    receipts = await fleet.send()
    fleet.sims["followup"].step(2)

    def shown(name):
        conversation = fleet.harness.pool.view(fleet.keys[name]).conversation
        return next(each.receipt for each in conversation if each.id == receipts[name].id)

    await until(lambda: fleet.harness.pool.view(fleet.keys["kill"]).conversation)  # once its death is stored
    with suppress(AssertionError):
        await until(lambda: all(shown(name).outcome == "accepted" for name in ORDERS))
    assert {name: shown(name).outcome for name in ORDERS} == dict.fromkeys(ORDERS, "accepted")
    await until(lambda: "registered as the successor" in shown("spawn").reason)
    assert (fleet.counts("commands"), fleet.counts("effects")) == ({1}, {1})


async def test_a_plain_golems_reply_names_no_steer_so_the_receipt_stays_unknown(plain):
    plain.sim.cut_after_effect()
    receipt = await plain.send(Steer("how are you?"))

    await until(lambda: any(not each.author and not each.streaming for each in plain.view.conversation))

    assert (await plain.commands.receipt(plain.ops, receipt.id)).outcome == "unknown"
    assert len(plain.sim.commands) == 1
