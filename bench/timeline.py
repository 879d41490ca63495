"""The timeline, "Since you left" and `positions` on a large record, and how long others wait meanwhile.

    python -m bench.timeline [--golems 100] [--days 30]

Each agent on the kit holds five positions, and has 192 trades a day, a NAV at every grain, and an alert and
a gap a day. Each view is opened cold. The ratio is to the same view of one Golem.
"""

import argparse
import asyncio
import gc
import math
import statistics
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from decimal import Decimal
from random import Random
from typing import Any

import msgspec
from sqlalchemy import insert, literal

from bardo_kit import Golem
from bench.trades import Timing, measured
from golem.history import DAY
from golem.ledger.tally import TradeTally
from golem.state import Gap
from golem.view import GolemKey
from scripts.harness import Harness, open_harness
from service.accounts.golems import add_golem
from service.base.logs import configure_logging
from service.history import buckets
from service.history.rows import to_row
from service.history.trades.rows import GRAINS
from service.store.tables.alerts import AlertRow
from service.store.tables.history import BucketRow, RecordRow
from service.store.tables.trades import TallyRow, TradeRow
from tests.support.rows import fill, named
from tests.support.verbs import ssh

APART = 450  # seconds between trades, so that an hour has eight and a day 192
TRIES = 3
PRICES = {"BTC": 61_000, "ETH": 3000, "SOL": 140, "ADA": 0.45, "LINK": 14, "AVAX": 29, "DOT": 6}
VERBS = (
    "status",
    "positions",
    "positions --json",
    "timeline",
    "timeline --since 30d",
    "timeline g0 --since 30d",
)
SCREENS = {
    "Exposure": ("fleet.exposure", ""),
    "Since you left, 24 h": ("fleet.since", ""),
    "Timeline, 24 h": ("fleet.timeline", ""),
    "Timeline, 30 d": ("fleet.timeline", "pppp"),
    "Timeline, 7 d": ("fleet.timeline", "ppppp"),
}


def positions(rng: Random) -> list[dict[str, Any]]:
    return [
        {"id": asset, "asset": f"{asset}/USDT", "side": rng.choice(("long", "long", "short"))}
        | {"size": round(rng.uniform(50, 400) / PRICES[asset], 5), "price": PRICES[asset]}
        | {"pnl": round(rng.gauss(0, 9), 2), "venue": rng.choice(("binance", "bybit", "kraken"))}
        for asset in rng.sample(list(PRICES), 5)
    ]


async def record_past(harness: Harness, key: GolemKey, days: int) -> None:
    database, rng, now = harness.runtime.core.database, Random(key), time.time()
    end = int(now // 3600 * 3600)
    start = int(end // DAY * DAY - days * DAY)
    named_by = dict.fromkeys(("life", "tag", "venue"), "") | {
        "kind": "fill",
        "unit": "USDT",
        "asset": "ETH/USDT",
    }
    rest = ',"kind":"fill","asset":"ETH/USDT","side":"sell","amount":"1.5","unit":"USDT","pnl":"0.25"}'

    def trade(n: Any) -> dict[str, Any]:
        at = n * APART + start + key % APART
        body = named('{"id":"t', n) + named('","at":', at) + literal(rest)
        return {"golem_id": key, "id": named("t", n), "at": at, "body": body, **named_by}

    await fill(database, TradeRow, (end - start) // APART, trade)
    tallies = []
    for facet, step in GRAINS.items():
        for at in range(start, end, step):
            count = (min(at + step, end) - at) // APART
            body = msgspec.json.encode(
                TradeTally(count, count, count, gained=count * Decimal("0.25"))
            ).decode()
            place = {"golem_id": key, "facet": facet, "start": at, "name": "", "unit": "USDT", "life": ""}
            tallies.append(place | {"trades": count, "body": body})
    navs = []
    for step, kept in list(buckets.GRAINS.items())[1:]:
        for at in range(int(max(now - kept, start) // step * step), int(now - 2 * step), step):
            nav = round(1000 + 30 * math.sin(at / 9000 + key) + 50 * math.sin(at / 70_000 * key), 2)
            body = f'{{"holds":60,"numbers":{{"nav:USDT":[1,{nav},{nav},{nav}]}},"words":{{}}}}'
            navs.append({"golem_id": key, "step": step, "start": at, "body": body})
    cuts = [now - (day + rng.uniform(0.05, 0.95)) * DAY for day in range(days)]
    gaps = [to_row(key, "gaps", Gap(str(at), at, until=at + 900, reason="the link was lost")) for at in cuts]
    alert = {"golem_id": key, "revision": 0, "key": "contact", "topic": "link", "severity": 2, "stage": 0}
    alert |= {"text": "is out of reach", "detail": ""}
    alerts = [alert | {"opened_at": at + 60, "told_at": at + 60, "closed_at": at + 900} for at in cuts]
    async with database.write() as session:
        for table, rows in ((TallyRow, tallies), (BucketRow, navs), (RecordRow, gaps), (AlertRow, alerts)):
            await session.execute(insert(table), rows)


async def add_agent(harness: Harness, stack: ExitStack, name: str, days: int) -> Golem:
    agent = Golem(name, every=3600, folder=None, unit="USDT", paper=True)
    stack.callback(agent.close)
    agent.tick(nav=1000, positions=positions(Random(name)))
    added = await add_golem(harness.runtime.core, harness.caller(), name, agent.serve("127.0.0.1:0").url)
    harness.keys[name] = added.key
    await record_past(harness, added.key, days)
    await harness.runtime.pool.wait_for_each(
        [added.key], lambda _: harness.view(name).state.performance.worth
    )
    return agent


async def median(work: Callable[..., Awaitable[Timing]], *arguments: str) -> Timing:
    return Timing(*map(statistics.median, zip(*[await work(*arguments) for _ in range(TRIES)], strict=True)))


async def views(harness: Harness) -> dict[str, Timing]:
    async def run(line: str) -> None:
        ran = await ssh(harness.runtime, harness.caller(), line)
        assert ran.code == 0, ran.stderr

    async def verb(line: str) -> Timing:
        return await measured(run(line))

    async def screen(name: str, keys: str) -> Timing:
        visit = await harness.visit("command.steer", (160, 48))
        visit.shell.workspace.go(name)
        harness.runtime.overview._timelines.drop_idle(0)
        return await measured(visit.type(keys))

    timings = {line: await median(verb, line) for line in VERBS}
    return timings | {title: await median(screen, *at) for title, at in SCREENS.items()}


async def main(golems: int, days: int) -> None:
    configure_logging("error")
    with ExitStack() as stack:
        async with open_harness() as harness:
            results = []
            for numbers in (range(1), range(1, golems)):
                for number in numbers:
                    await add_agent(harness, stack, f"g{number}", days)
                gc.collect()
                gc.freeze()
                results.append(await views(harness))
    one, many = results
    print(f"{golems} Golems, {golems * days * DAY / APART:,.0f} trades")
    print(f"{'':26}{'1 Golem':>8}{'all':>10}   ratio   stall       CPU")
    for title, (took, stall, cpu) in many.items():
        print(
            f"{title:26}{one[title].took * 1000:5.0f} ms{took * 1000:7.0f} ms{took / one[title].took:7.1f}x"
            f"{stall * 1000:5.0f} ms{cpu * 1000:7.0f} ms"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.timeline", description=__doc__)
    parser.add_argument("--golems", type=int, default=100)
    parser.add_argument("--days", type=int, default=30)
    asyncio.run(main(**vars(parser.parse_args())))
