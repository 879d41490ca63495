"""What a channel may be used for."""

import asyncio

import asyncssh
import pytest

from service.doors.ssh.door import CIPHERS
from service.doors.ssh.streams import MAX_INPUT_BYTES
from tests.support.accounts import public_line


@pytest.fixture
async def ops(service):
    return await service.add_user("ops")


async def test_without_a_terminal_or_a_command_there_is_plain_help(service, ops):
    done = await service.ssh(ops, options=["-T"])

    assert done.status == 0
    assert "status" in done.out
    assert not {"\x1b", "\r"} & set(done.out + done.err)


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("stauts", 2, "Did you mean status?"),
        ("status nobody", 1, "not found"),
        ("open", 2, "ssh -t"),
        ("serve", 2, "server's own command line"),
        ("sh -c id", 2, "no verb"),
    ],
)
async def test_a_verb_that_fails_has_a_true_exit_code(service, ops, command, status, words):
    done = await service.ssh(ops, command)

    assert (done.status, done.out) == (status, "")
    assert words in done.err


async def test_on_a_terminal_lines_start_at_the_left_edge(service, ops):
    viewer = await service.ssh_view(ops, "help")

    assert await viewer.exit_status() == 0
    assert viewer.raw.count(b"\n") == viewer.raw.count(b"\r\n") > 5


async def test_standard_input_reaches_a_verb(service, ops):
    assert (await service.ssh(ops, "key", "add", stdin=public_line().encode())).status == 0


async def test_far_too_much_standard_input_is_refused(service, ops):
    done = await service.ssh(ops, "key", "add", stdin=b"x" * (2 * MAX_INPUT_BYTES))

    assert done.status in (1, 2)
    assert "Standard input" in done.err


async def test_on_a_terminal_ctrl_d_ends_input_and_nothing_is_echoed(service, ops):
    viewer, line = await service.view(ops, "key add"), public_line().strip()
    await viewer.wait_for("Ctrl+D")
    viewer.send(f"{line}\r\x04".encode())

    assert await viewer.exit_status() == 0
    assert line.encode() not in viewer.raw


async def test_on_a_terminal_ctrl_c_stops_a_verb(service, ops):
    viewer = await service.ssh_view(ops, "key", "add")
    await viewer.wait_for("Ctrl+D")
    viewer.press("ctrl+c")

    assert await viewer.exit_status() == 130


async def test_there_are_no_files_and_no_ports(service, ops, socket_folder):
    connection = await service.connect(ops)
    reached = []
    async with (
        await asyncio.start_server(lambda *_: reached.append("port"), "127.0.0.1", 0) as port,
        await asyncio.start_unix_server(lambda *_: reached.append("socket"), socket_folder / "ours"),
    ):
        for attempt in (
            connection.start_sftp_client,
            lambda: connection.open_connection(*port.sockets[0].getsockname()),
            lambda: connection.open_unix_connection(str(socket_folder / "ours")),
            lambda: connection.start_server(None, "127.0.0.1", 0),
            lambda: connection.start_unix_server(None, str(socket_folder / "theirs")),
        ):
            with pytest.raises((asyncssh.ChannelOpenError, asyncssh.ChannelListenError)):
                await attempt()

    assert reached == []
    assert (await connection.run("help")).exit_status == 0


async def test_an_agent_is_not_forwarded(service, ops, socket_folder):
    connection = await service.connect(ops, agent_forwarding=True, agent_path=str(socket_folder / "agent"))
    process = await connection.create_process("key add")

    [session] = next(iter(service.door.connections)).sessions
    assert session._channel.get_agent_path() is None
    process.close()


@pytest.mark.parametrize("cipher", CIPHERS)
async def test_openssh_reads_every_cipher_across_changes_of_key(service, ops, cipher):
    usual = await service.ssh(ops, "help")

    done = await service.ssh(ops, "help", options=["-v", "-c", cipher, "-oRekeyLimit=256"])

    assert (done.status, done.out) == (0, usual.out)
    assert done.err.count("SSH2_MSG_NEWKEYS received") > 1
