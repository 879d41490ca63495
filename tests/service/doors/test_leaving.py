"""Whoever leaves, and however, is freed without the garbage collector."""

import asyncio
import gc

import pytest

from service.base.waiting import within
from service.doors.ssh.session import INTERRUPTED
from service.doors.ssh.streams import CTRL_C
from tests.support.cycles import cycles_left
from tests.support.simulator import running
from tests.support.waiting import until, until_idle
from tests.support.web import WebService, hear


@pytest.fixture
async def service(tmp_path):
    async with running(past_ticks=1) as sim, WebService(tmp_path) as service:
        service.ops = await service.add_user("ops")
        await service.add_golem(service.ops, "quill", sim.url)
        yield service


async def all_gone(service):
    await until(lambda: not service.door.connections and not service.runtime.presence.visits)
    names = ("run_for_user", "App.", "MessagePump", "Timer", "Worker", "Tab.")
    await until(lambda: not any(t.get_coro().__qualname__.startswith(names) for t in asyncio.all_tasks()))
    await until_idle()


@pytest.mark.parametrize("way", ["quits", "hangs up", "vanishes"])
async def test_a_viewer_over_ssh_leaves_no_cycle(service, way):
    with cycles_left() as left:
        connection = await service.connect(service.ops)
        await connection.run("session list", check=True)
        await connection.create_process("events --follow")
        await until(lambda: any(not one.is_stirred for one in service.runtime.pool.followers.all))
        viewer = await service.view(service.ops, "open quill hearth.overview", connection=connection)
        await viewer.wait_for("F1")
        gc.collect()  # as a server does with the young
        if way == "quits":
            viewer.press("ctrl+q")
            await viewer.exit_status()
        if way == "vanishes":
            connection.abort()
        else:
            connection.close()
        await all_gone(service)
    assert left == {}


async def test_a_stranger_who_stops_in_the_key_exchange_leaves_no_cycle(service):
    with cycles_left() as left:
        reader, writer = await asyncio.open_connection(*service.door.address)
        writer.write(b"SSH-2.0-stranger\r\n")
        await reader.readuntil(b"curve25519")
        writer.close()
        await all_gone(service)
    assert left == {}


async def test_a_browser_tab_leaves_no_cycle(service):
    async with service.client(service.ops) as client:
        with cycles_left() as left:
            async with client.ws_connect("ws?width=120&height=40") as socket:
                await hear(socket, "frame")
                gc.collect()
            await all_gone(service)
    assert left == {}


async def test_a_verb_is_stopped_even_in_the_instant_that_a_wait_of_its_own_times_out(service, monkeypatch):
    went_on = []

    async def verb(command, caller, streams, runtime):
        async def wait():
            asyncio.get_running_loop().call_soon(streams.feed, CTRL_C)
            await asyncio.Event().wait()

        await within(0, wait())
        went_on.append(command)
        return 0

    monkeypatch.setattr("service.doors.ssh.dispatch.run_remote", verb)
    viewer = await service.view(service.ops, "events --follow")

    assert (await viewer.exit_status(), went_on) == (INTERRUPTED, [])
