"""What the alert service finds, and a finding once it is stored."""

from typing import Any, Final

from msgspec import Struct

from golem.alerts import Severity, Topic
from golem.view import GolemKey

REPEAT_SECONDS: Final = 300.0
CONTACT: Final = "contact"  # the key of silence, a lost link and a refused token, which are one incident
UNKNOWN: Final = ":unknown"  # ends the key of a case about something that we cannot evaluate
# A cut network looks like either, whichever is noticed first. Golems that meet them together share an alert.
OUT_OF_CONTACT: Final = frozenset({Topic.SILENCE, Topic.LINK})
# An acknowledgement closes these: they happened rather than hold, or it accepts the new state.
CLOSED_BY_ANSWER: Final = frozenset({Topic.DEATH, Topic.HALT, Topic.HALTED_TRADE, Topic.LIQUIDATION})
# Their causes can go and come again, and a snooze outlasts that. So can whatever we cannot evaluate.
_FLAPPING: Final = OUT_OF_CONTACT | {
    *(Topic.TOKEN, Topic.IDENTITY, Topic.STORE, Topic.STOPPED, Topic.THRESHOLD),
    *(Topic.LOW_CREDIT, Topic.CRITICAL_CREDIT, Topic.PHASE),
}
# The fields of a case that nobody has acknowledged or snoozed.
UNANSWERED: Final[dict[str, Any]] = {"note": ""} | dict.fromkeys(
    ("acknowledged_by", "acknowledged_at", "snoozed_until", "snoozed_stage")
)


class Finding(Struct, frozen=True, kw_only=True):
    key: str  # a Golem has at most one open case under each key
    topic: Topic
    severity: Severity
    text: str  # it follows the Golem's name
    detail: str = ""
    stage: int = 0  # an open case that reaches a higher one is told again
    user_id: int | None = None  # theirs alone
    paper: bool = False  # its Golem says that its money is not real


class Recovery(Struct, frozen=True):
    text: str | None  # None closes a case without a word, because other news says more


class AlertRecord(Finding, frozen=True, kw_only=True):
    id: int
    incident: int | None = None
    golem_id: GolemKey | None
    opened_at: float
    told_at: float
    closed_at: float | None = None
    ending: str | None = None
    acknowledged_by: str | None = None
    acknowledged_at: float | None = None
    note: str = ""
    snoozed_until: float | None = None
    snoozed_stage: int | None = None  # only a higher one breaks the snooze
    unanswered_since: float | None = None  # if later than its opening: it got worse, or a snooze ended
    escalated_to: str | None = None

    @property
    def number(self) -> int:
        """The number of the incident that this case belongs to."""
        return self.incident or self.id

    @property
    def alert_id(self) -> str:
        return f"a-{self.number}"

    def is_snoozed(self, now: float) -> bool:
        return now < (self.snoozed_until or 0)

    @property
    def is_dormant(self) -> bool:
        """Whether it recovered under a snooze, and has yet to say so. If its cause is back, it reopens."""
        flaps = self.topic in _FLAPPING or self.key.endswith(UNKNOWN)
        return flaps and self.ending is not None and self.snoozed_stage is not None

    def is_due_again(self, now: float) -> bool:
        if self.closed_at is not None or self.acknowledged_by is not None:
            return False
        if self.snoozed_until is not None:
            return now >= self.snoozed_until
        return self.severity is Severity.CRITICAL and now - self.told_at >= REPEAT_SECONDS


class Raised(Struct, frozen=True):
    golem: GolemKey | None
    finding: Finding
    replaces: AlertRecord | None = None


class Cleared(Struct, frozen=True):
    case: AlertRecord
    ending: str | None


def always_goes_out(topic: Topic, severity: Severity) -> bool:
    """Whether an alert is sent whatever topics a channel has chosen, as Terminal and a trip are."""
    if topic is Topic.BREAKER:
        return severity is Severity.CRITICAL
    return topic is Topic.PHASE and severity > Severity.INFO
