"""The one way in which a test waits: for a condition, never for a time."""

import asyncio
import inspect
import time

PATIENCE_SECONDS = 60


async def until(condition, seconds=PATIENCE_SECONDS):
    """The first true value of `condition()`, which may be a coroutine function."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value := (await value if inspect.isawaitable(value) else value):
            return value
        assert time.monotonic() < deadline, f"Never true in {seconds} s: {_describe(condition)}"
        await asyncio.sleep(0.01)


def _describe(condition):
    return inspect.getsource(condition).strip() if inspect.isfunction(condition) else condition
