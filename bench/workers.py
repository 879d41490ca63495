"""How many viewers one worker serves, and how many two do.

    python -m bench.workers [--step N] [--viewers N] [--seconds S]

Each viewer is a user with a Golem of their own, on HEARTH Overview at 120x40, over SSH. More arrive, a step
at a time, until they get under 10 frames a second on average. Those served at a pace are read off the line
between the steps on either side of it. A step lasts one tick of the Golems. The clients and the simulator
need processor time too, so on two cores the second worker does not get a whole one. Last, with every viewer
on, one of two workers is killed.
"""

import argparse
import asyncio
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from itertools import pairwise
from statistics import fmean, linear_regression
from typing import NamedTuple

from sqlalchemy import func, select

from bench.many_users import MB, ManyUsers, open_many_users, watch
from bench.viewing.client import Watcher
from service.accounts.core import open_core
from service.base import process
from service.base.settings import load_settings
from service.store.tables.cluster import LeaseRow

PACES = (30, 10)  # smooth; and what a viewer who has been idle for a while gets anyway
ARRIVING_AT_ONCE = 10
SETTLE_SECONDS = 3.0
REDRAW = b"\x0c"


class Step(NamedTuple):
    viewers: int
    pace: float  # frames a second, on average
    resident_mb: float


class Capacity(NamedTuple):
    served: dict[int, float]  # by one of the workers, at each pace
    worker_mb: float
    viewer_mb: float


def served_at(pace: float, steps: Sequence[Step]) -> float:
    """Where the pace first falls below `pace`; all of them if it never does, and none if it starts there."""
    if steps[0].pace < pace:
        return 0
    for fewer, more in pairwise(steps):
        if more.pace < pace:
            share = (fewer.pace - pace) / (fewer.pace - more.pace)
            return fewer.viewers + share * (more.viewers - fewer.viewers)
    return steps[-1].viewers


def capacity_of(workers: int, steps: Sequence[Step]) -> Capacity:
    line = linear_regression([step.viewers for step in steps], [step.resident_mb for step in steps])
    served = {pace: served_at(pace, steps) / workers for pace in PACES}
    return Capacity(served, line.intercept / workers, line.slope)


def sizing(capacities: Sequence[Capacity]) -> Iterator[str]:
    """From the less flattering of the runs."""
    each = [min(capacity.served[pace] for capacity in capacities) for pace in PACES]
    if not all(each):
        yield "No estimate: the first step was already too slow. Try a smaller --step."
        return
    worker_mb = max(capacity.worker_mb for capacity in capacities)
    viewer_mb = max(capacity.viewer_mb for capacity in capacities)
    yield f"An estimate, by proportion, from {worker_mb:.0f} MB a worker and {viewer_mb:.1f} MB a viewer:"
    yield "| Viewers at once |" + "".join(f" Workers for {pace} frames a second | Memory |" for pace in PACES)
    for viewers in (10, 100, 1000, 10_000):
        needs = [math.ceil(viewers / served) for served in each]
        yield f"| {viewers:,} |" + "".join(
            f" {workers} | {(workers * worker_mb + viewers * viewer_mb) / 1000:.1f} GB |" for workers in needs
        )


async def sample(crowd: ManyUsers, watchers: Sequence[Watcher], seconds: float) -> Step:
    for watcher in watchers:
        watcher.send(REDRAW)  # any key, or the first to come would be slowed as idle
    await asyncio.sleep(SETTLE_SECONDS)
    for watcher in watchers:
        watcher.reset()
    began, cpu = time.monotonic(), crowd.cpu_seconds
    await asyncio.sleep(seconds)
    took = time.monotonic() - began
    paces, cores = [watcher.frames / took for watcher in watchers], (crowd.cpu_seconds - cpu) / took
    step = Step(len(watchers), fmean(paces), crowd.resident_bytes / MB)
    print(
        f"{len(crowd.workers):>7}{step.viewers:>9}{step.pace:>7.1f}{min(paces):>9.1f}"
        f"{cores:>7.2f}{step.resident_mb:>6.0f}",
        flush=True,
    )
    return step


async def takeover_seconds(crowd: ManyUsers) -> float:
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


async def measure(workers: int, step: int, viewers: int, seconds: float) -> Capacity:
    async with open_many_users(viewers, 1, workers) as crowd, AsyncExitStack() as stack:
        turn, watchers, steps = asyncio.Semaphore(ARRIVING_AT_ONCE), list[Watcher](), list[Step]()

        async def arrive(user: int) -> None:
            async with turn:
                connection = await crowd.log_in(user)
                stack.callback(connection.abort)
                watchers.append(await watch(connection, "open g0 hearth.overview"))

        for count in range(step, viewers + 1, step):
            await asyncio.gather(*map(arrive, range(len(watchers), count)))
            steps.append(await sample(crowd, watchers, seconds))
            if len(steps) > 1 and steps[-1].pace < min(PACES):
                break
        if workers > 1:
            await asyncio.gather(*map(arrive, range(len(watchers), viewers)))
            print(f"With {viewers} viewers, a takeover took {await takeover_seconds(crowd):.1f} s.")
        return capacity_of(workers, steps)


async def main(step: int, viewers: int, seconds: float) -> None:
    print("workers  viewers   pace  slowest  cores    MB")
    one, two = [await measure(workers, step, viewers, seconds) for workers in (1, 2)]
    for pace in PACES:
        alone, both = one.served[pace], 2 * two.served[pace]
        ratio = f" ({both / alone:.2f}x)" if alone else ""
        print(f"At {pace} frames a second, one worker serves {alone:.0f} viewers and two {both:.0f}{ratio}.")
    print(*sizing([one, two]), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--step", type=int, default=15, help="viewers who arrive at each step")
    parser.add_argument("--viewers", type=int, default=150, help="at most")
    parser.add_argument("--seconds", type=float, default=30, help="of each step")
    arguments = parser.parse_args()
    if not 0 < 2 * arguments.step <= arguments.viewers:
        parser.error("--step must be positive, and --viewers at least twice that")
    process.run(main(**vars(arguments)))
