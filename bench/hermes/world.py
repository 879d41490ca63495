"""The Golems that the cases ask about: the demo's six, held still, so that each question has one answer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from golem.orders import Halt
from scripts.studio import BRISK, Studio, open_studio
from service.demo.cast import SCENARIOS as CAST
from simulator.model import trading
from simulator.model.golem import Golem
from simulator.model.records import Intent
from simulator.model.scenarios import SCENARIOS
from simulator.server.server import Server

PAST_TICKS = 120
SIMULATED = "wren"  # the rest are registered as real, so that a sum of both kinds would show
HALTED = "sorrel"
UNJUDGED = replace(BRISK, sweep_interval=86_400)  # or they would go stale while a slow model thinks


@asynccontextmanager
async def world() -> AsyncIterator[tuple[Studio, dict[str, Golem]]]:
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
        async with open_studio(timing=UNJUDGED) as studio:
            for name, station in stations.items():
                url = f"http://127.0.0.1:{server.port}{server.path_of(station)}"
                await studio.add_golem(name, url, station, simulated=name == SIMULATED)
            await studio.catch_up()
            commands, caller = studio.runtime.commands, studio.caller()
            await commands.confirmation(caller, await commands.send(caller, studio.keys[HALTED], Halt()), 30)
            yield studio, {name: station.golem for name, station in stations.items()}
    finally:
        await server.stop()
