import itertools
import time

import pytest
from msgspec.structs import replace

from golem.view import Link, LinkStatus, Trading
from service.accounts.golems import add_golem
from service.alerts.records import REPEAT_SECONDS
from service.commands import halts
from tests.support.alerts import pass_time, receiving
from tests.support.harness import go_offline, simulated_harness
from tests.support.scripted import scripted, snapshot
from tests.support.simulator import running
from tests.support.verbs import ssh
from tests.support.waiting import until


async def test_links_lost_together_are_one_alert_that_repeats_until_somebody_answers():
    async with simulated_harness(golems=3, past_ticks=2) as (harness, sim), receiving() as hook:
        runtime, ops, alert_service = harness.runtime, harness.caller(), harness.runtime.alert_service
        guest, oncall = await harness.add_user("guest"), await harness.add_user("oncall")
        for grant in ("wren guest viewer", *(f"{name} oncall responder" for name in harness.keys)):
            await ssh(runtime, ops, f"grant add {grant}")
        await hook.connect(runtime, ops, "--events link")
        await hook.connect(runtime, guest, "--events link", path="/guest")

        await go_offline(harness, sim)
        await until(lambda: all(harness.view(name).link.reason for name in harness.keys))
        await pass_time(alert_service, 22)

        [notification] = await until(hook.notifications)
        [guests] = await until(lambda: hook.notifications(path="/guest"))
        assert (sorted(notification["golems"]), notification["severity"]) == (
            ["quill", "tinder", "wren"],
            "critical",
        )
        assert (guests["alert"], guests["golems"], guests["acknowledge"]) == (
            notification["alert"],
            ["ops/wren"],
            None,
        )
        assert "quill" not in str(guests)
        assert "responder" in (await ssh(runtime, guest, f"alert ack {notification['alert']}")).stderr

        assert (await ssh(runtime, oncall, f"alert snooze {notification['alert']} 1h")).code == 0
        await pass_time(alert_service, 3000, step=1000)
        assert alert_service.alert_cache.alerts_of(ops).open[0].told_at == notification["at"]
        await pass_time(alert_service, 1000, step=1000)
        await until(lambda: len(hook.notifications("repeated")) == 1)
        await pass_time(alert_service, int(REPEAT_SECONDS), step=100)
        await until(lambda: len(hook.notifications("repeated")) == 2)

        assert (await ssh(runtime, oncall, "alert ack --all")).code == 0
        await pass_time(alert_service, 1000, step=500)
        assert "ack oncall" in (await ssh(runtime, ops, "alert list")).stdout
        assert "alert.acknowledge" in (await ssh(runtime, ops, "audit")).stdout

        await sim.start()
        await until(lambda: not any(harness.view(name).link.reason for name in harness.keys))
        await pass_time(alert_service, 20)
        await until(lambda: hook.notifications("recovered") and hook.notifications("recovered", "/guest"))
        events = [one["event"] for one in hook.notifications()]
        assert events == ["opened", "repeated", "repeated", "acknowledged", "recovered"]
        assert not hook.notifications("repeated", "/guest")
        assert (await ssh(runtime, ops, "alert list --json")).json == {"alerts": []}


@pytest.mark.parametrize("plain", [False, True])
async def test_a_halted_golems_trade_is_critical_and_a_resumed_ones_is_news(plain, monkeypatch):
    monkeypatch.setattr(halts, "ENTRY_GRACE_SECONDS", 0.0)
    async with simulated_harness(plain=plain, past_ticks=2, ticking=plain, speed=20 if plain else 1) as (
        harness,
        sim,
    ):
        runtime, ops = harness.runtime, harness.caller()
        await ssh(runtime, ops, "alert events terminal --on trade")

        def found(topic):
            alerts = runtime.alert_service.alert_cache.alerts_of(ops)
            return [alert for alert in alerts.open + alerts.recent if alert.topic == topic]

        def trade():
            halted, sim.golem.halted = sim.golem.halted, False
            sim.force_trade()
            sim.golem.halted = halted

        await ssh(runtime, ops, "halt quill --wait 30")
        await until(lambda: harness.view().trading is Trading.HALTED)
        trade()

        [alert] = await until(lambda: found("halted-trade"))
        assert (alert.severity.label, alert.title) == ("critical", "quill (simulated) traded while halted")
        await harness.catch_up()
        await runtime.alert_service.round()
        await ssh(runtime, ops, "alert ack quill")
        await ssh(runtime, ops, "halt quill --wait 30")
        await ssh(runtime, ops, "resume quill --wait 30")
        news = len(found("trade"))
        trade()
        await until(lambda: len(found("trade")) > news)
        assert [one.closed_at is not None for one in found("halted-trade")] == [True]


