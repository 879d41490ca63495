"""What Bardo says of a real freqtrade is what freqtrade says."""

import asyncio
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.freqtrade.bot import EXCHANGE_SECRET, PASSWORD
from tests.support.freqtrade.harness import BridgeProcess, get, running_bot, soon, watching

CHURN = {"hold_seconds": 3, "scale": True}


def their_position(trade):
    names = ("amount", "open_rate", "current_rate", "profit_abs", "profit_ratio", "leverage", "stop_loss_abs")
    words = (trade["pair"], "short" if trade["is_short"] else "long", trade["enter_tag"])
    return (*words, *(trade[name] for name in names), trade["liquidation_price"] or 0)


def our_position(position):
    names = (
        "size",
        "entry_price",
        "price",
        "pnl",
        "pnl_ratio",
        "leverage",
        "stop_price",
        "liquidation_price",
    )
    return (position["asset"], position["side"], position["tag"], *(float(position.get(n, 0)) for n in names))


@pytest.mark.parametrize("kind", ["spot", "futures", "btc"])
async def test_trades_profit_fees_and_positions_equal_freqtrades_own(tmp_path, kind):
    async with running_bot(tmp_path, kind, CHURN) as bot:
        past = len(await soon(bot.closed))
        async with watching(bot, tmp_path) as team:
            await soon(bot.closed, lambda closed: len(closed) >= past + 4)
            bot.plan(hold_seconds=None)
            full = len(json.loads(bot.config.read_text())["exchange"]["pair_whitelist"])
            await soon(bot.positions, lambda held: sum(len(trade["orders"]) == 3 for trade in held) == full)

            trades = await team.books_agree()

            async def both_lists():
                ours = (await get(team.bridge.url, "state"))["performance"]["positions"]
                return sorted(map(our_position, ours)), sorted(map(their_position, bot.positions()))

            await soon(both_lists, lambda lists: lists[0] == lists[1])

            async def both_nets():
                (line,) = (await team.ask("positions"))["exposure"][0]["totals"]
                signed = (
                    (-1 if one["is_short"] else 1) * one["amount"] * one["current_rate"]
                    for one in bot.positions()
                )
                return float(line["net"]), sum(signed)

            await soon(both_nets, lambda nets: nets[0] == pytest.approx(nets[1], rel=1e-9))
            assert (await team.ask("timeline"))["golems"][0]["counts"]["trade"] == len(trades)
            assert {trade["reason"] for trade in trades} >= {"add", "trim", "time_up", "breakout"}
            assert any(trade["position_side"] == "short" for trade in trades) == (kind == "futures")
            assert team.pages() == []


async def test_the_report_by_day_equals_its_daily(tmp_path):
    async with running_bot(tmp_path, "spot", CHURN) as bot:
        await soon(bot.closed, lambda closed: len(closed) >= 3)
        bot.plan(enter=False)
        await soon(bot.positions, lambda held: not held)
        # Its first two trades move to either side of a midnight, some days back.
        await asyncio.to_thread(bot.kill_between_passes)
        midnight = datetime.now(UTC).replace(
            hour=0, minute=0, second=0, microsecond=0, tzinfo=None
        ) - timedelta(2)
        with closing(sqlite3.connect(bot.folder / "trades.sqlite")) as database, database:
            for trade, at in ((1, midnight - timedelta(seconds=1)), (2, midnight + timedelta(seconds=1))):
                moved = {"at": f"{at:%F %T.%f}", "id": trade}
                database.execute("UPDATE trades SET open_date = :at, close_date = :at WHERE id = :id", moved)
                database.execute(
                    "UPDATE orders SET order_date = :at, order_filled_date = :at WHERE ft_trade_id = :id",
                    moved,
                )
        await asyncio.to_thread(bot.start)
        async with watching(bot, tmp_path) as team:
            past = len(bot.closed())
            bot.plan(enter=True)
            await soon(bot.closed, lambda closed: len(closed) >= past + 2)
            bot.plan(enter=False)
            await soon(bot.positions, lambda held: not held)
            await team.books_agree()

            async def report():
                return await team.ask("report --by day --zone UTC")

            daily = {
                day["date"]: day["abs_profit"]
                for day in bot.ask("daily?timescale=7")["data"]
                if day["trade_count"]
            }
            ours = {
                row["key"]: float(row["realised"])
                for row in (await report())["rows"]
                if row["wins"] + row["losses"]
            }
            assert len(daily) >= 3 and ours == pytest.approx(daily, abs=1e-8)
            await soon(report, lambda found: abs(float(found["totals"][0]["unexplained"])) < 1e-6)


async def test_candles_logs_and_locks_are_served_and_no_secret_is_kept_or_sent(tmp_path):
    async with running_bot(tmp_path, "futures", {"enter": False}) as bot:
        # freqtrade logs this part of its config whole.
        settings = json.loads(bot.config.read_text())
        settings["exchange"]["ccxt_config"]["options"]["brokerSecret"] = EXCHANGE_SECRET
        bot.config.write_text(json.dumps(settings))
        bot.kill()
        await asyncio.to_thread(bot.start)
        bot.ask(
            "locks", "POST", [{"pair": "SOL/USDT:USDT", "until": "2100-01-01T00:00:00Z", "reason": "news"}]
        )
        bridge = BridgeProcess(tmp_path, bot.config)
        try:
            await bridge.start()
            await soon(lambda: "token=" in bot.log())
            chart = await get(bridge.url, "x/1/candles?asset=ETH/USDT:USDT&limit=100")
            locks = await get(bridge.url, "x/1/locks")
            lines, cursor = [], 0
            while cursor is not None:
                page = await get(bridge.url, f"x/1/logs?cursor={cursor}")
                lines, cursor = lines + page["items"], page["cursor"]
        finally:
            await bridge.kill()

        assert (chart["seconds"], len(chart["candles"])) == (60, 100)
        first = chart["candles"][0]
        assert first["open"] == pytest.approx(bot.exchange.price("ETHUSDT", first["at"] / 1000))
        assert locks["items"] == [{"asset": "SOL/USDT:USDT", "until": 4102444860000, "reason": "news"}]
        assert EXCHANGE_SECRET in str(bot.ask("logs")), "freqtrade no longer logs it, so this proves nothing"
        said = json.dumps(lines)
        assert "brokerSecret" in said and "token=ey" not in said
        kept = "".join(file.read_text() for file in bridge.home.rglob("*") if file.is_file())
        assert not [secret for secret in (EXCHANGE_SECRET, PASSWORD) if secret in said + kept]


async def test_an_exchange_that_is_down_freezes_the_prices_and_a_hung_loop_stops_the_ticks(tmp_path):
    async with running_bot(tmp_path) as bot, watching(bot, tmp_path) as team:
        await team.status_when(open_positions=3, prices_frozen=False)

        bot.exchange.down = True
        await team.status_when(prices_frozen=True)
        bot.exchange.down = False
        await team.status_when(prices_frozen=False)

        bot.plan(frozen=True)
        assert (await team.page("silence"))["severity"] == "critical"
        done = await team.run("halt bot --wait 5")
        assert "not confirmed" in done.out and bot.ask("show_config")["state"] == "paused"

        bot.plan(frozen=False)
        await team.status_when(trading="halted")
        await team.page("silence", "recovered")
