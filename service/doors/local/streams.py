"""A verb's standard streams in this process."""

import os
import select
import shutil
import signal
import sys
from collections.abc import Mapping
from typing import TextIO


class ProcessStreams:
    @property
    def width(self) -> int | None:
        return shutil.get_terminal_size().columns if sys.stdout.isatty() else None

    @property
    def environment(self) -> Mapping[str, str]:
        return os.environ

    async def read(self, limit: int) -> bytes:
        if sys.stdin.isatty():
            await self.err("Reading standard input; end it with Ctrl+D.\n")
        # Under asyncio Ctrl+C only cancels the task, which a blocked read would never notice.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return sys.stdin.buffer.read(limit)
        finally:
            signal.signal(signal.SIGINT, handler)

    def end_with_reader(self) -> None:
        """Do nothing: `out` raises once the reader has gone."""

    async def out(self, text: str) -> None:
        """Write. An empty text only finds out whether the reader has gone."""
        if not text and _has_no_reader(sys.stdout):
            raise BrokenPipeError
        _write(sys.stdout, text)

    async def err(self, text: str) -> None:
        _write(sys.stderr, text)


def _has_no_reader(stream: TextIO) -> bool:
    poll = select.poll()
    poll.register(stream, select.POLLERR)
    return bool(poll.poll(0))


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "replace").decode(encoding))
    stream.flush()
