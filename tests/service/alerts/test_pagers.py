"""Real Apprise, and our own senders, against stand-ins that answer as each service's documents say."""

import pytest
from aiohttp import web

from service.alerts import channels, delivery, senders
from service.alerts.cache import AlertCache
from service.alerts.records import REPEAT_SECONDS
from service.alerts.saving import save
from tests.support.alerts import pass_time, receiving, watched
from tests.support.pagers import KEY, URLS, standing_in
from tests.support.waiting import until

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

BOT = "123456:AAF-secret_x9"
BROKE, POOR, RICH = ({"economic": {"projected_ttl_hours": hours}} for hours in (2, 20, 200))


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(senders, "SPACING_SECONDS", {})
    monkeypatch.setattr(channels, "TEST_SPACING_SECONDS", 0)


@pytest.fixture
async def pagers(monkeypatch):
    async with standing_in(monkeypatch) as pagers:
        yield pagers


@pytest.fixture
async def bardo(tmp_path, pagers):
    async with watched(tmp_path) as bardo:
        yield bardo


async def delivered(bardo):
    await until(lambda: not bardo.alert_service.alert_cache.outbox)


@pytest.mark.parametrize("service", URLS)
async def test_an_alert_is_one_urgent_incident_that_its_recovery_closes(bardo, pagers, service):
    await bardo.run("alert connect pager apprise", URLS[service])

    await bardo.report(**BROKE)
    await pass_time(bardo.alert_service, int(REPEAT_SECONDS), step=100)
    await bardo.emit("clade.alert", alert_kind="gossip")
    await delivered(bardo)
    [incident] = pagers.incidents
    assert (incident.urgent, incident.state, incident.count) == (True, "open", 2)
    assert "quill is almost out of credit" in incident.title

    await bardo.run("alert ack quill")
    await delivered(bardo)
    assert incident.state == "acknowledged"

    await bardo.report(**RICH)
    await bardo.report(**POOR)
    await delivered(bardo)
    assert [(one.state, one.urgent) for one in pagers.incidents] == [("closed", True), ("open", False)]


@pytest.mark.parametrize("service", ["pagerduty", "opsgenie", "splunk"])
async def test_a_warning_that_turns_critical_wakes_somebody(bardo, pagers, service):
    await bardo.run("alert connect pager apprise", URLS[service])

    await bardo.report(**POOR)
    await bardo.report(**BROKE)
    await delivered(bardo)
    assert [one.urgent for one in pagers.incidents if one.state == "open"] == [True]

    await bardo.report(**RICH)
    await delivered(bardo)
    assert {one.state for one in pagers.incidents} == {"closed"}


@pytest.mark.parametrize("service", ["pagerduty", "opsgenie", "splunk"])
async def test_an_alert_that_ends_without_a_recovery_is_closed_at_the_pager_too(bardo, pagers, service):
    await bardo.run("alert connect pager apprise", URLS[service])
    await bardo.run("alert set quill nav below 100 --critical")
    await bardo.report(performance={"nav_usdc": 50})
    for position in ("p-1", "p-2"):
        await bardo.emit("trading.position_liquidated", position_id=position, cause="x" * 2000)
    await delivered(bardo)
    assert [one.state for one in pagers.incidents] == ["open"] * 3

    await bardo.run("alert unset t-1")
    await bardo.run("alert ack --all")
    await delivered(bardo)

    assert [one.state for one in pagers.incidents] == ["closed"] * 3


@pytest.mark.parametrize(
    "url",
    [
        *URLS.values(),
        URLS["pagerduty"] + "?severity=info&dedup=fixed",
        URLS["opsgenie"] + "?action=note&priority=emergency&alias=fixed",
        URLS["splunk"] + "/fixed?action=info",
    ],
)
async def test_a_test_passes_only_if_it_would_have_woken_somebody(bardo, pagers, url):
    await bardo.run("alert connect right apprise", url)
    await bardo.run("alert connect wrong apprise", url.replace(KEY, "wrong0key"))

    codes = [(await bardo.run(f"alert test {name}")).code for name in ("right", "right", "wrong")]

    assert codes == [0, 0, 1]
    assert [(one.urgent, one.state) for one in pagers.incidents] == [(True, "open")] * 2


@pytest.mark.parametrize(
    ("options", "priorities"), [("", ["high", "max", None]), ("&priority=low", ["low"] * 3)]
)
async def test_ntfy_gets_a_title_and_a_priority(bardo, options, priorities):
    async with receiving() as ntfy:
        await bardo.run("alert connect phone apprise", f"ntfy://{ntfy.url[7:]}/bardo?mode=private{options}")
        for report in (POOR, BROKE, RICH):
            await bardo.report(**report)
            await delivered(bardo)

    assert [one.headers.get("X-Priority") for one in ntfy.requests] == priorities
    assert ntfy.requests[1].json["title"] == "CRITICAL: quill is almost out of credit"


@pytest.mark.parametrize("said", ["OK (not found)", "OK (rate limited)", '{"ok": false}'])
async def test_a_switch_that_answers_200_without_taking_the_ping_is_failing(bardo, said):
    async with receiving() as switch:
        switch.refusals.extend(web.Response(text=said) for _ in range(1000))
        await bardo.run("alert connect switch heartbeat", switch.url)

        assert (await bardo.run("alert test switch")).code == 1
        checked = (await bardo.run("check")).stdout
        assert "channel switch is failing" in checked and "nothing would notice Bardo's own death" in checked


async def test_check_warns_until_a_switch_has_taken_a_ping(bardo):
    async with receiving() as hook:
        await hook.connect(bardo.runtime, bardo.ops)
        await bardo.run("alert test hook")
        checked = await bardo.run("check")
        assert (checked.code, "nothing would notice Bardo's own death" in checked.stdout) == (1, True)

        await bardo.run("alert connect switch heartbeat", hook.url)

        async def is_well():
            return (await bardo.run("check")).code == 0

        await until(is_well)


async def test_a_telegram_group_that_moved_is_followed_for_good(tmp_path):
    async with receiving() as telegram, watched(tmp_path, telegram_api=telegram.url) as bardo:
        moved = {"ok": False, "error_code": 400, "parameters": {"migrate_to_chat_id": -1009}}
        telegram.refusals.append(web.json_response(moved, status=400))
        await bardo.run("alert connect phone telegram", f"{BOT} -42/7")
        for report in (POOR, BROKE):
            await bardo.report(**report)
            await delivered(bardo)
        await save(bardo.alert_service.alert_cache)
        stored = await AlertCache.load(bardo.runtime.core)

    sent = [(one.json["chat_id"], one.json["message_thread_id"]) for one in telegram.requests]
    assert sent == [("-42", 7), ("-1009", 7), ("-1009", 7)]
    assert (stored.cached_channels[1].target.address, stored.channels[1][1].place) == (
        "-1009",
        "chat -1009/7",
    )
