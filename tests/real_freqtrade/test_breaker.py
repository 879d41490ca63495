"""The breaker's drill on a real freqtrade."""

from tests.support.browser import chromium
from tests.support.freqtrade.harness import running_bot, soon, watching
from tests.support.phone import acknowledge_in_two_taps, signed_in_phone
from tests.support.web import WebService


async def test_a_crash_trips_it_the_bot_opens_nothing_more_and_two_taps_answer_the_page(tmp_path):
    service = WebService.public(tmp_path, allow_golem_net="127.0.0.1/32")
    async with running_bot(tmp_path) as bot, watching(bot, tmp_path, service) as team:
        await team.status_when(open_positions=3, trading="active")
        assert (await team.ask("breaker add bot loss 10"))["distances"][0]["status"] == "armed"

        async def loss_gap():
            [distance] = (await team.ask("breaker list"))["breakers"][0]["distances"]
            return float(distance["figure"]) + bot.ask("profit")["profit_all_coin"]

        before = await loss_gap()  # what it lost before Bardo first heard it
        bot.exchange.move(0.8)

        page = await team.page("breaker")
        assert page["severity"] == "critical" and "day's loss over 10.00 USDT" in page["title"]
        assert "withdrawn" not in page["detail"]
        await team.status_when(open_positions=0, trading="halted")  # its stop-losses still work
        for lock in bot.ask("locks")["locks"]:  # or these, and not the halt, would hold its entries back
            bot.ask(f"locks/{lock['id']}", "DELETE")
        await team.passes()
        assert bot.ask("show_config")["state"] == "paused" and bot.ask("status") == []

        await soon(loss_gap, lambda gap: abs(gap - before) < 1)
        async with chromium() as browser, signed_in_phone(browser, await service.link(team.ops)) as phone:
            assert "day's loss" in await acknowledge_in_two_taps(phone, page["link"])
        assert team.pages() == [("breaker", "critical")]
        assert [one["acknowledged_by"] for one in (await team.ask("alert list"))["alerts"]] == ["ops"]
