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

SLOW_SECONDS: Final = 0.25
HELP_SECONDS: Final = 0.5  # one that is not done by then waits for something other than the loop


class Rank(IntEnum):
    FIRST = 0  # a worker's sign of life
    USUAL = 1  # somebody waits for it
    LAST = 2  # history, of which there is always more


class WriterQueue:
    def __init__(self) -> None:
        self._gates = [asyncio.Lock() for _ in Rank]
        self._locked_at = -math.inf

    @property
    def is_dragging(self) -> bool:
        """Whatever can leave the loop alone for a moment should do so now."""
        return SLOW_SECONDS <= time.monotonic() - self._locked_at < SLOW_SECONDS + HELP_SECONDS

    @asynccontextmanager
    async def turn(self, rank: Rank) -> AsyncIterator[None]:
        """Each rank queues for a single place among the next higher, so none is starved."""
        async with AsyncExitStack() as stack:
            for gate in self._gates[rank::-1]:
                await stack.enter_async_context(gate)
            yield

    @contextmanager
    def holding_the_lock(self) -> Iterator[None]:
        self._locked_at = time.monotonic()
        try:
            yield
        finally:
            self._locked_at = -math.inf
