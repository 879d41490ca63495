"""With nobody logged in, a crash trips a breaker, and the page is answered from a phone."""

import pytest

from golem.view import Trading
from tests.support.alerts import receiving
from tests.support.browser import chromium
from tests.support.phone import acknowledge_in_two_taps, signed_in_phone
from tests.support.pool import QUICK
from tests.support.simulator import running
from tests.support.waiting import until
from tests.support.web import WebService

LIMIT = 100


async def crash_trips_it(service, sim, hook, ops):
    key = await service.add_golem(ops, "quill", sim.url)
    pool = service.runtime.pool
    await until(lambda: pool.view(key).state.performance.worth)
    await service.run(ops, "alert connect hook webhook", f"{hook.url}/hook")
    floor = int(sim.nav) - LIMIT
    await service.ask(ops, f"breaker add quill nav {floor}")

    sim.run_until(lambda: sim.nav < floor)
    pool.refresh(key)

    (page,) = await until(lambda: [one for one in hook.notifications("opened") if one["topic"] == "breaker"])
    assert page["severity"] == "critical" and f"NAV under {floor:,}" in page["title"]
    sim.step()
    await until(lambda: pool.view(key).trading is Trading.HALTED)
    halted_at = sim.sequence
    sim.step(20)
    assert sim.golem.halted and not sim.events("trading.vault_deposit", halted_at)
    assert not [one for one in sim.events("trading.swap", halted_at) if one.get("effect") != "reduces"]
    return page


@pytest.fixture
async def stage(tmp_path):
    async with (
        running(scenario="crash") as sim,
        receiving() as hook,
        WebService.public(tmp_path, timing=QUICK, allow_golem_net="127.0.0.1/32") as service,
    ):
        yield service, sim, hook, await service.add_user("ops")


async def test_the_simulators_crash_trips_a_breaker_and_it_opens_nothing_more(stage):
    assert "Halt r-1" in (await crash_trips_it(*stage))["detail"]


@pytest.mark.slow
async def test_the_page_is_acknowledged_in_two_taps_and_the_breaker_stays_tripped(stage):
    service, _, _, ops = stage
    async with chromium() as browser, signed_in_phone(browser, await service.link(ops)) as phone:
        page = await crash_trips_it(*stage)
        assert "Halt r-1" in await acknowledge_in_two_taps(phone, page["link"])
    [alert] = [one for one in (await service.ask(ops, "alert list"))["alerts"] if one["id"] == page["alert"]]
    assert alert["acknowledged_by"] == "ops"
    assert (await service.ask(ops, "breaker list"))["breakers"][0]["status"] == "tripped"
