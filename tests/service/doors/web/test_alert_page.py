"""The page that a notification links to."""

import gzip
import re
from contextlib import asynccontextmanager
from html import unescape
from types import SimpleNamespace

import pytest

from tests.support.alerts import SIGNING_SECRET, pass_time, receiving
from tests.support.browser import launched
from tests.support.phone import acknowledge_in_two_taps, fits, signed_in_phone, tap
from tests.support.pool import QUICK
from tests.support.simulator import running
from tests.support.waiting import until
from tests.support.web import WebService, spend


@asynccontextmanager
async def paging(folder):
    """ops has been paged about quill's NAV."""
    settings = {"timing": QUICK, "allow_golem_net": "127.0.0.1/32"}
    async with (
        running(past_ticks=12) as sim,
        receiving() as hook,
        WebService.public(folder, **settings) as service,
    ):
        ops = await service.add_user("ops")
        key = await service.add_golem(ops, "quill", sim.url)
        await until(lambda: service.runtime.pool.view(key).state.performance.worth)
        await service.run(ops, "alert connect hook webhook", f"{hook.url}/hook\n{SIGNING_SECRET}")
        await service.ask(ops, "alert set quill nav below 900000 --critical")
        await pass_time(service.runtime.alert_service, 5)
        await until(lambda: hook.notifications("opened"))
        (page,) = hook.notifications("opened")
        yield SimpleNamespace(service=service, sim=sim, ops=ops, id=page["alert"], link=page["link"])


@pytest.fixture
async def paged(tmp_path):
    async with paging(tmp_path) as stage:
        yield stage


async def standing(paged):
    return (await paged.service.ask(paged.ops, "alert list"))["alerts"][0]


async def form_of(client, path, name):
    form = re.search(rf'<form[^>]* id="{name}">.*?</form>', await (await client.get(path)).text(), re.S)[0]
    return {key: unescape(value) for key, value in re.findall(r'hidden" name="(\w+)" value="([^"]*)"', form)}


def halts(sim):
    return [command for command in sim.commands if "halt" in f"{command.name} {command.body}".lower()]


async def test_the_link_leads_to_one_small_response_with_the_figures(paged):
    assert paged.link == f"{paged.service.web.url}/{paged.id}"
    async with paged.service.client(paged.ops) as client:
        answer = await client.get(paged.id)
        text = await answer.text()
    assert "NAV below 900,000" in text and "Open positions" in text and "simulated" in text.lower()
    assert answer.headers["Content-Encoding"] and len(gzip.compress(text.encode())) < 5000
    assert not re.search(r"src=|url\(|rel=\"stylesheet", text)


async def test_a_preview_learns_nothing_and_does_nothing(paged):
    async with paged.service.client(paged.ops) as client, paged.service.client() as preview:
        form = await form_of(client, paged.id, "acknowledge")
        assert "quill" not in await (await preview.get(paged.id)).text()
        refused = await preview.post(paged.id, data=form)
        assert refused.status == 401 and "Nothing was done" in await refused.text()
        await client.get(paged.id, params=form)
        foreign = await client.post(paged.id, data=form, headers={"Origin": "http://localhost:1"})
        assert foreign.status == 403
        assert (await client.post("sign-out", data=form)).status == 403
    assert (await standing(paged))["acknowledged_by"] is None


async def test_signing_in_leads_back_to_the_alert_once(paged):
    async with paged.service.client() as client:
        await client.get(paged.id)
        await spend(client, await paged.service.link(paged.ops))
        assert str((await client.get("")).url) == paged.link
        assert 'id="terminal"' in await (await client.get("")).text()


async def test_it_snoozes_and_acknowledges(paged):
    async with paged.service.client(paged.ops) as client:
        snooze = await form_of(client, paged.id, "snooze")
        assert "Snoozed until" in await (await client.post(paged.id, data=snooze | {"seconds": 1800})).text()
        assert (await standing(paged))["snoozed_until"]
        form = await form_of(client, paged.id, "acknowledge")
        text = await (await client.post(paged.id, data=form | {"note": "<b>on it</b> ✓"})).text()
        assert "Acknowledged by <b>ops</b>" in text and "&lt;b&gt;on it&lt;/b&gt; ✓" in text
    assert (await standing(paged))["acknowledged_by"] == "ops"


async def test_an_answer_to_what_the_alert_no_longer_is_or_a_broken_form_is_refused(paged):
    async with paged.service.client(paged.ops) as client:
        form = await form_of(client, paged.id, "acknowledge")
        earlier = form | {"shown": form["shown"].replace("critical", "warning")}
        for sent in (
            earlier,
            {"do": "kill"},
            form | {"do": "snooze", "seconds": "nan"},
            {"do": "x" * 99_999},
        ):
            answer = await client.post(paged.id, data=sent)
            assert answer.status == 400 and 'role="alert"' in await answer.text()
    assert (await standing(paged))["acknowledged_by"] is None


async def test_a_halt_that_is_posted_twice_is_sent_once(paged):
    async with paged.service.client(paged.ops) as client:
        form = await form_of(client, paged.id, "halt")
        for _ in range(2):
            text = await (await client.post(paged.id, data=form)).text()
            assert "halt accepted and confirmed" in text and 'id="halt"' not in text
    assert len(halts(paged.sim)) == 1


async def test_a_stranger_sees_nothing_and_a_viewer_cannot_answer(paged):
    service = paged.service
    ana = await service.add_user("ana")
    async with service.client(ana) as client:
        hidden = await client.get(paged.id)
        assert hidden.status == 410 and "quill" not in await hidden.text()
        await service.ask(paged.ops, "grant add quill ana viewer")
        await paged.sim.stop()
        await until(lambda: service.runtime.pool.view(1).link.status != "live")
        await pass_time(service.runtime.alert_service, 120)
        lost = next(a for a in (await service.ask(ana, "alert list"))["alerts"] if a["topic"] == "link")["id"]
        text = await (await client.get(lost)).text()
        assert "last known" in text and "<form" not in text
        async with service.client(paged.ops) as owner:
            ack, halt = [await form_of(owner, lost, name) for name in ("acknowledge", "halt")]
        assert (await client.post(lost, data=ack)).status == 403
        assert re.search("halt refused.*responder", await (await client.post(lost, data=halt)).text())


@pytest.mark.slow
async def test_a_phone_acknowledges_in_two_taps_and_halts_in_two_more(paged):
    async with (
        launched(touched=True) as browser,
        signed_in_phone(browser, await paged.service.link(paged.ops)) as phone,
    ):
        page = phone.page
        phone.requests.clear()
        assert "NAV" in await acknowledge_in_two_taps(phone, paged.link)
        assert set(phone.requests) == {paged.link}
        await tap(page.get_by_text("Halt quill…"))
        await phone.keep("phone-alert-halt")
        await tap(page.get_by_text("Yes, halt quill"))
        await page.get_by_text("accepted and confirmed").wait_for()
        await phone.keep("phone-alert-halted")
        assert await fits(page)
    assert len(halts(paged.sim)) == 1