async def test_declining_goes_out_whatever_was_chosen_and_so_does_only_what_else_was():
    async with simulated_harness(past_ticks=2) as (harness, sim), receiving() as hook:
        runtime, ops = harness.runtime, harness.caller()
        await hook.connect(runtime, ops, "--events summary,death")
        sim.emit("clade.alert", source_golem_id="g-2", alert_kind="exploit")
        await ssh(runtime, ops, "alert set quill nav below 1000000")
        await until(
            lambda: (
                runtime.alert_service.alert_cache.alerts_of(ops).open
                and runtime.alert_service.alert_cache.alerts_of(ops).recent
            )
        )

        until_its_hour = int(runtime.core.settings.summary_hour * 3600 - time.time()) % 86_400
        await pass_time(runtime.alert_service, until_its_hour + 2 * 7200, step=7200)
        [summary, *_] = await until(lambda: hook.notifications("news"))
        assert summary["detail"].startswith(f"Simulated: 1 of 1 reporting; NAV {sim.nav:,.2f} USDC across 1")

        async with running(scenario="declining", past_ticks=2) as other:
            await harness.add_golem("wren", other.url, other[0])
            await until(lambda: hook.notifications("opened"))
        sim.force_death()
        await until(lambda: "quill (simulated) is dying" in [one["title"] for one in hook.notifications()])
        assert {one["topic"] for one in hook.notifications()} == {"summary", "phase", "death"}


async def test_each_event_reaches_a_channel_and_a_repeat_carries_todays_figure():
    async with simulated_harness(past_ticks=2) as (harness, sim), receiving() as hook, scripted() as wren:
        runtime, ops = harness.runtime, harness.caller()
        await hook.connect(runtime, ops, "--events all")
        key = (await add_golem(runtime.core, ops, "wren", wren.url)).key
        ticks = itertools.count(2)

        async def report(hours, vitality=0.9, **heartbeat):
            tick = next(ticks)
            said = snapshot(tick, tick) | {"economic": {"projected_ttl_hours": hours}}
            said["heartbeat"] |= heartbeat
            await wren.send(said | {"vitality": {"composite": vitality}})
            await until(lambda: runtime.pool.view(key).state.tick == tick)
            await runtime.alert_service.round()

        await until(lambda: runtime.pool.view(key) and runtime.pool.view(key).state.tick)
        await report(100)
        probes = [{"name": "replicant_report", "severity": "low"}]
        await report(20, vitality=0.6, last_tick_at=time.time() * 1000 + 1000, probes=probes)
        await report(5, vitality=0.6)
        await report(2, vitality=0.6)
        await pass_time(runtime.alert_service, int(REPEAT_SECONDS), step=int(REPEAT_SECONDS))
        sim.force_trade()
        sim.emit("clade.alert", source_golem_id="g-2", alert_kind="exploit")
        sim.emit("engagement.achievement_unlocked", achievement_id="first-light", name="First Light")
        sim.emit("mortality.death_imminent", estimated_ticks_to_death=40)
        await harness.catch_up()
        sim.reject_tokens()
        await until(lambda: harness.view().link.status is LinkStatus.REFUSED)
        await pass_time(runtime.alert_service, 25)

        topics = {"phase", "trade", "low-credit", "critical-credit", "death", "clade", "replicant"}
        await until(
            lambda: {one["topic"] for one in hook.notifications()} >= {*topics, "achievement", "token"}
        )
        credit = [(one["event"], one["detail"]) for one in hook.notifications() if "credit" in one["topic"]]
        assert credit == [
            ("opened", "it runs out in 20h"),
            ("updated", "it runs out in 5h"),
            ("repeated", "it runs out in 2h"),
        ]
        assert all(
            f" open {one['golems'][0]}" in one["open"] for one in hook.notifications() if one["golems"]
        )


async def test_golems_that_fall_silent_one_after_another_share_an_alert():
    async with simulated_harness(golems=3, past_ticks=2) as (harness, _), receiving() as hook:
        runtime, ops, guest = harness.runtime, harness.caller(), await harness.add_user("guest")
        await ssh(runtime, ops, "grant add wren guest viewer")
        await hook.connect(runtime, ops)
        await hook.connect(runtime, guest, path="/guest")
        silent, view_of = {}, runtime.pool.view
        runtime.pool.view = lambda key: silent.get(key) or view_of(key)

        for name in ("quill", "wren"):
            link = Link(status=LinkStatus.STALE, reason="no tick for 200 s")
            silent[harness.keys[name]] = replace(harness.view(name), link=link)
            await pass_time(runtime.alert_service, 13)

        await until(lambda: len(hook.notifications()) == 2 and hook.notifications(path="/guest"))
        assert [(one["event"], one["alert"], one["golems"]) for one in hook.notifications()] == [
            ("opened", "a-1", ["quill"]),
            ("updated", "a-1", ["quill", "wren"]),
        ]
        assert hook.notifications()[1]["title"].startswith("2 Golems have gone silent")
        assert [one["event"] for one in hook.notifications(path="/guest")] == ["opened"]


async def test_a_round_that_waits_for_other_workers_does_not_put_the_next_alarm_off(monkeypatch):
    monkeypatch.setattr("service.alerts.service.ROUND_SECONDS", 0.02)
    async with simulated_harness(past_ticks=2) as (harness, _):
        alert_service, live = (
            harness.runtime.alert_service,
            harness.runtime.pool._members[harness.keys["quill"]].live,
        )
        async with alert_service._lock:
            began = int(time.time())
            for now in range(began, began + 8):
                alert_service.now = lambda now=now: now
                await until(lambda: alert_service._debouncer._last == alert_service.now())
            live.connected = False
            live.set_status(LinkStatus.STALE, "no tick")

        for later in (now, now + 1):
            alert_service.now = lambda later=later: later
            await alert_service.round()
        assert [alert.topic for alert in alert_service.alert_cache.alerts_of(harness.caller()).open] == [
            "silence"
        ]
