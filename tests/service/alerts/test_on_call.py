"""Windows, snoozes, shared thresholds, notes and escalation, through the verbs and a real webhook."""

from types import SimpleNamespace

import pytest

from golem.alerts import Severity, Topic
from golem.view import LinkStatus
from service.accounts import audit
from service.alerts.cache import AlertCache
from service.alerts.records import CONTACT, Cleared, Finding, Raised
from service.alerts.writer import AlertWriter
from tests.support.accounts import new_user
from tests.support.alerts import pass_time, receiving, watched
from tests.support.harness import go_offline, simulated_harness
from tests.support.verbs import ssh
from tests.support.waiting import until


async def run(runtime, caller, line):
    ran = await ssh(runtime, caller, line)
    assert ran.code == 0, ran
    return ran


async def heard(hook, runtime, path="/hook"):
    """Every message so far, once none waits."""
    await until(lambda: not len(runtime.alert_service.alert_cache.outbox))
    return hook.notifications(path=path)


@pytest.fixture
async def team(tmp_path):
    """ops owns quill and has a channel; dana is its responder, and vic its viewer."""
    async with watched(tmp_path) as server, receiving() as hook:
        runtime = server.runtime
        dana, vic = await new_user(runtime.core, "dana"), await new_user(runtime.core, "vic")
        for grant in ("dana responder", "vic viewer"):
            await run(runtime, server.ops, f"grant add quill {grant}")
        await hook.connect(runtime, server.ops, "--events threshold")

        async def events(path="/hook"):
            return [one["event"] for one in await heard(hook, runtime, path)]

        async def nav(amount):
            await server.report(performance={"nav_usdc": amount})

        await nav(1000)
        yield SimpleNamespace(
            server=server,
            runtime=runtime,
            hook=hook,
            ops=server.ops,
            dana=dana,
            vic=vic,
            events=events,
            nav=nav,
            run=lambda caller, line: run(runtime, caller, line),
            wait=lambda seconds: pass_time(server.alert_service, seconds, step=seconds),
        )


async def test_a_window_holds_back_a_lost_link_and_pages_what_is_still_wrong_at_its_end():
    async with simulated_harness(golems=2, past_ticks=2) as (harness, sim), receiving() as hook:
        runtime, ops = harness.runtime, harness.caller()
        await hook.connect(runtime, ops, "--events link")
        await run(runtime, ops, "maintenance quill 10m --note 'new disk'")
        await go_offline(harness, sim)
        await until(lambda: all(harness.view(name).link.reason for name in harness.keys))
        await pass_time(runtime.alert_service, 25)
        [other] = await heard(hook, runtime)
        assert "quill" not in other["golems"]
        assert "quill" not in (await ssh(runtime, ops, "check quill")).stdout
        assert "in maintenance" in (await run(runtime, ops, "status quill")).stdout
        await run(runtime, ops, "alert ack --all")

        await pass_time(runtime.alert_service, 600, step=600)
        await pass_time(runtime.alert_service, 40)
        assert [(one["event"], one["golems"]) for one in await heard(hook, runtime)][1:] == [
            ("opened", ["quill"])
        ]


async def test_a_window_stops_the_repeats_of_an_open_alert_until_it_is_ended():
    async with simulated_harness(past_ticks=2) as (harness, sim), receiving() as hook:
        runtime, ops = harness.runtime, harness.caller()
        await hook.connect(runtime, ops, "--events link")
        await go_offline(harness, sim)
        await until(lambda: harness.view().link.status is not LinkStatus.LIVE and harness.view().link.reason)
        await pass_time(runtime.alert_service, 25)
        await run(runtime, ops, "maintenance --all 2h")
        await pass_time(runtime.alert_service, 1200, step=400)
        assert [one["event"] for one in await heard(hook, runtime)] == ["opened"]

        assert "has ended" in (await run(runtime, ops, "maintenance quill --end")).stdout
        await pass_time(runtime.alert_service, 40)
        assert [one["event"] for one in await heard(hook, runtime)] == ["opened", "opened"]


async def test_money_still_pages_in_a_window(team):
    await team.run(team.dana, "maintenance quill 1h")
    await team.run(team.ops, "alert set quill nav below 900 --critical")
    await team.nav(800)
    assert await team.events() == ["opened"]


