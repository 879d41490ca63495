import pytest

from app import words
from app.screens.hearth.log import OPEN_SECONDS
from tests.support.harness import go_offline, simulated_harness
from tests.support.waiting import until

SIZES = ((80, 24), (120, 40), (200, 60))
# The pane, the title of what it opens, and how many tabs that has.
MODALS = {
    "hearth.overview": (
        ("Heartbeat Log", "Tick", 4),
        ("Vitality", "Vitality", 3),
        ("Mortality", "Economic clock", 4),
        ("NAV", "NAV", 1),
        ("MAGI", "Consensus History", 1),
        ("Daimon", "Daimon", 4),
    ),
    "hearth.signals": (("Probe Grid", "Probe: price delta", 2),),
    "hearth.operations": (("Tick Log", "Tick", 4),),
    "hearth.status": (("Sessions", "Session", 1),),
}


async def focus(visit, title):
    """By arrow keys alone."""
    layer, tried = visit.shell.workspace.navigator.screen, {}
    for _ in range(200):
        if layer.focus == title:
            return await visit.settle()
        turn = tried[layer.focus] = tried.get(layer.focus, -1) + 1
        visit.tap(("up", "left", "down", "right")[turn % 4])
    raise AssertionError(f"no arrow leads to {title}")


@pytest.mark.parametrize("plain", [False, True], ids=["full", "plain"])
async def test_every_modal_opens_by_keys_at_every_size_and_again_offline(plain):
    async with simulated_harness(scenario="crash", plain=plain, past_ticks=15) as (harness, sim):
        for size in (*SIZES, None):
            if size is None:
                await go_offline(harness, sim)
            visit = await harness.visit("hearth.overview", size or SIZES[1])
            for number, modals in enumerate(MODALS.values(), 1):
                await visit.press(str(number))
                for pane, title, tabs in modals:
                    await focus(visit, pane)
                    assert f"⌈ {title}" in await visit.press("enter", "enter"), (size, pane)
                    await visit.press(*map(str, range(2, tabs + 1)), "escape")
        assert "stale" in visit.text


async def test_the_overview_shows_true_figures_and_follows_the_golem():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        visit, phone = (
            await harness.visit("hearth.overview"),
            await harness.visit("hearth.overview", (50, 30)),
        )
        golem = sim.golem
        for text in (visit.text, phone.text):
            assert words.money(harness.view().state.performance.nav_usdc) in text
            assert all(words.percent(left) in text for left in golem.vitals.clocks.values())
        assert all(voter in visit.text for voter in ("MELCHIOR", "BALTHASAR", "CASPAR"))
        assert visit.text.count(" #") > 8

        golem.tick += 1
        sim.emit(
            "heartbeat.tick",
            tier="T2",
            cost=0.0123,
            probe_summary=[{"name": "gas_spike", "severity": "High", "value": 7}],
        )
        await visit.wait_for(f"#{golem.tick:,}  T2")
        visit.skip(harness.view().state.ticks[-1].at - visit.now)
        visit.resize(121, 40)
        assert all(line in visit.text for line in ("├ probes gas spike 7", "╰ cost $0.0123"))
        visit.skip(OPEN_SECONDS[2])
        assert "╰ cost" not in visit.text


async def test_the_log_marks_a_gap_and_reaches_back_through_our_history():
    async with simulated_harness(past_ticks=130) as (harness, sim):
        oldest_live = harness.view().state.ticks[0].tick
        visit = await harness.visit("hearth.overview")
        first = sim.golem.ticks[0].number
        assert first < oldest_live
        assert f"#{first + 1:,}" in await visit.press("enter", "home")
        await visit.press("escape")

        sim.drop_sockets()
        sim.step(2)
        sim.overflow_replay()
        await until(lambda: harness.view().state.gaps)
        await visit.wait_for("GAP")


async def test_a_tick_leads_to_its_permit_its_trade_and_its_knowledge():
    async with simulated_harness(scenario="thriving") as (harness, sim):
        trade = sim.golem.trades[-1]
        tick = next(tick for tick in sim.golem.ticks if tick.permit_id == trade.permit.id)
        visit = await harness.visit("hearth.overview")
        actions = visit.shell.workspace.viewer_state.actions
        actions.open(actions.modal_for("tick", str(tick.number)))

        text = await visit.press("4")
        assert tick.decision in text
        assert sim.golem.grimoire.entries[tick.entry_ids[0]].title[:20] in text
        for downs, title in enumerate(
            ("Permit", "Trade", sim.golem.grimoire.entries[tick.entry_ids[0]].title[:12])
        ):
            assert title.lower() in (await visit.press(*["down"] * bool(downs), "enter")).lower()
            assert len(visit.shell.workspace.navigator.modals) == 2
            await visit.press("backspace")

        actions.open(actions.modal_for("tick", "999999999"))
        assert "We hold no record of this tick." in await visit.settle()

        # A trade that commits during a later tick is not that tick's decision.
        decided = {tick.number for tick in sim.golem.ticks if tick.call}
        assert all(tick.tick in decided for tick in harness.view().state.ticks if tick.action)


async def test_a_threshold_is_edited_within_its_range_and_the_golem_obeys():
    async with simulated_harness() as (harness, sim):
        visit = await harness.visit("hearth.signals")
        await visit.press("enter", "e")
        assert "is a number from 0.02 to 2" in await visit.type("99")

        await visit.press("ctrl+u")
        assert "readings reach that" in await visit.type("1.5")
        await visit.press("enter", "y")

        assert sim.golem.probes["price_delta"].threshold == 1.5
        await harness.catch_up()
        await visit.wait_for("/ 1.5%")


async def test_the_tick_log_sorts_and_filters_and_status_tells_of_trouble():
    async with simulated_harness(scenario="crash") as (harness, sim):
        ticks = sim.golem.ticks
        visit = await harness.visit("hearth.operations")
        assert words.money(sim.golem.budget.spent_today) in visit.text

        await visit.press("enter", "s", "home")
        assert f"{max(ticks, key=lambda tick: tick.cost).number:,}" in next(
            li for li in visit.lines[4:] if "▸" in li
        )
        rows = [
            line for line in (await visit.press("f", "f", "f")).splitlines() if "▪" in line or " T0 " in line
        ]
        assert sum("T2 ▪▪" in line for line in rows) >= len(rows) - 1 > 0

        sim.send_raw("{not json")
        await visit.press("escape", "4")
        text = await visit.wait_for("1 broken frame")
        assert all(
            word in text for word in ("over websocket", "styx", "MEMORY", "session-", "bardo simulator")
        )


async def test_a_plain_golem_gets_what_its_events_allow_and_the_truth_about_the_rest():
    async with simulated_harness(scenario="crash", plain=True) as (harness, sim):
        visit = await harness.visit("hearth.overview")
        assert "no votes reported" in visit.text

        text = await visit.press("2")
        assert all(word in text for word in ("Price delta", "of 16 firing", "gives no commentary"))
        await visit.press("enter", "e", "right")
        assert "Set the threshold of your price_delta" in await visit.press("enter")

        assert words.money(sim.golem.budget.spent_today) in await visit.press("n", "escape", "3")
        assert "doesn't report its machine's load" in await visit.press("4")
