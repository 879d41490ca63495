"""The memory of the layers that have one: bounded in size and in age."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from cachetools import TTLCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class ExpiringCache(Generic[K, V]):
    """A `TTLCache` that is told the time, since the layers read no clock."""

    def __init__(self, seconds: float, most: int) -> None:
        self._now = 0.0
        self._entries: TTLCache[K, V] = TTLCache(most, seconds, lambda: self._now)

    def get(self, key: K, now: float) -> V | None:
        self._now = now
        return self._entries.get(key)

    def put(self, key: K, value: V, now: float) -> None:
        self._now = now
        self._entries[key] = value

    def drop(self, key: K) -> None:
        self._entries.pop(key, None)
