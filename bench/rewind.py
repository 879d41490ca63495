"""Rewinding a fleet with a year of records: how long it takes, what it stalls, and the disk that it needs.

    python -m bench.rewind [--golems 100] [--trades 73000]

An agent with 10 positions, and a simulated Golem, each live through six hours' worth of changes. Their real
views are packed as the recorder packs them, and repeated to fill a year: one in 30 minutes, and for the last
week one in 30 s and one for each of 200 trades a day. Every other Golem is a copy of the agent. The agent
has a year of trades. Each rewind is to a moment not seen before. It is timed until its figures show, and
until every chart and sum does, beside opening the same screen in the present with nothing cached.
The year is written at once; thinning a real one leaves its pages about a fifth emptier.
"""

import argparse
import asyncio
import gc
import statistics
import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from sqlalchemy import insert, literal, select, text

from bardo_kit import Golem
from bench.trades import A_DAY, Timing, forget_answers, measured, past
from golem.history import DAY, Trades
from golem.past import FINE_SECONDS, THIN_SECONDS
from golem.view import GolemKey
from scripts.agent_harness import add_agent
from scripts.harness import Harness
from scripts.simulated_harness import harness_with_scenarios
from scripts.visit import Visit
from service.accounts.golems import add_golem
from service.base.logs import configure_logging
from service.history.past.packing import BASE_SECONDS
from service.history.past.sampling import Kind, Sample
from service.history.past.slimming import worth_keeping
from service.history.past.writing import packed_samples
from service.pool.timing import Timing as PoolTiming
from service.store.tables.history import MomentRow

VIEWS = int(BASE_SECONDS / THIN_SECONDS)
FINE_A_PERIOD = THIN_SECONDS // 30 + round(A_DAY * THIN_SECONDS / DAY) - 1
POSITIONS = 10
AIM_SECONDS, AIM_MEGABYTES = 0.1, 50
TRIES = 3
# The copies have a past and no server, so they are dialled only once.
TIMING = PoolTiming(first_backoff=3600, max_backoff=3600, snapshot_spacing=0.02, read_spacing=0)
SCREENS = ("fleet.golems", "hearth.overview", "soma.portfolio", "soma.trades")


def tick(agent: Golem, chance: Random, held: list[dict[str, Any]]) -> None:
    """Half an hour: two positions are replaced, and every price moves."""
    while len(held) < POSITIONS + 2:
        entry = round(chance.uniform(1, 4000), 4)
        held.append(
            {"id": str(chance.randrange(10**6)), "asset": f"COIN{chance.randrange(30)}/USDT", "side": "long"}
            | {"size": round(100 / entry, 8), "entry_price": entry, "stop_price": round(entry * 0.9, 4)}
            | {"opened_at": time.time(), "tag": chance.choice(("dip", "breakout")), "leverage": 1}
        )
    del held[:2]
    for one in held:
        ratio = chance.gauss(0, 0.01)
        one |= {"price": round(one["entry_price"] * (1 + ratio), 4), "pnl_ratio": round(ratio, 8)}
        one |= {"pnl": round(100 * ratio, 8), "value": round(100 * (1 + ratio), 8)}
    agent.tick(nav=9000 + sum(one["value"] for one in held), cash=9000, positions=held)


async def bodies_of(harness: Harness, name: str, live_on: Callable[[], object]) -> list[bytes]:
    """A base and the bodies that are packed against it."""
    samples = []
    for number in range(VIEWS):
        live_on()
        await harness.catch_up()
        asked = time.time()
        while (harness.view(name).state.stream.snapshot_at or 0) < asked - 0.01:
            harness.runtime.pool.refresh(harness.keys[name])
            await asyncio.sleep(0.05)
        samples.append(Sample(number, Kind.THIN, worth_keeping(harness.view(name))))
    return [row["body"] for row in packed_samples(harness.keys[name], samples, None)[0]]


async def disk(harness: Harness) -> int:
    async with harness.runtime.core.database.read() as session:
        pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(await session.scalar(text(pages)))


async def fill_past(
    harness: Harness, key: GolemKey, bodies: Sequence[bytes], end: float, days: int = 365
) -> float:
    """Returns the megabytes that it took."""
    rows, before = [], await disk(harness)
    for period in range(int(days * DAY / THIN_SECONDS)):
        at, place = end - days * DAY + period * THIN_SECONDS, period % VIEWS
        base_at = at - place * THIN_SECONDS
        rows.append((Kind.THIN, at, base_at if place else None, bodies[place]))
        for step in range(1, FINE_A_PERIOD + 1 if at > end - FINE_SECONDS else 0):
            rows.append(
                (Kind.FINE, at + step * THIN_SECONDS / (FINE_A_PERIOD + 1), base_at, bodies[place or 1])
            )
    async with harness.runtime.core.database.write() as session:
        await (await session.connection()).exec_driver_sql(
            f"INSERT INTO moments (golem_id, kind, at, base_at, body) VALUES ({key}, ?, ?, ?, ?)", rows
        )
    return (await disk(harness) - before) / 1e6


