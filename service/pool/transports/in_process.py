"""Simulated Golems in this very process, with no port. The only module that may import the simulator."""

import asyncio
import random
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from service.base.errors import UsageError
from service.net.route_address import IN_PROCESS_HOST
from service.pool.transports.connectors import Connectors
from simulator.model.identity import name_for
from simulator.model.scenarios import scenarios_named
from simulator.server.server import Server


def address_of(number: int) -> str:
    return f"http://{IN_PROCESS_HOST}/g/{number}"


@asynccontextmanager
async def hosting(connectors: Connectors, server: Server) -> AsyncIterator[None]:
    connectors.in_process = server.accept
    try:
        yield
    finally:
        connectors.in_process = None


@asynccontextmanager
async def simulated(
    connectors: Connectors, scenarios: str, speed: float, most: int
) -> AsyncIterator[Sequence[tuple[str, str]]]:
    """Run a Golem for each of the comma-separated scenarios, and give their names and addresses."""
    try:
        chosen = scenarios_named(scenarios)
    except ValueError as error:
        raise UsageError(f"--scenario: {error}") from None
    if len(chosen) > most:
        raise UsageError(f"--scenario takes at most {most} names. `bardo sim` serves more Golems.")
    server = Server(seed=random.randrange(10**6), speed=speed)
    for index, scenario in enumerate(chosen):
        server.add(name_for(index), scenario)
        await asyncio.sleep(0)  # for Ctrl+C
    await server.start()
    try:
        async with hosting(connectors, server):
            yield [(name_for(index), address_of(index + 1)) for index in range(len(chosen))]
    finally:
        await server.stop()