async def test_a_planned_window_is_stored_listed_for_everybody_and_called_off(team):
    await team.run(team.dana, "maintenance quill 1h --at 3h --note upgrade")
    [window] = (await team.run(team.vic, "maintenance --json")).json["windows"]
    assert (window["by"], window["note"], window["ends_at"] - window["starts_at"]) == (
        "dana",
        "upgrade",
        3600,
    )
    reloaded = await AlertCache.load(team.runtime.core)
    times = (window["starts_at"] - 1, window["starts_at"], window["ends_at"])
    assert [reloaded.in_maintenance(at) for at in times] == [set(), {1}, set()]

    assert "called off" in (await team.run(team.ops, "maintenance quill --end")).stdout
    assert (await team.run(team.vic, "maintenance --json")).json == {"windows": []}
    assert "maintenance.cancel" in (await team.run(team.ops, "audit")).stdout


@pytest.mark.limit("Alerts", "A maintenance window")
async def test_bad_requests_are_refused_with_their_cause(team):
    await new_user(team.runtime.core, "stranger")
    for caller, line, cause in (
        (team.vic, "maintenance quill 1h", "responder role"),
        (team.vic, "maintenance --all 1h", "responder role"),
        (team.ops, "maintenance quill 8d", "7 days"),
        (team.ops, "maintenance quill 1h --at 2020-01-01", "already past"),
        (team.ops, "maintenance quill 1h --at 60w", "within a year"),
        (team.ops, "maintenance --end", "Name the Golems"),
        (team.ops, f"maintenance quill 1h --note {'x' * 201}", "200 characters"),
        (team.ops, f"halt quill --note {'x' * 201}", "200 characters"),
        (team.ops, "alert escalate quill --to vic", "could not answer"),
        (team.ops, "alert escalate quill --to stranger", "could not answer"),
        (team.ops, "alert escalate quill --to dana --after 59s", "1 minute to 24 hours"),
        (team.ops, "alert escalate quill --to dana --after 25h", "1 minute to 24 hours"),
        (team.vic, "alert escalate quill --off", "responder role"),
        (team.ops, "alert set quill nav below", "LIMIT is missing"),
    ):
        ran = await ssh(team.runtime, caller, line)
        assert ran.code and cause in ran.stderr, (line, ran)
    for hour in range(60):
        await team.run(team.ops, f"maintenance quill 1m --at {hour + 1}h")
    assert "60 windows" in (await ssh(team.runtime, team.ops, "maintenance quill 1m")).stderr


async def snoozed(team):
    await team.run(team.ops, "alert set quill nav below 900 --critical")
    await team.nav(800)
    [alert] = team.server.open
    await team.run(team.dana, f"alert snooze {alert.id} 1h")
    return alert.id


async def test_a_snooze_outlasts_a_cause_that_goes_and_comes_twice(team):
    alert_id = await snoozed(team)
    for amount in (1000, 800, 1000, 800):
        await team.nav(amount)
        assert [one.id for one in team.server.open] == [alert_id] * (amount < 900)
    await team.wait(3000)
    assert await team.events() == ["opened"]
    await team.wait(700)
    assert await team.events() == ["opened", "repeated"]


async def test_a_recovery_under_a_snooze_is_stored_and_told_once_at_its_end(team):
    await snoozed(team)
    await team.nav(1000)
    await until(lambda: not team.server.alert_service.alert_cache.has_unsaved)
    assert list((await AlertCache.load(team.runtime.core)).dormant) == [(1, "t-1")]
    await team.wait(3700)
    await team.wait(400)
    assert await team.events() == ["opened", "recovered"]
    await team.nav(800)
    assert await team.events() == ["opened", "recovered", "opened"]


async def test_only_a_worse_stage_than_the_snoozed_one_breaks_a_snooze(team):
    cache = team.server.alert_service.alert_cache
    await team.server.alert_service.stop()

    def rule(stage):
        finding = Finding(
            key=CONTACT, topic=Topic.LINK, severity=Severity.CRITICAL, text="is away", stage=stage or 0
        )
        case, writer = cache.open.get(1, {}).get(CONTACT), AlertWriter(cache, team.server.alert_service.now())
        writer.record([Cleared(case, "is back") if stage is None else Raised(1, finding, case)])
        writer.post()
        return any(one.is_pressing(team.server.alert_service.now()) for one in team.server.open)

    assert rule(1)
    await team.run(team.ops, "alert snooze quill")
    assert [rule(stage) for stage in (0, 1, None, 1, None, 2)] == [False] * 5 + [True]


