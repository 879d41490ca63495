"""Runs an agent's own functions, plain or async, so that one that hangs holds up nothing else."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

MAX_RUNNING = 32  # calls of one callback that have not returned

Callback = Callable[..., Any]


@dataclass
class Callbacks:
    functions: dict[str, Callback]
    loop: asyncio.AbstractEventLoop | None = None  # the agent's own, where its async callbacks run
    _running: dict[str, threading.Semaphore] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return name in self.functions

    async def call(self, name: str, *arguments: object) -> Any:
        """The callback's result, or None if the agent gave no such callback."""
        if name not in self.functions:
            return None
        function = self.functions[name]
        if inspect.iscoroutinefunction(function):
            result = function(*arguments)
        else:
            result = await asyncio.wrap_future(self._start_thread(name, arguments))
        if not inspect.iscoroutine(result):
            return result
        if self.loop is None:
            return await result
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(result, self.loop))

    def _start_thread(self, name: str, arguments: tuple[object, ...]) -> Future[Any]:
        # Not an executor: Python waits for those at exit, and a hung callback would keep the agent alive.
        room = self._running.setdefault(name, threading.Semaphore(MAX_RUNNING))
        if not room.acquire(blocking=False):
            raise RuntimeError(f"{MAX_RUNNING} calls of {name} have not returned")
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(self.functions[name](*arguments))
            except BaseException as error:
                future.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))
            finally:
                room.release()

        threading.Thread(target=run, name=f"bardo_kit {name}", daemon=True).start()
        return future
