"""Alerts about an agent on the real kit: it has a unit of its own, and no vitality or credit."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from bardo_kit import Golem
from golem import freshness
from golem.view import LinkStatus, Trading
from service.accounts.golems import add_golem
from service.base.settings import load_settings
from service.runtime import open_runtime
from tests.support.accounts import new_user
from tests.support.alerts import AlertHarness, pass_time, receiving
from tests.support.pool import QUICK
from tests.support.waiting import until

HELD = {"id": "7", "asset": "ETH/BTC", "size": "2", "value": "0.06", "pnl": "-0.0004"}


@asynccontextmanager
async def watching(home, every=60):
    agent = Golem("walker", every=every, folder=None, unit="BTC", paper=True)
    agent.tick(nav="0.5", cash="0.44", positions=[HELD])
    settings = load_settings(home, environ={}, allow_golem_net="127.0.0.1/32")
    try:
        async with receiving() as hook, open_runtime(settings, QUICK) as runtime:
            ops = await new_user(runtime.core, "ops")
            await hook.connect(runtime, ops, "--events all")
            await add_golem(runtime.core, ops, "walker", agent.serve("127.0.0.1:0").url)
            await until(lambda: runtime.pool.view(1).link.extended and runtime.pool.view(1).state.tick)
            yield AlertHarness(runtime, ops, agent), hook
    finally:
        await asyncio.to_thread(agent.close)


@pytest.mark.parametrize("halted", [False, True])
async def test_an_agent_that_freezes_is_silent_though_its_socket_lives(tmp_path, monkeypatch, halted):
    async with watching(tmp_path, every=0.2) as (bardo, hook):
        if halted:
            await bardo.run("halt walker --wait 0")
            assert bardo.golem.halted
            bardo.golem.tick(nav="0.5", positions=[HELD])
            await until(lambda: bardo.runtime.pool.view(1).trading is Trading.HALTED)
        monkeypatch.setattr(freshness, "SLACK_SECONDS", 0)

        [notification] = await until(hook.notifications)

        assert bardo.runtime.pool.view(1).link.status is LinkStatus.STALE
        assert (notification["title"], notification["severity"]) == (
            "walker (paper) has gone silent",
            "critical",
        )
        assert (notification["paper"], notification["simulated"]) == (True, False)


async def test_an_agent_whose_process_ends_is_unreachable(tmp_path):
    async with watching(tmp_path) as (bardo, hook):
        await asyncio.to_thread(bardo.golem.close)
        await until(lambda: bardo.runtime.pool.view(1).link.reason)
        await pass_time(bardo.alert_service, 25)

        assert [one["title"] for one in await until(hook.notifications)] == [
            "walker (paper) can't be reached"
        ]


async def test_a_liquidated_fill_is_critical_and_another_is_news(tmp_path):
    async with watching(tmp_path) as (bardo, hook):
        fill = {"asset": "ETH/BTC", "side": "sell", "amount": "1", "price": "0.03", "effect": "reduces"}
        bardo.golem.trade(id="f-1", liquidated=True, pnl="-0.00123", **fill)
        bardo.golem.trade(id="f-2", **fill)
        await until(lambda: len(hook.notifications()) == 2)

        liquidation, trade = hook.notifications()
        assert (liquidation["topic"], liquidation["severity"]) == ("liquidation", "critical")
        assert "-0.00123000 BTC" in liquidation["detail"]
        assert (trade["title"], trade["severity"]) == ("walker (paper) traded", "info")


async def test_thresholds_are_in_its_own_unit(tmp_path):
    async with watching(tmp_path) as (bardo, hook):
        for rule in ("nav below 0.4995", "profit below -0.0005 --position 7", "cash below 0.1"):
            assert "BTC" in (await bardo.run(f"alert set walker {rule}")).stdout
        await pass_time(bardo.alert_service, 60)
        assert not bardo.open

        bardo.golem.tick(nav="0.4991", cash="0.44", positions=[HELD | {"pnl": "-0.0013"}])
        await until(lambda: len(hook.notifications()) == 2)

        assert [(one["title"], one["detail"]) for one in hook.notifications()] == [
            ("walker (paper) has NAV below 0.4995 BTC", "it is at 0.4991 BTC"),
            ("walker (paper) has profit of ETH/BTC below -0.00050000 BTC", "it is at -0.00130000 BTC"),
        ]


@pytest.mark.parametrize("rule", ["runway below 5", "vitality below 50", "health below 1 --position 7"])
async def test_a_threshold_on_what_it_can_never_have_is_refused(tmp_path, rule):
    async with watching(tmp_path) as (bardo, _):
        refused = await bardo.run(f"alert set walker {rule}")

    assert (refused.code, "Choose nav or cash" in refused.stderr) == (2, True)


async def test_its_summary_says_paper_and_its_unit_and_a_quiet_day_has_no_alert(tmp_path):
    async with watching(tmp_path) as (bardo, hook):
        await pass_time(bardo.alert_service, 200)
        hour = bardo.runtime.core.settings.summary_hour

        [summary] = await bardo.alert_service._daily_jobs.run_if_due(hour * 3600)

        assert summary.detail == "Paper: 1 of 1 reporting; NAV 0.5 BTC across 1. 0 open alerts."
        assert {one["topic"] for one in hook.notifications()} <= {"summary"}
