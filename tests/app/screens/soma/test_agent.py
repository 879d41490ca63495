"""The screens of an agent that only trades, fed by the real kit."""

import re
import time
from contextlib import asynccontextmanager

import pytest

from app.screens import feeds, registry
from app.spectre.animator import SpectreAnimator
from bardo_kit import Golem
from golem.extension.catalog import RESOURCES
from golem.state import GolemState
from scripts.agent_harness import add_agent, harness_with_agent
from scripts.harness import open_harness
from simulator.trader import Trader
from tests.support.crawl import Crawl
from tests.support.harness import simulated_harness
from tests.support.scripted import keeping, scripted
from tests.support.waiting import until

SHORT = {
    "id": "17",
    "asset": "ETH/USDT:USDT",
    "side": "short",
    "size": "0.099",
    "entry_price": "3012.5",
    "price": "3040.25",
    "value": "96.66",
    "pnl": "-2.75",
    "pnl_ratio": -0.0276,
    "leverage": 3,
    "stop_price": "3112.92",
    "liquidation_price": "3990.1",
    "tag": "overbought",
}


def candles(asset, limit):
    now = time.time() // 60 * 60
    return [
        {"at": now - 60 * back, "open": 3000 + back, "high": 3060, "low": 2990, "close": 3040 - back}
        for back in range(30, -1, -1)
    ]


@asynccontextmanager
async def short_seller(**options):
    golem = Golem("walker", every=60, folder=None, unit="USDT", paper=True, **options)
    opened = time.time() - 630
    fill = {"id": "f1", "at": opened, "asset": SHORT["asset"], "side": "sell", "amount": "0.099"}
    golem.add_past([fill | {"price": "3012.5", "effect": "opens", "position_id": "17"}])
    golem.tick(nav="997.25", cash="900.59", positions=[SHORT | {"opened_at": opened}])
    async with harness_with_agent(golem) as harness:
        yield harness, golem


@pytest.mark.parametrize("size", [(44, 30), (80, 24), (120, 40)])
async def test_the_overview_leads_with_nav_positions_and_trades_and_nothing_unknown(size):
    async with short_seller() as (harness, _):
        text = await (await harness.visit(None, size)).wait_for("SELL")

    assert "997.25 USDT" in text and "-2.76%" in text and "PAPER" in text and "TRADING" in text
    assert not re.search(r"UNKNOWN|doesn't report|—|\$|MIND|WORLD|FATE", text), text


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
async def test_the_portfolio_has_every_figure_of_a_position_its_cash_and_its_locks(size):
    async with short_seller(locks=lambda: [{"asset": "SOL/USDT", "reason": "cooldown"}]) as (harness, _):
        text = (await harness.visit("soma.portfolio", size)).text

    figures = "SHORT 3×|0.099|3,012.50|3,040.25|-2.75|-2.76%|3,112.92|3,990.10|10m|overbought|900.59|SOL/USDT"
    assert [figure for figure in figures.split("|") if figure not in text] == [], text


@pytest.mark.parametrize("screen", ["hearth.overview", "soma.portfolio"])
async def test_an_agent_that_lists_no_positions_has_no_pane_for_them(screen):
    golem = Golem("walker", every=60, folder=None)
    golem.tick(nav=1204.5, cash=900)
    async with harness_with_agent(golem) as harness:
        text = (await harness.visit(screen)).text

    assert "$1,204.50" in text and "POSITIONS" not in text and "doesn't report" not in text


async def test_bitcoin_amounts_keep_their_figures():
    golem = Golem("walker", every=60, folder=None, unit="BTC")
    held = {"asset": "ETH/BTC", "size": "0.2", "price": "0.046875", "value": "0.009375", "pnl": "-0.00000123"}
    golem.tick(nav="0.0999877", cash="0.0906127", positions=[held])
    async with harness_with_agent(golem) as harness:
        text = (await harness.visit("soma.portfolio", (80, 24))).text

    assert "0.0999877 BTC" in text and "-0.00000123" in text and "0.046875" in text
    assert "PAPER" not in text and "STOP" not in text


async def test_a_position_opens_on_candles_with_its_entry_and_stop():
    async with short_seller(candles=candles) as (harness, _):
        visit = await harness.visit("soma.portfolio")
        await visit.press("enter", "enter")
        await visit.wait_for("stop +2.4%")
        await until(lambda: any("▼" in line and "entry 3,012.50" in line for line in visit.lines), 5)

        assert "stop 3,112.92" in visit.text and "entry 3,012.50" in visit.text
        assert "↑ liq. 3,990.10" in visit.text


