"""A follower's queue. When it is full the oldest events go, and a marker says how many."""

import asyncio
from collections import Counter, deque
from collections.abc import Collection
from typing import Self

from msgspec import Struct

from golem.state import Entry, Gap
from golem.view import GolemKey
from service.base.waiting import within

MAX_QUEUED_EVENTS = 1000


class Skipped(Struct, frozen=True):
    """The follower read too slowly, and lost this many of one Golem's events."""

    count: int


News = tuple[GolemKey, Entry | Gap | Skipped]


class Follower:
    def __init__(self, keys: Collection[GolemKey], limit: int = MAX_QUEUED_EVENTS) -> None:
        self.keys = keys  # replace it as the follower's grants change
        self._limit = limit
        self._queue: deque[News] = deque()
        self._skipped: Counter[GolemKey] = Counter()
        self._filled = asyncio.Event()

    def offer(self, key: GolemKey, item: Entry | Gap) -> None:
        if key not in self.keys:
            return
        if len(self._queue) >= self._limit:
            self._skipped[self._queue.popleft()[0]] += 1
        self._queue.append((key, item))
        self._filled.set()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> News:
        while not self._queue:
            self._filled.clear()
            await self._filled.wait()
        if self._skipped:
            key, count = self._skipped.popitem()
            return key, Skipped(count)
        return self._queue.popleft()

    async def next(self, seconds: float) -> News | None:
        """Return the next item, or None once `seconds` have passed."""
        return await within(seconds, anext(self)) if seconds > 0 else None
