"""What an operator sees over ssh when the link to a Golem breaks."""

import json

import pytest

from tests.support.waiting import until


async def trades_and_gaps(field):
    events = await field.events(500)
    swaps = [event["event"]["tx_hash"] for event in events if event["type"] == "trading.swap_executed"]
    assert len(swaps) == len(set(swaps))
    return len(swaps), [event["text"] for event in events if event["type"] == "gap"]


async def heard_all(field):
    def stream():
        return field.service.runtime.pool.view(field.key).state.stream

    await until(lambda: stream().sequence == field.sim.sequence)
    await field.status_when(link="live", mode="waking")


@pytest.mark.field(case=27)
async def test_restarts_on_either_side_count_nothing_twice_mark_each_gap_and_guess_no_death(field):
    service, sim = field.service, field.sim
    sim.force_trade()
    await heard_all(field)
    trades, _ = await trades_and_gaps(field)

    await service.stop()
    sim.force_trade()
    await service.start()
    await heard_all(field)
    assert await trades_and_gaps(field) == (trades + 1, [])

    sim.restart_sequence()
    sim.force_trade()
    await heard_all(field)
    count, gaps = await trades_and_gaps(field)
    assert (count, len(gaps)) == (trades + 2, 1)
    assert "the Golem restarted" in gaps[0]

    await service.stop()
    sim.step(2)
    sim.golem.fabric.ring.clear()
    sim.step()
    await service.start()
    await field.status_when(link="live", mode="waking", tick=sim.golem.ticks[-1].number)
    await until(lambda: len(service.runtime.pool.view(field.key).state.gaps) == 2)
    assert "could not replay" in (await trades_and_gaps(field))[1][1]


@pytest.mark.field(case=28)
async def test_a_cut_steer_is_unknown_and_one_while_offline_is_refused_and_neither_is_sent_again(field):
    service, sim = field.service, field.sim
    viewer = await field.open()

    # It arrives and is never answered. One that the Golem does answer later turns into accepted.
    sim.cut_before_effect()
    viewer.type("sell half\r")
    await viewer.wait_for("unknown r-")
    await field.status_when(link="live")
    sim.cut_before_effect()
    cut = await service.ssh(field.ops, "steer quill sell the rest --json")
    assert (cut.status, json.loads(cut.out)["receipts"][0]["outcome"]) == (3, "unknown")

    await sim.stop()
    await viewer.wait_for("[RECONNECTING...]")
    viewer.type("buy it back\r")
    offline = await service.ssh(field.ops, "steer quill buy it all --json")
    assert (offline.status, json.loads(offline.out)["receipts"][0]["outcome"]) == (1, "refused")
    await viewer.wait_for("buy it back")

    await sim.start()
    await field.status_when(link="live")
    assert (await service.ssh(field.ops, "steer quill carry on")).status == 0
    assert field.steers == ["sell half", "sell the rest", "carry on"]
