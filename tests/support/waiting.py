"""Tests wait for a condition, never for a time or for a count of loop turns."""

import asyncio
import inspect
import time

PATIENCE_SECONDS = 60


async def until(condition, seconds=PATIENCE_SECONDS, *, every=0.01):
    """The first true value of `condition()`, which may be a coroutine function."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value := (await value if inspect.isawaitable(value) else value):
            return value
        assert time.monotonic() < deadline, f"Never true in {seconds} s: {_describe(condition)}"
        await asyncio.sleep(every)


async def until_idle():
    """Wait until the loop has nothing to do: no callback is ready, no timer due and no socket readable.

    Work in other threads is not seen. It looks twice, since the last callback may have written to a socket.
    """
    ready, was_idle = asyncio.get_running_loop()._ready, False
    while True:
        await asyncio.sleep(0)
        if was_idle and not ready:
            return
        was_idle = not ready


def _describe(condition):
    return inspect.getsource(condition).strip() if inspect.isfunction(condition) else condition
