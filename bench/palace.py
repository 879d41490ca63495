"""The Grimoire Palace: layout of large Grimoires, and the cost of a frame in each view.

python -m bench.palace

A frame's figures are processor time, and the median of three visits that each take another way.
"""

import asyncio
import gc
import random
import time
from dataclasses import replace
from itertools import islice
from statistics import median, quantiles

from msgspec.structs import replace as copy_of

from app.screens.palace.graph_view import ITERATIONS, MAX_NODES
from app.screens.palace.plan import FloorPlan
from app.screens.palace.plan_updater import STEPS_PER_FRAME
from golem.extension.base import MAX_PAGED_ITEMS
from golem.extension.grimoire import Edge, Entry, Grimoire
from scripts.harness import Harness
from scripts.simulated_harness import harness_with_scenarios
from scripts.visit import Visit
from service.base.logs import configure_logging
from simulator.server.station import Station

SECONDS = 6
RATE = 60
RUNS = 3

Figures = tuple[float, float, float, float]  # the median, p95 and p99 in milliseconds, and KB/s


def _multiplied(entries: tuple[Entry, ...], size: int) -> list[Entry]:
    """Copies of a simulated Grimoire, each linked within itself as the original is."""

    def copied(entry: Entry, copy: int) -> Entry:
        edges: list[Edge] = [copy_of(edge, to=f"{edge.to}/{copy}") for edge in entry.edges]
        return copy_of(entry, id=f"{entry.id}/{copy}", edges=tuple(edges))

    return [copied(entries[n % len(entries)], n // len(entries)) for n in range(size)]


def _lay_out(entries: list[Entry]) -> tuple[float, float]:
    """The whole time, and the longest that one frame gives to it."""
    work, shares = FloorPlan().update(entries, 0.0), []
    steps: list[None] = [None]
    while steps:
        began = time.thread_time()
        steps = list(islice(work, STEPS_PER_FRAME))
        shares.append((time.thread_time() - began) * 1000)
    return sum(shares), max(shares)


def _film(visit: Visit, keys_per_second: float = 0, seed: int = 0) -> Figures:
    recorder, chance = visit.recorder(), random.Random(seed)
    recorder.run(3)
    animator, costs, sent = recorder.animator, [], 0
    for frame in range(SECONDS * RATE):
        if keys_per_second and frame % round(RATE / keys_per_second) == 0:
            visit.tap(chance.choice(("left", "right", "up", "down")))
        recorder.now += 1 / RATE
        began = time.thread_time()
        animator.step(recorder.now)
        sent += len(recorder.compositor.frame(recorder.now, animator))
        costs.append((time.thread_time() - began) * 1000)
    visit.skip(recorder.now - visit.now)
    tail = quantiles(costs, n=100)
    return median(costs), tail[94], tail[98], sent / SECONDS / 1000


def _report(name: str, runs: list[Figures]) -> None:
    usual, p95, p99, rate = map(median, zip(*runs, strict=True))
    print(f"{name:28}{usual:8.2f}{p95:8.2f}{p99:8.2f}{rate:8.1f}")


async def _enter(harness: Harness, golem: str, turns: int) -> Visit:
    visit = await harness.visit(golem=golem)
    workspace = visit.shell.workspace
    modal = workspace.modal_for("palace", "")
    assert modal is not None
    workspace.open(modal)
    await visit.settle()
    await visit.press(*["tab"] * turns)
    return visit


def _grow(station: Station, size: int) -> None:
    entries = station.golem.grimoire.entries
    for number, entry in enumerate(list(entries.values()) * (size // len(entries) + 1)):
        if len(entries) < size:
            entries[f"copy-{number}"] = replace(entry, id=f"copy-{number}")


async def _measure() -> None:
    async with harness_with_scenarios(["thriving", "declining"]) as (harness, server):
        pool, key = harness.runtime.pool, harness.keys["quill"]
        page = (await pool.fetch(key, Grimoire(limit=MAX_PAGED_ITEMS))).value
        assert page is not None
        small, large = _multiplied(page.items, 2000), _multiplied(page.items, 20_000)
        gc.freeze()
        (few, _), (many, stall) = (min(_lay_out(entries) for _ in range(3)) for entries in (small, large))
        print(f"Layout of 2,000 entries: {few:.1f} ms (aim: under 50)")
        print(f"Layout of 20,000: {many:.0f} ms, {many / few:.1f} times that (aim: at most 15)")
        print(f"The longest that one frame gives to it: {stall:.1f} ms\n")

        _grow(server.stations[0], MAX_NODES)
        await harness.catch_up()
        await pool.fetch(key, Grimoire(limit=MAX_PAGED_ITEMS))
        print(f"{'120x40, 60 Hz, all effects':28}{'median':>8}{'p95 ms':>8}{'p99 ms':>8}{'KB/s':>8}")
        _report("HEARTH Overview (baseline)", [_film(await harness.visit()) for _ in range(RUNS)])
        for golem, view, turns in (
            ("quill", "map", 0),
            ("sorrel", "ruined map", 0),
            ("quill", "graph", 1),
            ("quill", "list", 2),
        ):
            resting, walking = [], []
            for seed in range(1, RUNS + 1):
                visit = await _enter(harness, golem, turns)
                resting.append(_film(visit))
                walking.append(_film(visit, 2, seed))
            _report(view, resting)
            _report(f"{view}, 2 keys a second", walking)
        print(
            f"\nAims: p99 under 4 ms and 60 KB/s. Graph: {MAX_NODES} nodes, {ITERATIONS} iterations a step."
        )


if __name__ == "__main__":
    configure_logging("error")
    asyncio.run(_measure())
