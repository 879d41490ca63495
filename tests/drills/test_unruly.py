"""One Golem floods and another flaps."""

import asyncio
import json

import psutil
import pytest

from tests.support.drills import drilling, server
from tests.support.scripted import scripted, swap
from tests.support.waiting import until

TRADES = 2000
FLAPS = 2


@pytest.mark.slow
async def test_a_flood_and_a_flapping_link_hold_no_halt_up_and_count_nothing_twice(tmp_path):
    async with drilling(server(tmp_path)) as drill, scripted() as loud:
        service, sim = drill.service, drill.sim
        await service.add_golem(drill.ops, "loud", loud.url)
        await drill.status_when("loud", link="live")
        viewer, memory = await drill.watch(), psutil.Process(service.process.pid).memory_info
        before = memory().rss

        async def flood():
            trades = [
                json.dumps(swap(number, tx_hash=f"0xf100d{number:x}")) for number in range(1, TRADES + 1)
            ]
            await loud.send("\n".join(trades))
            while True:  # the same again, and nonsense, as fast as they are taken
                await loud.send("\n".join([*trades[:200], *["{nonsense" * 100] * 200]))
                await asyncio.sleep(0.01)

        flooding = asyncio.create_task(flood())
        for _ in range(FLAPS):
            await until(lambda: sim.subscribed)
            links = sim.connections_made
            sim.drop_sockets()
            sim.force_trade()
            await until(lambda links=links: sim.connections_made > links)
        await drill.status_when(link="live")
        await drill.sees_it_live(viewer, "above the din")
        sim.drop_sockets()
        assert await drill.outcome("halt quill --wait 0") == "accepted"
        assert memory().rss - before < 150 * 2**20
        flooding.cancel()

        async def whole_export():
            text = (await drill.run("trades --csv")).out
            return text.count("0xf100d") >= TRADES and text

        exported = await until(whole_export, every=0.2)
        assert exported.count("0xf100d") == TRADES
        assert [exported.count(one["tx_hash"]) for one in sim.events("trading.swap")[-FLAPS:]] == [1] * FLAPS
        assert (len(drill.steers), sim.golem.halted) == (1, True)
        assert [
            notification for notification in drill.hook.notifications() if "quill" in notification["golems"]
        ] == []
    assert service.log.count("\n") < 300
    assert "Traceback" not in service.log
