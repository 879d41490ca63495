"""`bardo open`, as a process on a real pseudo-terminal."""

import asyncio
import fcntl
import os
import signal
import struct
import sys
import termios
from contextlib import asynccontextmanager, suppress

import pyte
import pytest

from app.terminal.modes import ENTER, LEAVE
from service.cli import main
from service.doors.local.folder import claim_folder
from tests.support.simulator import running
from tests.support.waiting import until

CRASHING = """
import sys
from app.terminal.viewer_app import ViewerApp
from service.cli import main
heed = ViewerApp.on_event
ViewerApp.on_event = lambda app, event: 1 / 0 if getattr(event, "key", "") == "x" else heed(app, event)
sys.exit(main())
"""


class Console:
    def __init__(self):
        self.master, self.slave = os.openpty()
        self.modes = termios.tcgetattr(self.slave)
        self.raw = bytearray()
        self.screen = pyte.Screen(100, 30)
        self._stream = pyte.ByteStream(self.screen)
        self.resize(100, 30)

    def resize(self, width, height):
        self.screen.resize(height, width)
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))

    def read(self):
        self.raw += (data := os.read(self.master, 65536))
        self._stream.feed(data)

    async def sees(self, *words):
        await until(lambda: all(word in "\n".join(self.screen.display) for word in words), 90)

    async def is_restored(self):
        await until(lambda: self.raw.count(LEAVE.encode()) == self.raw.count(ENTER.encode()) == 1)
        return termios.tcgetattr(self.slave) == self.modes and os.get_blocking(self.slave)


@asynccontextmanager
async def opened(home, *words, program=("-m", "service.cli"), stdin=None):
    console, loop = Console(), asyncio.get_running_loop()
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, *program, "open", *words, "--home", str(home)),
        *("--set", "cinematics=off", "--set", "reduced-motion"),
        stdin=asyncio.subprocess.PIPE if stdin else console.slave,
        stdout=console.slave,
        stderr=console.slave,
        env={**os.environ, "TERM": "xterm-256color", "LANG": "C.UTF-8"},
        start_new_session=True,
    )
    if stdin:
        process.stdin.write(stdin)
        process.stdin.close()
    loop.add_reader(console.master, console.read)
    try:
        yield console, process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
        loop.remove_reader(console.master)
        os.close(console.master)
        os.close(console.slave)


async def test_with_no_address_it_shows_a_simulated_golem_and_a_signal_restores_the_terminal(tmp_path):
    async with opened(tmp_path, "--scenario", "newborn", "--screen", "hearth.status") as (console, process):
        await console.sees("SIMULATED", "over in-process", "live")
        console.resize(100, 36)
        process.send_signal(signal.SIGWINCH)
        await until(lambda: "F1 help" in console.screen.display[-1])
        process.send_signal(signal.SIGTERM)
        assert (await asyncio.wait_for(process.wait(), 60), await console.is_restored()) == (130, True)


async def test_an_address_opens_and_is_remembered_and_quitting_or_crashing_restores_the_terminal(tmp_path):
    async with running(past_ticks=1, tokens=["CANARY"]) as sim:
        address = f"sse+{sim.url}"
        words = (address, "--token-file", "-", "--screen", "hearth.status")
        async with opened(tmp_path, *words, stdin=b"CANARY\n") as (console, process):
            await console.sees(sim.golem.identity.name, "over sse", "live")
            os.write(console.master, b"\x11")
            assert (await asyncio.wait_for(process.wait(), 60), await console.is_restored()) == (0, True)

        async with opened(tmp_path, address, program=("-c", CRASHING)) as (console, process):
            await console.sees("live")
            os.write(console.master, b"x")
            assert (await asyncio.wait_for(process.wait(), 60), await console.is_restored()) == (1, True)
            await until(lambda: b"ZeroDivisionError" in console.raw.partition(LEAVE.encode())[2])

    assert not any(b"CANARY" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "needs a terminal"),
        (["quill"], "log in to that server with ssh"),
        (["--token-file", "-"], "go with a Golem's address"),
        (["https://golem.test", "--speed", "3"], "leave the address out"),
        (["--speed", "nan"], "--speed must be"),
    ],
)
def test_wrong_usage_is_told_before_anything_is_stored(tmp_path, capsys, words, said):
    assert main(["open", *words, "--home", str(tmp_path)]) == 2
    assert said in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_two_runs_on_one_address_never_share_a_folder(tmp_path):
    with (
        claim_folder(tmp_path, "https://golem.test") as first,
        claim_folder(tmp_path, "https://golem.test") as second,
    ):
        assert first != second
    with claim_folder(tmp_path, "https://golem.test") as later:
        assert (later, second.exists()) == (first, False)
