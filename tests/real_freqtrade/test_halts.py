"""Halts, stops, restarts and kills of a real freqtrade: each gives the right page, and no fill is lost."""

import asyncio
import time

from tests.support.freqtrade.harness import running_bot, soon, watching

ENTRY_GRACE_SECONDS = 15  # after a halt, in which even an entry pages nobody


def state(bot):
    return bot.ask("show_config")["state"]


async def test_a_halted_bots_stops_fire_in_a_crash_and_nobody_is_paged(tmp_path):
    async with running_bot(tmp_path) as bot, watching(bot, tmp_path) as team:
        await team.status_when(open_positions=3, trading="active")
        await team.halt()
        halted_at = time.time()
        assert state(bot) == "paused"
        await soon(lambda: bot.ask("health")["last_process_ts"] > halted_at + ENTRY_GRACE_SECONDS)

        bot.exchange.move(0.8)
        await team.status_when(open_positions=0, trading="halted")

        trades = await team.books_agree()
        assert [trade["reason"] for trade in trades if trade["closes"]] == ["stop_loss"] * 3
        assert len(trades) == 6 and team.pages() == []
        assert (await team.run("resume bot --wait 20")).status == 0
        await team.status_when(open_positions=3, trading="active")
        assert team.pages() == []


async def test_a_halt_cancels_resting_entries_before_it_is_confirmed(tmp_path):
    async with (
        running_bot(tmp_path, "futures", {"rest_entries": True}) as bot,
        watching(bot, tmp_path) as team,
    ):
        await soon(lambda: len(bot.ask("status")) == 3)
        await team.status_when(open_positions=0, nav=1000)

        await team.halt()

        assert bot.ask("status") == []
        bot.exchange.move(0.9)  # they would have filled
        await team.passes()
        assert bot.ask("status") == [] and (await team.ask("trades bot"))["total"] == 0


async def test_a_bot_stopped_with_open_trades_pages_and_a_halt_does_not_start_it(tmp_path):
    async with running_bot(tmp_path) as bot, watching(bot, tmp_path) as team:
        await team.status_when(open_positions=3)

        bot.ask("stop", "POST")
        page = await team.page("stopped")
        assert page["severity"] == "critical" and "3 open positions" in page["title"]

        await team.run("halt bot --wait 5")
        await team.bridge.kill()
        await team.bridge.start()
        await team.status_when(link="live", trading="stopped", open_positions=3)
        assert state(bot) == "stopped"

        bot.ask("start", "POST")  # the halt has waited for this
        await team.status_when(trading="halted")
        await team.page("stopped", "recovered")
        assert state(bot) == "paused"
        assert team.pages() == [("stopped", "critical")]
        await team.books_agree()


async def test_a_restart_under_a_halt_is_critical_and_a_start_by_hand_is_a_warning(tmp_path):
    async with running_bot(tmp_path) as bot, watching(bot, tmp_path) as team:
        await team.status_when(open_positions=3)
        await team.halt()
        bot.ask("start", "POST")
        assert (await team.page("halt"))["severity"] == "warning"
        await team.halt()
        await team.page("halt", "recovered")

        for restart in (lambda: bot.ask("reload_config", "POST"), lambda: (bot.kill(), bot.start())):
            team.hook.requests.clear()
            await asyncio.to_thread(restart)
            await team.status_when(trading="active")
            await soon(lambda: ("halt", "critical") in team.pages())
            assert not {"stopped", "halted-trade"} & {topic for topic, _ in team.pages()}
            await team.halt()
            await team.page("halt", "recovered")
        await team.books_agree()


async def test_a_killed_bot_pages_and_takes_the_halt_that_waited_for_it(tmp_path):
    async with running_bot(tmp_path, plan={"hold_seconds": 3}) as bot, watching(bot, tmp_path) as team:
        await soon(bot.closed)

        await asyncio.to_thread(bot.kill_between_passes)
        assert (await team.page("silence"))["severity"] == "critical"
        assert team.pages() == [("silence", "critical")]
        assert "not confirmed" in (await team.run("halt bot --wait 2")).out

        await asyncio.to_thread(bot.start)
        await team.page("silence", "recovered")
        await team.status_when(trading="halted", open_positions=0)
        await team.books_agree()


async def test_a_killed_bridge_pages_and_recovers_each_fill_that_it_missed_once(tmp_path):
    plan = {"hold_seconds": 3, "scale": True}
    async with running_bot(tmp_path, "futures", plan) as bot, watching(bot, tmp_path) as team:
        await soon(bot.closed)

        await team.bridge.kill()
        before = len(bot.closed())
        assert (await team.page("link"))["severity"] == "critical"
        await soon(bot.closed, lambda closed: len(closed) > before + 6)  # more than its first page

        await team.bridge.start()
        await team.page("link", "recovered")
        await team.halt()
        await team.status_when(open_positions=0)
        await team.books_agree()
        assert team.pages() == [("link", "critical")]