async def test_a_colleague_hears_the_owners_alarm_and_the_owner_sees_their_answer(team):
    await team.hook.connect(team.runtime, team.dana, "--events threshold", path="/dana")
    await team.run(team.ops, "alert set quill nav below 900 --critical")
    await team.nav(800)
    assert await team.events("/dana") == ["opened"]

    await team.run(team.dana, "alert ack quill --note 'closing the ETH leg'")
    assert (await heard(team.hook, team.runtime))[-1]["detail"] == "dana has it in hand: closing the ETH leg"
    assert "(dana: closing the ETH leg)" in (await team.run(team.vic, "alert list")).stdout
    assert "closing the ETH leg" in (await team.run(team.ops, "audit --action alert.acknowledge")).stdout


async def test_a_private_alert_is_its_setters_alone_and_its_answer_is_audited_for_them(team):
    await team.run(team.dana, "alert set quill nav below 900 --private")
    assert (await team.run(team.vic, "alert set quill nav below 950 --json")).json["threshold"]["private"]
    await team.nav(800)
    assert await team.events() == []
    assert (await team.run(team.ops, "alert thresholds --json")).json == {"thresholds": []}

    await team.run(team.dana, "alert ack --all")
    assert "below 900" in (await team.run(team.dana, "audit --action alert.acknowledge")).stdout
    [entry] = await audit.recent(team.runtime.core.database, audit.AuditFilter(action="alert.acknowledge"), 9)
    assert (entry.user_id, entry.golem_id) == (team.dana.user_id, None)


async def test_a_golems_threshold_outlives_its_author_and_a_viewer_cannot_remove_it(team):
    await team.run(team.dana, "alert set quill nav below 900 --private")
    await team.run(team.dana, "alert set quill nav below 900")
    [shared] = (await team.run(team.dana, "alert thresholds --json")).json["thresholds"]
    assert "responder role" in (await ssh(team.runtime, team.vic, f"alert unset {shared['id']}")).stderr
    assert (await team.server.run("user remove dana")).code == 0
    await team.nav(800)
    assert await team.events() == ["opened"]


async def test_an_unanswered_critical_alert_escalates_to_somebody_who_took_no_such_event(team):
    await team.hook.connect(team.runtime, team.dana, "--events death", path="/dana")
    assert (
        "no tested channel" in (await team.run(team.ops, "alert escalate quill --to dana --after 2m")).stderr
    )
    await team.run(team.ops, "alert set quill nav below 900 --critical")
    await team.run(team.ops, "alert set quill nav below 950")
    await team.nav(800)
    await team.wait(100)
    assert await team.events("/dana") == []

    await team.wait(30)
    await team.wait(30)
    [page] = await heard(team.hook, team.runtime, "/dana")
    assert "escalated to dana" in page["detail"] and page["severity"] == "critical"
    await team.run(team.ops, "alert ack --all")
    assert await team.events("/dana") == ["updated", "acknowledged"]


async def test_an_answered_alert_does_not_escalate(team):
    await team.run(team.ops, "alert escalate --all --to dana")
    await snoozed(team)
    await team.wait(3700)
    assert team.server.open[0].escalated_to is None
    await team.run(team.ops, "alert ack --all")
    await team.wait(3700)
    assert team.server.open[0].escalated_to is None


async def test_check_says_when_an_escalation_would_reach_nobody(team):
    await team.run(team.ops, "alert escalate quill --to dana")
    await team.run(team.ops, "grant remove quill dana")
    assert "dana is no longer a responder" in (await ssh(team.runtime, team.ops, "check")).stdout


async def test_a_handover_warns_until_they_have_tested_a_channel(team):
    await team.hook.connect(team.runtime, team.dana, path="/dana")
    line = "handover dana steerer quill --until 1d"
    assert "dana has no tested channel" in (await team.run(team.ops, line)).stderr
    await team.run(team.dana, "alert test hook")
    assert (await team.run(team.ops, line)).stderr == ""


async def test_the_others_see_the_notes_of_a_halt_and_a_resume():
    async with simulated_harness(past_ticks=2) as (harness, _):
        runtime, ops, guest = harness.runtime, harness.caller(), await harness.add_user("guest")
        await run(runtime, ops, "grant add quill guest viewer")
        await run(runtime, ops, "halt quill --note 'venue is down' --wait 30")
        assert "ops: venue is down" in (await run(runtime, guest, "status")).stdout
        await run(runtime, ops, "resume quill --note 'venue is back' --wait 30")
        assert "venue" not in (await run(runtime, guest, "status")).stdout
        orders = [one.text for one in harness.view().conversation if one.author]
        assert orders == ["halt: venue is down", "resume: venue is back"]
        assert "venue is back" in (await run(runtime, ops, "audit")).stdout
