"""A real freqtrade, `bardo bridge` beside it and `bardo serve`, each in its own process, and a pager."""

import asyncio
import json
import time
from contextlib import AsyncExitStack, asynccontextmanager
from decimal import Decimal

import aiohttp
import pytest

from tests.support.alerts import receiving
from tests.support.drills import server
from tests.support.freqtrade.bot import FREQTRADE, Bot
from tests.support.freqtrade.exchange import Exchange
from tests.support.service import BARDO, bardo_environment

TOKEN = "a-token-for-the-bridge"
PATIENCE_SECONDS = 60


def need_freqtrade():
    if not FREQTRADE.exists():
        pytest.skip("freqtrade is not installed; `make test-freqtrade` installs it")


async def soon(ask, holds=bool):
    """The first answer of `ask()`, plain or async, for which `holds` is true."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        answer = ask()
        answer = await answer if asyncio.iscoroutine(answer) else answer
        if holds(answer):
            return answer
        assert time.monotonic() < deadline, f"It never came. The last answer: {answer}"
        await asyncio.sleep(0.2)


async def get(url, path):
    async with aiohttp.request("GET", f"{url}/api/v1/{path}", headers={"X-API-Key": TOKEN}) as answer:
        return await answer.json()


@asynccontextmanager
async def running_bot(folder, kind="spot", plan=None, **settings):
    need_freqtrade()
    settings = {"internals": {"process_throttle_secs": 2}} | settings
    with Exchange() as exchange, Bot(folder / kind, exchange, kind, **settings) as bot:
        bot.exchange = exchange
        await asyncio.to_thread(bot.plan(**plan or {}).start)
        yield bot


class BridgeProcess:
    """It keeps its port and its home through a restart."""

    def __init__(self, folder, *configs):
        self.home, self._log, self._token = folder / "bridge-home", folder / "bridge.log", folder / "token"
        self._token.write_text(TOKEN + "\n")
        self._configs, self._listen, self._process = configs, "127.0.0.1:0", None

    async def start(self):
        flags = ("--listen", self._listen, "--token-file", self._token, "--home", self.home, "--json")
        with self._log.open("a") as log:
            self._process = await asyncio.create_subprocess_exec(
                *(*BARDO, "bridge", "freqtrade", *self._configs, *flags),
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=bardo_environment(),
            )
        await self.announcement()
        self._listen = self.url.split("/")[2]

    async def announcement(self):
        said = await asyncio.wait_for(self._process.stdout.readline(), PATIENCE_SECONDS)
        assert b"golems" in said, said.decode() + self._log.read_text()
        self.golems = json.loads(said)["golems"]
        self.url = self.golems[0]["url"]

    async def kill(self):
        if self._process and self._process.returncode is None:
            self._process.kill()
            await self._process.wait()


class FreqtradeHarness:
    """ops owns the Golem `bot`, and is paged through a webhook."""

    def __init__(self, bot, bridge, service, ops, hook):
        self.bot, self.bridge, self.service, self.ops, self.hook = bot, bridge, service, ops, hook

    async def run(self, command, stdin=""):
        return await self.service.run(self.ops, command, stdin)

    async def ask(self, command):
        return json.loads((await self.run(f"{command} --json")).out)

    async def status(self):
        return (await self.ask("status bot"))["golems"][0]

    async def status_when(self, **wanted):
        return await soon(self.status, lambda status: wanted.items() <= status.items())

    async def halt(self):
        done = await self.run("halt bot --wait 40")
        assert done.status == 0 and "confirmed" in done.out, done

    async def passes(self, count=2):
        await asyncio.to_thread(self.bot.passes, count)

    def pages(self, event="opened"):
        """The topic and severity of each alert so far. News is no page."""
        return [
            (notification["topic"], notification["severity"])
            for notification in self.hook.notifications(event)
        ]

    async def page(self, topic, event="opened"):
        notifications = await soon(
            self.hook.notifications, lambda all: any(_is(one, topic, event) for one in all)
        )
        return next(one for one in notifications if _is(one, topic, event))

    async def books_agree(self):
        """With the bot quiet, our fills, profit, fees, positions and NAV are its own. Gives the trades."""
        bot = self.bot
        await self.passes()
        theirs = bot.closed() + bot.ask("status")
        orders = [(trade, order) for trade in theirs for order in trade["orders"] if order["filled"]]
        ours = await soon(lambda: self.ask("trades bot --last 5000"), lambda got: got["total"] >= len(orders))
        assert sorted(map(_our_fill, ours["trades"])) == sorted(_their_fill(*one) for one in orders)

        (sums,), profit = ours["sums"], bot.ask("profit")
        assert sums["paper"] and sums["unit"] == bot.ask("show_config")["stake_currency"]
        assert sum(bool(fill["closes"]) for fill in ours["trades"]) == profit["closed_trade_count"]
        realised = profit["profit_closed_coin"] + sum(t["realized_profit"] for t in theirs if t["is_open"])
        assert float(sums["realised"] or 0) == pytest.approx(realised, abs=2e-8)
        for trade in bot.closed():
            # Its fees, apart from ours: what the prices gave, less what freqtrade says that it made.
            paid = sum(o["cost"] * (1 if o["ft_order_side"] == "sell" else -1) for o in trade["orders"])
            fills = [fill for fill in ours["trades"] if fill["position_id"] == str(trade["trade_id"])]
            fees = sum(float(fill["fee"]) for fill in fills)
            assert fees == pytest.approx(paid - trade["profit_abs"], rel=1e-3)
        assert Decimal(sums["fees"]) == sum(Decimal(fill["fee"]) for fill in ours["trades"])

        await self.status_when(open_positions=len(bot.positions()))
        wallet = json.loads(bot.config.read_text())["dry_run_wallet"]

        async def nav_gap():
            return float((await self.status())["nav"]) - wallet - bot.ask("profit")["profit_all_coin"]

        await soon(nav_gap, lambda gap: abs(gap) < 1e-7)
        return ours["trades"]


def _is(notification, topic, event):
    return (notification.get("topic"), notification["event"]) == (topic, event)


def _our_fill(fill):
    figures = (float(fill["amount"]), fill["price"], round(fill["at"] * 1000))
    return (fill["position_id"], fill["asset"], fill["side"], *figures)


def _their_fill(trade, order):
    figures = (order["filled"], order["safe_price"], order["order_filled_timestamp"])
    return (str(trade["trade_id"]), trade["pair"], order["ft_order_side"], *figures)


@asynccontextmanager
async def watching(bot, folder, service=None):
    async with AsyncExitStack() as stack:
        bridge = BridgeProcess(folder, bot.config)
        stack.push_async_callback(bridge.kill)
        hook = await stack.enter_async_context(receiving())
        await bridge.start()
        service = await stack.enter_async_context(service or server(folder))
        team = FreqtradeHarness(bot, bridge, service, await service.add_user("ops"), hook)
        for command, secret in (
            ("alert connect hook webhook", f"{hook.url}/hook"),
            (f"golem add bot {bridge.url} --token-file -", TOKEN),
        ):
            done = await team.run(command, secret)
            assert done.status == 0, done
        await team.status_when(link="live")
        yield team
