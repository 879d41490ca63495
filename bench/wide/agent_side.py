"""What runs beside an agent: the kit's calls, and the freqtrade bridge against a stand-in bot."""

import json
import statistics
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
from aiohttp import web

from bardo_kit import Golem
from bardo_kit.freqtrade.api import Api
from bardo_kit.freqtrade.bridge import Bridge
from bardo_kit.freqtrade.config import BotConfig
from bardo_kit.freqtrade.memory import Memory
from bench.kit import microseconds
from bench.wide.inputs import Size, fills, positions
from bench.wide.results import FLAT, TENFOLD, TRIES, Results, Sample
from tests.support.freqtrade.answers import order, remembered, trade
from tests.support.loopback import http_server

CALLS = 100  # whose median is one try
KIT = ("kit add_past", "kit trade", "kit tick", "kit halted", "kit restart", "kit snapshot", "kit fills page")
BRIDGE = ("bridge first read", "bridge poll")


async def time_all(size: Size, seed: int, results: Results) -> None:
    for names, time_once in ((KIT, _kit), (BRIDGE, _bridge)):
        for _ in range(TRIES if any(map(results.wants, names)) else 0):
            with TemporaryDirectory() as folder:
                await time_once(size, Random(seed), Path(folder), results)


async def _kit(size: Size, chance: Random, folder: Path, results: Results) -> None:
    def time_call(name: str, job: int, call: Callable[[], object], count: int = CALLS) -> None:
        seconds = statistics.median(microseconds(call, count)) / 1e6
        results.add(name, job, Sample(seconds, seconds))

    golem, past, held = Golem("walker", folder=folder), fills(chance, size), positions(chance, size)
    url = golem.serve("127.0.0.1:0").url
    time_call("kit add_past", TENFOLD, lambda: golem.add_past(past), 1)
    time_call("kit trade", FLAT, lambda: golem.trade(asset="ETH", side="buy", amount="0.1", price=3000.0))
    time_call("kit tick", TENFOLD, lambda: golem.tick(nav=1204.5, cash=900, positions=held))
    time_call("kit halted", FLAT, lambda: golem.halted)
    async with aiohttp.ClientSession(url, raise_for_status=True) as client:

        async def read(path: str) -> bytes:
            return await (await client.get(path)).read()

        await results.time("kit snapshot", TENFOLD, read("/api/v1/state"))
        await results.time("kit fills page", FLAT, read("/api/v1/x/1/fills?limit=100"))
    golem.close()
    time_call("kit restart", TENFOLD, lambda: Golem("walker", folder=folder).close(), 1)


class StandInBot:
    """Answers what the bridge polls as freqtrade does, with a pass of its loop before each poll."""

    def __init__(self, size: Size, chance: Random) -> None:
        made = [_trade(number, fill) for number, fill in enumerate(fills(chance, size)[::2])]
        self._open = [one | {"is_open": True, "orders": one["orders"][:1]} for one in made[: size.positions]]
        self._closed = made[: size.positions - 1 : -1]

    async def answer(self, request: web.Request) -> web.Response:
        offset, limit = (int(request.query.get(name, 0)) for name in ("offset", "limit"))
        now = datetime.now(UTC).isoformat()
        answers = {
            "show_config": {"state": "running", "dry_run": True, "stake_currency": "USDT"},
            "health": {"bot_start": "monday", "bot_startup": "monday", "last_process": now},
            "balance": {"currencies": [{"currency": "USDT", "free": 5000}]},
            "logs": {"logs": []},
            "status": self._open,
            "trades": {"trades": self._closed[offset : offset + limit], "total_trades": len(self._closed)},
        }
        return web.json_response(text=json.dumps(answers[request.path.rpartition("/")[2]], default=float))


def _trade(number: int, fill: dict[str, Any]) -> Any:
    at, amount, price = int(fill["at"]), Decimal(fill["amount"]), fill["price"]
    orders = [order(at - 30, "buy", amount, price), order(at, "sell", amount, price)]
    details = {"pair": fill["asset"], "amount": amount, "fee_open_currency": "USDT", "is_open": False}
    return trade(trade_id=number, orders=orders, close_profit_abs=Decimal(fill.get("pnl", 0)), **details)


async def _bridge(size: Size, chance: Random, folder: Path, results: Results) -> None:
    async with http_server(StandInBot(size, chance).answer) as url, aiohttp.ClientSession() as session:
        config = BotConfig("bot", "127.0.0.1", int(url.rpartition(":")[2]), "user", "password")
        bridge = Bridge(config, Api(session, config), Memory(folder, remembered()))
        for name in BRIDGE:
            await results.time(name, TENFOLD, bridge._look())
        assert not bridge._complaints, bridge._complaints
        bridge.golem.close()
