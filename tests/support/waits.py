"""Trying a timeout at its real figure without waiting for it, however busy the machine is."""

import asyncio
from contextlib import contextmanager

from tests.support.clock import still_clock

UNDER, OVER = -0.01, 1.01  # aiohttp rounds a deadline up to a whole second


@contextmanager
def stopped_clock():
    """The event loop's time moves only by `await skip(seconds)`. Sockets go on; a sleep does not end."""
    with still_clock() as clock:
        yield clock.advance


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
        with stopped_clock() as skip:
            task = asyncio.ensure_future(call)
            await self._asked.wait()
            await skip(seconds)
            self._done.set()
            return await task
