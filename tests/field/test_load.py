"""Slow, stalled and vanishing clients. What must hold is shown by bounds and counts, never by a stopwatch."""

import asyncio
import gc
import socket
import struct
from contextlib import suppress

import pytest
from structlog.testing import capture_logs

from app.frames.pace import INPUT_BACKLOG_BYTES, MOTION_BACKLOG_BYTES
from app.shell.shell import Shell
from app.terminal.viewer_app import ViewerApp
from golem.reducer.draft import LOGS
from service.doors.ssh.backpressure import MARK_BYTES
from service.doors.ssh.limits import DoorLimits
from service.doors.ssh.session import SshSession
from tests.support.clients import dropbear, putty
from tests.support.field import SIZE, echoes, opening
from tests.support.relay import Relay
from tests.support.waiting import until

pytestmark = pytest.mark.slow


async def clock_ticks(field, count):
    clock = field.service.runtime.clock
    goal = clock.ticks + count
    await until(lambda: clock.ticks >= goal)


async def hear(field, ticks):
    field.sim.step(ticks)
    pool = field.service.runtime.pool
    await until(lambda: pool.view(field.key).state.stream.sequence == field.sim.sequence)


@pytest.mark.field(case=11)
async def test_a_client_that_stops_reading_is_sent_nothing_more_and_resumes_on_the_present(field):
    other = await field.open()
    async with Relay(field.service.port) as relay:
        viewer = await field.open("hearth.overview", still=False, port=relay.port)
        output = field.apps[-1]
        line = output._sink
        await until(lambda: line.backlog() == 0)  # or a late answer for the first screen would make room
        relay.freeze()
        # The projector's own tally may trail the line's by the bytes that had no mark when it last asked.
        while min(line.backlog(), output._most_owed) <= MOTION_BACKLOG_BYTES:
            await hear(field, 1)
            await clock_ticks(field, 6)
        await clock_ticks(field, 2)
        written = line._written

        await hear(field, 10)  # five minutes of its life, and more
        await clock_ticks(field, 20)
        await echoes(other, "unaffected")
        assert line._written == written

        relay.thaw()
        await viewer.wait_for(f"#{field.sim.golem.ticks[-1].number:,}")


@pytest.mark.field(case=12)
async def test_on_a_slow_link_motion_thins_out_and_an_echo_waits_behind_under_a_second_of_it(field):
    rate, one_way = 256_000 // 8, 0.15
    async with Relay(field.service.port, bytes_per_second=rate, one_way_seconds=one_way) as relay:
        viewer = await field.open(still=False, size=(120, 40), port=relay.port)
        line, backlogs = field.apps[-1]._sink, []
        write = line.write
        line.write = lambda data: (backlogs.append(line.backlog()), write(data))
        for word in ("slow", "link"):
            await hear(field, 2)
            await echoes(viewer, word)
        viewer.press("ctrl+l")  # a whole frame, which is more than the link takes at once
        ticks, frames = field.service.runtime.clock.ticks, len(backlogs)
        await echoes(viewer, "again")

        assert len(backlogs) - frames < field.service.runtime.clock.ticks - ticks
        assert max(backlogs) <= INPUT_BACKLOG_BYTES + MOTION_BACKLOG_BYTES
        assert (MOTION_BACKLOG_BYTES + MARK_BYTES) / rate + 2 * one_way < 1


def alive(*kinds):
    gc.collect()
    return sum(type(thing) in kinds for thing in gc.get_objects())


@pytest.mark.field(case=13)
async def test_after_an_hour_of_updates_and_300_abrupt_disconnects_nothing_is_left_behind(field):
    service, runtime = field.service, field.service.runtime
    kinds = (ViewerApp, Shell, SshSession)
    before, listeners = alive(*kinds), len(runtime.pool._listeners.view_listeners)
    viewer = await field.open("hearth.overview")
    await hear(field, 120)
    state = runtime.pool.view(field.key).state
    assert all(len(getattr(state, log)) <= most for log, (_, most) in LOGS.items())
    viewer.press("ctrl+q")
    await viewer.exit_status()

    for wave in range(20):
        connection = await service.connect(field.ops)
        # Cut off at every stage: as it opens, while it starts, and once it has drawn.
        opened = [await service.view(field.ops, "events --follow", connection=connection) for _ in range(11)]
        for _ in range(4):
            opened.append(await service.view(field.ops, opening(), connection=connection, size=(20, 5)))
        if wave % 2:
            await until(lambda opened=opened: all(one.raw for one in opened))
        linger = struct.pack("ii", 1, 0)  # a reset, not a goodbye
        connection.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        connection.abort()
        await until(lambda: not service.door.connections)

    def doors_tasks():
        names = (task.get_coro().__qualname__ for task in asyncio.all_tasks())
        return [
            name
            for name in names
            if name.startswith(("run_for_user", "App.", "MessagePump", "Uplink", "Clock"))
        ]

    with suppress(AssertionError):
        await until(lambda: not doors_tasks())
    assert doors_tasks() == []
    assert runtime.clock.viewers == 0
    assert runtime.pool.followers.all == set()
    assert len(runtime.pool._listeners.view_listeners) == listeners
    await until(lambda: alive(*kinds) <= before)
    assert field.sim.connections_made == 1


@pytest.mark.field(case=19)
@pytest.mark.parametrize("client", ["dropbear", "putty"])
async def test_other_clients_hold_through_ten_thousand_keystrokes(field, client, monkeypatch):
    monkeypatch.setattr("app.terminal.input_reader.KEYS_PER_SLICE", 2000)
    service, ops = field.service, field.ops
    if client == "dropbear":
        program, *rest = dropbear(ops, service.port)
    else:
        program, *rest = putty(ops, service.port, service.host_key.get_fingerprint())
    viewer = await service.program_view(
        [program, "-t", *rest, opening()], size=SIZE, env={"HOME": str(service.folder)}
    )
    await viewer.wait_for("F1")

    for _ in range(200):
        viewer.type("x" * 48 + "\x7f\x15")  # Ctrl+U clears the line
        await asyncio.sleep(0)
    viewer.type("still here\r")

    assert await until(lambda: field.steers, 150) == ["still here"]
    viewer.press("ctrl+q")
    assert await viewer.exit_status() == 0
    assert viewer.modes_left_changed == set()


@pytest.mark.field(case=23)
async def test_a_silent_link_is_kept_busy_and_a_vanished_peer_is_reaped(stage):
    usual = DoorLimits()
    assert usual.keepalive_seconds * (usual.keepalives_missed + 1) < 120
    field = await stage(limits=DoorLimits(keepalive_seconds=0.1, keepalives_missed=20))
    service = field.service
    async with Relay(service.port) as relay:
        # Stiller than any screen, whose clock moves each second.
        viewer = await service.ssh_view(field.ops, "key add", port=relay.port)
        await viewer.wait_for("Ctrl+D")
        shown, parcels = len(viewer.raw), relay.parcels
        await until(lambda: relay.parcels > parcels + 6)
        assert (len(viewer.raw), viewer.process.returncode) == (shown, None)

        await field.open(port=relay.port)
        with capture_logs() as logged:
            relay.freeze()
            await until(lambda: not service.door.connections and not service.runtime.clock.viewers)

    assert sum("keepalive" in line["reason"] for line in logged if line["event"] == "logout") == 2
