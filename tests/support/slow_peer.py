"""A peer that takes as long over its answer as a test says, on a clock that stands still."""

import asyncio

from tests.support.clock import MOMENT, frozen_clock

UNDER, OVER = -MOMENT, 1 + MOMENT  # aiohttp rounds a deadline up to a whole second


class Slow:
    """A peer awaits `think()` before it answers; `taking` says how long that is."""

    def __init__(self):
        self._asked, self._done = asyncio.Event(), asyncio.Event()
        self._done.set()

    async def think(self):
        self._asked.set()
        await self._done.wait()

    async def taking(self, seconds, call):
        self._asked.clear()
        self._done.clear()
        with frozen_clock() as clock:
            task = asyncio.ensure_future(call)
            await self._asked.wait()
            await clock.advance(seconds)
            self._done.set()
            return await task
