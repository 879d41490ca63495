"""The Trades screen over 100,000 trades: how long it takes to open, and how long others wait meanwhile.

    python -m bench.trades

Two agents on the kit have 100,000 and 200 fills, 200 a day, which Bardo copies as it would any past.
Each view is opened cold, with no answer cached. The stall is the longest that the event loop, which all
viewers share, was kept from a waiting task.
"""

import asyncio
import gc
import statistics
import time
from collections.abc import Awaitable, Iterator
from decimal import Decimal
from random import Random
from typing import Any, NamedTuple

from sqlalchemy import text

from bardo_kit import Golem
from golem.amounts import exact_sum, format_amount
from golem.history import DAY, Trades
from scripts.harness import Harness, open_harness
from service.accounts.golems import add_golem
from service.base.logs import configure_logging

TRADES, FEW, A_DAY = 100_000, 200, 200
AIM_SECONDS = 0.1
TRIES = 3
PAIRS = [f"COIN{number}/USDT" for number in range(30)]
# The first is the one with an aim. Filters and searches walk the trades that they select.
VIEWS = {
    "open": (),
    "by month": ("down", "enter", "b", "b"),
    "losses only": ("enter", "f", "f"),
    "most profitable first": ("enter", "s"),
    "search": ("enter", "/", "coin17"),
}


def past(count: int) -> Iterator[dict[str, Any]]:
    rng, now = Random(count), time.time()
    for number in range(count):
        at = now - (count - number) * DAY / A_DAY
        fill = {"id": str(number), "at": at, "asset": rng.choice(PAIRS), "amount": "1.5", "price": "66.6"}
        fill |= {"fee": "0.0999", "position_tag": rng.choice(("dip", "breakout")), "side": "buy"}
        if number % 2:
            fill |= {"side": "sell", "effect": "reduces", "opened_at": at - 3000}
            fill |= {"pnl": Decimal(rng.randrange(-(10**8), 10**8)).scaleb(-8)}
            fill |= {"reason": rng.choice(("roi", "stop_loss", "exit_signal"))}
        yield fill


class Timing(NamedTuple):
    took: float
    stall: float  # the longest
    cpu: float  # of all threads; a busy machine changes it least


async def measured(work: Awaitable[object]) -> Timing:
    used = time.process_time()
    task, began, stall = asyncio.ensure_future(work), time.perf_counter(), 0.0
    while not task.done():
        before = time.perf_counter()
        await asyncio.wait([task], timeout=0.002)
        stall = max(stall, time.perf_counter() - before - 0.002)
    task.result()
    return Timing(time.perf_counter() - began, stall, time.process_time() - used)


def forget_answers(harness: Harness) -> None:
    """Empty the caches that screens are answered from."""
    runtime = harness.runtime
    for member in runtime.pool._members.values():
        member.query_cache.clear()
    runtime.sources.reader._scans._recent = {}
    runtime.bookkeeper._answers.drop_idle(0)
    runtime.overview._timelines.drop_idle(0)


async def view(harness: Harness, name: str, keys: tuple[str, ...]) -> Timing:
    timings = []
    for _ in range(TRIES):
        visit = await harness.visit("soma.trades" if keys else "command.steer", (160, 48), golem=name)
        await visit.press(*keys[:-1])
        forget_answers(harness)
        gc.collect()
        if not keys:
            visit.shell.workspace.go("soma.trades")
        timings.append(await measured(visit.type(keys[-1]) if keys else visit.settle()))
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


async def main() -> None:
    configure_logging("error")
    async with open_harness() as harness:
        pool = harness.runtime.pool
        for name, count in (("few", FEW), ("many", TRADES)):
            fills, agent = list(past(count)), Golem(name, every=3600, folder=None, unit="USDT", paper=True)
            agent.add_past(fills)
            agent.tick(nav=1000)
            url = agent.serve("127.0.0.1:0").url
            key = harness.keys[name] = (
                await add_golem(harness.runtime.core, harness.caller(), name, url)
            ).key

            async def copied(key: Any = key, count: int = count) -> None:
                while not (rows := (await pool.fetch(key, Trades(limit=1))).value) or rows.total < count:
                    await asyncio.sleep(0.2)

            took, stall, _ = await measured(copied())
            print(f"copied {count:,} fills in {took:.1f} s, stalling at most {stall * 1000:.0f} ms")
            total = format_amount(exact_sum(one["pnl"] for one in fills if "pnl" in one), "USDT", signed=True)
            del fills
            assert f"{total} from {count:,} trades" in (await harness.visit("soma.trades", golem=name)).text
        gc.freeze()
        print(f"{'':24}{FEW:>8,}{TRADES:>10,}   ratio   stall       CPU")
        for title, keys in VIEWS.items():
            (few, *_), (many, stall, cpu) = (
                await view(harness, "few", keys),
                await view(harness, "many", keys),
            )
            aim = (
                ""
                if keys
                else f"   aim {AIM_SECONDS * 1000:.0f} ms: {'met' if many <= AIM_SECONDS else 'MISSED'}"
            )
            print(
                f"{title:24}{few * 1000:5.0f} ms{many * 1000:7.0f} ms{many / few:7.1f}x"
                f"{stall * 1000:5.0f} ms{cpu * 1000:7.0f} ms{aim}"
            )
        async with harness.runtime.core.database.read() as session:
            size = await session.scalar(
                text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            )
        print(f"store: {size / (TRADES + FEW):.0f} bytes a trade")


if __name__ == "__main__":
    asyncio.run(main())
