"""The credit that keeps a Golem running, and the daily cap on spending it."""

from collections import deque

from simulator.model.records import Cost

CATEGORIES = ("inference", "gas", "dreams", "telemetry", "styx", "other")
LEDGER_COSTS = 5000
# Share of the daily cap at which each state begins, and the highest tier that it allows.
CAP_STEPS = ((1.0, "HardCap", 0), (0.9, "SoftCap", 1), (0.7, "Warning", 2), (0.0, "Normal", 3))


class Budget:
    def __init__(self, balance: float, endowment: float, now: float, burn_window: float) -> None:
        self.balance = balance
        self.endowment = endowment
        self.topped_up = 0.0
        self.spent = dict.fromkeys(CATEGORIES, 0.0)
        self.today = dict.fromkeys(CATEGORIES, 0.0)
        self.ledger: deque[Cost] = deque(maxlen=LEDGER_COSTS)
        self.burn_window = burn_window
        self._recent: deque[Cost] = deque(maxlen=LEDGER_COSTS)
        self._recent_usd = 0.0
        self._since = now
        self._day = now // 86_400

    @property
    def spent_today(self) -> float:
        return sum(self.today.values())

    def charge(self, cost: Cost) -> None:
        if cost.at // 86_400 != self._day:
            self._day = cost.at // 86_400
            self.today = dict.fromkeys(CATEGORIES, 0.0)
        self.balance -= cost.usd
        self.spent[cost.category] += cost.usd
        self.today[cost.category] += cost.usd
        self.ledger.append(cost)
        recent = self._recent
        while recent and (recent[0].at < cost.at - self.burn_window or len(recent) == LEDGER_COSTS):
            self._recent_usd -= recent.popleft().usd
        recent.append(cost)
        self._recent_usd += cost.usd

    def burn_seconds(self, now: float) -> float:
        """The stretch that the burn rate is measured over; never so short that one cost skews it."""
        return min(self.burn_window, max(now - self._since, self.burn_window / 50))

    def burn_per_hour(self, now: float) -> float:
        return self._recent_usd * 3600 / self.burn_seconds(now)

    def burn_by_category(self, now: float) -> dict[str, float]:
        rates = dict.fromkeys(CATEGORIES, 0.0)
        scale = 3600 / self.burn_seconds(now)
        for cost in self._recent:
            rates[cost.category] += cost.usd * scale
        return rates

    def cap_state(self, cap: float) -> tuple[str, int]:
        """The state's name, and the highest tier that it allows."""
        used = self.spent_today / cap
        return next((state, tier) for start, state, tier in CAP_STEPS if used >= start)
