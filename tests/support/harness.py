"""Screens under test: the real shell on the real service, with a simulator that the test drives.

async with simulated_harness(scenario="crash") as (harness, sim):
    visit = await harness.visit("soma.trades", (80, 24))
    sim.force_trade()
    await harness.catch_up()
    assert "SWAP" in await visit.press("enter", "enter")
"""

from contextlib import asynccontextmanager

from golem.view import LinkStatus
from scripts.harness import open_harness
from tests.support.simulator import running
from tests.support.waiting import until

NAMES = ("quill", "wren", "tinder", "moth", "sorrel", "vesper")


@asynccontextmanager
async def simulated_harness(**simulator):
    """Takes the options of `running`. The Golems are named from `NAMES`, and their owner is ops."""
    async with running(**simulator) as sim, open_harness() as harness:
        for index, controlled in enumerate(sim.server.stations):
            await harness.add_golem(
                NAMES[index] if index < len(NAMES) else f"g{index}", controlled.url, controlled
            )
        await harness.catch_up()
        yield harness, sim


async def go_offline(harness, sim):
    await sim.stop()
    await until(lambda: harness.view().link.status is LinkStatus.RECONNECTING)
