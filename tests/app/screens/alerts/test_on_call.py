"""Windows, escalations, shared thresholds and notes, as a viewer meets them."""

from golem.view import Trading
from tests.support.harness import go_offline, simulated_harness
from tests.support.verbs import ssh
from tests.support.waiting import until


async def test_a_window_is_begun_from_the_fleet_shown_there_and_ended_from_its_list():
    async with simulated_harness(golems=2, past_ticks=2) as (harness, sim):
        cache = harness.runtime.alert_service.alert_cache
        visit = await harness.visit("fleet.golems", (80, 24))
        await visit.press("a", "M", "down", "down")
        assert "pages nobody" in await visit.type("new disk")
        await visit.press("enter")
        await until(lambda: len(cache.windows) == 2)
        await go_offline(harness, sim)
        visit.skip(11)
        await visit.wait_for("0 of 2 reporting")
        await visit.wait_for("left: new disk")

        await visit.command("alerts")
        assert "in maintenance" in await visit.press("5")
        await visit.press("x")
        await until(lambda: len(cache.windows) == 1)


async def test_an_escalation_and_a_threshold_for_every_golem_are_set_in_forms():
    async with simulated_harness(golems=2, past_ticks=2) as (harness, _):
        cache, dana = harness.runtime.alert_service.alert_cache, await harness.add_user("dana")
        await ssh(harness.runtime, harness.caller(), "grant add --all dana responder")
        visit = await harness.visit("hearth.overview", (80, 24))
        await visit.command("escalate")
        await visit.type("dana")
        await visit.press("enter")
        [escalation] = await until(lambda: cache.on_call_of(dana).escalations)
        assert (escalation.to, escalation.seconds) == ("dana", 600)
        await visit.wait_for("Person", gone=True)

        await visit.command("set-alert")
        await visit.press("down", "down", "1", "down", "down", "down", "right", "enter")
        assert len(await until(lambda: cache.setup_of(dana).thresholds)) == 2


async def test_notes_go_with_a_halt_and_an_acknowledgement():
    async with simulated_harness(past_ticks=2) as (harness, _):
        cache, ops = harness.runtime.alert_service.alert_cache, harness.caller()
        visit = await harness.visit("command.steer", (100, 30))
        await visit.press("escape", "H", "t")
        await visit.type("venue down")
        await visit.press("enter")
        await until(lambda: harness.view().trading is not Trading.ACTIVE and harness.view().halt.note)
        await visit.wait_for("halt: venue down")

        await ssh(harness.runtime, ops, "alert set quill nav above 0")
        await until(lambda: cache.alerts_of(ops).open)
        await visit.command("alerts")
        await visit.press("t")
        await visit.type("on it")
        await visit.press("enter")
        await visit.wait_for("“on it”")
