"""From Enter in the steer box to the steer's arrival at the Golem, while many viewers are connected.

python -m bench.commands [--viewers N] [--steers N]

The server runs in a process of its own; each viewer has a Golem and a moving 120x40 screen. The simulator
and the clients share this process, so one clock times both ends, and their own lag counts against us.
The baseline is the same steer from the only viewer. The Golems have next to no past to replay: this is
the steady state, and an order sent while a long replay is being recorded waits longer for the store.
"""

import argparse
import asyncio
import random
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bench.viewing.setup import SIMULATOR_SPEED, open_setup
from bench.viewing.trial import Trial
from simulator.extension.mount import Extension
from simulator.model.golem import Golem
from simulator.model.records import Json
from simulator.model.scenarios import SCENARIOS
from simulator.server.server import Server
from simulator.server.station import Command, Station

AIM_MS = 100
PAST_TICKS = 5
WARM_UP_SECONDS = 6.0  # for the first replay of each Golem to be recorded
MAX_STEERS = 55  # under a user's limit for one minute
PAUSE_SECONDS = (0.3, 0.5)  # uneven, so that Enter falls on every part of a frame
PATIENCE_SECONDS = 30.0


class TimedStation(Station):
    def __init__(self, arrivals: asyncio.Queue[float], golem: Golem, extension: Extension | None) -> None:
        super().__init__(golem, extension)
        self._arrivals = arrivals

    async def carry_out(self, command: Command, effect: Callable[[], Json]) -> Json:
        self._arrivals.put_nowait(time.monotonic())
        return await super().carry_out(command, effect)


async def delays(viewers: int, steers: int) -> list[float]:
    """In milliseconds, shortest first."""
    arrivals: asyncio.Queue[float] = asyncio.Queue()
    simulator = Server(speed=SIMULATOR_SPEED, station=partial(TimedStation, arrivals))
    for number in range(viewers):
        simulator.add(f"g{number}", replace(SCENARIOS["thriving"], past_ticks=PAST_TICKS))
    await simulator.start("127.0.0.1", 0)
    urls = [f"http://127.0.0.1:{simulator.port}{simulator.path_of(each)}" for each in simulator.stations]
    measured = []
    try:
        async with open_setup(Trial(viewers=viewers), urls) as setup:
            typist = setup.watchers[0]
            typist.send(b"s")
            await asyncio.sleep(WARM_UP_SECONDS)
            for _ in range(steers):
                typist.send(b"status?")
                await asyncio.sleep(random.uniform(*PAUSE_SECONDS))
                pressed = time.monotonic()
                typist.send(b"\r")
                measured.append(1000 * (await asyncio.wait_for(arrivals.get(), PATIENCE_SECONDS) - pressed))
                await asyncio.sleep(random.uniform(*PAUSE_SECONDS))
    finally:
        await simulator.stop()
    return sorted(measured)


async def main(viewers: int, steers: int) -> None:
    medians = []
    for count in (1, viewers):
        times = await delays(count, steers)
        medians.append(statistics.median(times))
        p95 = times[int(0.95 * (len(times) - 1))]
        print(
            f"{count:>3} connected: median {medians[-1]:.1f} ms, p95 {p95:.1f} ms, worst {times[-1]:.1f} ms"
        )
    print(f"aim: under {AIM_MS} ms. {viewers} viewers take {medians[1] / medians[0]:.2f}x as long as one.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.commands", description=__doc__)
    parser.add_argument("--viewers", type=int, default=25)
    parser.add_argument("--steers", type=int, default=25, choices=range(1, MAX_STEERS + 1), metavar="N")
    options = parser.parse_args()
    asyncio.run(main(options.viewers, options.steers))
