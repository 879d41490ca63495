"""Limits how often an address, a user or a Golem may do something. Pure: time is an argument."""

from collections.abc import Hashable
from contextlib import suppress
from ipaddress import IPv6Address, ip_network

from cachetools import LRUCache

MAX_KEYS = 10_000


def address_block(address: str) -> str:
    """What counts as one address: with IPv6, one machine has a whole /64 to itself."""
    with suppress(ValueError):
        return str(IPv6Address(address).ipv4_mapped or ip_network((address, 64), strict=False))
    return address


class RateLimiter:
    """Allows each key `limit` uses in a window of `seconds`, which opens with its first use."""

    def __init__(self, limit: int, seconds: float = 60.0) -> None:
        self._limit, self._seconds = limit, seconds
        self._windows: LRUCache[Hashable, tuple[float, int]] = LRUCache(MAX_KEYS)  # since when, how many

    def is_full(self, key: Hashable, now: float) -> bool:
        return self._window(key, now)[1] >= self._limit

    def add(self, key: Hashable, now: float, uses: int = 1) -> None:
        """Count a use, even past the limit. With -1, take one back."""
        since, count = self._window(key, now)
        self._windows[key] = (since, max(count + uses, 0))

    def allow(self, key: Hashable, now: float) -> bool:
        """Count a use if there is room for it, and return whether there was."""
        if allowed := not self.is_full(key, now):
            self.add(key, now)
        return allowed

    def _window(self, key: Hashable, now: float) -> tuple[float, int]:
        since, count = self._windows.get(key, (now, 0))
        return (since, count) if 0 <= now - since < self._seconds else (now, 0)
