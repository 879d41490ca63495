"""What the watchdog tells a user, and what a user can ask of it."""

from collections import Counter
from enum import IntEnum, StrEnum
from typing import Final

from msgspec import Struct

from golem.queries import Query
from golem.view import GolemKey

LOW_CREDIT_HOURS: Final = 24
CRITICAL_CREDIT_HOURS: Final = 6
RECOVERED_SHARE: Final = 1.5  # the runway must grow this far past a line before it can alarm again


class Severity(IntEnum):
    INFO = 0  # news: it is told once, and is never open
    WARNING = 1
    CRITICAL = 2  # repeated until someone acknowledges it

    @property
    def label(self) -> str:
        return self.name.lower()


class Topic(StrEnum):
    """The events that a channel can choose from."""

    SILENCE = "silence"
    LINK = "link"
    TOKEN = "token"
    HALTED_TRADE = "halted-trade"
    LIQUIDATION = "liquidation"
    THRESHOLD = "threshold"
    LOW_CREDIT = "low-credit"
    CRITICAL_CREDIT = "critical-credit"
    DEATH = "death"
    PHASE = "phase"
    TRADE = "trade"
    CLADE = "clade"
    REPLICANT = "replicant"
    ACHIEVEMENT = "achievement"
    SUMMARY = "summary"


class Alert(Struct, frozen=True, kw_only=True):
    """One incident, as far as it touches Golems that the asker may see."""

    id: str
    topic: Topic
    severity: Severity
    golems: tuple[GolemKey, ...]  # while it is open, only those that have not recovered
    names: tuple[str, ...]  # as the asker knows them
    title: str  # one line, which names the Golems
    detail: str = ""
    simulated: bool = False
    opened_at: float
    told_at: float  # moves on with each repeat
    closed_at: float | None = None
    ending: str | None = None  # how it recovered
    acknowledged_by: str | None = None
    acknowledged_at: float | None = None
    snoozed_until: float | None = None
    may_answer: bool = False  # the asker may acknowledge and snooze it

    def is_pressing(self, now: float) -> bool:
        """Open, and neither acknowledged nor snoozed."""
        return self.closed_at is None and self.acknowledged_by is None and (self.snoozed_until or 0) <= now


class Alerts(Struct, frozen=True):
    open: tuple[Alert, ...] = ()  # the worst first
    recent: tuple[Alert, ...] = ()  # closed ones and news, the newest first
    muted: frozenset[Topic] = frozenset()  # what the asker wants no notice of at this door

    def counts(self) -> Counter[GolemKey]:
        return Counter(key for alert in self.open for key in alert.golems)

    def worst(self) -> dict[GolemKey, Alert]:
        """The first open alert of each Golem that has one."""
        return {key: alert for alert in reversed(self.open) for key in alert.golems}


class MyAlerts(Query[Alerts], frozen=True):
    """The asker's alerts across all their Golems, whichever Golem it is asked of."""
