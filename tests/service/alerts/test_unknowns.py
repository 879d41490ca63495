"""What can't be evaluated is an alert, and never an all-clear."""

import time

import pytest
from aiohttp import web

from golem import fleet
from golem.alerts import Metric, Rule, Threshold
from golem.extension.soma import Holdings
from golem.left_out import Omission
from golem.queries import Answer, Status
from golem.state import GolemState, Performance
from golem.view import GolemView, Link, LinkStatus
from service.alerts.records import REPEAT_SECONDS, Finding, Recovery
from service.alerts.thresholds import threshold_verdicts
from tests.support.alerts import pass_time, receiving, watched
from tests.support.misbehaving import Misbehaviours, misbehaving
from tests.support.scripted import snapshot
from tests.support.waiting import until

LOAN = {"id": "p-1", "asset": "ETH", "value": "40"}
OTHERS = [{"id": f"other-{number}", "value": "1"} for number in range(20_000)]


@pytest.fixture
async def bardo(tmp_path):
    async with watched(tmp_path) as bardo:
        yield bardo


def titles(bardo):
    return sorted(alert.title for alert in bardo.open)


def verdicts(rule, performance, portfolio=None, *, is_open=True, now=0):
    view = GolemView(state=GolemState(performance=performance), link=Link(status=LinkStatus.LIVE))
    threshold = Threshold(id="t-1", user_id=1, golem=1, rule=rule)
    found = threshold_verdicts(threshold, view, portfolio, ["t-1"] if is_open else [], now)
    return [verdict and type(verdict) for _, verdict in found]


@pytest.mark.parametrize(
    ("figures", "is_open", "expected"),
    [
        ({"nav_usdc": 99}, False, [Finding, Recovery]),
        ({"nav_usdc": 101}, False, [Recovery, Recovery]),
        ({"nav_usdc": 101}, True, [Finding, Recovery]),
        ({"nav_usdc": 103}, True, [Recovery, Recovery]),
        ({}, True, [None, Finding]),
        ({"nav_usdc": 103, "at": -121}, True, [None, Finding]),
        ({"nav_usdc": 99, "at": -121}, False, [Finding, Finding]),
        ({"nav_usdc": 103, "prices_frozen_since": -1}, True, [None, Finding]),
        ({"nav_amount": 103, "nav_unit": "BTC"}, True, [None, Finding]),
    ],
)
def test_a_threshold_recovers_only_past_a_margin_and_on_a_fresh_figure_in_its_unit(
    figures, is_open, expected
):
    rule = Rule(metric=Metric.NAV, side="below", limit=100, unit="USDC")

    assert verdicts(rule, Performance(**{"at": 0} | figures), is_open=is_open) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({}, [Recovery, Recovery]),
        ({"left_out": (Omission("positions", unreadable=1, sent=3),)}, [None, Finding]),
        ({"left_out": (Omission("positions", cut=1),)}, [None, Finding]),
        ({"status": Status.FAILED, "at": -121}, [None, Finding]),
        ({"status": Status.FAILED, "value": None}, [None, Finding]),
    ],
)
def test_a_position_is_gone_only_from_a_portfolio_that_is_whole_and_fresh(answer, expected):
    rule = Rule(metric=Metric.HEALTH, side="below", limit=1.3, position="p-1")
    portfolio = Answer(**{"status": Status.READY, "value": Holdings(nav_usd=1), "at": 0} | answer)

    assert verdicts(rule, Performance(), portfolio) == expected


@pytest.mark.parametrize(
    ("positions", "called"),  # by the alert that it is blind, if there is one
    [
        ([LOAN | {"value": "much"}], "ETH"),
        (["ETH, 40"], "ETH"),
        ("none of your business", "ETH"),
        ([*OTHERS, LOAN], "p-1"),
        ([*OTHERS[:300], LOAN], None),
    ],
    ids=["its value", "itself", "the list", "cut", "past 256th"],
)
async def test_an_alert_stays_while_its_position_is_unreadable_or_far_down_the_list(bardo, positions, called):
    await until(lambda: bardo.runtime.pool.view(1).link.extended is not None)
    await bardo.report(performance={"nav_usdc": 100, "positions": [LOAN]})
    await bardo.run("alert set quill value below 50 --position p-1")
    await pass_time(bardo.alert_service, 2)

    await bardo.report(performance={"nav_usdc": 100, "positions": positions})
    await pass_time(bardo.alert_service, 36)
    crossed = "quill has value of ETH below 50.00 USDC"
    unknown = f"quill can't be checked for value of {called} below 50.00 USDC"
    assert titles(bardo) == ([unknown, crossed] if called else [crossed])

    await bardo.report(performance={"nav_usdc": 100, "positions": []})
    assert titles(bardo) == []


