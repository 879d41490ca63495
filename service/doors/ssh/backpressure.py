"""Writes to an SSH client, and measures how far behind it is."""

import asyncio
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from asyncssh import SSHServerChannel, SSHServerConnection

from service.doors.ssh import asyncssh_hooks

SEND_BUFFER_BYTES = 64 * 1024  # left alone, the kernel would hold megabytes of old frames
MARK_BYTES = 3072
MAX_OPEN_MARKS = 16
# Each mark costs the server as much as three frames, so a link that answers this quickly gets fewer.
QUICK_ANSWER_SECONDS = 0.1
QUICK_MARK_BYTES = 4 * MARK_BYTES


class Uplink:
    """Tracks how much of one connection's output has yet to arrive.

    Our own buffers fill only when the kernel's, every proxy's and the client's are full: many seconds of
    frames on a slow link. So a keepalive follows every few kilobytes, and its answer tells what arrived.
    """

    def __init__(self, connection: SSHServerConnection) -> None:
        self._connection = connection
        self._written = self._marked = self._arrived = 0
        self._quick = False
        self._marks: set[asyncio.Task[None]] = set()
        asyncssh_hooks.omit_ignore_packets(connection)
        with suppress(OSError):
            connection.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES
            )

    def buffered(self) -> int:
        return asyncssh_hooks.unsent_bytes(self._connection)

    def in_flight(self) -> int:
        """Bytes whose mark has not been answered."""
        return self._marked - self._arrived

    def wrote(self, count: int) -> None:
        self._written += count
        spacing = QUICK_MARK_BYTES if self._quick else MARK_BYTES
        if self._written - self._marked >= spacing and len(self._marks) < MAX_OPEN_MARKS:
            if self._quick:  # what was written before the last few kilobytes is taken to have arrived
                self._arrived = self._written - max(count, MARK_BYTES)
            self._marked, self._quick = self._written, False
            mark = asyncio.create_task(self._await_answer(self._marked))
            self._marks.add(mark)
            mark.add_done_callback(self._marks.discard)

    async def _await_answer(self, position: int) -> None:
        asked = time.monotonic()
        await asyncssh_hooks.ping(self._connection)
        self._arrived = max(self._arrived, position)
        self._quick = position == self._marked and time.monotonic() - asked < QUICK_ANSWER_SECONDS


class ChannelLine:
    """Writes one channel's output, for an app or a verb, and reports its backlog."""

    def __init__(self, channel: SSHServerChannel[bytes], uplink: Uplink) -> None:
        self._channel = channel
        self._uplink = uplink
        self._written = 0
        self._taken = 0
        self._moving_at: float | None = None

    def write(self, data: bytes, *, stderr: bool = False) -> None:
        try:
            if stderr:
                self._channel.write_stderr(data)
            else:
                asyncssh_hooks.write(self._channel, data)
        except BrokenPipeError:
            return
        self._written += len(data)
        self._uplink.wrote(len(data))

    def print(self, text: str, *, stderr: bool = False) -> None:
        """Write text. A terminal gets CRLF, since it is in raw mode."""
        if self._channel.get_terminal_type() is not None:
            text = text.replace("\n", "\r\n")
        self.write(text.encode(errors="replace"), stderr=stderr)

    def on_reader_gone(self, callback: Callable[[], None]) -> None:
        asyncssh_hooks.on_reader_gone(self._channel, callback)

    @property
    def closed(self) -> bool:
        return self._channel.is_closing()

    def backlog(self) -> int:
        return self._channel.get_write_buffer_size() + max(self._uplink.buffered(), self._uplink.in_flight())

    def buffered(self) -> int:
        """The part of the backlog that is in our own memory."""
        return self._channel.get_write_buffer_size() + self._uplink.buffered()

    def stalled_for(self, now: float) -> float:
        """For how long output has waited with none taken, as far as calls to this have seen."""
        waiting = self.buffered()
        taken = self._written - waiting
        if self._moving_at is None or not waiting or taken > self._taken:
            self._moving_at, self._taken = now, taken
        return now - self._moving_at
