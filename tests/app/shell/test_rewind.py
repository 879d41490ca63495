"""A rewound viewer sees the past, can't take it for the present, and can still halt."""

import time
from types import SimpleNamespace

import pytest

from app.panes.pane import slots_of
from app.shell.rewound_layers import WITH_A_PAST
from app.spectre.animator import SpectreAnimator
from bardo_kit import Golem
from golem.orders import Resume
from golem.receipts import Outcome
from golem.values import Mode
from scripts.agent_harness import harness_with_agent
from tests.support.harness import simulated_harness
from tests.support.past import iso, mark, tick
from tests.support.verbs import ssh
from tests.support.waiting import until

ETH = {"id": "1", "asset": "ETH/USDT", "side": "long", "size": "0.5", "value": "150"}
SOL = {"id": "2", "asset": "SOL/USDT", "side": "short", "size": "7", "value": "700"}


@pytest.fixture
async def lived():
    """An agent that held ETH at `then`, and has since traded it for SOL."""
    agent = Golem("walker", every=600, folder=None, unit="USDT")
    agent.tick(nav=1000)
    async with harness_with_agent(agent) as harness:
        agent.trade(asset="ETH/USDT", side="buy", amount="0.5", price="300")
        await tick(harness, agent, 1111, positions=[ETH])
        then = await mark()
        agent.trade(asset="SOL/USDT", side="sell", amount="7", price="100")
        await tick(harness, agent, 2222, positions=[SOL])
        await harness.runtime.pool.settle_trades(list(harness.keys.values()))

        async def rewound(screen="hearth.overview"):
            visit = await harness.visit(screen)
            await visit.command(f"at {iso(then)}")
            return visit

        yield SimpleNamespace(harness=harness, agent=agent, then=then, rewound=rewound)


def moment_of(visit):
    return visit.shell.workspace.shown.now


async def test_four_screens_show_the_moment_and_nothing_later(lived):
    for screen in ("fleet.golems", "hearth.overview", "soma.portfolio", "soma.trades"):
        visit = await lived.rewound(screen)
        text = visit.text
        assert "REWOUND" in text and "nearest record" in text
        assert time.strftime("◀ %H:%M:%S", time.gmtime(lived.then)) in visit.lines[0]
        assert "1,111" in text and "2,222" not in text and "SOL" not in text, text
        assert "ETH" in text or screen == "fleet.golems"
        text = await visit.command("now")
        assert "2,222" in text and "REWOUND" not in text


async def test_a_timelines_row_leads_to_its_moment_and_back(lived):
    visit = await lived.harness.visit("fleet.timeline")
    layer = visit.shell.workspace.navigator.screen
    layer.lock([slot.title for slot in slots_of(layer.layout)][-1])
    assert "REWOUND" in await visit.press("enter")
    assert visit.shell.workspace.navigator.screen.spec.name == "hearth.overview"
    assert "no past" not in await visit.press("backspace")
    assert visit.shell.workspace.navigator.screen is layer


async def test_exposure_has_a_past(lived):
    text = (await lived.rewound("fleet.exposure")).text
    assert "ETH" in text and "SOL" not in text


async def test_a_golem_that_is_not_granted_has_no_past_either(lived):
    await lived.harness.add_user("kim")
    host = (await lived.harness.visit(user="kim")).host
    assert not (await host.past(lived.then)).value.moments
    assert (await host.event_near(list(lived.harness.keys.values()), 0, back=False)).value is None


async def test_every_key_and_dialog_of_the_past_draws():
    async with simulated_harness() as (harness, sim):
        sim.force_trade()
        await harness.catch_up()
        visit = await harness.visit()
        await visit.command(f"at {iso(await mark())}")
        for screen in sorted(WITH_A_PAST):
            visit.shell.workspace.go(screen)
            for slot in slots_of(visit.shell.workspace.navigator.screen.layout):
                visit.shell.workspace.go(screen, slot.title)
                await visit.press("enter")
                for _ in range(len(modal.tabs) - 1 if (modal := visit.shell.workspace.topmost()) else 0):
                    await visit.press("tab")
                assert "REWOUND" in visit.text and "doesn't report" not in visit.text


async def test_a_screen_with_no_past_says_so_and_takes_no_keys(lived):
    visit = await lived.rewound()
    visit.shell.workspace.go("command.steer")
    assert "Steer has no past" in await visit.press("enter")
    assert not visit.shell.workspace.navigator.top.typing
    assert "no past" not in await visit.press("N")


async def test_only_a_halt_is_sent(lived):
    visit = await lived.rewound("soma.portfolio")
    assert "Orders other than a halt are off" in await visit.press("enter", "e")
    await visit.command("halt")
    await visit.press("y")
    await until(lambda: lived.agent.halted)
    receipt = await visit.shell.workspace.viewer_state.host.command(lived.harness.keys["walker"], Resume())
    assert receipt.outcome is Outcome.REFUSED and lived.agent.halted
    assert "REWOUND" in visit.text


