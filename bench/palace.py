"""The Grimoire Palace: layout of large Grimoires, and the cost of a frame in each view.

python -m bench.palace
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
from scripts.simulated_harness import harness_with_scenarios
from scripts.visit import Visit
from service.base.logs import configure_logging
from simulator.server.station import Station

SECONDS = 6
RATE = 60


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


def _film(name: str, visit: Visit, keys_per_second: float = 0) -> None:
    recorder, chance = visit.recorder(), random.Random(1)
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
    print(f"{name:28}{median(costs):8.2f}{tail[94]:8.2f}{tail[98]:8.2f}{sent / SECONDS / 1000:8.1f}")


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
        _film("HEARTH Overview (baseline)", await harness.visit())
        for golem, view, turns in (
            ("quill", "map", 0),
            ("sorrel", "ruined map", 0),
            ("quill", "graph", 1),
            ("quill", "list", 2),
        ):
            visit = await harness.visit(golem=golem)
            workspace = visit.shell.workspace
            modal = workspace.modal_for("palace", "")
            assert modal is not None
            workspace.open(modal)
            await visit.settle()
            await visit.press(*["tab"] * turns)
            _film(view, visit)
            _film(f"{view}, 2 keys a second", visit, 2)
        print(f"\nAims: under 4 ms and 60 KB/s. Graph: {MAX_NODES} nodes, {ITERATIONS} iterations a step.")


if __name__ == "__main__":
    configure_logging("error")
    asyncio.run(_measure())
