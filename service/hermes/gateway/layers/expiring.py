"""The memory of the layers that have one: bounded in size and in age."""

from collections.abc import Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class ExpiringCache(Generic[K, V]):
    """Reading an entry does not prolong its life. When full, the oldest goes."""

    def __init__(self, seconds: float, most: int) -> None:
        self._seconds = seconds
        self._most = most
        self._entries: dict[K, tuple[float, V]] = {}

    def get(self, key: K, now: float) -> V | None:
        until, value = self._entries.get(key, (now, None))
        return value if now < until else None

    def put(self, key: K, value: V, now: float) -> None:
        self.drop(key)
        self._entries[key] = (now + self._seconds, value)
        while len(self._entries) > self._most or next(iter(self._entries.values()))[0] <= now:
            self.drop(next(iter(self._entries)))

    def drop(self, key: K) -> None:
        self._entries.pop(key, None)
