"""This process's terminal, lent to the app and given back as it was."""

import asyncio
import os
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from app.terminal.terminal import Terminal
from service.base.errors import BardoError

READ_BYTES = 32 * 1024
FAREWELL_SECONDS = 3.0  # for a terminal to take the bytes that restore it


class _TtyConnection:
    """Output to the local terminal. It never waits: one that falls behind gets fewer frames."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._unsent = bytearray()

    def write(self, data: bytes) -> None:
        self._unsent += data
        self._send()

    def backlog(self) -> int:
        return len(self._unsent)

    def finish(self) -> None:
        deadline = time.monotonic() + FAREWELL_SECONDS
        while self._unsent and (left := deadline - time.monotonic()) > 0:
            select.select([], [self._descriptor], [], left)
            self._send()
        asyncio.get_running_loop().remove_writer(self._descriptor)

    def _send(self) -> None:
        try:
            del self._unsent[: os.write(self._descriptor, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()  # the terminal is gone
        if self._unsent:
            asyncio.get_running_loop().add_writer(self._descriptor, self._send)
        else:
            asyncio.get_running_loop().remove_writer(self._descriptor)


@contextmanager
def own_terminal(hung_up: Callable[[], None]) -> Iterator[Terminal]:
    loop = asyncio.get_running_loop()
    with ExitStack() as undo:
        descriptor = _open_afresh()
        undo.callback(os.close, descriptor)
        undo.callback(_restore, descriptor, termios.tcgetattr(descriptor))
        # Stopped from outside, it would leave the shell a raw terminal. Ctrl+Z is a key of the app's.
        undo.callback(signal.signal, signal.SIGTSTP, signal.signal(signal.SIGTSTP, signal.SIG_IGN))
        tty.setraw(descriptor, termios.TCSANOW)
        connection = _TtyConnection(descriptor)
        undo.callback(connection.finish)
        terminal = Terminal(connection, os.environ.get("TERM", ""), dict(os.environ))

        def measure() -> None:
            with suppress(OSError):
                terminal.resize(*os.get_terminal_size(descriptor))

        def read() -> None:
            keys = b""
            try:
                keys = os.read(descriptor, READ_BYTES)
            except BlockingIOError:
                return
            except OSError:
                pass
            if keys:
                terminal.feed(keys)
            else:
                loop.remove_reader(descriptor)
                hung_up()

        measure()
        loop.add_signal_handler(signal.SIGWINCH, measure)
        undo.callback(loop.remove_signal_handler, signal.SIGWINCH)
        loop.add_reader(descriptor, read)
        undo.callback(loop.remove_reader, descriptor)
        yield terminal


def _open_afresh() -> int:
    """Open the terminal anew. Standard input may have brought a token, and the shell wants it blocking."""
    for name in (os.ttyname(sys.stdout.fileno()), "/dev/tty"):
        with suppress(OSError):
            return os.open(name, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
    raise BardoError("This terminal cannot be opened. Run `bardo open` as the user who owns it.")


def _restore(descriptor: int, modes: list[int | list[bytes | int]]) -> None:
    with suppress(termios.error):
        termios.tcsetattr(descriptor, termios.TCSANOW, modes)
        termios.tcflush(descriptor, termios.TCIFLUSH)  # a late mouse report must not reach the shell
