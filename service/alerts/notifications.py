"""A message about an alert, as it waits in the outbox and as a webhook receives it."""

import hashlib
from typing import Final, Literal
from uuid import uuid4

from msgspec import Struct, field

from golem.alerts import NEWS, Alert, Severity, Topic
from golem.text import inert
from service.alerts.records import CONTACT, AlertRecord
from service.base.settings import Settings
from service.base.ssh_address import ssh_host
from service.base.timestamps import stamp

# Only a pager is told of `snoozed`, and of `closed`, which is an end with nothing to say.
Event = Literal[
    "opened", "updated", "repeated", "acknowledged", "snoozed", "recovered", "closed", "news", "test"
]

SAME_MESSAGE_SECONDS: Final = 120
# These have a key of their own for each time that they happen.
_ONE_OFF: Final = NEWS | {Topic.LIQUIDATION}


class Notification(Struct, frozen=True, kw_only=True):
    id: str  # the same in each attempt, so that a receiver can drop a double
    event: Event
    at: float
    title: str
    detail: str = ""
    alert: str | None = None
    topic: str | None = None
    severity: str = Severity.INFO.label
    golems: tuple[str, ...] = ()
    simulated: bool = False
    paper: bool = False
    incident: str | None = None  # the same in every message about one alert, and unlike any other's
    closed: bool = False  # nothing more will come about it
    opened_at: float | None = None
    link: str | None = None  # its web page, with `web_url` set
    open: str = ""  # the command that leads to it
    acknowledge: str | None = None
    sweep: str | None = None  # to an owner, of a death

    @property
    def wakes(self) -> bool:
        return self.event in ("opened", "updated", "repeated")

    @property
    def heading(self) -> str:
        loud = self.severity.upper()
        words = {"opened": loud, "updated": loud, "repeated": f"STILL {loud}", "news": "Bardo"}
        return f"{words.get(self.event, self.event.upper())}: {self.title}"

    @property
    def footing(self) -> str:
        when = " ".join(filter(None, (self.alert, stamp(self.at))))
        return when + (
            f", open since {stamp(self.opened_at)}" if self.opened_at not in (None, self.at) else ""
        )

    @property
    def commands(self) -> list[str]:
        return [line for line in (self.open, self.acknowledge, self.sweep) if line]


class StoredNotification(Struct, frozen=True):
    """What the outbox stores: `golems` let it check the grant again as the notification leaves."""

    notification: Notification = field(name="letter")  # as it is stored
    golems: tuple[int, ...]


def incident_id(case: AlertRecord, salt: str) -> str:
    """A name for the case's incident that any worker would give it, with or without the store."""
    if case.topic in _ONE_OFF:
        return f"bardo-{_digest(salt, case.golem_id, case.key, case.detail)}"
    golem = None if case.key == CONTACT else case.golem_id  # several Golems may share it
    return f"bardo-{_digest(salt, golem, case.key, case.number)}"


def _message_id(alert: Alert, event: Event, incident: str, now: float) -> str:
    """Derive a message's id, so that it is the same from any worker, and before and after a crash."""
    if event not in ("opened", "news", "recovered"):
        return f"msg_{uuid4().hex}"
    # The number of an alert that was never stored may come again, and must not pass for a double then.
    period = 0 if alert.topic in _ONE_OFF else now // SAME_MESSAGE_SECONDS
    return f"msg_{_digest(incident, event, alert.golems, period)}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def notification_about(
    alert: Alert, event: Event, now: float, settings: Settings, incident: str, *, owned: bool = False
) -> Notification:
    title, detail = alert.title, alert.detail
    if event == "recovered":
        title, detail = alert.ending or title, ""
    elif event == "acknowledged":
        detail = f"{alert.acknowledged_by} has it in hand" + (f": {alert.note}" if alert.note else "")
    elif event in ("updated", "repeated") and alert.escalated_to:
        detail = "; ".join(filter(None, (f"unanswered, so escalated to {alert.escalated_to}", detail)))
    host = ssh_host(settings)
    pressing = alert.may_answer and alert.is_pressing(now)
    return Notification(
        id=_message_id(alert, event, incident, now),
        event=event,
        at=now,
        title=inert(title),
        detail=inert(detail),
        alert=alert.id,
        topic=alert.topic,
        severity=alert.severity.label,
        golems=alert.names,
        simulated=alert.simulated,
        paper=alert.paper,
        incident=incident,
        closed=event != "news" and alert.closed_at is not None,
        opened_at=alert.opened_at,
        link=settings.web_url and f"{settings.web_url}/{alert.id}",
        open=f"ssh -t {host} open {alert.names[0] if len(alert.names) == 1 else 'fleet'}",
        acknowledge=f"ssh {host} alert ack {alert.id}" if pressing else None,
        sweep=f"ssh {host} wallet sweep {alert.names[0]}" if owned and alert.topic is Topic.DEATH else None,
    )


def sample_notification(channel: str, now: float, settings: Settings) -> Notification:
    title = f"Bardo's alerts reach the channel {channel}"
    line = f"ssh -t {ssh_host(settings)} open fleet"
    link = settings.web_url and f"{settings.web_url}/"  # to sign the phone in before it is needed
    return Notification(id=f"msg_{uuid4().hex}", event="test", at=now, title=title, link=link, open=line)