async def test_a_live_alert_still_comes(lived):
    visit = await lived.rewound()
    lived.agent.trade(asset="SOL/USDT", side="buy", amount="7", price="190", liquidated=True)
    await visit.wait_for("1 alert")
    text = await visit.wait_for("Liquidated")
    assert "REWOUND" in text and "1,111" in text


async def test_the_fleet_has_the_alerts_and_maintenance_of_its_moment(lived):
    runtime, caller = lived.harness.runtime, lived.harness.caller()
    lived.agent.trade(asset="SOL/USDT", side="buy", amount="7", price="190", liquidated=True)
    cache = runtime.alert_service.alert_cache
    await until(lambda: cache.alerts_of(caller).open and not cache.has_unsaved)
    assert (await ssh(runtime, caller, "maintenance walker 1h")).code == 0
    during = await mark()
    for line in ("alert ack --all", "maintenance walker --end"):
        assert (await ssh(runtime, caller, line)).code == 0

    visit = await lived.harness.visit("fleet.golems")
    for at, troubled in ((lived.then, False), (during, True), (await mark(), False)):
        await visit.command(f"at {iso(at)}")
        [row] = visit.shell.workspace.shown.host.fleet().value.members
        assert (row.alerts, row.window is not None) == (troubled, troubled)


async def test_keys_step_by_event_and_by_minute(lived):
    visit = await lived.rewound("soma.trades")
    assert "SOL" in await visit.press(">")
    assert "No later event" in await visit.press(">")
    assert "SOL" not in await visit.press("<")
    at = moment_of(visit)
    for _ in range(3):
        visit.tap(",")
    assert "no record" in await visit.press(".")
    assert moment_of(visit) == pytest.approx(at - 120)


async def test_the_events_of_one_second_are_one_step(lived):
    start, keys = int(lived.then) - 100, list(lived.harness.keys.values())
    fill = {"asset": "ETH/USDT", "side": "buy", "amount": 1, "price": 300}
    for after in (0.25, 5.25, 5.5, 5.75, 9.25):
        lived.agent.trade(**fill, at=start + after)
    await tick(lived.harness, lived.agent, 3333)
    await lived.harness.runtime.pool.settle_trades(keys)
    host = (await lived.harness.visit()).host
    for at, back, landing in (
        (0.25, False, 5.75),
        (5.75, False, 9.25),
        (9.25, True, 5.75),
        (5.75, True, 0.25),
    ):
        assert (await host.event_near(keys, start + at, back=back)).value == start + landing


async def test_play_goes_forward_and_stops_at_the_present(lived):
    visit = await lived.rewound()
    assert "P pause" in await visit.press("P")
    visit.skip(1)
    text = await visit.settle()
    assert "2,222" in text and "P play" in text and "REWOUND" in text


async def test_enter_on_a_charts_cursor_rewinds_to_it():
    async with simulated_harness() as (harness, sim):
        sim.force_trade()
        await harness.catch_up()
        visit = await harness.visit("soma.portfolio")
        visit.shell.workspace.go("soma.portfolio", "NAV")
        await visit.press("enter", "home")
        [first, *_] = visit.shell.workspace.navigator.top.focused.pane.records(
            visit.shell.workspace.navigator.top.scene(visit.shell.workspace.viewer_state)
        )
        assert "REWOUND" in await visit.press("enter")
        assert time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(moment_of(visit))) == first["at"]
        visit.skip(2)  # a step back passes over the events of its own second
        await visit.command(f"at {iso(at := time.time() + 1)}")
        await visit.press("<")
        assert at - 60 < moment_of(visit) < at


async def test_a_dead_golems_spectre_lives_again_for_the_rewound_viewer_alone():
    async with simulated_harness() as (harness, sim):
        then = await mark()
        sim.finish_dying()
        await until(lambda: harness.view().state.mode is Mode.DEAD)
        rewound, other = await harness.visit(), await harness.visit()
        await rewound.command(f"at {iso(then)}")
        animator, modes = SpectreAnimator(), {}
        for visit in (rewound, other):
            [key] = {sprite.golem for sprite in visit.shell.paint(visit.now).sprites}
            animator.watch(key, visit.shell.view(key), visit.now)
            modes[key] = visit.shell.view(key).state.mode
        assert list(modes.values()) == [Mode.WAKING, Mode.DEAD] and len(animator) == 2


async def test_an_export_ends_at_the_moment(lived):
    visit = await lived.rewound("soma.trades")
    await visit.command("export csv")
    assert "ETH" in visit.clipboard[0] and "SOL" not in visit.clipboard[0]


async def test_a_bad_time_is_explained(lived):
    visit = await lived.harness.visit()
    assert "is not a time" in await visit.command("at teatime")
    await visit.press("escape")
    assert "has not come yet" in await visit.command("at 2999-01-01")
    assert "REWOUND" not in visit.text
