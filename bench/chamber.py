"""What a frame of the Dream Chamber costs: the real shell and frame engine, on a simulated Golem's dream.

    python -m bench.chamber [--size WxH]

Sixty frames a second in made-up time. The Chamber repaints in one frame of five, and those frames are
given apart. Times are processor time; the baseline is HEARTH Overview in the same run. Each figure is the
median of three replays.
"""

import argparse
import asyncio
import time

import numpy as np

from app.frames.capabilities import Capabilities
from app.frames.compositor import Compositor
from app.screens.chamber.heading import NAMES
from app.spectre.animator import SpectreAnimator
from scripts.gallery.dreams import enter_replay, sleep_through
from scripts.simulated_harness import harness_with_scenarios
from scripts.visit import Visit
from service.base.logs import configure_logging

RATE = 60
SECONDS = 20
RUNS = 3
AIM_MS = 4.0
AIM_KB = 60.0


def measure(visit: Visit) -> tuple[float, float, float, float]:
    """Milliseconds for the mean frame, the mean repaint and the 99th percentile; and kilobytes a second."""
    compositor, animator = Compositor(visit.shell, Capabilities(), seed=0), SpectreAnimator()
    start, times, sent = visit.now, [], 0
    for frame in range(SECONDS * RATE):
        now, began = start + frame / RATE, time.thread_time()
        animator.step(now)
        data = compositor.frame(now, animator)
        if frame:
            times.append(1000 * (time.thread_time() - began))
            sent += len(data)
    repaints = sorted(times)[-len(times) // 5 :]
    return (
        float(np.mean(times)),
        float(np.mean(repaints)),
        float(np.percentile(times, 99)),
        sent / SECONDS / 1000,
    )


async def run(size: tuple[int, int]) -> None:
    async with harness_with_scenarios(["stable"]) as (harness, server):
        dream = await sleep_through(harness, server)
        runs = {"Overview": [measure(await harness.visit("hearth.overview", size)) for _ in range(RUNS)]}
        for number, name in list(enumerate(NAMES.values(), 1)) * RUNS:
            visit = await enter_replay(harness, dream, size)
            await visit.press(str(number))
            runs.setdefault(name, []).append(measure(visit))
    results = {name: np.median(figures, axis=0) for name, figures in runs.items()}
    print(f"{'':12}{'frame ms':>10}{'repaint ms':>12}{'p99 ms':>8}{'KB/s':>8}{'frame / Overview':>18}")
    for name, (mean, repaint, worst, rate) in results.items():
        ratio = mean / results["Overview"][0]
        print(f"{name:12}{mean:10.2f}{repaint:12.2f}{worst:8.2f}{rate:8.1f}{ratio:18.1f}")
    print(f"Aim at 120x40: p99 under {AIM_MS:g} ms, and under {AIM_KB:g} KB/s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", default="120x40", metavar="WxH")
    width, _, height = parser.parse_args().size.partition("x")
    configure_logging("error")
    asyncio.run(run((int(width), int(height))))


if __name__ == "__main__":
    main()
