"""The store is full, restarted, or silent."""

import asyncio
import resource
import signal
import time
from types import SimpleNamespace

import asyncssh
import pytest
from sqlalchemy import make_url

from service.commands.pending_audit import LATE
from service.store import changes
from tests.support.drills import drilling, server
from tests.support.postgres import Postgres
from tests.support.relay import Relay
from tests.support.waiting import until
from tests.support.web import WebService

pytestmark = pytest.mark.slow


async def people_watch_and_halt_and_do_nothing_else(drill, viewer):
    await drill.sees_it_live(viewer, "still here")
    await drill.sees_it_live(await drill.watch(), "and for a newcomer")
    assert (await drill.ask("status"))["reporting"] == 1
    [steer] = (await drill.ask("steer quill sell it all"))["receipts"]
    assert steer["outcome"] == "refused" and "database" in steer["reason"]
    assert drill.steers == []
    [halt] = (await drill.ask("halt --all --wait 40"))["receipts"]
    assert (halt["outcome"], halt["confirmed"], drill.sim.golem.halted) == ("accepted", True, True)
    assert not halt["id"]


async def all_is_made_good(drill):
    """After a trade and a liquidation that the store never saw."""

    async def audited_halts():
        return (await drill.ask("audit --action halt")).get("audit")

    halts = await until(audited_halts, every=0.1)
    assert len(halts) == len(drill.steers) == 1
    assert len(await drill.is_alerted("liquidation")) == 1
    await drill.status_when(trading="halted")
    assert await drill.outcome("steer quill carry on") == "accepted"
    swap = drill.sim.events("trading.swap_executed")[-1]
    assert (await drill.run("trades --csv")).out.count(swap["tx_hash"]) == 1
    return halts[0]


async def with_no_store(drill, viewer):
    drill.sim.force_trade()
    drill.liquidate()
    await people_watch_and_halt_and_do_nothing_else(drill, viewer)
    assert (await drill.ask("grant add quill kim viewer"))["error"]["code"] == "store"


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
async def test_a_full_disk(tmp_path):
    async with drilling(server(tmp_path, database="sqlite:///bardo.db")) as drill:
        await drill.service.add_user("kim")
        viewer, pid = await drill.watch(), drill.service.process.pid
        usual = resource.prlimit(pid, resource.RLIMIT_FSIZE)

        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, usual[1]))  # no file takes a byte, not even the log
        await with_no_store(drill, viewer)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, usual)

        assert LATE in (await all_is_made_good(drill))["detail"]


async def test_postgresql_crashes_and_starts_again(tmp_path):
    with Postgres() as postgres:
        async with drilling(server(tmp_path, database=postgres.new_database())) as drill:
            await drill.service.add_user("kim")
            viewer = await drill.watch()

            await asyncio.to_thread(postgres.stop, signal.SIGQUIT)
            await with_no_store(drill, viewer)
            assert "a command went out, and its outcome could not be stored" in drill.service.log
            await asyncio.to_thread(postgres.start)

            assert LATE in (await all_is_made_good(drill))["detail"]
            await drill.sees_it_live(viewer, "never gone")
        assert "Traceback" not in drill.service.log


@pytest.mark.limit("Outages", "Known keys")
async def test_a_silent_database_holds_no_halt_up_and_known_keys_serve_for_the_stated_time(
    tmp_path, postgres_url, monkeypatch
):
    url, ahead = make_url(postgres_url), 0
    monkeypatch.setattr(changes, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + ahead))
    async with Relay(url.port) as relay:
        database = str(url.set(port=relay.port))
        service = WebService(
            tmp_path, database=database, allow_golem_net="127.0.0.1/32", outage_access_seconds=3600
        )
        async with drilling(service) as drill, service.client(drill.ops) as browser:
            viewer, core = await drill.watch(), service.runtime.core
            assert (await browser.get("")).status == 200

            relay.freeze()
            try:
                drill.sim.force_trade()
                drill.liquidate()
                await until(lambda: core.changes.silent_seconds > 0.5)
                ahead = 3000
                await people_watch_and_halt_and_do_nothing_else(drill, viewer)
                assert (await browser.get("")).status == 200

                ahead = 3600
                await viewer.exit_status()
                assert b"without its database for too long" in viewer.raw
                with pytest.raises(asyncssh.PermissionDenied):
                    await service.connect(drill.ops)
                assert (await browser.get("")).status == 503
            finally:
                relay.thaw()

            await until(lambda: not core.access.lapsed())
            await all_is_made_good(drill)
            assert (await browser.get("")).status == 200
