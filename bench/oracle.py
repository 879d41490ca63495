"""The Oracle with 90 days behind it: how long each view takes to open, and how large the store is.

    python -m bench.oracle

Each day has 18,000 Oracle events, and a prediction made and resolved for each of its 15,000 corrections.
The last eight days go through the recorder. The earlier ones, which are only sums by now, repeat one day's.
A view is opened cold, with no answer cached, beside the same view of a Golem with a few hours of record.
Its time includes the shell's own reads, and the simulator's work on its answers.
"""

import asyncio
import gc
import statistics
import time
from collections.abc import Iterator
from random import Random

import msgspec
from sqlalchemy import func, select, text

from golem.events.oracle import Coherence, Correction, LoopState, PredictionCreated, PredictionResolved
from golem.history import DAY, Events, Figure
from golem.items import Envelope
from golem.oracle.ledger import HeardPrediction, LedgerUpdate, PredictionLedger
from golem.oracle.tally import merged
from golem.view import GolemKey
from scripts.harness import Harness
from scripts.simulated_harness import harness_with_scenarios
from service.base.logs import configure_logging
from service.history.journal import Batch, entry_of
from service.history.oracle.recording import stored_ledger
from service.history.recorder import Recorder
from service.store.bulk import upsert
from service.store.database import Database
from service.store.tables.oracle import PredictionLedgerRow, PredictionRow, PredictionSumRow

DAYS, RECORDED_DAYS = 90, 8
PREDICTIONS, EVENTS, SCORES = 15_000, 18_000, 1000  # in a day
AIM_SECONDS, AIM_MEGABYTES = 0.1, 50
TRIES = 5
CATEGORIES = ("price", "gas", "liquidity", "yield", "slippage")
REGIMES = ("calm_bull", "chop", "volatile_bear")
VIEWS = (
    *("mind.oracle", "fate.overview", "fate.categories", "fate.deep-dive", "fate.evaluation", "fate.reviews"),
    *("mind.oracle,B", "mind.oracle,enter,enter", "mind.oracle,right,enter,enter"),
    *("mind.oracle,enter,enter,c", "mind.oracle,enter,enter,r", "mind.oracle,enter,enter,t"),
    *(
        "fate.evaluation,enter,enter",
        "fate.evaluation,right,enter,enter",
        "fate.reviews,down,down,enter,enter",
    ),
)