async def test_without_candles_a_position_opens_on_its_figures():
    async with short_seller() as (harness, _):
        text = await (await harness.visit("soma.portfolio")).press("enter", "enter")

    assert "3,112.92, +2.39% from here" in text and "short ETH/USDT:USDT at 3×" in text


async def test_a_forced_exit_names_the_position_and_reaches_the_agent():
    closed = []
    async with short_seller(on_close=closed.append) as (harness, _):
        visit = await harness.visit("soma.portfolio")
        assert "short ETH/USDT:USDT, now at -2.75 USDT" in await visit.press("enter", "e")
        await visit.press("y")
        await until(lambda: closed == ["17"])


async def test_its_log_is_on_the_overview_and_the_status_screen():
    line = {"at": time.time(), "level": "error", "text": "exchange is down"}
    async with short_seller(logs=lambda: [line]) as (harness, _):
        for screen, size in (("hearth.overview", (160, 40)), ("hearth.status", (80, 24))):
            assert "error exchange is down" in (await harness.visit(screen, size)).text


async def test_tab_passes_over_what_it_cannot_feed_and_the_palette_says_why():
    async with short_seller() as (harness, _):
        visit = await harness.visit()
        assert "⌈ SOMA ⌋" in await visit.press("tab") and "Custody" not in visit.text
        assert "⌈ COMMAND ⌋" in await visit.press("tab") and "Dissolve" not in visit.text
        await visit.press("escape")

        assert "Left out: it doesn't report dreams" in await visit.type(":mind dreams")
        assert "So Dreams is left out" in await visit.press("enter")
        assert "MIND" not in await visit.press("tab")


async def test_its_first_prediction_brings_the_oracle_and_keeps_what_is_being_typed():
    async with short_seller() as (harness, golem):
        visit = await harness.visit("command.steer")
        await visit.type("half a thou")
        golem.predict(domain="price", confidence=0.7)

        assert "half a thou" in await visit.wait_for("FATE")


async def test_a_minimal_plain_golem_has_only_the_screens_for_what_it_sent():
    async with open_harness() as harness, scripted(keeping(nav_usdc=100)) as plain:
        await add_agent(harness, "plain", plain.url)
        text = (await harness.visit()).text

    assert "100.00 USDC" in text and not re.search("UNKNOWN|MIND|WORLD|FATE|Signals", text)


@pytest.mark.parametrize("plain", [False, True])
async def test_a_golem_with_an_inner_life_keeps_every_screen(plain):
    async with simulated_harness(plain=plain) as (harness, _):
        assert not (await harness.visit()).shell.workspace.navigator.profile.left_out


def test_every_feed_names_real_screens_resources_and_parts():
    routes = {resource.route for resource in RESOURCES}
    for name, feed in feeds.FEEDS.items():
        assert name in registry.SCREENS and set(feed.resources.split()) <= routes
        assert set(feed.heard.split()) <= set(GolemState.__struct_fields__)


async def test_a_stopped_agent_and_frozen_prices_are_said_on_every_screen():
    async with short_seller(bridged=True) as (harness, golem):
        visit = await harness.visit("soma.portfolio", (80, 24))
        golem.tick(nav=997, positions=[SHORT], prices_frozen_since=time.time() - 400)
        assert re.search(r"6m \d+s ago", await visit.wait_for("PRICES FROZEN"))

        golem.report_trading("stopped")
        assert "3,112.92 OFF" in await visit.wait_for("STOPPED  Nothing guards 1 position.")
        assert "Nothing guards" in await visit.press("2")


async def test_its_spectre_beats_for_a_tick_and_rests_between():
    async with short_seller() as (harness, golem):
        key, animator, now = harness.keys["walker"], SpectreAnimator(), time.time()

        def phases(seconds):
            nonlocal now
            seen = set()
            for _ in range(seconds * 10):
                now += 0.1
                animator.watch(key, harness.view(), now)
                animator.step(now)
                seen.add(animator.beat(key))
            return seen

        assert phases(5) == {0}
        golem.tick(nav=1)
        await until(lambda: harness.view().state.tick == 2)
        assert len(phases(5)) > 20 and phases(5) == {0}


@pytest.mark.parametrize("size", [(40, 20), (80, 24), (200, 60)])
async def test_keys_reach_every_pane_and_modal_of_an_agent(size):
    def is_whole(visit):
        assert not re.search(r"\bNone\b(?! [a-z]|\.)|\bnan\b|UNKNOWN|Decimal", visit.text), visit.text

    async with harness_with_agent(Trader(minutes=120).golem) as harness:
        await Crawl(await harness.visit(None, size), is_whole).everything()
