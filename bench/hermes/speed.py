"""How long Hermes takes over a large fleet, from the words to the answer.

    python -m bench.hermes.speed [--golems 1000] [--days 5]

Each agent holds three positions, and has a NAV and four trades for each day. Their states are in memory, as
in a server, their past days are closed, and no link is open. Each question is timed once,
and then as the median of three more.
"""

import argparse
import asyncio
import gc
import statistics
import tempfile
import time
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from golem.books.queries import By
from golem.hermes.messages import Question
from golem.history import DAY
from golem.queries import Answer, Status
from golem.state import GolemState, Position
from golem.state.parts import Identity, Performance
from golem.view import GolemView, Link, LinkStatus, Trading
from service.alerts.cache import AlertCache
from service.base.logs import configure_logging
from service.hermes.answering import respond
from service.hermes.gateway.service import Gateway
from service.hermes.visible_golems import VisibleGolems
from service.history.journal import Batch
from service.history.writing import write_history
from tests.support.books import fill, nav, open_shop

ASSETS = ("BTC", "ETH", "SOL", "ADA", "DOT")
QUESTIONS = (
    "total NAV",
    "who has the most cash?",
    "who is down?",
    "who holds SOL?",
    "exposure by asset",
    "who is losing money?",
    "what was my P&L yesterday?",
    "who made the most in the last 7 days?",
    "which asset lost the most?",
    "fees on ETH yesterday",
    "who has not traded today?",
    "last 5 trades",
    "what happened overnight?",
    "halt everything with NAV under 950",
    "what is the weather like?",
)


def view_of(key: int, rng: Random, now: float) -> GolemView:
    positions = tuple(
        Position(
            id=one, asset=f"{one}/USDT", side="long", size=Decimal(1), price=Decimal(100), pnl=Decimal(1)
        )
        for one in rng.sample(ASSETS, 3)
    )
    worth = rng.uniform(900, 1100)
    performance = Performance(
        at=now + 600, nav_amount=worth, nav_unit="USDT", cash=Decimal(round(worth) - 300), positions=positions
    )
    state = GolemState(identity=Identity(at=now, golem_id=f"g{key}"), performance=performance)
    state = msgspec.structs.replace(state, stream=msgspec.structs.replace(state.stream, heard_at=now))
    return GolemView(state=state, link=Link(status=LinkStatus.LIVE), trading=Trading.ACTIVE)


def past_of(key: int, rng: Random, now: float, days: int) -> Batch:
    trades = [
        fill(f"t{n}", now - (n + 0.5) * DAY / 4, rng.randint(-9, 9), life=f"g{key}", fee=Decimal("0.1"),
             asset=f"{rng.choice(ASSETS)}/USDT")
        for n in range(4 * days)
    ]  # fmt: skip
    navs = [nav(now - day * DAY, 1000, life=f"g{key}") for day in range(days, -1, -1)]
    return Batch(rows={("trades", one.id): one for one in trades}, navs=navs)


async def main(golems: int, days: int, clock: Callable[[], float]) -> None:
    async def source(*_: Any) -> Answer[Any]:
        return Answer(Status.UNSUPPORTED)

    with tempfile.TemporaryDirectory() as folder:
        async with open_shop(Path(folder)) as shop:
            core, rng, now = shop.core, Random(1), time.time()
            keys = [await shop.add(f"g{n}", golem_id=f"g{n + 1}") for n in range(golems)]
            async with core.database.write() as session:
                await write_history(session, {key: past_of(key, rng, now, days) for key in keys})
            views = {key: view_of(key, rng, now) for key in keys}
            visible = VisibleGolems(core, shop.ops, await AlertCache.load(core), views.get, source)
            gateway = Gateway(core)
            for by in (By.GOLEM, By.ASSET):  # a server closes the days in the background
                await shop.report(now, by=by)
            gc.collect()
            gc.freeze()
            gc.set_threshold(50_000)
            print(f"{'':42} first  later  (ms, {golems:,} Golems)")
            for text in QUESTIONS:
                times = []
                for _ in range(4):
                    began = clock()
                    [answer] = [one async for one in respond(visible, gateway, Question(text))]
                    times.append(1000 * (clock() - began))
                said = answer.findings[0].headline if answer.findings else answer.text or answer.reading
                print(f"{text:42}{times[0]:6.0f} {statistics.median(times[1:]):6.0f}  {said[-60:]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.hermes.speed", description=__doc__)
    parser.add_argument("--golems", type=int, default=1000)
    parser.add_argument("--days", type=int, default=5)
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    options = parser.parse_args()
    configure_logging("error")
    asyncio.run(main(options.golems, options.days, time.process_time if options.cpu else time.perf_counter))
