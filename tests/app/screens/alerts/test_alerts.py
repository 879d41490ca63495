from golem.alerts import Metric, Topic
from tests.support.alerts import pass_time, receiving
from tests.support.harness import simulated_harness
from tests.support.mail import mail_server
from tests.support.verbs import ssh
from tests.support.waiting import until


async def test_a_threshold_set_in_quick_actions_is_raised_counted_snoozed_and_acknowledged():
    async with simulated_harness(past_ticks=2) as (harness, _):
        alert_cache, ops = harness.runtime.alert_service.alert_cache, harness.caller()
        visit = await harness.visit("command.steer", (80, 24))
        await visit.press("escape", "!", "down", "down")
        assert "That is already so" in await visit.type("99999")
        await visit.press("enter")

        await visit.wait_for("▲ 1 alert")
        await visit.wait_for("USDC: it is at")
        assert "not acknowledged" in await visit.command("alerts")
        await visit.press("z", "enter")
        await visit.wait_for("snoozed for")
        await visit.press("a")
        await until(lambda: alert_cache.alerts_of(ops).open[0].acknowledged_by == "ops")

        await visit.press("3", "x")
        await until(lambda: not alert_cache.setup_of(ops).thresholds)
        visit.skip(11)
        assert "No open alerts" in await visit.press("1")


async def test_a_position_takes_an_alert_and_its_own_figure_raises_it():
    async with simulated_harness() as (harness, _):
        alert_cache, ops = harness.runtime.alert_service.alert_cache, harness.caller()
        visit = await harness.visit("soma.portfolio")
        await visit.press("down", "enter", "!", "down", "right", "down", "0", "enter")

        [alert] = await until(lambda: alert_cache.alerts_of(ops).open)
        rule = alert_cache.setup_of(ops).thresholds[0].rule
        assert (rule.metric, rule.side) == (Metric.VALUE, "above")
        assert "value of USDC vault above 0.00 USDC" in alert.title


async def test_a_channel_is_added_unseen_tested_and_given_its_events():
    async with simulated_harness(past_ticks=2) as (harness, _), receiving() as hook:
        alert_cache, ops = harness.runtime.alert_service.alert_cache, harness.caller()
        visit = await harness.visit("hearth.overview", (80, 24))
        await visit.command("channels")
        await visit.press("a", "/")
        await visit.type("discord")
        await visit.press("enter", "enter")
        assert "secret9" not in await visit.type(f"{hook.url}/api/webhooks/1/secret9")
        await visit.press("enter")
        await visit.wait_for("not tested")

        await visit.press("end", "t")
        await visit.wait_for("The test reached discord")
        await visit.press("enter", "enter")
        await until(lambda: Topic.SILENCE not in alert_cache.channels_of(ops.user_id)["discord"].topics)
        assert len(hook.requests) == 1


async def test_news_that_the_state_brings_is_not_doubled_and_can_be_turned_off():
    async with simulated_harness(past_ticks=2) as (harness, sim):
        runtime, ops = harness.runtime, harness.caller()
        visit = await harness.visit("hearth.overview")

        async def after_an_alert_of(kind):
            sim.emit("clade.alert", source_golem_id="g-2", alert_kind=kind)
            await harness.catch_up()
            await pass_time(runtime.alert_service, 1)
            assert kind in runtime.alert_service.alert_cache.alerts_of(ops).recent[0].detail
            visit.skip(1.5)
            await visit.settle()
            return [toast for toast in visit.shell.workspace.toasts.all if kind in toast.text]

        assert len(await after_an_alert_of("exploit")) == 1
        await ssh(runtime, ops, "alert events terminal --off clade")
        assert await after_an_alert_of("depeg") == []


async def test_an_email_channel_is_added_field_by_field_and_tested():
    async with simulated_harness(past_ticks=2) as (harness, _), mail_server() as relay:
        visit = await harness.visit("hearth.overview", (80, 24))
        await visit.command("channels")
        await visit.press("a", "/")
        await visit.type("email")
        await visit.press("enter", "enter")
        await visit.type("ops@example.com")
        await visit.press("down")
        await visit.type(f"127.0.0.1:{relay.port}")
        await visit.press("up", "up", "up", "left", "enter")
        await visit.wait_for("not tested")

        await visit.press("end", "t")
        await visit.wait_for("The test reached email")
        assert [one["To"] for one in relay.messages] == ["ops@example.com"]
