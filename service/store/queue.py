"""The order in which one process's writers go, and whether the one that writes is being slow about it.

Each statement takes several turns of the loop. Where those are long, a transaction of milliseconds holds the
database's lock for seconds, and every writer of every worker waits.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from enum import IntEnum
from typing import Final

# From when until when, after a write took the lock, others yield to it. One that takes longer probably
# waits for something other than the loop.
YIELD_WINDOW: Final = (0.25, 1.0)
URGENT_YIELD_WINDOW: Final = (0.05, 1.5)  # of anything but history


class WritePriority(IntEnum):
    FIRST = 0  # a worker's sign of life
    USUAL = 1  # somebody waits for it
    HISTORY = 2  # there is always more of it
    SPARE = 3  # copies made just in case, which a whole fleet may want at once


class WriterQueue:
    def __init__(self) -> None:
        self._locks = [asyncio.Lock() for _ in WritePriority]
        self._locked_at = -math.inf
        self._urgent_waiters = 0
        self.longest_turn = 0.0  # seconds

    @property
    def is_write_slow(self) -> bool:
        """Whether a write is waiting for the loop, so that whatever can pause for a moment should."""
        since, until = URGENT_YIELD_WINDOW if self._urgent_waiters else YIELD_WINDOW
        return since <= time.monotonic() - self._locked_at < until

    @asynccontextmanager
    async def turn(self, rank: WritePriority) -> AsyncIterator[None]:
        """Wait for a turn to write. Each rank queues for one place among the next higher, so none starves."""
        async with AsyncExitStack() as stack:
            self._urgent_waiters += rank < WritePriority.HISTORY
            try:
                for lock in self._locks[rank::-1]:
                    await stack.enter_async_context(lock)
            finally:
                self._urgent_waiters -= rank < WritePriority.HISTORY
            began = time.monotonic()
            try:
                yield
            finally:
                self.longest_turn = max(self.longest_turn, time.monotonic() - began)

    @contextmanager
    def holding_the_lock(self) -> Iterator[None]:
        self._locked_at = time.monotonic()
        try:
            yield
        finally:
            self._locked_at = -math.inf
