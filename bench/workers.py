"""How many viewers one worker serves, and how many two do.

    python -m bench.workers [--viewers N] [--seconds S]

Each viewer is a user with a Golem of their own, on HEARTH Overview at 120x40, over SSH. There are more of
them than the server can move at full pace, so it sends each fewer frames. "Served" is all the frames that it
sends, over those that a viewer gets from an idle server. The clients and the simulator need processor time
too, so on two cores the second worker does not get a whole one; "a core" divides that out.
"""

import argparse
import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from typing import NamedTuple

from sqlalchemy import func, select

from bench.crowd import Crowd, open_crowd, watch
from bench.viewing.client import Watcher
from bench.viewing.trial import p99
from service import process
from service.core import open_core
from service.settings import load_settings
from service.store.tables.cluster import LeaseRow

FEW = 4
CALM_PACE = 10  # what a viewer who has been idle for a while gets anyway
TYPISTS = 5
ARRIVING_AT_ONCE = 10
SETTLE_SECONDS = 3.0
MB = 1e6


class Sample(NamedTuple):
    frames: float  # a second, to all who only watch
    slowest: float
    cores: float
    client_cores: float
    echo: float


async def sample(
    crowd: Crowd, watchers: Sequence[Watcher], typists: Sequence[Watcher], seconds: float
) -> Sample:
    async with asyncio.TaskGroup() as group:
        typing = [group.create_task(typist.type()) for typist in typists]
        await asyncio.sleep(SETTLE_SECONDS)
        for watcher in (*watchers, *typists):
            watcher.reset()
        began, cpu, own = time.monotonic(), crowd.cpu_seconds, time.process_time()
        await asyncio.sleep(seconds)
        for task in typing:
            task.cancel()
    took, frames = time.monotonic() - began, [watcher.frames for watcher in watchers]
    return Sample(
        sum(frames) / took,
        min(frames) / took,
        (crowd.cpu_seconds - cpu) / took,
        (time.process_time() - own) / took,
        p99([echo for typist in typists for echo in typist.echoes]),
    )


class Capacity(NamedTuple):
    served: float
    frames: float  # a second, to all
    worker_mb: float
    viewer_mb: float


async def takeover_seconds(crowd: Crowd) -> float:
    """From a worker's death until the other holds every lease. The supervisor is held still, as if gone."""
    async with open_core(load_settings(crowd.home, environ={})) as core:

        async def holders() -> int:
            async with core.database.read() as session:
                return await session.scalar(select(func.count(LeaseRow.holder.distinct()))) or 0

        if await holders() < 2:
            return math.nan
        crowd.server.suspend()
        try:
            crowd.workers[0].kill()
            began = time.monotonic()
            while await holders() > 1:
                await asyncio.sleep(0.1)
            return time.monotonic() - began
        finally:
            crowd.server.resume()


def sizing(capacity: Capacity) -> Iterator[str]:
    yield "An estimate, by proportion, for viewers who each have a Golem. Workers have a core each."
    yield f"| Viewers | Workers, at full pace | At {CALM_PACE} frames a second | Memory, at that |"
    yield "|---|---|---|---|"
    for viewers in (100, 1000, 10_000):
        brisk, calm = math.ceil(viewers / capacity.served), math.ceil(viewers * CALM_PACE / capacity.frames)
        memory = calm * capacity.worker_mb + viewers * capacity.viewer_mb
        yield f"| {viewers:,} | {brisk} | {calm} | {memory / 1000:.1f} GB |"


async def measure(workers: int, viewers: int, seconds: float) -> Capacity:
    async with open_crowd(viewers, 1, workers) as crowd, AsyncExitStack() as stack:
        turn = asyncio.Semaphore(ARRIVING_AT_ONCE)

        async def arrive(user: int) -> Watcher:
            async with turn:
                connection = await crowd.log_in(user)
                stack.callback(connection.abort)
                return await watch(connection, "open g0 hearth.overview")

        first = await asyncio.gather(*map(arrive, range(FEW)))
        full_pace = (await sample(crowd, first, (), seconds / 3)).frames / FEW
        before = crowd.resident_bytes
        rest = await asyncio.gather(*map(arrive, range(FEW, viewers)))
        watchers = [*first, *rest[TYPISTS:]]
        busy = await sample(crowd, watchers, rest[:TYPISTS], seconds)
        served = busy.frames / full_pace
        capacity = Capacity(
            served, busy.frames, before / workers / MB, (crowd.resident_bytes - before) / len(rest) / MB
        )
        print(
            f"{workers:>7}{served:>8.0f}{served / busy.cores:>8.0f}{full_pace:>11.1f}"
            f"{busy.frames / len(watchers):>10.1f}{busy.slowest:>9.1f}{busy.echo * 1000:>7.0f} ms"
            f"{busy.cores:>7.2f}{busy.client_cores:>9.2f}{capacity.worker_mb:>10.0f}"
            f"{capacity.viewer_mb:>10.2f}",
            flush=True,
        )
        if workers > 1:
            print(
                f"One was killed, and the other held its leases after {await takeover_seconds(crowd):.1f} s."
            )
        return capacity


async def main(viewers: int, seconds: float) -> None:
    print(f"{viewers} viewers, {TYPISTS} of them typing; paces in frames a second")
    print(
        "workers  served  a core  full pace  got each  slowest   key p99  cores  clients  MB/worker MB/viewer"
    )
    one, two = [await measure(workers, viewers, seconds) for workers in (1, 2)]
    print(f"Two workers serve {two.served / one.served:.2f}x the viewers of one.", *sizing(one), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--viewers", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=12, help="of each measurement")
    arguments = parser.parse_args()
    if arguments.viewers <= FEW + TYPISTS:
        parser.error(f"--viewers must be over {FEW + TYPISTS}")
    process.run(main(arguments.viewers, arguments.seconds))
