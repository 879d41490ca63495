"""One channel, which runs one verb; the app is the verb `open`. No shell or subsystem is behind it."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager
from contextvars import Context
from typing import Any

import asyncssh
import structlog

from app.terminal.terminal import Terminal
from service.base.errors import Exit
from service.doors.ssh.asyncssh_hooks import limit_environment
from service.doors.ssh.backpressure import ChannelLine, Uplink
from service.doors.ssh.streams import ChannelStreams
from service.verbs.call import Streams
from service.verbs.output import plain
from service.verbs.registry import VERBS

INPUT_SLICE_BYTES = 32 * 1024  # after this much, the channel is not read for a moment
INPUT_PAUSE_SECONDS = 0.05
INTERRUPTED = 130  # as a shell reports Ctrl+C

_VERB_WORDS = frozenset(verb.name.split()[0] for verb in VERBS)

# Given the command line, it gives the exit code.
ChannelHandler = Callable[[str, Streams], Coroutine[Any, Any, int]]

log = structlog.get_logger()


class SshSession(asyncssh.SSHServerSession[bytes]):
    def __init__(
        self,
        handler: ChannelHandler,
        uplink: Uplink,
        seat: AbstractContextManager[None],
        forget: Callable[["SshSession"], None],
    ) -> None:
        self._handler = handler
        self._uplink = uplink
        self._seat = seat
        self._forget = forget
        self._line: ChannelLine | None = None
        self._streams: ChannelStreams | None = None
        self._task: asyncio.Task[int] | None = None
        self._is_stopping = False
        self._exit_notice: tuple[str, int] = ("", INTERRUPTED)
        self._bytes_since_pause = 0

    def connection_made(self, chan: asyncssh.SSHServerChannel[bytes]) -> None:
        self._channel = chan
        limit_environment(chan)
        self._line = ChannelLine(chan, self._uplink)

    def shell_requested(self) -> bool:
        return True

    def exec_requested(self, command: str) -> bool:
        return True

    def session_started(self) -> None:
        assert self._line
        terminal, environment = None, self._environment()
        if (term := self._channel.get_terminal_type()) is not None:
            terminal = Terminal(self._line, term, environment)
            terminal.resize(*self._channel.get_terminal_size()[:2])
        self._streams = ChannelStreams(self._line, terminal, self._seat, self._stop, environment)
        self._task = asyncio.create_task(self._handler(self._command, self._streams), context=Context())
        self._task.add_done_callback(self._finish)

    def data_received(self, data: bytes, datatype: asyncssh.DataType) -> None:
        if self._streams:
            self._streams.feed(data)
        self._bytes_since_pause += len(data)
        if self._bytes_since_pause >= INPUT_SLICE_BYTES:
            self._bytes_since_pause = 0
            self._channel.pause_reading()
            asyncio.get_running_loop().call_later(INPUT_PAUSE_SECONDS, self._channel.resume_reading)

    def eof_received(self) -> bool:
        if self._streams:
            self._streams.feed_eof()
        return True

    def terminal_size_changed(self, width: int, height: int, pixwidth: int, pixheight: int) -> None:
        if self._streams and self._streams.terminal:
            self._streams.terminal.resize(width, height)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop()
        self._forget(self)
        # Both refer to this session: the streams to interrupt it, and a cancelled task by its traceback.
        self._streams = self._task = None

    @property
    def _command(self) -> str:
        return (self._channel.get_command() or "").strip()

    @property
    def doing(self) -> str:
        """What the channel runs. It names only the verb: the arguments are not an admin's to read."""
        if self._streams is None:
            return "starting"
        if self._streams.shows_app:
            return "app"
        word = self._command[:40].partition(" ")[0]
        return word if word in _VERB_WORDS else "verb"

    def tell(self, text: str) -> None:
        if self._streams and self._streams.terminal and self._streams.shows_app:
            self._streams.terminal.notify(text)
        elif self._streams and self._line:
            self._line.print(f"{plain(text)}\n", stderr=True)

    def stalled_for(self, now: float) -> float:
        return self._line.stalled_for(now) if self._line else 0.0

    async def end(self, notice: str, grace: float) -> None:
        """Stop what runs here and say why. A verb cut short may have acted, and its exit code says so."""
        task, streams = self._task, self._streams
        if task is None or streams is None:
            return
        if grace and not streams.shows_app:
            await asyncio.wait([task], timeout=grace)
        self._exit_notice = (plain(notice) + "\n", Exit.FAILED if streams.shows_app else Exit.UNKNOWN)
        self._stop()
        await asyncio.wait([task])

    def _stop(self) -> None:
        """Cancel the verb, once. `Task.cancelling` can't tell: a timeout inside the verb counts there too."""
        if self._task and not self._is_stopping:
            self._is_stopping = True
            self._task.cancel()

    def _finish(self, task: asyncio.Task[int]) -> None:
        assert self._line
        if task.cancelled():
            words, status = self._exit_notice
            self._line.print(words, stderr=True)
        elif error := task.exception():
            log.error("session failed", exc_info=error)
            status = Exit.FAILED
        else:
            status = task.result()
        self._channel.exit(status)

    def _environment(self) -> dict[str, str]:
        sent = self._channel.get_environment_bytes()
        return {name.decode(errors="replace"): value.decode(errors="replace") for name, value in sent.items()}
