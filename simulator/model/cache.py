"""Remembers the situations in which thinking always ended in doing nothing."""

CONFIDENT_AFTER = 2
VALID_TICKS = 200
SAVING_USD = 0.003


class DecisionCache:
    def __init__(self) -> None:
        self.entries: dict[tuple[str, ...], tuple[int, int]] = {}  # times seen, and first tick
        self.hits = 0
        self.misses = 0
        self.invalidated: tuple[float, str] | None = None  # when and why

    @property
    def hit_rate(self) -> float:
        return self.hits / max(1, self.hits + self.misses)

    def look_up(self, pattern: tuple[str, ...], tick: int) -> bool:
        seen, since = self.entries.get(pattern, (0, tick))
        if tick - since > VALID_TICKS:
            del self.entries[pattern]
            seen = 0
        hit = seen >= CONFIDENT_AFTER
        self.hits += hit
        self.misses += not hit
        return hit

    def learn(self, pattern: tuple[str, ...], tick: int) -> None:
        seen, since = self.entries.get(pattern, (0, tick))
        self.entries[pattern] = (seen + 1, since)

    def invalidate(self, at: float, reason: str) -> None:
        self.entries.clear()
        self.invalidated = (at, reason)
