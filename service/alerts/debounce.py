"""Decides when a verdict has held long enough to raise or clear an alert. Pure: time is an argument.

Time in which this process stood still is not held against a Golem. It does not count towards the wait, and
it lengthens the wait, so that what queued up in the sockets meanwhile is read first.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Final

from golem.alerts import Topic
from golem.freshness import MISSED_TICKS, SLACK_SECONDS
from golem.view import GolemKey
from service.alerts.conditions import PHASE, Verdict
from service.alerts.records import CONTACT, UNKNOWN, AlertRecord, Cleared, Finding, Raised

ROUND_SECONDS: Final = 0.5
LONGEST_ROUND_SECONDS: Final = 1.0  # the rest of a longer one is our own lag
LAG_MEMORY_SECONDS: Final = 10.0
MAX_LAG_ALLOWANCE_SECONDS: Final = 15.0  # a server that always lags must still raise the alarm
SILENCE_WAIT_SECONDS: Final = 1.0
LINK_WAIT_SECONDS: Final = 20.0  # four redials
UNKNOWN_WAIT_SECONDS: Final = 35.0  # one more snapshot
STORE_WAIT_SECONDS: Final = 5.0
RECOVERY_WAIT_SECONDS: Final = 3.0
TOGETHER_SECONDS: Final = 30.0  # Golems lost within this time are one incident


@dataclass
class _PendingChange:
    verdict: Verdict
    case: AlertRecord | None
    since: float  # on the clock that leaves our lag out
    wait: float


class AlertDebouncer:
    def __init__(self) -> None:
        self._last: float | None = None
        self._running_time = 0.0
        self._lags: deque[tuple[float, float]] = deque()
        self._pending: dict[GolemKey | None, dict[str, _PendingChange]] = {}

    @property
    def pending_golems(self) -> Iterable[GolemKey | None]:
        """The Golems with a change pending. Observe them in each round, even if nothing is new."""
        return self._pending.keys()

    def note_time(self, now: float) -> None:
        """Measure our own lag. Call it every `ROUND_SECONDS`, even while a round waits."""
        passed = 0.0 if self._last is None else max(now - self._last, 0.0)
        self._last = now
        self._running_time += min(passed, LONGEST_ROUND_SECONDS)
        if passed > LONGEST_ROUND_SECONDS:
            self._lags.append((self._running_time, passed - LONGEST_ROUND_SECONDS))
        while self._lags and self._running_time - self._lags[0][0] > LAG_MEMORY_SECONDS:
            self._lags.popleft()

    def observe(
        self,
        golem: GolemKey | None,
        verdicts: Iterable[tuple[str, Verdict | None]],
        cases: Mapping[str, AlertRecord],
        tick_seconds: float,
    ) -> None:
        """Notes each verdict that disagrees with the Golem's open cases."""
        earlier, changes = self._pending.pop(golem, {}), {}
        for key, verdict in verdicts:
            case = cases.get(key)
            if verdict is not None and _disagree(verdict, case):
                old = earlier.get(key)
                since = old.since if old and type(old.verdict) is type(verdict) else self._running_time
                changes[key] = _PendingChange(verdict, case, since, _wait(key, verdict, tick_seconds))
        if changes:
            self._pending[golem] = changes

    def rulings(self) -> list[Raised | Cleared]:
        """Return the changes that have held long enough. They come again until the cases agree."""
        allowance = min(max((lag for _, lag in self._lags), default=0.0), MAX_LAG_ALLOWANCE_SECONDS)
        rulings: list[Raised | Cleared] = []
        young: list[Raised] = []
        for golem, changes in self._pending.items():
            for key, change in changes.items():
                held, verdict = self._running_time - change.since, change.verdict
                if change.wait and held < change.wait + allowance * (key == CONTACT):
                    if isinstance(verdict, Finding) and held >= RECOVERY_WAIT_SECONDS + allowance:
                        young.append(Raised(golem, verdict, change.case))
                elif isinstance(verdict, Finding):
                    rulings.append(Raised(golem, verdict, change.case))
                elif change.case:
                    rulings.append(Cleared(change.case, verdict.text))
        # Links that fell together are told together, without waiting out each one's own time.
        if any(map(_is_lost_link, rulings)):
            rulings += filter(_is_lost_link, young)
        return rulings


def _is_lost_link(ruling: Raised | Cleared) -> bool:
    return isinstance(ruling, Raised) and ruling.finding.topic is Topic.LINK and ruling.replaces is None


def is_news(finding: Finding, case: AlertRecord) -> bool:
    """Whether a change to an open case is worth telling again."""
    return finding.stage > case.stage or finding.key == PHASE


def _disagree(verdict: Verdict, case: AlertRecord | None) -> bool:
    if not isinstance(verdict, Finding):
        return case is not None
    return case is None or (case.topic, case.stage) != (verdict.topic, verdict.stage)


def _wait(key: str, verdict: Verdict, tick_seconds: float) -> float:
    if not isinstance(verdict, Finding):
        return 0.0 if verdict.text is None else RECOVERY_WAIT_SECONDS
    if key.endswith(UNKNOWN):
        return UNKNOWN_WAIT_SECONDS
    if verdict.topic is Topic.STORE:
        return STORE_WAIT_SECONDS
    if verdict.topic is Topic.SILENCE:
        return SILENCE_WAIT_SECONDS
    if verdict.topic is Topic.TOKEN:
        return 2 * RECOVERY_WAIT_SECONDS  # a token that can be refreshed has been by then
    return min(LINK_WAIT_SECONDS, MISSED_TICKS * tick_seconds + SLACK_SECONDS) if key == CONTACT else 0.0
