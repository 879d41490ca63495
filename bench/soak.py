"""Whether memory stays flat while viewers come and go.

    python -m bench.soak [--minutes M] [--viewers N] [--golems N] [--newborn N] [--stay S] [--workers N]

Each viewer logs in over SSH, opens a screen by chance, moves about, and after a while quits, closes the
connection or vanishes; another then takes their place. Some run a verb first, and the wait for their
first frame includes it. Of each user's four Golems, two are newborn: nothing is stored of them. The others
start from a stored state with hours of life in it, whose bounded logs are full.
The first third of the run is warm-up. It fails if a visit does, or if memory is not flat after that.
The longest garbage collection, write and wait are over the whole run, warm-up included.
"""

import argparse
import asyncio
import random
import statistics
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import asyncssh
from msgspec.structs import replace

from app.screens.registry import SCREENS
from bench.long_lived_golem import live, state_after
from bench.many_users import MB, ManyUsers, open_many_users, watch
from golem.state import GolemState, Stream
from service.base import process
from simulator.model.scenarios import SCENARIOS

GOLEMS_PER_USER = 4
OLD_TICKS = 1500
SAMPLES = 90
FLAT_SHARE = 0.03  # between the medians of the first and the last quarter after warm-up
LONGEST = {  # each with its metric, and its aim in seconds
    "garbage collection": ("bardo_gc_longest_pause_seconds", 0.1),
    "write": ("bardo_store_longest_write_seconds", 1.0),
}
FIRST_FRAME_AIM_SECONDS = 3.0
MOVES = (b"\t", b"\x1b[Z", b"\x1b[B", b"\x1b[A", b"\x1b[C", b"\x1b[D", b"1", b"2", b"3", b"4", b"5", b"0")
VERBS = ("status", "check", "events --last 5", "trades --csv", "session list")
QUIT = b"\x11"


class Wait(NamedTuple):
    """Seconds from a login to its first frame."""

    whole: float
    verb: float  # the part of that which a verb took


def old_state() -> GolemState:
    state = state_after(live(SCENARIOS["stable"], OLD_TICKS).lines)
    return replace(state, stream=Stream(epoch=state.stream.epoch + 1), identity=GolemState().identity)


async def visit(crowd: ManyUsers, user: int, seconds: float, chance: random.Random) -> Wait:
    began, connection = time.monotonic(), await crowd.log_in(user)
    try:
        logged_in = time.monotonic()
        if chance.random() < 0.3:
            await connection.run(chance.choice(VERBS))
        verb_seconds = time.monotonic() - logged_in
        place = f"g{chance.randrange(GOLEMS_PER_USER)} {chance.choice(list(SCREENS))}"
        watcher, until = await watch(connection, f"open {place}"), time.monotonic() + seconds
        waited = Wait(time.monotonic() - began, verb_seconds)
        while (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, chance.uniform(0, seconds / 3)))
            watcher.send(chance.choice(MOVES))
        if (way := chance.randrange(3)) == 0:
            watcher.send(QUIT)
            await asyncio.sleep(1)
        if way < 2:
            connection.close()
            await connection.wait_closed()
        return waited
    finally:
        connection.abort()


async def come_and_go(
    crowd: ManyUsers, seat: int, stay: float, waits: list[Wait], failures: list[Exception]
) -> None:
    chance = random.Random(seat)
    await asyncio.sleep(chance.uniform(0, stay))
    while True:
        try:
            waits.append(await visit(crowd, seat % len(crowd.keys), chance.uniform(0.2, 1.8) * stay, chance))
        except (asyncssh.Error, OSError) as error:
            failures.append(error)
            print(f"A visit failed: {error!r}", file=sys.stderr)
            await asyncio.sleep(1)


async def soak(minutes: float, viewers: int, golems: int, newborn: int, stay: float, workers: int) -> bool:
    users, waits, failures = max(golems // GOLEMS_PER_USER, 1), list[Wait](), list[Exception]()
    pasts = [None] * newborn + [old_state()] * (GOLEMS_PER_USER - newborn)
    async with open_many_users(users, GOLEMS_PER_USER, workers, pasts) as crowd:
        seats = [
            asyncio.create_task(come_and_go(crowd, seat, stay, waits, failures)) for seat in range(viewers)
        ]
        began, sizes, visits = time.monotonic(), [], []
        print("minute  visits      MB  files  cores")
        for number in range(1, SAMPLES + 1):
            cpu, since = crowd.cpu_seconds, time.monotonic()
            await asyncio.sleep(began + number * 60 * minutes / SAMPLES - since)
            sizes.append(crowd.resident_bytes / MB)
            visits.append(len(waits))
            if number % 3 == 0:
                now, files = time.monotonic(), sum(worker.num_fds() for worker in crowd.workers)
                cores = (crowd.cpu_seconds - cpu) / (now - since)
                print(
                    f"{(now - began) / 60:>6.1f}{visits[-1]:>8}{sizes[-1]:>8.1f}{files:>7}{cores:>7.2f}",
                    flush=True,
                )
        longest = {what: max(await crowd.metric(metric)) for what, (metric, _) in LONGEST.items()}
        for seat in seats:
            seat.cancel()
            with suppress(asyncio.CancelledError):
                await seat
    warm, quarter = SAMPLES // 3, SAMPLES // 6
    early, late = statistics.median(sizes[warm : warm + quarter]), statistics.median(sizes[-quarter:])
    between = statistics.median(visits[-quarter:]) - statistics.median(visits[warm : warm + quarter])
    flat = late / early - 1 < FLAT_SHARE
    born = f"{users * GOLEMS_PER_USER} Golems, {users * newborn} of them newborn"
    print(f"{len(waits):,} visits over {born}; {len(failures)} failed.")
    for what, (_, aim) in LONGEST.items():
        print(f"{_verdict(longest[what] < aim)}: the longest {what} took {longest[what]:.3f} s (aim: {aim}).")
    if waits:
        whole = [wait.whole for wait in waits]
        print(
            f"{_verdict(max(whole) < FIRST_FRAME_AIM_SECONDS)}: from login to the first frame, the longest "
            f"took {max(whole):.1f} s (aim: {FIRST_FRAME_AIM_SECONDS:.0f}), and the median "
            f"{statistics.median(whole):.1f} s. Without the verbs, the longest took "
            f"{max(wait.whole - wait.verb for wait in waits):.1f} s."
        )
    print(
        f"After warm-up: {early:.0f} MB, then {late:.0f} MB ({late / early:.3f}x) over {between:,.0f} visits."
    )
    print(f"{_verdict(flat)}: flat is within {FLAT_SHARE:.0%}.")
    return flat and not failures


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--viewers", type=int, default=200)
    parser.add_argument("--golems", type=int, default=200)
    parser.add_argument("--newborn", type=int, default=2, choices=range(5), help="of each user's Golems")
    parser.add_argument("--stay", type=float, default=60, help="seconds of a visit, on average")
    parser.add_argument("--workers", type=int, default=1)
    sys.exit(not process.run(soak(**vars(parser.parse_args()))))
