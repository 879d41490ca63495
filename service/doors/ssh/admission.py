"""Counts connections, failed logins and wrong codes. Pure: time is an argument."""

from collections import Counter, deque

from service.doors.ssh.limits import DoorLimits
from service.net.rate_limiter import RateLimiter

MAX_REMEMBERED_HOLDERS = 2000


class Admission:
    """Decides whether there is room for a connection. It is pending until login tells whose it is."""

    def __init__(self, limits: DoorLimits) -> None:
        self.limits = limits
        self.logins: Counter[str] = Counter()  # by outcome, since the start
        self.not_ssh = 0  # connections that began with something other than SSH
        self.wrong_codes = RateLimiter(limits.guesses_per_address, limits.guess_window_seconds)
        # ssh offers a key bare before its certificate; a holder whom we know is spared the key's banner.
        self.certified: deque[str] = deque(maxlen=MAX_REMEMBERED_HOLDERS)
        self._failures = RateLimiter(limits.failures_per_address, limits.failure_window_seconds)
        self._pending: Counter[str] = Counter()
        self._admitted: Counter[int] = Counter()  # by user

    def arrive(self, address: str) -> str | None:
        """Count a new connection, or say why there is no room for it."""
        if self._pending[address] >= self.limits.pending_per_address:
            self.logins["refused"] += 1
            return "too many logins from this address are under way"
        self._pending[address] += 1
        return None

    def address_to_evict(self) -> str | None:
        """The address that must give up a login. Refusing the newest would let a flood lock all out."""
        return (
            self._pending.most_common(1)[0][0] if self._pending.total() > self.limits.pending_logins else None
        )

    def sign_in(self, address: str, user_id: int, *, admin: bool) -> str | None:
        """Admit a user's connection, or say why there is no room."""
        limits = self.limits
        spare = limits.admin_reserve if admin else 0
        if self._admitted.total() >= limits.connections + spare:
            self.logins["crowded"] += 1
            return f"the server has {limits.connections:,} connections, which is its limit"
        if self._admitted[user_id] >= limits.connections_per_user + spare:
            self.logins["crowded"] += 1
            return f"you have {limits.connections_per_user:,} connections, which is one user's limit"
        self.logins["accepted"] += 1
        self._pending -= Counter([address])
        self._admitted[user_id] += 1
        return None

    def leave(self, address: str, user_id: int | None) -> None:
        if user_id is None:
            self._pending -= Counter([address])
        else:
            self._admitted -= Counter([user_id])

    def fail(self, address: str, now: float) -> None:
        self.logins["failed"] += 1
        self._failures.add(address, now)

    def delay(self, address: str, now: float) -> float:
        """How long a login from here waits before its first key is looked at."""
        return self.limits.failure_delay_seconds if self._failures.is_full(address, now) else 0.0