def predictions(start: float, rng: Random) -> Iterator[HeardPrediction]:
    for index in range(PREDICTIONS):
        at = start + index * DAY / PREDICTIONS
        name, category, miss = f"p-{at:.0f}", CATEGORIES[index % len(CATEGORIES)], rng.gauss(0, 1)
        confidence = rng.uniform(0.5, 0.99)
        reach = statistics.NormalDist().inv_cdf(0.5 + confidence / 2)
        made = PredictionCreated(name, category, confidence, 100 - reach, 100 + reach)
        resolved = PredictionResolved(name, category, 100.0, 100 + miss, miss, abs(miss) <= reach)
        for event in (made, resolved):
            yield HeardPrediction(
                name, event, at, int(at // 60), REGIMES[int(at // (5 * DAY)) % len(REGIMES)]
            )


def day_of_events(start: float, rng: Random, *, logged: bool) -> Batch:
    """The event log keeps only its newest rows, so the earlier days need not pass through it."""
    batch = Batch()
    for index in range(SCORES):
        at = start + index * DAY / SCORES
        batch.bucket(at).add(str(Figure.COHERENCE), rng.random(), at)
    for index in range(EVENTS if logged else 0):
        at = start + index * DAY / EVENTS
        kinds = (Coherence(rng.random(), 0.002), *[LoopState(1, True, "corrected -0.02 price bias")] * 2)
        event = (
            kinds[index % 18] if index % 18 < 3 else Correction("price", rng.random(), rng.random(), False)
        )
        entry = entry_of(Envelope(event, int(at * 10), int(at // 60), at, "g-7f3a"), 9, at)
        batch.rows[Events.name, entry.id] = entry
    return batch


async def write_old_sums(database: Database, key: GolemKey, first: float, rng: Random) -> None:
    days = DAYS - RECORDED_DAYS
    posting = LedgerUpdate(PredictionLedger(), {})
    for heard in predictions(first // DAY * DAY, rng):
        posting.enter(heard)
    sums = [
        {"golem_id": key, "step": step, "start": int(start + day * DAY), "category": name}
        | {"body": msgspec.json.encode(tally).decode()}
        for (step, start, name), tally in posting.periods.items()
        for day in range(days if step == DAY else 0)
    ]
    async with database.write() as session:
        ledger = await stored_ledger(session, key)
        ledger.first_at, ledger.pruned_at = first, 0.0
        for name, book in posting.ledger.books.items():
            ledger.books[name].tally = merged([ledger.books[name].tally, *[book.tally] * days])
        await upsert(session, PredictionSumRow, ["golem_id", "step", "start", "category"], sums)
        body = msgspec.json.encode(ledger).decode()
        await upsert(session, PredictionLedgerRow, ["golem_id"], [{"golem_id": key, "body": body}])


async def stored_bytes(database: Database) -> int:
    async with database.read() as session:
        return int(
            await session.scalar(
                text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            )
        )


async def write_past(database: Database, key: GolemKey) -> None:
    rng, first, recorder = Random(1), time.time() - DAYS * DAY, Recorder(database)
    await write_old_sums(database, key, first, rng)
    for day in range(DAYS):
        start = first + day * DAY
        batch = day_of_events(start, rng, logged=day >= DAYS - 2)
        batch.predictions = list(predictions(start, rng)) if day >= DAYS - RECORDED_DAYS else []
        await recorder.write({key: batch}, start + DAY)
        await recorder.prune()


async def opening(harness: Harness, golem: str, view: str) -> tuple[float, float]:
    """Wall and processor seconds from an empty cache to the whole picture."""
    screen, *keys = view.split(",")
    visit = await harness.visit(screen, golem=golem)
    await visit.press(*keys)
    walls, cpus = [], []
    query_cache = harness.runtime.pool._members[harness.keys[golem]].query_cache
    for _ in range(TRIES):
        query_cache.clear()
        wall, cpu = time.perf_counter(), time.process_time()
        # Paint, and paint again when the answers are in: `settle` would spend its wait on painting.
        while True:
            visit.shell.workspace.changed = True
            visit.shell.paint(visit.now, visit.glyphs)
            if not (fetches := [slot.task for slot in query_cache._slots.values() if slot.task]):
                break
            await asyncio.wait(fetches)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return statistics.median(walls), statistics.median(cpus)


async def run() -> None:
    async with harness_with_scenarios(["calibrated", "stable"]) as (harness, _):
        database, (old, young) = harness.runtime.core.database, harness.keys
        before, began = await stored_bytes(database), time.process_time()
        await write_past(database, harness.keys[old])
        spent, after = time.process_time() - began, await stored_bytes(database)
        async with database.read() as session:
            rows = await session.scalar(
                select(func.count()).where(PredictionRow.golem_id == harness.keys[old])
            )
        print(f"recorded in {spent:.0f} s of processor time; {rows:,} predictions are kept one by one")
        megabytes = (after - before / 2) / 1e6
        times = 2e6 * megabytes / before
        print(f"store: {megabytes:.1f} MB (aim: under {AIM_MEGABYTES}), {times:.1f}x the young one's")
        print(f"\n{'view':<38}{'wall ms':>9}{'cpu ms':>8}{'young cpu':>11}{'ratio':>7}")
        gc.collect()
        gc.freeze()  # as the server does once it has started
        slowest = 0.0
        for view in VIEWS:
            (wall, cpu), (_, base) = await opening(harness, old, view), await opening(harness, young, view)
            slowest = max(slowest, wall)
            print(
                f"{view:<38}{wall * 1e3:>9.0f}{cpu * 1e3:>8.0f}{base * 1e3:>11.0f}{cpu / base:>7.2f}",
                flush=True,
            )
        print(f"\nslowest: {slowest * 1e3:.0f} ms (aim: under {AIM_SECONDS * 1e3:.0f})")


if __name__ == "__main__":
    configure_logging("error")
    asyncio.run(run())
