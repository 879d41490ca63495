import json

import pytest

from tests.support.alerts import pass_time, receiving
from tests.support.pool import QUICK
from tests.support.scripted import scripted, snapshot
from tests.support.service import Service
from tests.support.waiting import until


def ticking_every(seconds):
    return lambda frame: [snapshot(interval=seconds)] if "subscribe" in frame else []


@pytest.mark.field(case=26)
async def test_a_golem_that_stops_ticking_raises_an_alert_with_nobody_logged_in(tmp_path):
    async with (
        scripted(ticking_every(0.1)) as stuck,
        scripted(ticking_every(120)) as slow,
        receiving() as hook,
        Service(
            tmp_path, timing=QUICK, allow_golem_net="127.0.0.1/32", public_address="b.example:22"
        ) as service,
    ):
        ops = await service.add_user("ops")
        await service.add_golem(ops, "slow", slow.url, simulated=False)
        await until(lambda: slow.received)
        assert (await service.run(ops, "alert connect hook webhook", f"{hook.url}/hook")).status == 0
        untested = await service.run(ops, "check slow")
        assert untested.status == 1
        assert "no tested channel" in untested.out
        assert (await service.run(ops, "alert connect switch heartbeat", f"{hook.url}/ping")).status == 0
        assert (await service.run(ops, "alert test")).status == 0
        await service.add_golem(ops, "stuck", stuck.url, simulated=False)

        [notification] = await until(lambda: hook.notifications("opened"))

        assert (notification["topic"], notification["severity"], notification["golems"]) == (
            "silence",
            "critical",
            ["stuck"],
        )
        assert notification["open"] == "ssh -t b.example open stuck"
        golems = {
            one["name"]: one for one in json.loads((await service.run(ops, "status --json")).out)["golems"]
        }
        assert (golems["slow"]["link"], golems["stuck"]["link"]) == ("live", "stale")
        assert golems["stuck"]["age_seconds"] >= 5
        critical, fine = await service.run(ops, "check"), await service.run(ops, "check slow")
        assert critical.status == 2
        assert critical.out.startswith("BARDO CRITICAL - stuck has gone silent; no tick for")
        assert (fine.status, fine.out) == (
            0,
            "BARDO OK - 1 of 1 reporting | reporting=1 total=1 critical=0 warning=0\n",
        )

        await stuck.send(snapshot(sequence=1, tick=2, interval=60))
        await until(lambda: service.runtime.pool.view(2).link.status == "live")
        await pass_time(service.runtime.alert_service, 4)

        [recovery] = await until(lambda: hook.notifications("recovered"))
        assert (recovery["alert"], recovery["title"]) == (notification["alert"], "stuck is reporting again")
        assert [one["event"] for one in hook.notifications()] == ["test", "opened", "recovered"]
