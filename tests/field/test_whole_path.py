"""ssh in, watch, steer: the whole path at once."""

import json
import re

import pytest

from tests.support.field import SIZE, STEER_BOX, STILL, opening
from tests.support.simulator import running
from tests.support.waiting import until


def tick_of(controlled):
    return f"#{controlled.golem.ticks[-1].number:,}"


@pytest.mark.field(case=21)
@pytest.mark.slow
async def test_two_users_watch_and_steer_their_own_golems_through_an_outage_and_a_restart(stage, tmp_path):
    field = await stage(env={})
    service, quill, ops = field.service, field.sim, field.ops
    async with running(golems=2, seed=2, past_ticks=3, scenario="thriving,declining") as others:
        wren, guest = others[0], await service.add_user("guest")
        await service.add_golem(ops, "wren", wren.url)
        await service.add_golem(guest, "moth", others[1].url)
        await field.status_when("wren", link="live")

        viewer = await service.ssh_view(ops, size=SIZE)
        await viewer.wait_for("⌈ HEARTH ⌋")
        quill.step()
        await viewer.wait_until(lambda: "quill" in viewer.lines[0] and tick_of(quill) in viewer.lines[-2])
        await until(lambda: viewer.raw.count(b"\x1b[?2026l") > 10)  # it moves by itself
        viewer.press("ctrl+down")
        await viewer.wait_until(lambda: "wren" in viewer.lines[0] and tick_of(wren) in viewer.lines[-2])
        viewer.press("ctrl+up", "s")
        await viewer.wait_for(f"{STEER_BOX} quill")

        viewer.type("how are you doing\r")
        await viewer.wait_for("accepted r-")
        quill.step()
        answer = await until(lambda: [c for c in quill.events("x.reply") if c["request_id"]])
        await viewer.wait_for("".join(chunk["text"] for chunk in answer)[:20])
        assert (field.steers, wren.commands) == (["how are you doing"], [])

        theirs = await service.ssh_view(guest, "open", *STILL, size=SIZE)
        await theirs.wait_for("moth")
        theirs.press("ctrl+down", "s")
        await theirs.wait_for(f"{STEER_BOX} moth")
        assert not re.search(b"quill|wren", theirs.raw)
        assert "not found" in (await service.ssh(guest, "steer ops/quill sell")).err

        await quill.stop()
        await viewer.wait_for(re.compile(r"\[RECONNECTING\.\.\.\] +(data )?\d+s"))
        assert tick_of(quill) in viewer.lines[-2]
        before = await field.status_when(link="reconnecting")

        assert await service.stop() == 0
        (elsewhere := tmp_path / "elsewhere").mkdir()
        await service.start(cwd=elsewhere)
        # OpenSSH would refuse another host key.
        [after] = json.loads((await service.ssh(ops, "status quill --json")).out)["golems"]
        figures = ("tick", "nav_usdc", "balance_usdc", "vitality", "phase")
        assert [after[name] for name in figures] == [before[name] for name in figures]
        assert None not in [after[name] for name in figures]
        assert after["link"] != "live"
        assert after["age_seconds"] > before["age_seconds"]
        viewer = await field.open(size=(140, 30))
        await viewer.wait_for(re.compile(rf"data \d+\w+ old.*{tick_of(quill)}"))
        await viewer.wait_for("how are you doing")


async def test_twenty_viewers_of_a_plain_golem_share_one_link_and_nav_follows_a_trade(stage):
    field = await stage(plain=True)
    service, sim = field.service, field.sim
    viewers = [await service.view(field.ops, opening(), size=(80, 10)) for _ in range(20)]
    await until(lambda: service.runtime.clock.viewers == 20)
    before = (await field.status_when(link="live"))["nav_usdc"]

    sim.force_trade()

    nav = sim.snapshot()["performance"]["nav_usdc"]
    assert nav != before
    await field.status_when(nav_usdc=nav)
    assert f"{nav:,.2f}" in (await service.ssh(field.ops, "status")).out
    await viewers[0].wait_for(tick_of(sim))
    assert sim.connections_made == 1
