"""The fleet view, by real keys on the real service."""

import re
import time

import pytest

from app.shell.last_visit import NOTE
from golem.orders import Steer
from golem.roles import Role
from golem.timeline import TimelineQuery
from golem.view import LinkStatus
from scripts.harness import open_harness
from scripts.visit import Visit, WatchedHost
from service.accounts.golems import add_golem, tag_golems
from service.accounts.grants import set_grant
from service.fleet.overview import FORGET_SECONDS
from tests.support.harness import simulated_harness
from tests.support.loopback import closed_port
from tests.support.scripted import keeping, scripted
from tests.support.waiting import until


def names(visit):
    return re.findall(
        r"^║ [ ▸] [ ■] (\S+)\s+(?:sim +)?(?:live|halt|reconn|connec|ended)", visit.text, re.MULTILINE
    )


async def add_real(harness, name, url):
    return (await add_golem(harness.runtime.core, harness.caller(), name, url)).key


async def test_twelve_fit_a_small_screen_worst_first_and_filter_search_and_group():
    async with simulated_harness(golems=11, past_ticks=1) as (harness, _), closed_port() as nowhere:
        core = harness.runtime.core
        await add_golem(core, harness.caller(), "zed", nowhere, simulated=True)
        for name in ("wren", "moth"):
            await tag_golems(core, harness.caller(), [harness.keys[name]], ["prod"])
        visit = await harness.visit("soma.trades", (80, 24))

        text = await visit.press("0")
        assert (len(names(visit)), names(visit)[0]) == (12, "zed")
        assert "SIMULATED 11 of 12 reporting" in text
        assert re.search("GOLEM +LINK +PHASE +NAV +24H +RUNWAY +ALERT +AGE", text)

        await visit.press("f")
        assert names(visit) == ["zed"]
        await visit.press("f", "f", "f", "f", "/")
        await visit.type("#prod")
        assert names(visit) == ["moth", "wren"]
        await visit.press("escape", "enter", "g", "home")
        assert "NO TAG · SIMULATED 9 OF 10 REPORTING" in visit.text
        await visit.press("end")
        assert "PROD · SIMULATED 2 OF 2 REPORTING" in visit.text

        assert "wren" in (await visit.press("enter")).splitlines()[0] and "⌈ HEARTH ⌋" in visit.text
        assert "⌈ FLEET ⌋" in await visit.press("backspace")


@pytest.mark.field(case=29)
async def test_the_golem_that_was_selected_is_halted_however_the_list_moves():
    async with simulated_harness(golems=3, past_ticks=1) as (harness, sim):
        visit = await harness.visit("fleet", (80, 24))
        await visit.press("down")
        assert names(visit) == ["quill", "tinder", "wren"]

        sim[1].force_halt()
        await until(lambda: names(visit) == ["wren", "quill", "tinder"])
        asked = await visit.press("H")
        sim[0].force_halt()
        await until(lambda: harness.view("quill").trading == "halted")
        await visit.press("y")

        assert "Halt 1 simulated Golem" in asked and re.search(r"║ +tinder +║", asked)
        assert [len(sim[n].commands) for n in range(3)] == [0, 0, 1] and sim[2].golem.halted
        await visit.wait_for("1 of 1 confirmed")


async def test_marked_or_all_are_halted_with_a_receipt_each_and_only_failures_are_retried():
    async with simulated_harness(golems=4, past_ticks=1) as (harness, sim):
        visit = await harness.visit("fleet", (100, 30), golem="moth")
        assert "moth, quill" in await visit.press("space", "space", "H")
        assert [controlled.commands for controlled in sim.server.stations] == [[]] * 4
        await visit.press("n")

        sim[1].cut_before_effect()
        await visit.press("A", "y")
        text = await visit.wait_for("3 of 4 confirmed")
        assert re.search(r"wren +× unknown", text) and "1 not confirmed" in text

        assert "Halt 1 simulated Golem" in await visit.press("r")
        await visit.press("y")
        await visit.wait_for("4 of 4 confirmed")
        assert [len(controlled.commands) for controlled in sim.server.stations] == [1, 2, 1, 1]

        kim, core = await harness.add_user("kim"), harness.runtime.core
        for name, role in {"quill": Role.VIEWER, "wren": Role.RESPONDER}.items():
            await set_grant(core, harness.caller(), harness.keys[name], core.access.user(kim.name), role)
        guest = await harness.visit(None, (100, 30), user="kim")
        asked = await guest.command("halt-all")
        assert "Halt 1 simulated Golem" in asked and "no responder there: ops/quill" in asked


