"""One client's place in the event stream."""

import asyncio
from collections import deque
from collections.abc import Iterable

from simulator.model.fabric import Frame

# A reader this far behind is cut off, and catches up by replay when it returns.
BACKLOG_BYTES = 16 * 1024 * 1024
COMPOSITES = {
    "dashboard": ("heartbeat", "vitality", "daimon", "dream", "trading", "permit"),
    "vitals": ("vitality", "mortality", "death", "daimon"),
    "activity": ("heartbeat", "tool", "permit", "trading"),
    "cognitive": ("inference", "model", "context", "grimoire", "dream"),
    "llm": ("inference", "model"),
    "creature": ("engagement",),
}


class Feed:
    def __init__(self) -> None:
        self.categories: set[str] = set()
        self.closed = False
        self._waiting: deque[Frame] = deque()
        self._bytes = 0
        self._ready = asyncio.Event()

    def subscribe(self, categories: Iterable[str]) -> None:
        for category in categories:
            self.categories.update((category, *COMPOSITES.get(category, ())))

    def offer(self, frame: Frame) -> None:
        if "all" in self.categories or frame.tag.partition(".")[0] in self.categories:
            self.put(frame)

    def send(self, line: bytes) -> None:
        """A line that is no event: a snapshot or a reply."""
        self.put(Frame(0, "", line))

    def put(self, frame: Frame) -> None:
        self._waiting.append(frame)
        self._bytes += len(frame.line)
        if self._bytes > BACKLOG_BYTES:
            self._waiting.clear()
            self.closed = True
        self._ready.set()

    def close(self) -> None:
        self.closed = True
        self._ready.set()

    async def take(self) -> list[Frame]:
        """Waits for frames; empty once it is closed and drained."""
        while not self._waiting and not self.closed:
            self._ready.clear()
            await self._ready.wait()
        frames = list(self._waiting)
        self._waiting.clear()
        self._bytes = 0
        return frames