async def add_copy(harness: Harness, source: GolemKey, url: str, number: int) -> None:
    core = harness.runtime.core
    key = (await add_golem(core, harness.caller(), f"copy{number}", f"{url}/absent/{number}")).key
    columns = (MomentRow.kind, MomentRow.at, MomentRow.base_at, MomentRow.body)
    rows = select(literal(key), *columns).where(
        MomentRow.golem_id == source, MomentRow.at < time.time() - 600
    )
    async with core.database.write() as session:
        await session.execute(insert(MomentRow).from_select([MomentRow.golem_id, *columns], rows))


async def rewinds(harness: Harness, screen: str, days: float) -> tuple[float, float, Timing]:
    """Medians: opening the screen in the present, a rewind until its figures show, and until it is whole."""
    opens, firsts, timings = [], [], []
    for number in range(TRIES):
        visit = await harness.visit("command.steer", (160, 48), golem="agent")
        workspace = visit.shell.workspace
        forget_answers(harness)
        workspace.go(screen)
        opens.append((await measured(visit.settle())).took)

        async def rewind(visit: Visit, at: float) -> None:
            began, workspace = time.perf_counter(), visit.shell.workspace
            workspace.rewind_here(at)
            while workspace.shown.view.state.heard_at is None:
                await asyncio.sleep(0.001)
            assert "older" in visit.text
            firsts.append(time.perf_counter() - began)
            await visit.settle()

        timings.append(await measured(rewind(visit, time.time() - days * DAY - number * 3517)))
    whole = Timing(*map(statistics.median, zip(*timings, strict=True)))
    return statistics.median(opens), statistics.median(firsts), whole


async def main(golems: int, trades: int) -> None:
    configure_logging("critical")
    async with harness_with_scenarios(["thriving"], timing=TIMING) as (harness, server):
        [name], station = harness.keys, server.stations[0]
        agent, chance = Golem("agent", every=3600, folder=None, unit="USDT"), Random(1)
        held: list[dict[str, Any]] = []

        def live_on() -> None:
            with station.present() as golem:
                last = golem.ticks[-1].number + 20
                while golem.ticks[-1].number < last and golem.hurry():
                    pass

        end, bodies = time.time() - 600, await bodies_of(harness, name, live_on)
        size = await fill_past(harness, harness.keys[name], bodies, end)
        print(f"a year of a simulated Golem: {size:.1f} MB (aim, with the books: {AIM_MEGABYTES})")
        agent.add_past(past(trades))
        tick(agent, chance, held)
        await add_agent(harness, "agent", url := agent.serve("127.0.0.1:0").url)
        key, bodies = (
            harness.keys["agent"],
            await bodies_of(harness, "agent", lambda: tick(agent, chance, held)),
        )
        print(f"a year of {POSITIONS} positions: {await fill_past(harness, key, bodies, end):.1f} MB")
        while (
            not (page := (await harness.runtime.pool.fetch(key, Trades(limit=1))).value)
            or page.total < trades
        ):
            await asyncio.sleep(0.2)
        for number in range(golems - 2):
            await add_copy(harness, key, url, number)
        gc.freeze()
        print(f"{f'{golems} Golems':30}  opening now   figures     whole   ratio    stall      CPU")
        for screen in SCREENS:
            for days in (2, 200):
                opened, first, (took, stall, cpu) = await rewinds(harness, screen, days)
                print(
                    f"{screen:17}{days:4} days ago{opened * 1000:10.0f} ms{first * 1000:7.0f} ms"
                    f"{took * 1000:7.0f} ms{took / opened:7.1f}x{stall * 1000:6.0f} ms{cpu * 1000:6.0f} ms"
                    f"   aim {AIM_SECONDS * 1000:.0f} ms: {'met' if took <= AIM_SECONDS else 'MISSED'}"
                )
        agent.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.rewind", description=__doc__)
    parser.add_argument("--golems", type=int, default=100)
    parser.add_argument("--trades", type=int, default=365 * A_DAY)
    options = parser.parse_args()
    asyncio.run(main(options.golems, options.trades))
