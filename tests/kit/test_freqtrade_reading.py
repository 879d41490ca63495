"""The bridge against scripted answers: more trades than a dry run makes, and a slow exit."""

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from yarl import URL

from bardo_kit import Golem
from bardo_kit.freqtrade import api, exits, recovery
from bardo_kit.freqtrade.config import BotConfig
from bardo_kit.freqtrade.errors import BridgeError
from tests.support.freqtrade.answers import order, remembered, trade


class History:
    """Closed trades, the latest first."""

    def __init__(self, count):
        self.trades, self.requests = [], 0
        self.close(count)

    def close(self, count):
        for number in range(len(self.trades), len(self.trades) + count):
            orders = [order(1_700_000_000, "buy", 1, 100), order(1_700_000_001, "sell", 1, 101)]
            self.trades.insert(0, trade(trade_id=number, orders=orders, is_open=False, close_profit_abs=1))

    async def ask(self, path, **_):
        self.requests += 1
        offset, limit = (int(URL(path).query[name]) for name in ("offset", "limit"))
        return {"trades": self.trades[offset : offset + limit], "total_trades": len(self.trades)}


class SlowExit:
    """Gives each state of the trade in turn, and then the last for ever."""

    def __init__(self, *states):
        self.states = [trade(has_open_orders=True), *states]

    async def ask(self, path, *_):
        if path == "forceexit":
            return {"result": "Created exit order for trade 1."}
        return self.states.pop(0) if len(self.states) > 1 else self.states[0]


def reader(history):
    golem, complaints = Golem("bot", folder=None), []
    return recovery.FillRecovery(history, golem, remembered(), complaints.append), golem, complaints


async def test_a_past_of_many_pages_is_read_whole_and_then_only_its_head():
    history = History(1100)
    fills, golem, complaints = reader(history)
    await fills.catch_up([])
    history.close(2)
    history.requests = 0

    await fills.catch_up([])

    assert all(golem.recorded_fill(f"{number}-1700000001") for number in range(1102))
    assert (history.requests, complaints) == (1, [])


@pytest.mark.limit("Bridge", "Closed trades")
async def test_past_the_limit_the_newest_trades_are_read_and_that_is_said(monkeypatch):
    assert recovery.MAX_TRADES == 100_000
    monkeypatch.setattr(recovery, "MAX_TRADES", 500)
    fills, golem, complaints = reader(History(600))

    await fills.catch_up([])

    assert golem.recorded_fill("599-1700000001") and not golem.recorded_fill("0-1700000001")
    assert complaints == ["Only the latest 505 of its 600 closed trades were read."]


@pytest.mark.limit("Bridge", "An answer")
@pytest.mark.parametrize(("size", "said"), [(1, "status 200, and no JSON"), (1 << 21, "is over 1 MB")])
async def test_a_web_page_or_a_huge_answer_is_an_error(monkeypatch, size, said):
    assert api.MAX_ANSWER_BYTES == 64 << 20
    monkeypatch.setattr(api, "MAX_ANSWER_BYTES", 1 << 20)

    async def page(_):
        return web.Response(text="<" * size)

    app = web.Application()
    app.router.add_get("/api/v1/status", page)
    async with TestServer(app, host="127.0.0.1") as server, aiohttp.ClientSession() as session:
        with pytest.raises(BridgeError, match=said):
            await api.Api(session, BotConfig("bot", "127.0.0.1", server.port, "u", "p")).ask("status")


async def test_an_exit_is_done_when_it_has_filled_and_not_when_it_is_ordered(monkeypatch):
    monkeypatch.setattr(exits, "LOOK_SECONDS", 0)
    closed = trade(is_open=False, close_rate=101, close_profit_abs=1)

    said = await exits.close_position(SlowExit(*[trade(has_open_orders=True)] * 9, closed), "1", "USDT")

    assert said == "Closed ETH/USDT at 101, realising 1 USDT over all its exits."


async def test_an_exit_whose_order_is_gone_fails(monkeypatch):
    monkeypatch.setattr(exits, "LOOK_SECONDS", 0)

    with pytest.raises(BridgeError, match="still open, and no exit order is"):
        await exits.close_position(SlowExit(trade(has_open_orders=False)), "1", "USDT")
