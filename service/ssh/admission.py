"""Counts connections, apps and failed logins. Pure: time is an argument."""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from service.errors import BardoError
from service.ssh.limits import DoorLimits

MAX_REMEMBERED_ADDRESSES = 10_000


class Admission:
    def __init__(self, limits: DoorLimits) -> None:
        self.limits = limits
        self._connections = 0
        self._strangers: Counter[str] = Counter()
        self._apps: Counter[int] = Counter()
        self._failures: OrderedDict[str, tuple[float, int]] = OrderedDict()  # since when, how many

    def arrive(self, address: str) -> str | None:
        """Count a new connection, or say why there is no room for it."""
        if self._connections >= self.limits.connections:
            return f"the server has {self._connections} connections, which is its limit"
        if self._strangers.total() >= self.limits.strangers:
            return "too many logins are under way"
        if self._strangers[address] >= self.limits.strangers_per_address:
            return "too many logins from this address are under way"
        self._connections += 1
        self._strangers[address] += 1
        return None

    def sign_in(self, address: str) -> None:
        self._strangers -= Counter([address])

    def leave(self, address: str, *, signed_in: bool) -> None:
        self._connections -= 1
        if not signed_in:
            self._strangers -= Counter([address])

    @contextmanager
    def seat(self, user_id: int) -> Iterator[None]:
        """A place for one more of this user's apps."""
        if self._apps[user_id] >= (limit := self.limits.apps_per_user):
            raise BardoError(
                f"You have {limit} screens open, which is the limit. Close one; verbs like halt still work."
            )
        self._apps[user_id] += 1
        try:
            yield
        finally:
            self._apps -= Counter([user_id])

    def fail(self, address: str, now: float) -> None:
        since, count = self._recent_failures(address, now)
        self._failures[address] = (since, count + 1)
        self._failures.move_to_end(address)
        if len(self._failures) > MAX_REMEMBERED_ADDRESSES:
            self._failures.popitem(last=False)

    def delay(self, address: str, now: float) -> float:
        """How long a login from here waits before its first key is looked at."""
        _, count = self._recent_failures(address, now)
        return self.limits.failure_delay_seconds if count >= self.limits.failures_per_address else 0.0

    def _recent_failures(self, address: str, now: float) -> tuple[float, int]:
        since, count = self._failures.get(address, (now, 0))
        return (since, count) if now - since < self.limits.failure_window_seconds else (now, 0)