@pytest.mark.field(case=31)
async def test_several_real_golems_open_on_totals_per_unit_that_say_who_reports():
    async with (
        open_harness() as harness,
        scripted(keeping(nav_usdc=100)) as dollars,
        scripted(keeping(nav_amount=1, nav_unit="ETH")) as ether,
    ):
        pool = harness.runtime.pool
        async with scripted(keeping(nav_usdc=50)) as lost:
            golems = {"dollars": dollars, "ether": ether, "lost": lost}
            keys = [await add_real(harness, name, golem.url) for name, golem in golems.items()]
            await until(lambda: all(pool.view(key).link.status is LinkStatus.LIVE for key in keys))
        await until(lambda: pool.view(keys[2]).link.status is LinkStatus.RECONNECTING)

        text = await Visit(WatchedHost(harness.runtime, harness.caller()), (80, 24)).settle()

    assert "2 of 3 reporting" in text and "$100.00 across 1 · 1 ETH across 1" in text
    assert re.search(r"▸ +lost +reconn… .* \$50\.00", text) and "150" not in text


async def test_since_you_left_tells_each_kind_of_news_and_none_from_before():
    async with simulated_harness(golems=3, past_ticks=1) as (harness, sim), closed_port() as nowhere:
        core, ops = harness.runtime.core, harness.caller()
        sim.force_trade()
        await harness.catch_up()
        await harness.runtime.commands.send(ops, harness.keys["quill"], Steer("my own words"))
        core.notes.remember(ops.user_id, NOTE, str(time.time()))

        kim = await harness.add_user("kim")
        await set_grant(core, ops, harness.keys["quill"], core.access.user("kim"), Role.STEERER)
        await harness.runtime.commands.send(kim, harness.keys["quill"], Steer("sell it all"))
        await harness.runtime.commands.send(ops, harness.keys["quill"], Steer("my own words"))
        sim[1].force_trade()
        sim[1].emit("permit.blocked", permit_id=sim[1].force_permit(), block_reason="too large")
        sim[2].finish_dying()
        await harness.catch_up()
        await add_golem(core, ops, "zed", nowhere, simulated=True)

        visit = await harness.visit("fleet.since", (140, 60))
        for row in (
            r"quill +◇ order +kim \(accepted\): “sell it all”",
            r"wren +● trade +▸ 1 trade",
            r"wren +× rejected .*too large",
            r"tinder +† died",
            r"tinder +◆ phase .*→",
            r"zed +◌ no data +until now",
        ):
            assert re.search(row, visit.text), row
        assert "my own words" not in visit.text and not re.search(r"quill +● trade", visit.text)
        assert re.search(r"quill +● trade", await visit.press("p"))

        late = await harness.visit("soma.trades")
        assert float(core.notes.remembered(ops.user_id)[NOTE]) < time.time(), "a glance wipes no news"
        late.skip(3600)
        await late.settle()
        assert float(core.notes.remembered(ops.user_id)[NOTE]) > time.time() + 3000


async def test_a_timeline_that_nobody_reads_any_more_is_let_go():
    async with simulated_harness(past_ticks=1) as (harness, _):
        overview, ops = harness.runtime.overview, harness.caller()

        def ask(since):
            return overview.timeline(ops, TimelineQuery(since=since))

        await until(lambda: ask(1.0).value and ask(2.0).value)
        for kept in overview._timelines.values():
            kept.asked_at -= FORGET_SECONDS

        ask(2.0)
        ask(3.0)

        assert [query.since for _, query in overview._timelines] == [2.0, 3.0]
        assert ask(2.0).value
