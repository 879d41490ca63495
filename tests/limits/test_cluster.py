"""Stopping, workers and the gate, with their usual limits."""

import asyncio
import signal
from collections import Counter
from contextlib import suppress
from unittest.mock import Mock

import pytest

from service.base.settings import load_settings
from service.cluster.lease_assignment import assign_leases, lot_of
from service.net import acceptor
from service.runtime import bookmarks
from service.server import draining, supervisor
from tests.support.clock import frozen_clock
from tests.support.limits import FAR
from tests.support.overload import crowd
from tests.support.service import Service
from tests.support.web import WebService, self_signed

pytestmark = pytest.mark.timeout(60)

# It says that it is up, and then neither beats nor heeds SIGTERM.
STUCK = ("sh", "-c", "trap '' TERM; cat >/dev/null; echo {}; exec sleep 60")


@pytest.mark.limit("Stopping", "The warning")
async def test_the_longest_warning(tmp_path):
    async with Service(tmp_path, drain_seconds=3600) as service:
        with frozen_clock() as clock:
            await clock.ends_after(3600, draining.drain(service.runtime))
        assert "This server stops at" in service.runtime.presence.warning


@pytest.mark.limit("Stopping", "The warning")
async def test_a_command_that_never_ends_holds_a_stop_up_for_ten_seconds(service, monkeypatch):
    monkeypatch.setattr(type(service.runtime.commands), "in_flight", 1)
    with frozen_clock() as clock:
        await clock.ends_after(10, draining.drain(service.runtime))


@pytest.mark.limit("Stopping", "The warning")
@pytest.mark.parametrize(("age", "serves"), [(86_399, True), (86_400, False), (86_400 * FAR, False)])
async def test_a_stored_place(age, serves):
    places = bookmarks.Bookmarks(Mock())
    with frozen_clock(bookmarks):
        mark = bookmarks.Bookmark(bookmarks.time.time() - age, None, 1, "soma.trades")
        assert places._holds(None, mark) is serves


@pytest.mark.limit("Workers", "On one host")
@pytest.mark.parametrize("count", [64, 65, 64 * 4])
def test_workers_beyond_the_leases_keep_no_golem(count):
    golems = Counter(lot_of(user) for user in range(64 * FAR))
    holders = assign_leases({}, [f"w{n}" for n in range(count)], golems)
    assert holders.keys() == golems.keys() and len(set(holders.values())) == 64


def supervising(folder, monkeypatch, program, **settings):
    monkeypatch.setattr(supervisor, "WORKER", program)
    return supervisor.Supervisor(load_settings(folder, environ={}, **settings), [])


@pytest.mark.limit("Workers", "A worker that does not beat")
async def test_a_stuck_worker_is_replaced_and_one_that_will_not_stop_is_killed(tmp_path, monkeypatch):
    boss = supervising(tmp_path, monkeypatch, STUCK, drain_seconds=7)
    [worker] = boss.workers
    with frozen_clock() as clock:
        await boss.start()
        hung = worker._process
        assert await clock.ends_after(30 + 1, hung.wait(), step=1) == -signal.SIGKILL  # a second to exit
        await clock.until(lambda: worker.said is not None)
        await clock.ends_after(7 + 20 + 1, boss.stop(), step=1)
    assert worker._process is not hung and worker._process.returncode == -signal.SIGKILL


@pytest.mark.limit("Workers", "The wait before replacing")
async def test_a_worker_that_keeps_dying_is_tried_for_ever(tmp_path, monkeypatch):
    boss, waits = supervising(tmp_path, monkeypatch, ("sh", "-c", "cat >/dev/null; echo {}")), []

    async def note(seconds):
        waits.append(seconds)
        if len(waits) == 30:
            await asyncio.Event().wait()

    with frozen_clock() as clock, monkeypatch.context() as patch:
        patch.setattr(asyncio, "sleep", note)
        await boss.start()
        await clock.until(lambda: len(waits) == 30)
    await boss.stop()
    assert waits == [0, 1, 3, 7, 15] + [30] * 25


@pytest.mark.limit("Proxy", "A PROXY header")
@pytest.mark.parametrize(("awaited", "seconds"), [("header", 5), ("handshake", 10)])
async def test_connections_that_have_not_begun(tmp_path, monkeypatch, awaited, seconds):
    monkeypatch.setattr(acceptor, "MAX_PAUSE_SECONDS", 0)
    settings = {"proxy_from": "127.0.0.1"}
    if awaited == "handshake":
        settings = dict(zip(("web_cert", "web_key"), self_signed(tmp_path), strict=True))
    async with WebService(tmp_path, **settings) as service:
        with frozen_clock() as clock:
            reader, writer = await asyncio.open_connection(*service.web.address)
            async with crowd(service.web_port, 1000) as held:
                assert 1 + held == 500
                with suppress(ConnectionResetError):
                    assert await clock.ends_after(seconds, reader.read()) == b""
            writer.close()
