"""Garbage collection for a process that must not stand still.

Python walks all its objects whenever a quarter of them are new, which stops a full server for seconds. Here
only the young are walked. What grows old is freed by its reference count, so whatever lasts longer than a
moment, as a viewer or a connection does, must leave no cycle behind.
"""

import asyncio
import gc
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Final

import structlog

from service.base.process import OBJECTS_BETWEEN_COLLECTIONS, return_free_memory
from service.base.tasks import Tasks

# By the clock, since Python counts objects made less objects freed, and churn would let the young pile up.
YOUNG_SECONDS: Final = 1.0
# Cycles that grew old all the same are looked for once the heap is this much larger than it was.
GROWTH: Final = 1.5
SETTLING_SECONDS: Final = 600.0  # after the start, growth is viewers and Golems arriving
RETURN_SECONDS: Final = 30.0  # between two returns of free memory to the system
_NEVER: Final = 2**31 - 1
_MIDDLE_GENERATION: Final = 1

log = structlog.get_logger()


class Collector:
    def __init__(self, now: float) -> None:
        self.longest_pause = 0.0  # seconds
        self._began = 0.0
        self._settled_at = now + SETTLING_SECONDS
        self._return_at = now + RETURN_SECONDS
        self._usual_blocks = sys.getallocatedblocks()

    def time_pause(self, phase: str, _info: object) -> None:
        if phase == "start":
            self._began = time.monotonic()
        else:
            self.longest_pause = max(self.longest_pause, time.monotonic() - self._began)

    def collect(self, now: float) -> None:
        """Collect the young, and everything if the heap has outgrown its usual size."""
        gc.collect(_MIDDLE_GENERATION)
        blocks = sys.getallocatedblocks()
        if now < self._settled_at:
            self._usual_blocks = max(self._usual_blocks, blocks)
        elif blocks > self._usual_blocks * GROWTH:
            freed = gc.collect()
            self._usual_blocks = sys.getallocatedblocks()
            log.info("full garbage collection", freed=freed, seconds=round(time.monotonic() - self._began, 3))
        if now >= self._return_at:
            self._return_at = now + RETURN_SECONDS
            self.time_pause("start", None)
            return_free_memory()
            self.time_pause("stop", None)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(YOUNG_SECONDS)
            self.collect(time.monotonic())


@asynccontextmanager
async def open_collector() -> AsyncIterator[Collector]:
    """Take over the process's garbage collection."""
    collector, tasks, thresholds = Collector(time.monotonic()), Tasks(), gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, 1, _NEVER)
    gc.callbacks.append(collector.time_pause)
    tasks.start(collector.run())
    try:
        yield collector
    finally:
        await tasks.stop()
        gc.callbacks.remove(collector.time_pause)
        gc.set_threshold(*thresholds)
