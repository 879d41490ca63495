"""What a login costs: the time from starting `ssh` to the first full screen, and memory per viewer.

python -m bench.login [--logins N] [--viewers N]

It starts `bardo demo` and uses OpenSSH on a 120x40 pseudo-terminal over loopback. Each login is timed
beside a bare `ssh ... help`, which pays for the same handshake and draws nothing.
"""

import argparse
import fcntl
import json
import os
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

import psutil
import pyte

COLUMNS, ROWS = 120, 40
SETTLE_SECONDS = 3.0
PATIENCE_SECONDS = 30.0
FRAME_END = b"\x1b[?2026l"


@contextmanager
def demo() -> Iterator[tuple[list[str], psutil.Process]]:
    """The ssh line, and the server's process."""
    with TemporaryDirectory() as home:
        command = [sys.executable, "-m", "service.cli", "demo", "--json", "--home", home]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            assert server.stdout
            try:
                yield json.loads(server.stdout.readline())["ssh"], psutil.Process(server.pid)
            finally:
                server.terminate()


@contextmanager
def viewer(ssh: list[str]) -> Iterator[int]:
    """The terminal's end, to read from."""
    terminal, inner = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm-256color"}
    with subprocess.Popen(ssh, stdin=inner, stdout=inner, stderr=inner, env=environment) as client:
        os.close(inner)
        try:
            yield terminal
        finally:
            client.kill()
            os.close(terminal)


def await_full_screen(terminal: int) -> float:
    """When the frame that completed it arrived; the emulator's own time is not counted."""
    screen = pyte.Screen(COLUMNS, ROWS)
    stream, received = pyte.ByteStream(screen), b""
    while select.select([terminal], [], [], PATIENCE_SECONDS)[0]:
        received += os.read(terminal, 1 << 16)
        arrived = time.perf_counter()
        if FRAME_END in received:
            stream.feed(received)
            received = b""
            lines = screen.display
            if "HEARTH" in lines[0] and "$" in lines[-2] and "F1" in lines[-1]:
                return arrived
    raise TimeoutError("no full screen came")


def time_login(ssh: list[str]) -> float:
    started = time.perf_counter()
    with viewer(ssh) as terminal:
        return await_full_screen(terminal) - started


def time_help(ssh: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run([*ssh, "help"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def watch(terminals: Sequence[int], seconds: float) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        for terminal in select.select(terminals, [], [], 0.1)[0]:
            os.read(terminal, 1 << 16)


def measure_memory(ssh: list[str], server: psutil.Process, count: int) -> tuple[int, int]:
    """Resident bytes with one viewer, and with `count` more."""
    with ExitStack() as stack:
        terminals = [stack.enter_context(viewer(ssh))]
        watch(terminals, SETTLE_SECONDS)
        before = server.memory_info().rss
        for _ in range(count):
            terminals.append(stack.enter_context(viewer(ssh)))
            await_full_screen(terminals[-1])
        watch(terminals, SETTLE_SECONDS)
        return before, server.memory_info().rss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--logins", type=int, default=20, metavar="N")
    parser.add_argument("--viewers", type=int, default=25, metavar="N", help="at most 31")
    options = parser.parse_args()
    with demo() as (ssh, server):
        logins, bare = zip(*((time_login(ssh), time_help(ssh)) for _ in range(options.logins)), strict=True)
        before, after = measure_memory(ssh, server, options.viewers)
    login, handshake = statistics.median(logins), statistics.median(bare)
    each = (after - before) / options.viewers
    print(f"ssh to full screen   {login * 1000:6.0f} ms  median of {len(logins)}; aim: under 500")
    print(f"  first, slowest     {logins[0] * 1000:6.0f} ms, {max(logins) * 1000:.0f} ms")
    print(f"ssh help             {handshake * 1000:6.0f} ms")
    print(f"  ratio              {login / handshake:6.2f}")
    print(f"memory per viewer    {each / 1e6:6.2f} MB  over {options.viewers}; aim: under 8")
    print(f"  ratio              {each / before:6.3f}     to the {before / 1e6:.0f} MB of a server with one")


if __name__ == "__main__":
    main()
