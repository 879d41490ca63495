"""What `events --follow` costs a server, against the same fleet with nobody following.

    python -m bench.followers [--golems N] [--followers N ...] [--seconds S]

The fleet is that of `bench.fleet`. Each follower is an SSH session that gets every Golem's events. Stretches
with and without followers alternate, and each figure is the median of three. Meanwhile `status GOLEM` is
asked each second, to show what another user waits.
"""

import argparse
import asyncio
import statistics
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import NamedTuple, cast

import asyncssh

from bench.fleet import TRIES, Fleet, open_fleet
from service.base import process

SESSIONS_PER_CONNECTION = 8
SETTLE_SECONDS = 2.0
AIM = 3  # times the CPU, with 100 followers


class Stretch(NamedTuple):
    core_share: float
    longest_wait: float
    delivered: float  # of the events sent, for the average follower


class _Reader(asyncssh.SSHClientSession[bytes]):
    lines = 0

    def data_received(self, data: bytes, datatype: int | None) -> None:
        self.lines += data.count(b"\n")


async def _ask_each_second(fleet: Fleet, waits: list[float]) -> None:
    while True:
        began = time.monotonic()
        await fleet.connection.run("status g0", check=True)
        waits.append(time.monotonic() - began)
        await asyncio.sleep(1)


async def measure(fleet: Fleet, followers: int, seconds: float) -> Stretch:
    readers, waits = list[_Reader](), list[float]()
    async with AsyncExitStack() as stack:
        for number in range(followers):
            if number % SESSIONS_PER_CONNECTION == 0:
                connection = await stack.enter_async_context(await fleet.crowd.log_in(0))
            _, reader = await connection.create_session(_Reader, "events --follow --last 0", encoding=None)
            readers.append(cast(_Reader, reader))
        await asyncio.sleep(SETTLE_SECONDS)
        before, asking = (
            sum(one.lines for one in readers),
            asyncio.create_task(_ask_each_second(fleet, waits)),
        )
        cost = await fleet.measure(seconds)
        asking.cancel()
        lines = sum(one.lines for one in readers) - before
    return Stretch(cost.core_share, max(waits), lines / max(followers, 1) / cost.events)


async def main(golems: int, followers: Sequence[int], seconds: float) -> None:
    async with open_fleet(golems) as fleet:
        counts = (0, *followers)
        runs = [[await measure(fleet, count, seconds) for count in counts] for _ in range(TRIES)]
    medians = [Stretch(*map(statistics.median, zip(*same, strict=True))) for same in zip(*runs, strict=True)]
    print(f"{'followers':>9}{'CPU':>8}{'times':>7}{'longest wait':>14}{'delivered':>11}")
    for count, one in zip(counts, medians, strict=True):
        print(
            f"{count:>9}{one.core_share:>8.1%}{one.core_share / medians[0].core_share:>7.1f}"
            f"{1000 * one.longest_wait:>11.0f} ms{one.delivered:>11.0%}"
        )
    print(f"aim: under {AIM} times the CPU, with 100 followers of 100 Golems.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.followers", description=__doc__)
    parser.add_argument("--golems", type=int, default=100)
    parser.add_argument("--followers", type=int, nargs="+", default=[100, 512], metavar="N")
    parser.add_argument("--seconds", type=float, default=15)
    process.run(main(**vars(parser.parse_args())))
