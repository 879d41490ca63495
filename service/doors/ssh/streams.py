"""A verb's standard streams on an SSH channel."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from app.terminal.terminal import Terminal
from service.base.errors import UsageError
from service.base.waiting import Signal
from service.doors.ssh.backpressure import ChannelLine

MAX_INPUT_BYTES = 2 * 1024 * 1024
MAX_TYPED_AHEAD_BYTES = 32 * 1024
HIGH_WATER_BYTES = 256 * 1024  # a verb waits while more than this is unsent
DRAIN_POLL_SECONDS = 0.02

CTRL_C, CTRL_D = b"\x03", b"\x04"


class ChannelStreams:
    """A verb's input and output. On a terminal it also handles Ctrl+C and Ctrl+D, without echo."""

    def __init__(
        self,
        line: ChannelLine,
        terminal: Terminal | None,
        seat: AbstractContextManager[None],
        interrupt: Callable[[], None],
        environment: Mapping[str, str],
    ) -> None:
        self.environment = environment
        self.terminal = terminal
        self.shows_app = False
        self._line = line
        self._seat = seat
        self._interrupt = interrupt
        self._input = bytearray()
        self._overflowed = False
        self._ended = False
        self._input_changed = Signal()

    @property
    def width(self) -> int | None:
        return self.terminal.size.width if self.terminal else None

    @contextmanager
    def take_terminal(self) -> Iterator[Terminal]:
        """Hand the terminal to the app, with the keys that were already typed."""
        if self.terminal is None:
            raise UsageError("The app needs a terminal. Ask for one: begin the command with ssh -t.")
        with self._seat:
            self.shows_app = True
            self.terminal.feed(bytes(self._input[:MAX_TYPED_AHEAD_BYTES]))
            self._input.clear()
            yield self.terminal

    def feed(self, data: bytes) -> None:
        if self.terminal and self.shows_app:
            self.terminal.feed(data)
        elif self.terminal and CTRL_C in data:
            self._interrupt()
        else:
            room = MAX_INPUT_BYTES - len(self._input)
            self._input += data[:room]
            self._overflowed |= len(data) > room
            self._ended |= bool(self.terminal) and CTRL_D in data
            self._input_changed.notify()

    def feed_eof(self) -> None:
        self._ended = True
        self._input_changed.notify()

    async def read(self, limit: int) -> bytes:
        if self.terminal and not self._ended:
            await self.err("Reading standard input, without showing it; end it with Ctrl+D.\n")
        await self._input_changed.wait_for(
            lambda: len(self._input) >= limit or self._ended or self._overflowed
        )
        if self._overflowed and limit > len(self._input):
            raise UsageError(f"Standard input holds at most {MAX_INPUT_BYTES // 2**20} MB. Send less.")
        data = bytes(self._input[:limit])
        return data.partition(CTRL_D)[0].replace(b"\r", b"\n") if self.terminal else data

    def end_with_reader(self) -> None:
        self._line.on_reader_gone(self._interrupt)

    async def out(self, text: str) -> None:
        await self._write(text, stderr=False)

    async def err(self, text: str) -> None:
        await self._write(text, stderr=True)

    async def _write(self, text: str, *, stderr: bool) -> None:
        self._line.print(text, stderr=stderr)
        await asyncio.sleep(0)  # a long listing must not keep the loop to itself
        while self._line.buffered() > HIGH_WATER_BYTES and not self._line.closed:
            await asyncio.sleep(DRAIN_POLL_SECONDS)
        if self._line.closed:
            raise BrokenPipeError
