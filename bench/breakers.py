"""From a NAV that passes a breaker's limit to the halt's arrival at the agent, while many viewers watch.

python -m bench.breakers [--viewers N] [--trips N]

The server runs in a process of its own; each viewer has a Golem and a moving 120x40 screen. The agents that
trip run on the kit in this process, so one clock times both ends: from their `tick` to their `on_halt`. That
holds both trips over loopback and the kit's own wait before it pushes a snapshot, so the server's share is
smaller. The baseline is the same with one viewer.
"""

import argparse
import asyncio
import json
import random
import statistics
import time
from contextlib import ExitStack, closing
from pathlib import Path

import asyncssh

from bardo_kit import Golem
from bench.viewing.setup import open_setup
from bench.viewing.trial import Trial
from service.accounts.caller import Caller
from service.accounts.core import open_core
from service.accounts.golems import add_golem
from service.base.settings import load_settings

AIM_MS = 1000
PAUSE_SECONDS = (0.3, 0.5)  # uneven, so that a trip falls on every part of a frame
PATIENCE_SECONDS = 60.0


async def _register(home: str, urls: list[str]) -> None:
    async with open_core(load_settings(Path(home), environ={})) as core:
        operator = Caller(user_id=core.access.user("user0").id, name="user0")
        for number, url in enumerate(urls):
            await add_golem(core, operator, f"agent{number}", url)


async def _arm(connection: asyncssh.SSHClientConnection, count: int) -> None:
    names = " ".join(f"agent{number}" for number in range(count))
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            done = await connection.run(f"breaker add {names} loss 100 --unit USD --json")
            distances = json.loads(done.stdout or "{}").get("distances", ())
            if [one["status"] for one in distances] == ["armed"] * count:
                return
            await asyncio.sleep(0.5)


async def delays(viewers: int, trips: int) -> list[float]:
    """In milliseconds, shortest first."""
    arrivals: asyncio.Queue[float] = asyncio.Queue()

    async def on_halt() -> None:
        arrivals.put_nowait(time.monotonic())

    agents = [Golem(f"agent{number}", every=60, folder=None, on_halt=on_halt) for number in range(trips)]
    measured = []
    with ExitStack() as stack:
        async with open_setup(Trial(viewers=viewers)) as setup:
            servers = [stack.enter_context(closing(agent.serve("127.0.0.1:0"))) for agent in agents]
            for agent in agents:
                agent.tick(nav=1000)
            await _register(setup.home, [server.url for server in servers])
            await _arm(await setup.log_in(0), trips)
            for agent in agents:
                await asyncio.sleep(random.uniform(*PAUSE_SECONDS))
                told = time.monotonic()
                agent.tick(nav=850)
                measured.append(1000 * (await asyncio.wait_for(arrivals.get(), PATIENCE_SECONDS) - told))
    return sorted(measured)


async def main(viewers: int, trips: int) -> None:
    medians = []
    for count in (1, viewers):
        times = await delays(count, trips)
        medians.append(statistics.median(times))
        print(
            f"{count:>3} connected: median {medians[-1]:.0f} ms, worst {times[-1]:.0f} ms, of {trips} trips"
        )
    print(f"aim: under {AIM_MS} ms. {viewers} viewers take {medians[1] / medians[0]:.2f}x as long as one.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.breakers", description=__doc__)
    parser.add_argument("--viewers", type=int, default=100)
    parser.add_argument("--trips", type=int, default=12, choices=range(1, 51), metavar="N")
    options = parser.parse_args()
    asyncio.run(main(options.viewers, options.trips))
