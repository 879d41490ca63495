"""What a person types at a real freqtrade: `bardo open`, `bardo probe`, a bridge of several bots, an exit."""

import asyncio
import re

from tests.support.clients import run_program
from tests.support.freqtrade.harness import BridgeProcess, get, running_bot, soon, watching
from tests.support.service import BARDO, bardo_environment
from tests.support.viewer import ProgramViewer


async def test_open_shows_a_bot_with_its_past_and_probe_points_to_the_bridge(tmp_path):
    async with running_bot(tmp_path, plan={"hold_seconds": 1}) as bot:
        await soon(bot.closed)
        bot.plan(hold_seconds=None)
        await asyncio.to_thread(bot.passes)
        await soon(bot.positions, lambda held: len(held) == 3)
        command = (*BARDO, "open", "--freqtrade", bot.config, "--home", tmp_path / "home")
        viewer = await ProgramViewer.open(command, env=bardo_environment(LANG="C.UTF-8"))
        try:
            for shown in ("PAPER", "TRADING", "SOL/USDT", "time_up", re.compile(r"\d\.\d\d USDT")):
                await viewer.wait_for(shown)
            assert "UNKNOWN" not in viewer.text
            viewer.press("ctrl+q")
            assert await viewer.exit_status() == 0
        finally:
            await viewer.close()

        command = (*BARDO, "probe", f"http://127.0.0.1:{bot.port}", "--home", tmp_path / "home")
        assert "bardo bridge freqtrade" in (await run_program(*command, env=bardo_environment())).out


async def test_one_bridge_serves_several_bots_and_one_that_dies_holds_up_no_other(tmp_path):
    async with running_bot(tmp_path, "spot") as spot, running_bot(tmp_path, "btc") as btc:
        bridge = BridgeProcess(tmp_path, spot.config, btc.config)
        try:
            await bridge.start()
            urls = {golem["name"]: golem["url"] for golem in bridge.golems}
            assert [url.split("/", 3)[3] for url in urls.values()] == ["g/spot", "g/btc"]

            spot.kill()
            btc.exchange.move(0.8)

            await soon(lambda: get(urls["btc"], "x/1/fills"), lambda page: "stop_loss" in str(page))
            assert "/BTC" not in str(await get(urls["spot"], "x/1/fills"))
        finally:
            await bridge.kill()


async def test_an_exit_closes_one_position_at_market_and_a_refusal_says_why(tmp_path):
    async with running_bot(tmp_path, "futures") as bot, watching(bot, tmp_path) as team:
        await team.status_when(open_positions=3)
        bot.plan(enter=False, rest_exits=True)  # so a limit order would never fill
        await team.passes()
        first, second = (trade["trade_id"] for trade in bot.positions() if not trade["is_short"])

        assert (await team.run("exit bot all")).status != 0 and len(bot.positions()) == 3
        done = await team.run(f"exit bot {second} --wait 40")
        assert done.status == 0 and "realising" in done.out, done
        assert not bot.ask(f"trade/{second}")["is_open"]
        assert "force_exit" in {trade["reason"] for trade in await team.books_agree()}

        bot.ask("stop", "POST")
        await team.status_when(trading="stopped")
        refused = await team.run(f"exit bot {first} --wait 20")
        assert refused.status == 1 and "not running" in refused.out + refused.err, refused
