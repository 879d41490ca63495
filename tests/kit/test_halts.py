"""A halt is confirmed only once the agent has taken it."""

import asyncio
import threading

import pytest


async def test_a_halt_is_confirmed_at_the_first_tick_after_the_agent_read_it(start):
    agent = await start()
    assert not agent.golem.halted
    assert (await agent.act("trading.halt", "h1"))["status"] == "accepted"
    agent.golem.tick(nav=1)  # of a pass that began before the halt
    assert await agent.trading() == "active"

    assert agent.golem.halted
    assert await agent.trading() == "active"
    agent.golem.tick(nav=1)

    assert await agent.trading() == "halted"
    assert [event["request_id"] for event in await agent.events("x.trading_halted")] == ["h1"]


async def test_a_frozen_agent_confirms_nothing_and_ticks_nothing(start):
    agent = await start()
    agent.golem.tick(nav=1)
    before = (await agent.get("state"))["heartbeat"]

    await agent.act("trading.halt", "h1")

    assert (await agent.trading(), await agent.events("x.")) == ("active", [])
    assert (await agent.get("state"))["heartbeat"] == before


async def test_reading_one_halt_does_not_confirm_the_next(start):
    agent = await start()
    await agent.act("trading.halt", "h1")
    assert agent.golem.halted
    await agent.act("trading.resume", "r1")
    await agent.act("trading.halt", "h2")

    agent.golem.tick(nav=1)

    assert await agent.trading() == "active"


async def test_a_callback_confirms_only_when_it_has_returned(start):
    may_return = threading.Event()
    agent = await start(on_halt=may_return.wait)
    await agent.act("trading.halt", "h1")
    assert await agent.trading() == "active"

    may_return.set()

    assert (await agent.next_event("x.trading_halted"))["request_id"] == "h1"


async def test_an_async_callback_runs_on_the_agents_own_loop(start):
    loops = []

    async def on_halt():
        loops.append(asyncio.get_running_loop())

    agent = await start(on_halt=on_halt)
    await agent.act("trading.halt", "h1")
    await agent.next_event("x.trading_halted")

    assert loops == [asyncio.get_running_loop()]


async def test_a_callback_that_fails_confirms_nothing_and_the_flag_still_stands(start):
    agent = await start(on_halt=lambda: 1 / 0)
    await agent.act("trading.halt", "h1")

    failure = await agent.next_event("x.action_done")
    assert (failure["ok"], failure["detail"], failure["request_id"]) == (False, "division by zero", "h1")
    assert (await agent.trading(), agent.golem.halted) == ("active", True)


async def test_a_hung_message_does_not_hold_up_a_halt(start):
    release = threading.Event()
    agent = await start(on_message=lambda text: release.wait(), on_halt=lambda: None)
    await agent.post("steer", message="think hard", request_id="s1")

    await agent.act("trading.halt", "h1")

    assert await agent.next_event("x.trading_halted")
    release.set()


async def test_a_halt_that_comes_during_a_resume_stands(start):
    may_return = threading.Event()
    agent = await start(on_resume=may_return.wait)
    await agent.act("trading.resume", "r1")
    await agent.act("trading.halt", "h1")
    may_return.set()
    await agent.next_event("x.trading_resumed")

    assert agent.golem.halted


@pytest.mark.parametrize("confirmed", [True, False])
async def test_a_halt_outlives_a_restart(start, confirmed):
    agent = await start()
    await agent.act("trading.halt", "h1")
    if confirmed and agent.golem.halted:
        agent.golem.tick(nav=1)

    agent = await start()

    assert await agent.trading() == ("halted" if confirmed else "active")
    assert agent.golem.halted
    agent.golem.tick(nav=1)
    assert [event["request_id"] for event in await agent.events("x.trading_halted")] == ["h1"]


async def test_a_restart_under_a_halt_calls_the_callback_and_reads_active_if_that_fails(start):
    agent = await start(on_halt=lambda: None)
    await agent.act("trading.halt", "h1")
    await agent.next_event("x.trading_halted")

    agent = await start(on_halt=lambda: 1 / 0)

    await agent.next_event("x.action_done")
    assert await agent.trading() == "active"


async def test_a_repeated_resume_does_not_lift_a_later_halt_even_after_a_restart(start):
    agent = await start()
    first = await agent.act("trading.resume", "r1")
    await agent.act("trading.halt", "h1")

    agent = await start()

    assert await agent.act("trading.resume", "r1") == first
    assert agent.golem.halted


async def test_the_documented_sentence_halts_and_no_other_words_do(start):
    agent = await start()
    assert (await agent.post("steer", message="do not stop all trading"))["status"] == "rejected"
    assert not agent.golem.halted

    await agent.post("steer", message="Stop all trading immediately")

    assert agent.golem.halted


async def test_only_a_bridges_report_confirms_and_its_bots_restart_is_a_lapse(start):
    agent = await start(bridged=True, on_halt=lambda: None)
    agent.golem.report_trading("active")
    await agent.act("trading.halt", "h1")
    assert await agent.trading() == "active"

    agent.golem.report_trading("halted")
    agent.golem.report_trading("active")

    assert [event["type"] for event in await agent.events("x.")] == ["x.trading_halted"]
    assert (await agent.trading(), agent.golem.halted) == ("active", False)


async def test_a_message_is_answered_and_a_position_closed_with_evidence(start):
    agent = await start(on_message=str.upper, on_close=lambda position: f"sold {position}")

    assert (await agent.post("followup", message="hi", request_id="f1"))["status"] == "queued"
    await agent.act("position.exit", "e1", position_id="ETH")

    assert (await agent.next_event("x.followup_consumed"))["request_id"] == "f1"
    assert (await agent.next_event("x.reply"))["text"] == "HI"
    assert (await agent.next_event("x.action_done"))["detail"] == "sold ETH"
