"""The SSH door with its usual limits."""

import asyncio
from contextlib import ExitStack, nullcontext
from types import SimpleNamespace

import asyncssh
import pytest

from app.terminal import terminal
from app.terminal.input_reader import InputReader
from service.base.errors import BardoError
from service.doors.ssh import connection as connections
from service.doors.ssh import door, joining
from service.doors.ssh.admission import Admission
from service.doors.ssh.streams import ChannelStreams
from tests.support.clients import Person
from tests.support.clock import MOMENT, frozen_clock
from tests.support.limits import FAR, KIB, MIB, memory_capped
from tests.support.relay import Relay
from tests.support.service import Service
from tests.support.waiting import until_idle

pytestmark = pytest.mark.timeout(60)


@pytest.fixture
async def ops(service):
    return await service.add_user("ops")


def only(service):
    [connection] = service.door.connections
    return connection


@pytest.mark.limit("Door", "Signed-in connections")
@pytest.mark.parametrize(("limit", "users", "said"), [(1000, 100, "has 1,000"), (256, 1, "have 256")])
async def test_places(service, limit, users, said):
    admission = service.door.admission
    for admin, room in ((False, limit), (True, 16)):
        refusals = [admission.sign_in("office", n % users, admin=admin) for n in range(limit * FAR)]
        assert refusals.count(None) == room and said in refusals[room]


@pytest.mark.limit("Door", "Signed-in connections")
async def test_a_connection_with_no_place_has_three_verbs_and_a_minute(tmp_path):
    async with Service(tmp_path, max_connections=1) as service:
        await service.connect(ops := await service.add_user("ops"))
        with frozen_clock(connections, door) as clock:
            late = await service.connect(ops)
            for verb in ("halt --all", "receipt r-1", "session list", "status"):
                assert ("Bardo is full" in (await late.run(verb)).stderr) == (verb == "status")
            await clock.advance(60)
            assert (await late.run("session list")).exit_status == 0
            await clock.advance(1)
            await late.wait_closed()


@pytest.mark.limit("Door", "Connections still logging in")
async def test_strangers(service):
    admission = Admission(service.door.admission.limits)
    for address in "ab":
        refusals = [admission.arrive(address) for _ in range(250 * FAR)]
        assert refusals.count(None) == 250 and "from this address" in refusals[250]
    assert admission.address_to_evict() is None
    assert (admission.arrive("c"), admission.address_to_evict()) == (None, "a")


@pytest.mark.limit("Door", "Wrong invitation codes")
async def test_wrong_codes(service):
    async def guess(address):
        with pytest.raises(BardoError) as refused:
            await joining._guess(service.runtime.core, service.door.admission, None, address, "A" * 16)
        return "Try again in 10 minutes" not in str(refused.value)

    with frozen_clock(joining) as clock:
        assert [await guess(f"2001:db8::{n}") for n in range(10 * FAR)].count(True) == 10
        assert await guess("2001:db8:1::1")
        await clock.advance(600 - MOMENT)
        assert not await guess("2001:db8::1")
        await clock.advance(MOMENT)
        assert await guess("2001:db8::1")


@pytest.mark.limit("Door", "A login")
async def test_a_login_has_twenty_seconds_and_32_keys(service, ops):
    others = [asyncssh.generate_private_key("ssh-ed25519") for _ in range(32 * FAR)]
    for count in (32, 32 * FAR):
        with pytest.raises(asyncssh.DisconnectError, match=r"Too many keys.*IdentitiesOnly"):
            await service.connect(ops, client_keys=[*others[:count], ops.key])
    connection = await service.connect(ops, client_keys=[*others[:31], ops.key])

    with frozen_clock() as clock:
        reader, writer = await asyncio.open_connection("127.0.0.1", service.port)
        assert await reader.readline() == b"SSH-2.0-OpenSSH_compatible Bardo\r\n"
        await clock.ends_after(20, reader.read())
        writer.close()
    assert (await connection.run("help")).exit_status == 0


@pytest.mark.limit("Door", "Failed logins")
async def test_failed_logins_slow_an_address_and_never_shut_it_out(service, ops, tmp_path):
    admission, stranger = service.door.admission, Person.make("stranger", tmp_path)
    with frozen_clock(connections) as clock:
        for _ in range(20):
            with pytest.raises(asyncssh.PermissionDenied):
                await service.connect(stranger)
            await clock.until(lambda: not service.door.connections)
        for more in (0, 20 * FAR):
            for _ in range(more):
                admission.fail("127.0.0.1", connections.time.monotonic())
            login = asyncio.ensure_future(service.connect(ops))
            await clock.until(lambda: any(one._login.fingerprints for one in service.door.connections))
            (await clock.ends_after(2, login)).abort()
            await clock.until(lambda: not service.door.connections)
        now = connections.time.monotonic() - clock.passed
    assert [admission.delay("127.0.0.1", now + seconds) for seconds in (60 - MOMENT, 60)] == [2, 0]


