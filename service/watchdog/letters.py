"""A message about an alert, as it waits in the outbox and as a webhook receives it."""

import socket
from typing import Literal
from uuid import uuid4

from msgspec import Struct

from golem.alerts import Alert, Severity, Topic
from golem.text import inert
from service.settings import Settings
from service.stamps import stamp

Event = Literal["opened", "updated", "repeated", "acknowledged", "recovered", "news", "test"]


class Letter(Struct, frozen=True, kw_only=True):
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
    opened_at: float | None = None
    open: str = ""  # the command that leads to it
    acknowledge: str | None = None
    sweep: str | None = None  # to an owner, of a death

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


class Enclosed(Struct, frozen=True):
    """What the outbox stores: `golems` let it check the grant again as the letter leaves."""

    letter: Letter
    golems: tuple[int, ...]


def letter_about(
    alert: Alert, event: Event, now: float, settings: Settings, *, owned: bool = False
) -> Letter:
    title, detail = alert.title, alert.detail
    if event == "recovered":
        title, detail = alert.ending or title, ""
    elif event == "acknowledged":
        detail = f"{alert.acknowledged_by} has it in hand"
    host = ssh_host(settings)
    pressing = alert.may_answer and alert.is_pressing(now)
    return Letter(
        id=f"msg_{uuid4().hex}",
        event=event,
        at=now,
        title=inert(title),
        detail=inert(detail),
        alert=alert.id,
        topic=alert.topic,
        severity=alert.severity.label,
        golems=alert.names,
        simulated=alert.simulated,
        opened_at=alert.opened_at,
        open=f"ssh -t {host} open {alert.names[0] if len(alert.names) == 1 else 'fleet'}",
        acknowledge=f"ssh {host} alert ack {alert.id}" if pressing else None,
        sweep=f"ssh {host} wallet sweep {alert.names[0]}" if owned and alert.topic is Topic.DEATH else None,
    )


def trial_letter(channel: str, now: float, settings: Settings) -> Letter:
    title = f"Bardo's alerts reach the channel {channel}"
    line = f"ssh -t {ssh_host(settings)} open fleet"
    return Letter(id=f"msg_{uuid4().hex}", event="test", at=now, title=title, open=line)


def ssh_host(settings: Settings) -> str:
    host, port = settings.public_address or settings.listen
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return host if port == 22 else f"-p {port} {host}"
