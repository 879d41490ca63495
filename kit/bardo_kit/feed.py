"""The numbered events that can be replayed, and one viewer's place among them."""

import asyncio
from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

REPLAY_EVENTS = 10_000
# A reader this far behind is cut off, and catches up by replay when it returns.
BACKLOG_BYTES = 16 * 1024 * 1024


class Frame(NamedTuple):
    sequence: int
    tag: str
    line: bytes  # one JSON object, without its newline


class ReplayBuffer:
    """The latest events, in order and without holes."""

    def __init__(self) -> None:
        self.sequence = 0
        self.ring: deque[Frame] = deque(maxlen=REPLAY_EVENTS)

    def after(self, sequence: int) -> list[Frame] | None:
        """Everything since `sequence`; None if the ring no longer, or never did, reach it."""
        missed = self.sequence - sequence
        if not 0 <= missed <= len(self.ring):
            return None
        return list(islice(reversed(self.ring), missed))[::-1]


class Feed:
    """What waits to be sent to one viewer."""

    def __init__(self) -> None:
        self.categories: set[str] = set()
        self.closed = False
        self._waiting: deque[Frame] = deque()
        self._bytes = 0
        self._ready = asyncio.Event()

    def subscribe(self, categories: Iterable[str]) -> None:
        self.categories.update(categories)

    def offer(self, frame: Frame) -> None:
        if "all" in self.categories or frame.tag.partition(".")[0] in self.categories:
            self.put(frame)

    def send(self, line: bytes) -> None:
        """Queues a line that is no event: a snapshot or a reply."""
        self.put(Frame(0, "", line))

    def put(self, frame: Frame) -> None:
        if self._bytes > BACKLOG_BYTES:
            return
        self._waiting.append(frame)
        self._bytes += len(frame.line)
        if self._bytes > BACKLOG_BYTES:
            self._waiting.clear()
            self.closed = True
        self._ready.set()

    def close(self) -> None:
        self.closed = True
        self._ready.set()

    async def take(self, timeout: float | None = None) -> list[Frame]:
        """Waits for frames; empty once it is closed and drained, or when `timeout` passes."""
        if not self._waiting and not self.closed:
            self._ready.clear()
            timer = timeout and asyncio.get_running_loop().call_later(timeout, self._ready.set)
            try:
                await self._ready.wait()
            finally:
                if timer:
                    timer.cancel()
        frames = list(self._waiting)
        self._waiting.clear()
        if not self.closed:
            self._bytes = 0
        return frames