@pytest.mark.limit("Door", "Sessions on a connection")
async def test_sessions_and_apps(service, ops):
    connection, runtime = await service.connect(ops), service.runtime
    waiting = [await connection.create_process("key add") for _ in range(16)]
    for _ in range(16 * FAR):
        with pytest.raises(asyncssh.ChannelOpenError, match="at most 16 sessions"):
            await connection.run("help")
    waiting[0].close()
    await waiting[0].wait_closed()

    with ExitStack() as seats:
        for _ in range(32):
            seats.enter_context(runtime.presence.app_slot(runtime.core.access.user("ops").id))
        assert "32 screens open" in (await connection.run("open", term_type="xterm")).stderr
        assert (await service.run(ops, "status")).status == 0


@pytest.mark.limit("Door", "A silent peer")
async def test_a_silent_peer(service, ops):
    async with Relay(service.port) as relay:
        with frozen_clock() as clock:
            await (await service.connect(ops, port=relay.port)).run("help")
            relay.freeze()
            await clock.ends_after(90, only(service)._ssh.wait_closed(), step=15)


@pytest.mark.limit("Door", "A silent peer")
async def test_a_peer_that_takes_no_output(service, ops):
    with frozen_clock(door) as clock:
        client = await service.connect(ops)
        process = await client.create_process("key add", window=KIB)
        process.channel.pause_reading()
        [session] = only(service).sessions
        session.tell("x" * 64 * KIB)
        await client.run("help")  # all that fits has gone
        await clock.advance(1)
        await clock.advance(600)
        assert (await client.run("help")).exit_status == 0
        await clock.advance(1)
        await client.wait_closed()


@pytest.mark.limit("Door", "A silent peer")
async def test_unsent_output(service, ops):
    client = await service.connect(ops)
    connection, written = only(service), 0
    client._transport.pause_reading()
    with frozen_clock(door), memory_capped(8 * MIB):
        while connection in service.door.connections:
            before, written = connection._uplink.buffered(), written + 30 * KIB
            connection._ssh.send_debug("x" * 30 * KIB)
            after = connection._uplink.buffered()
            connection.enforce_timeouts(0)
            await until_idle()
            assert written < 8 * MIB * FAR
    assert before <= 8 * MIB < after


@pytest.mark.limit("Door", "A command line")
async def test_standard_input():
    async def read(size):
        streams = ChannelStreams(None, None, nullcontext(), None, {})
        for start in range(0, size, 32 * KIB):
            streams.feed(bytes(min(32 * KIB, size - start)))
        streams.feed_eof()
        return len(await streams.read(size + 1))

    assert await read(2 * MIB) == 2 * MIB
    for size in (2 * MIB + 1, 2 * MIB * FAR):
        with memory_capped(2 * MIB), pytest.raises(BardoError, match="at most 2 MB"):
            await read(size)


@pytest.mark.limit("Door", "Variables that a client sends")
async def test_variables(service, ops):
    client = await service.connect(ops)

    async def kept(sent):
        async with await client.create_process("key add", env=sent):
            [session] = [one for one in only(service).sessions if not one._channel.is_closing()]
            return session._environment()

    assert list(await kept({"A": "x" * 4095, "B": "x" * 4096, "C": "x" * 4096 * FAR, "D": ""})) == ["A", "D"]
    many = {f"V{n}": "x" for n in range(128 * FAR)}
    assert list(await kept(many)) == list(many)[:128]


@pytest.mark.limit("Door", "A window")
async def test_a_window_and_its_resizes():
    window, told = terminal.Terminal(None, "xterm", {}), []
    for size in ((500, 160), (501, 161), (2**32 - 1, 2**32 - 1)):
        window.resize(*size)
        assert window.size == (500, 160)

    window._app = SimpleNamespace(post_message=lambda changed: told.append(changed.size))
    with frozen_clock() as clock:
        for step in range(200):  # in one second
            window.resize(100 + step, 30)
            await clock.advance(0.005001)
        assert len(told) in (10, 11)
        await clock.advance(0.1)
    assert told[-1] == (299, 30)


@pytest.mark.limit("Door", "Keys typed")
async def test_keys_are_served_at_their_pace_and_too_many_are_dropped():
    intake, served = InputReader(), []
    with frozen_clock() as clock:
        intake.start(lambda _: served.append(None))
        with memory_capped(16_384):
            for _ in range(FAR):
                intake.feed(b"x" * 16_384)
        for _ in range(49):  # the slices that begin within a second
            await clock.advance(0.02001)
            intake.feed(b"")
        assert len(served) == 3200
        await clock.advance(5.5, step=0.025)
    assert len(served) == 16_384 + 64 + 1  # the first slice had made room, and one event tells of the loss
