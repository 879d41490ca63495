"""Trying a timeout at its real figure without waiting for it, however busy the machine is."""

import asyncio
import time
from contextlib import contextmanager

UNDER, OVER = -0.01, 1.01  # aiohttp rounds a deadline up to a whole second


@contextmanager
def stopped_clock():
    """The event loop's time moves only by `await skip(seconds)`. Sockets go on; a sleep does not end."""
    loop = asyncio.get_running_loop()
    now = loop.time()

    async def skip(seconds):
        nonlocal now
        now += seconds
        for _ in range(5):  # for what is due to fire
            await asyncio.sleep(0)

    loop.time = lambda: now
    try:
        yield skip
    finally:
        ahead = now - time.monotonic()
        loop.time = lambda: time.monotonic() + ahead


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
