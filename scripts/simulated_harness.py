"""A harness with simulated Golems, named as in the demo."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from scripts.harness import BRISK, Harness, open_harness
from service.pool.timing import Timing
from service.server.demo.golems import SCENARIOS as DEMO
from simulator.model.scenarios import scenarios_named
from simulator.server.server import Server

NAMES = {scenario: name for name, scenario in DEMO.items()}


@asynccontextmanager
async def harness_with_scenarios(
    scenarios: Sequence[str],
    *,
    plain: bool = False,
    speed: float = 1.0,
    seed: int = 0,
    timing: Timing = BRISK,
) -> AsyncIterator[tuple[Harness, Server]]:
    server = Server(seed=seed, speed=speed, plain=plain)
    for scenario in scenarios_named(",".join(scenarios)):
        server.add(NAMES.get(scenario.name, scenario.name), scenario)
    async with harness_on(server, timing) as harness:
        yield harness, server


@asynccontextmanager
async def harness_on(server: Server, timing: Timing = BRISK) -> AsyncIterator[Harness]:
    """Starts the simulator, and registers each of its Golems under its own name."""
    await server.start("127.0.0.1", 0)
    try:
        async with open_harness(timing=timing) as harness:
            for station in server.stations:
                url = f"http://127.0.0.1:{server.port}{server.path_of(station)}"
                await harness.add_golem(station.golem.identity.name.lower(), url, station)
            await harness.catch_up()
            yield harness
    finally:
        await server.stop()
