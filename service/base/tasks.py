"""Background tasks that belong to no viewer, and work that may be too long for the loop."""

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import structlog

T = TypeVar("T")

log = structlog.get_logger()


async def off_loop_if(is_long: bool, work: Callable[..., T], *arguments: Any) -> T:
    """Do long work in a thread, and short work at once. Handing over costs more than a short job does."""
    return await asyncio.to_thread(work, *arguments) if is_long else work(*arguments)


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        # An inherited context would pin the app of whichever viewer asked first.
        task = asyncio.get_running_loop().create_task(work, context=contextvars.Context())
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def stop(self) -> None:
        while self._running:
            self.cancel()
            await asyncio.wait(self._running)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("a background task failed", exc_info=error)
