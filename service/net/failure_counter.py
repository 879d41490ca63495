"""Failures by address, as both doors count them. Pure: time is an argument."""

from collections import OrderedDict
from contextlib import suppress
from ipaddress import IPv6Address, ip_network

MAX_REMEMBERED_ADDRESSES = 10_000


def address_block(address: str) -> str:
    """What counts as one address: with IPv6, one machine has a whole /64 to itself."""
    with suppress(ValueError):
        return str(IPv6Address(address).ipv4_mapped or ip_network((address, 64), strict=False))
    return address


class FailureCounter:
    """How often each address has failed, in a window that opens with its first failure."""

    def __init__(self, window_seconds: float) -> None:
        self._window = window_seconds
        self._strikes: OrderedDict[str, tuple[float, int]] = OrderedDict()  # since when, how many

    def count(self, address: str, now: float) -> int:
        return self._recent(address, now)[1]

    def add(self, address: str, now: float, strikes: int = 1) -> None:
        since, count = self._recent(address, now)
        self._strikes[address] = (since, max(count + strikes, 0))
        self._strikes.move_to_end(address)
        if len(self._strikes) > MAX_REMEMBERED_ADDRESSES:
            self._strikes.popitem(last=False)

    def _recent(self, address: str, now: float) -> tuple[float, int]:
        since, count = self._strikes.get(address, (now, 0))
        return (since, count) if now - since < self._window else (now, 0)
