"""How soon a change of screen reaches a real SSH client, what it costs the others, and in memory.

    python -m bench.screens [--viewers N]

One viewer visits every screen twice by Tab and digits, while a second only watches and a third logs in.
A change has arrived with the first frame after the key that repaints a good part of the screen. On a first
visit, a pane whose data is still being fetched says so in that frame and fills in after it.
"""

import argparse
import asyncio
import statistics
import time
from collections.abc import Iterator

import uvloop

from app.screens import registry
from bench.viewing.client import Watcher
from bench.viewing.setup import open_setup
from bench.viewing.trial import Trial

STORED_TICKS = (0, 10_000, 100_000)
DWELL_SECONDS = 0.25
LOGINS = 3


def _keys_of_a_tour() -> Iterator[bytes]:
    """Each leads to another screen, and the last back to the first."""
    for window in registry.WINDOWS:
        first = registry.first_tab(window)
        others = [spec for spec in registry.TABS[window] if spec is not first]
        yield from (str(spec.number).encode() for spec in (*others, first))
        yield b"\t"


async def _tour(viewer: Watcher) -> list[float]:
    """In milliseconds, shortest first."""
    times = []
    for key in _keys_of_a_tour():
        began = time.monotonic()
        times.append(1000 * (await viewer.change_screen(key) - began))
        await asyncio.sleep(DWELL_SECONDS)
    return sorted(times)


async def _changes(stored_ticks: int) -> float:
    async with open_setup(Trial(viewers=2, stored_ticks=stored_ticks)) as setup:
        tourist, bystander = setup.watchers
        await asyncio.sleep(2)
        bystander.reset()
        first, later = await _tour(tourist), await _tour(tourist)
        touring = 1000 * bystander.longest_stillness
        bystander.reset()
        for _ in range(LOGINS):
            await setup.connect(0)
            await asyncio.sleep(DWELL_SECONDS)
        figures = (statistics.median(first), first[-1], statistics.median(later), later[-1], touring)
        print(
            f"{stored_ticks:>12,}", *(f"{ms:12.0f}" for ms in (*figures, 1000 * bystander.longest_stillness))
        )
        return statistics.median(later)


async def _memory(viewers: int) -> float:
    """The first viewer pays for the caches that all share, so it is left out."""
    async with open_setup(Trial()) as setup:
        await _tour(setup.watchers[0])
        before = (await setup.load()).resident_bytes
        await asyncio.gather(*map(_tour, [await setup.connect(0) for _ in range(viewers)]))
        return ((await setup.load()).resident_bytes - before) / viewers / 1e6


async def main(viewers: int) -> None:
    print(f"{'':12} {'first visit, ms':>25} {'later visit, ms':>25} {'longest wait of another':>25}")
    print(
        *(
            f"{name:>12}"
            for name in ("stored ticks", "median", "worst", "median", "worst", "touring", "a login")
        )
    )
    medians = [await _changes(ticks) for ticks in STORED_TICKS]
    print("Aims: under 150 ms on a first visit, 50 ms later, and 100 ms for another viewer.")
    print(f"With {STORED_TICKS[-1]:,} ticks a change takes {medians[-1] / medians[0]:.2f} times as long.")
    print(f"Memory of a viewer who has seen every screen: {await _memory(viewers):.1f} MB (aim: under 15)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--viewers", type=int, default=8, help="to measure memory on")
    uvloop.run(main(parser.parse_args().viewers))
