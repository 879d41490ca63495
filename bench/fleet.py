"""What a fleet costs with nobody watching: CPU, memory, and the time of `status`.

python -m bench.fleet [--golems N ...] [--seconds S]

The measured process is `bardo serve`, with one user who owns every Golem. The simulator and the client share
this process. Its Golems live at the speed at which they send 30 events a minute, out of step with each other.
CPU is the median of three stretches. Memory is what the server gained over one without Golems. A young
Golem's state is not yet full, so last it weighs the state of an old one.
"""

import argparse
import asyncio
import gc
import json
import random
import statistics
import time
import tracemalloc
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import asyncssh

from bench.long_lived_golem import live, state_after
from bench.many_users import MB, PATIENCE_SECONDS, ManyUsers, serve_many_users
from service.base import process
from simulator.model.scenarios import SCENARIOS
from simulator.server.server import Server
from simulator.server.station import Station

EVENTS_PER_MINUTE = 30
SCENARIO = replace(SCENARIOS["stable"], past_ticks=1)
OLD_TICKS = 300
SETTLE_SECONDS = 32.0  # until each has had its first turn at the store
STATUS_LINES = ("status", "status --json")
STATUS_RUNS = 7
TRIES = 3


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    events: float

    @property
    def core_share(self) -> float:
        return self.cpu_seconds / self.seconds


def _state_bytes(lines: Sequence[bytes]) -> int:
    tracemalloc.start()
    state = state_after(lines)
    held = tracemalloc.get_traced_memory()[0]
    del state
    held -= tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held


async def _all_heard(connection: asyncssh.SSHClientConnection) -> bool:
    """Stale will do: on a slow machine, those that were held still have begun to look so."""
    golems = json.loads((await connection.run("status --json")).stdout or "")["golems"]
    return all(golem["link"] in ("live", "stale") for golem in golems)


async def _status_ms(connection: asyncssh.SSHClientConnection, line: str) -> float:
    times = []
    for _ in range(STATUS_RUNS):
        began = time.monotonic()
        await connection.run(line, check=True)
        times.append(1000 * (time.monotonic() - began))
    return statistics.median(times)


class Fleet(NamedTuple):
    """A server whose one user owns all the simulator's Golems."""

    crowd: ManyUsers
    connection: asyncssh.SSHClientConnection
    stations: Sequence[Station]

    async def measure(self, seconds: float) -> Cost:
        def tally() -> tuple[float, float, int]:
            sent = sum(station.golem.fabric.sequence for station in self.stations)
            return time.monotonic(), self.crowd.cpu_seconds, sent

        before = tally()
        await asyncio.sleep(seconds)
        return Cost(*(new - old for new, old in zip(tally(), before, strict=True)))


@cache
def _old_life() -> tuple[Sequence[bytes], float]:
    return live(SCENARIO, OLD_TICKS)


@asynccontextmanager
async def open_fleet(golems: int) -> AsyncIterator[Fleet]:
    lines, minutes = _old_life()
    tick_seconds = 60 * len(lines) / OLD_TICKS / EVENTS_PER_MINUTE
    simulator, chance = Server(speed=EVENTS_PER_MINUTE * minutes / len(lines)), random.Random(0)
    stations = [simulator.add(f"g{number}", SCENARIO) for number in range(golems)]
    for station in stations:
        station.golem.life.shift(-chance.uniform(0, tick_seconds))
        station.golem.advance(station.golem.now)
        station.ticking = False  # until all are dialled
    gc.freeze()
    await simulator.start("127.0.0.1", 0)
    urls = {
        f"http://127.0.0.1:{simulator.port}/g/{number}": station.golem.identity.id
        for number, station in enumerate(stations, 1)
    }
    try:
        async with serve_many_users([urls]) as crowd, await crowd.log_in(0) as connection:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not await _all_heard(connection):
                    await asyncio.sleep(2)
            for station in stations:
                with station.present():
                    station.ticking = True
            await asyncio.sleep(SETTLE_SECONDS * bool(golems))
            yield Fleet(crowd, connection, stations)
    finally:
        await simulator.stop()


async def main(sizes: Sequence[int], seconds: float) -> None:
    async with open_fleet(0) as fleet:
        empty, shares = fleet.crowd.resident_bytes, []
    for golems in sizes:
        async with open_fleet(golems) as fleet:
            costs = [await fleet.measure(seconds) for _ in range(TRIES)]
            cost = sorted(costs, key=lambda cost: cost.cpu_seconds / cost.events)[TRIES // 2]
            shares.append(cost.core_share)
            [write] = await fleet.crowd.metric("bardo_store_longest_write_seconds")
            print(
                f"{golems:>5,} Golems at {60 * cost.events / cost.seconds / golems:.0f} events a minute:",
                f"{cost.core_share:.1%} of a core, {1000 * cost.cpu_seconds / cost.events:.2f} ms an event,",
                f"{(fleet.crowd.resident_bytes - empty) / golems / MB:.2f} MB each,",
                *[f"`{line}` {await _status_ms(fleet.connection, line):.0f} ms," for line in STATUS_LINES],
                f"the longest write {1000 * write:.0f} ms",
                flush=True,
            )
    print(f"{sizes[-1] / sizes[0]:.0f}x the Golems take {shares[-1] / shares[0]:.1f}x the CPU.")
    lines, _ = _old_life()
    print(f"The state of a Golem after {len(lines):,} events holds {_state_bytes(lines) / MB:.2f} MB.")
    print("aims at 1,000: under 25% of a core, 1 MB for each Golem, 300 ms for `status` and 1 s for a write.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.fleet", description=__doc__)
    parser.add_argument("--golems", type=int, nargs="+", default=[100, 1000], metavar="N")
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    process.run(main(options.golems, options.seconds))
