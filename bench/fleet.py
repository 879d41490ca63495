"""What a fleet costs with nobody watching: CPU, memory, and the time of `status`.

python -m bench.fleet [--golems N ...] [--seconds S]

The measured process is `bardo serve`, with one user who owns every Golem. The simulator and the client share
this process. Its Golems live at the speed at which they send 30 events a minute, out of step with each other.
Memory is what the server gained over one without Golems. A young Golem's state is not yet full, so last it
weighs the state of an old one.
"""

import argparse
import asyncio
import gc
import json
import random
import statistics
import time
import tracemalloc
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import asyncssh

from bench.long_lived_golem import live, state_after
from bench.many_users import MB, PATIENCE_SECONDS, ManyUsers, serve_many_users
from service.base import process
from simulator.model.scenarios import SCENARIOS
from simulator.server.server import Server

EVENTS_PER_MINUTE = 30
SCENARIO = replace(SCENARIOS["stable"], past_ticks=1)
OLD_TICKS = 300
SETTLE_SECONDS = 32.0  # until each has had its first turn at the store
STATUS_RUNS = 7


class Cost(NamedTuple):
    core_share: float
    resident_bytes: int
    events_per_minute: float  # of each Golem
    status_ms: dict[str, float]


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


async def measure(golems: int, speed: float, tick_seconds: float, seconds: float) -> Cost:
    simulator, chance = Server(speed=speed), random.Random(0)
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

    def tally(crowd: ManyUsers) -> tuple[float, float, int]:
        return time.monotonic(), crowd.cpu_seconds, sum(s.golem.fabric.sequence for s in stations)

    try:
        async with serve_many_users([urls]) as crowd, await crowd.log_in(0) as connection:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not await _all_heard(connection):
                    await asyncio.sleep(2)
            for station in stations:
                with station.present():
                    station.ticking = True
            await asyncio.sleep(SETTLE_SECONDS * bool(golems))
            before = tally(crowd)
            await asyncio.sleep(seconds)
            elapsed, cpu, events = (new - old for new, old in zip(tally(crowd), before, strict=True))
            resident = crowd.resident_bytes
            status = {line: await _status_ms(connection, line) for line in ("status", "status --json")}
    finally:
        await simulator.stop()
    return Cost(cpu / elapsed, resident, 60 * events / elapsed / max(golems, 1), status)


async def main(sizes: Sequence[int], seconds: float) -> None:
    lines, minutes = live(SCENARIO, OLD_TICKS)
    speed = EVENTS_PER_MINUTE * minutes / len(lines)
    tick_seconds = 60 * len(lines) / OLD_TICKS / EVENTS_PER_MINUTE
    empty, costs = await measure(0, speed, tick_seconds, 1), []
    for golems in sizes:
        costs.append(cost := await measure(golems, speed, tick_seconds, seconds))
        print(
            f"{golems:>5,} Golems at {cost.events_per_minute:.0f} events a minute:",
            f"{cost.core_share:.1%} of a core,",
            f"{(cost.resident_bytes - empty.resident_bytes) / golems / MB:.2f} MB each,",
            ", ".join(f"`{line}` {ms:.0f} ms" for line, ms in cost.status_ms.items()),
            flush=True,
        )
    print(
        f"{sizes[-1] / sizes[0]:.0f}x the Golems take",
        f"{costs[-1].core_share / costs[0].core_share:.1f}x the CPU.",
    )
    print(f"The state of a Golem after {len(lines):,} events holds {_state_bytes(lines) / MB:.2f} MB.")
    print("aims at 1,000: under 25% of a core, 1 MB for each Golem and 300 ms.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.fleet", description=__doc__)
    parser.add_argument("--golems", type=int, nargs="+", default=[100, 1000], metavar="N")
    parser.add_argument("--seconds", type=float, default=45)
    options = parser.parse_args()
    process.run(main(options.golems, options.seconds))
