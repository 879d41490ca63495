from tests.support.harness import go_offline, simulated_harness
from tests.support.waiting import until


async def test_an_edit_is_previewed_confirmed_and_changes_what_the_golem_does():
    async with simulated_harness(scenario="thriving", past_ticks=3) as (harness, sim):
        golem = sim.golem
        for size in ((80, 24), (200, 60), (120, 40)):
            visit = await harness.visit("command.config", size)
            text = await visit.press("enter", "down", "enter", "down", "right")
            assert "0.12 USDC → 0.13 USDC not sent" in text
        inherited = golem.settings["max_gas_usd"].inherited
        assert f"{inherited:g} USDC" in await visit.press("i")
        assert "not sent" not in await visit.press("r")
        await visit.press("enter")
        assert "is a number from 0.01 to 5" in await visit.type("9")
        await visit.press("backspace")
        assert "allowed → blocks trades" in await visit.type("0.01")
        await visit.press("enter")
        assert golem.setting("max_gas_usd") == 0.12
        await visit.press("y")
        await visit.wait_for("1 tuned")

        golem.market.gas = 0.05
        trades, permit = len(golem.trades), golem.permits[sim.force_permit()]
        sim.run_until(lambda: permit.state != "pending")
        assert (permit.state, len(golem.trades)) == ("blocked", trades)
        assert "over the limit of 0.01" in permit.note

        await go_offline(harness, sim)
        await visit.settle()
        assert "not sent" not in await visit.press("right")
        assert "Read-only" in visit.text


async def test_a_plain_golem_is_offered_a_steer():
    async with simulated_harness(plain=True, past_ticks=3) as (harness, sim):
        visit = await harness.visit("command.config")
        assert "doesn't report its settings" in visit.text
        await visit.press("enter", "enter", "down", "enter")
        await visit.type("2.5")
        assert "Set your stop loss (in %) to 2.5." in await visit.press("enter")
        assert not sim.commands
        await visit.press("y")
        await until(lambda: "Set your stop loss (in %) to 2.5." in str(sim.commands))
