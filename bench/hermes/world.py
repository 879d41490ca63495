"""The Golems that the cases ask about: the demo's six, held still, so that each question has one answer."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from golem.extension.base import Discovery
from golem.orders import Halt
from golem.view import Trading
from scripts.harness import BRISK, Harness, open_harness
from service.server.demo.golems import SCENARIOS as CAST
from simulator.model import trading
from simulator.model.golem import Golem
from simulator.model.records import Intent
from simulator.model.scenarios import SCENARIOS
from simulator.server.server import Server

PAST_TICKS = 120
PATIENCE_SECONDS = 300
SIMULATED = "wren"  # the rest are registered as real, so that a sum of both kinds would show
HALTED = "sorrel"
# Without a sweep, no Golem goes stale while a slow model thinks.
UNJUDGED = replace(BRISK, sweep_interval=86_400, replay_patience=PATIENCE_SECONDS)


async def _settle(harness: Harness, golems: dict[str, Golem]) -> None:
    pool = harness.runtime.pool
    async with asyncio.timeout(PATIENCE_SECONDS):
        for name, key in harness.keys.items():
            while harness.view(name).link.extended is None:  # no sweep asks for us
                pool.read(key, Discovery())
                await asyncio.sleep(0.05)
            while (harness.view(name).state.stream.sequence or 0) < golems[name].fabric.sequence:
                await asyncio.sleep(0.05)
        await harness.catch_up()
        await harness.runtime.commands.send(harness.caller(), harness.keys[HALTED], Halt())
        while harness.view(HALTED).trading is not Trading.HALTED:
            await asyncio.sleep(0.05)
        await harness.catch_up()


@asynccontextmanager
async def world() -> AsyncIterator[tuple[Harness, dict[str, Golem]]]:
    server = Server(seed=1)
    for name, scenario in CAST.items():
        chosen = SCENARIOS[scenario]
        station = server.add(name, replace(chosen, past_ticks=min(chosen.past_ticks, PAST_TICKS)))
        station.ticking = False
    stations = dict(zip(CAST, server.stations, strict=True))
    with stations["quill"].present() as quill:
        trading.propose(quill, Intent("buy", "Uniswap", "ETH", 50, "it looked cheap"))
    await server.start("127.0.0.1", 0)
    try:
        async with open_harness(timing=UNJUDGED) as harness:
            for name, station in stations.items():
                url = f"http://127.0.0.1:{server.port}{server.path_of(station)}"
                await harness.add_golem(name, url, station, simulated=name == SIMULATED)
            golems = {name: station.golem for name, station in stations.items()}
            await _settle(harness, golems)
            yield harness, golems
    finally:
        await server.stop()
