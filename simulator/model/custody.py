"""The delegation that it trades under, and the session keys that sign for it."""

from dataclasses import dataclass
from random import Random

from simulator.model.identity import address, hex_id

KEY_OPERATIONS = 24  # a key is retired after this many signatures
KEY_SECONDS = 86_400


@dataclass(slots=True)
class SessionKey:
    address: str
    at: float
    expires_at: float
    operations: int = 0
    used_at: float | None = None


class Custody:
    def __init__(self, rng: Random, now: float) -> None:
        self._rng = rng
        self.delegation_hash = f"0x{hex_id(rng, 64)}"
        self.expires_at = now + 30 * 86_400
        self.caveats = ["approved protocols only", "no transfers out", "expires in 30 days"]
        self.keys: list[SessionKey] = []
        self._spent = (0.0, 0.0)  # the day, and what was put into positions on it
        self.rotate(now)

    @property
    def key(self) -> SessionKey:
        return self.keys[-1]

    def spent_on(self, now: float) -> float:
        day, usd = self._spent
        return usd if day == now // 86_400 else 0.0

    def spend(self, usd: float, now: float) -> None:
        self._spent = (now // 86_400, self.spent_on(now) + usd)

    def rotate(self, now: float) -> None:
        if self.keys:
            self.key.expires_at = min(now, self.key.expires_at)
        self.keys = [*self.keys[-3:], SessionKey(address(self._rng), now, now + KEY_SECONDS)]
