"""Timings by case, and the table that puts the worst first."""

import re
import statistics
import time
import timeit
from collections import defaultdict
from collections.abc import Awaitable
from typing import NamedTuple, TypeVar

T = TypeVar("T")

TRIES = 3
FLAT, TENFOLD = 1, 10  # how much a case's job grows
LEEWAY = {FLAT: 2.0, TENFOLD: 13.0}  # the most growth that is not marked


class Sample(NamedTuple):
    wall: float
    cpu: float  # of all threads


def _yardstick() -> float:
    """The time of a fixed piece of work. The sizes run minutes apart, and a machine's speed wanders."""
    return min(
        timeit.repeat(lambda: sorted(map(str, range(2000))), timer=time.thread_time, number=2, repeat=3)
    )


class Results:
    """Those of one size."""

    def __init__(self, pattern: re.Pattern[str]) -> None:
        self._pattern = pattern
        self.samples: defaultdict[str, list[Sample]] = defaultdict(list)
        self.jobs: dict[str, int] = {}
        self.failures: set[str] = set()
        self.yardsticks: defaultdict[str, list[float]] = defaultdict(list)  # one beside each sample

    def wants(self, name: str) -> bool:
        return bool(self._pattern.search(name))

    def add(self, name: str, job: int, sample: Sample) -> None:
        if self.wants(name):
            self.samples[name].append(sample)
            self.yardsticks[name].append(_yardstick())
            self.jobs[name] = job

    async def time(self, name: str, job: int, work: Awaitable[T]) -> T:
        began, used = time.perf_counter(), time.process_time()
        result = await work
        self.add(name, job, Sample(time.perf_counter() - began, time.process_time() - used))
        return result

    def median(self, name: str, *, by_cpu: bool) -> float:
        return statistics.median(one.cpu if by_cpu else one.wall for one in self.samples[name])


def report(usual: Results, large: Results, *, by_cpu: bool) -> str:
    rows = []
    for name, job in large.jobs.items():
        before, after = usual.median(name, by_cpu=by_cpu), large.median(name, by_cpu=by_cpu)
        growth, cpu = after / before, large.median(name, by_cpu=True)
        slower = statistics.median(large.yardsticks[name]) / statistics.median(usual.yardsticks[name])
        marked = growth > LEEWAY[job]
        line = f"{name:58}{_ms(before)}{_ms(after)}{_ms(cpu)}{growth:7.1f}x{job:4}x{slower:8.1f}x"
        rows.append((marked, after, f"{line}  FASTER THAN ITS JOB" if marked else line))
    clock = "processor time" if by_cpu else "wall clock"
    lines = [
        f"{f'ms, {clock}':58}{'usual':>9}{'large':>9}{'its CPU':>9}{'growth':>8}{'job':>5}{'machine':>9}"
    ]
    lines += [line for *_, line in sorted(rows, reverse=True)]
    lines += [f"{sum(marked for marked, *_ in rows)} of {len(rows)} cases grow faster than their job."]
    if once := {name: usual.median(name, by_cpu=by_cpu) for name in usual.jobs if name not in large.jobs}:
        lines += ["", f"{f'ms, {clock}':58}{'usual':>9}  times the quickest"]
        for name in sorted(once, key=once.__getitem__, reverse=True):
            lines.append(f"{name:58}{_ms(once[name])}{once[name] / min(once.values()):7.1f}x")
    return "\n".join(lines)


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:9.{3 if seconds < 0.001 else 1}f}"
