"""Time that passes only when a test says so, so that a limit of minutes is tried at its real figure."""

import asyncio
import math
import time
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from tests.support.waiting import until_idle

MOMENT = 1 / 128


class FrozenClock:
    """Sockets and threads go on, and no timer of the loop fires."""

    def __init__(self):
        self.passed = 0.0

    async def advance(self, seconds, step=math.inf):
        """In steps, where one timer sets the next."""
        await until_idle()
        while seconds > 0:
            self.passed += min(step, seconds)
            seconds -= step
            await until_idle()

    async def until(self, condition):
        """The test's own timeout caps the wait."""
        while not (result := condition()):
            await asyncio.to_thread(time.sleep, 0.002)
        return result

    async def ends_after(self, seconds, work, step=math.inf):
        """The result of `work`, which must not come a moment sooner."""
        task = asyncio.ensure_future(work)
        await self.advance(seconds - MOMENT, step)
        await asyncio.to_thread(time.sleep, 0.02)  # for an early end to come through its sockets
        assert not task.done(), task
        await self.advance(2 * MOMENT)
        return await task


@contextmanager
def frozen_clock(*modules):
    """Stops the running loop's clock, and the `time` of those modules."""
    loop, clock = asyncio.get_running_loop(), FrozenClock()
    running, began, wall = loop.time, math.ceil(loop.time()), math.floor(time.time())
    theirs = {"monotonic": lambda: began + clock.passed, "time": lambda: wall + clock.passed}
    patches = [patch.object(module, "time", SimpleNamespace(**vars(time) | theirs)) for module in modules]
    loop.time = theirs["monotonic"]
    for one in patches:
        one.start()
    try:
        yield clock
    finally:
        for one in patches:
            one.stop()
        ahead = loop.time() - running()
        loop.time = lambda: running() + ahead


async def let_pass(seconds):
    """Run all that the loop would do in that time, without waiting. For checks that nothing happens."""
    with frozen_clock() as clock:
        await clock.advance(seconds, step=MOMENT)