async def test_a_state_route_that_fails_while_it_ticks_is_an_alert(tmp_path, monkeypatch):
    failing = True

    async def state(_):
        said = snapshot(bardo.state.stream.sequence or 0, 9) | {"performance": {"nav_usdc": 100}}
        return web.Response(status=500) if failing else web.json_response(said)

    async with watched(tmp_path, routes={"/api/v1/state": state}) as bardo:
        await bardo.run("alert set quill nav below 50 --critical")
        await bardo.report(performance={"nav_usdc": 100}, economic={"balance_usdc": 5})
        with monkeypatch.context() as later:
            later.setattr(fleet, "OLD_NAV_SECONDS", 0)
            await bardo.emit("trading.swap_executed", pair="ETH/USDC")
            await until(lambda: bardo.runtime.pool.view(1).link.state_error)
            await pass_time(bardo.alert_service, 50)

            threshold, blind = bardo.open
            assert (threshold.severity.label, blind.topic) == ("critical", "blind")
            assert threshold.title == "quill can't be checked for NAV below 50.00 USDC"
            assert "500" in blind.detail

        failing = False
        await bardo.report(performance={"nav_usdc": 100})
        assert not bardo.open


@pytest.mark.parametrize(("positions", "severity"), [([], "warning"), ([LOAN], "critical")])
async def test_frozen_prices_are_an_alert_and_a_blip_is_none(bardo, positions, severity):
    books = {"nav_usdc": 100, "positions": positions}

    await bardo.report(performance=books | {"prices_frozen_since": time.time() * 1000})
    assert not bardo.open
    await pass_time(bardo.alert_service, 35)
    assert [(one.title, one.severity.label) for one in bardo.open] == [
        ("quill has no fresh prices", severity)
    ]

    await bardo.report(performance=books)
    assert not bardo.open


@pytest.mark.parametrize("hours_off", [-9, 9])
async def test_a_liquidation_pages_whatever_time_is_on_it(bardo, hours_off):
    for number in range(40):  # a full log of notices
        await bardo.emit("mortality.warning", level="low", message=str(number))

    stamp = (time.time() + hours_off * 3600) * 1000
    await bardo.emit("trading.position_liquidated", position_id="p-1", timestamp=stamp)

    assert titles(bardo) == ["quill had a position liquidated"]


@pytest.mark.parametrize(("zone_hours", "clock_step"), [(2, 0), (-5, 0), (0, -3600)])
async def test_a_liquidation_pages_in_local_time_and_after_its_clock_steps_back(
    tmp_path, zone_hours, clock_step
):
    golem = misbehaving(Misbehaviours(zone_hours=zone_hours, pushes=True))
    async with receiving() as hook, watched(tmp_path, golem=golem) as bardo:
        await hook.connect(bardo.runtime, bardo.ops)
        bardo.golem.tick()
        bardo.golem.clock_error = clock_step
        bardo.golem.liquidate()

        assert [one["topic"] for one in await until(hook.notifications)] == ["liquidation"]


async def test_the_repeat_of_a_death_warning_has_fresh_figures(bardo):
    async with receiving() as hook:
        await hook.connect(bardo.runtime, bardo.ops, "--events death")
        await bardo.emit("mortality.death_imminent", estimated_ticks_to_death=40, composite=0.6)
        await bardo.emit("mortality.death_imminent", estimated_ticks_to_death=3, composite=0.55)

        await pass_time(bardo.alert_service, int(REPEAT_SECONDS), step=100)

        [repeated] = await until(lambda: hook.notifications("repeated"))
        [opened] = hook.notifications("opened")
    assert "40 ticks" in opened["detail"]
    assert "3 ticks" in repeated["detail"] and "vitality 55%" in repeated["detail"]
