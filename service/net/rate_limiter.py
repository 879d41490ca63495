"""Limits how often an address, a user or a Golem may do something. Pure: time is an argument."""

from collections import deque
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
    """Allows each key `limit` uses in any `seconds`."""

    def __init__(self, limit: int, seconds: float = 60.0) -> None:
        self._limit, self._seconds = limit, seconds
        self._uses: LRUCache[Hashable, deque[float]] = LRUCache(MAX_KEYS)

    def is_full(self, key: Hashable, now: float) -> bool:
        uses = self._uses.get(key)
        return uses is not None and len(uses) == self._limit and 0 <= now - uses[0] < self._seconds

    def add(self, key: Hashable, now: float) -> None:
        """Count a use, even past the limit."""
        self._uses.setdefault(key, deque(maxlen=self._limit)).append(now)

    def allow(self, key: Hashable, now: float) -> bool:
        """Count a use if there is room for it, and return whether there was."""
        if allowed := not self.is_full(key, now):
            self.add(key, now)
        return allowed

    def refund(self, key: Hashable) -> None:
        """Take back the latest use."""
        if uses := self._uses.get(key):
            uses.pop()
