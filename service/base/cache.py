"""A cache that answers from memory at once, and refreshes in the background what is being asked for."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from golem.queries import Answer, Status
from service.base.tasks import Tasks

T = TypeVar("T")
K = TypeVar("K")
E = TypeVar("E", bound="CacheEntry[Any]")

LOADING: Answer[Any] = Answer(Status.LOADING)


@dataclass(kw_only=True)
class CacheEntry(Generic[T]):
    """One answer and its schedule. Times are those of `time.monotonic`."""

    answer: Answer[T] = LOADING
    asked_at: float = 0.0
    due_at: float = -math.inf
    outdated: bool = False  # apart from `due_at`, so that a refresh under way can't undo it
    task: asyncio.Task[None] | None = field(default=None, repr=False)  # while it is being refreshed

    def is_due(self, now: float) -> bool:
        return self.outdated or now >= self.due_at


class RefreshingCache(dict[K, E]):
    """Holds up to `limit` entries. `refresh` sets an entry's `answer` and `due_at`, one call at a time."""

    def __init__(self, refresh: Callable[[K, E], Awaitable[None]], tasks: Tasks, limit: int) -> None:
        self._refresh, self._tasks, self._limit = refresh, tasks, limit

    def ask(self, key: K, new: Callable[[], E]) -> E:
        """Return the entry, made by `new` if there is none, and start its refresh if that is due."""
        if (entry := self.get(key)) is None:
            if len(self) >= self._limit:
                self.drop(min(self, key=lambda held: self[held].asked_at))
            entry = self[key] = new()
        entry.asked_at = time.monotonic()
        if not entry.task and entry.is_due(entry.asked_at):
            entry.outdated = False
            entry.task = self._tasks.start(self._run(key, entry))
        return entry

    def drop(self, key: K) -> None:
        if task := self.pop(key).task:
            task.cancel()

    def drop_idle(self, seconds: float) -> None:
        """Drop the entries that nobody has asked for in `seconds`, but let a refresh finish."""
        since = time.monotonic() - seconds
        for key in [key for key, entry in self.items() if entry.asked_at <= since and not entry.task]:
            self.drop(key)

    async def _run(self, key: K, entry: E) -> None:
        try:
            await self._refresh(key, entry)
        finally:
            entry.task = None
