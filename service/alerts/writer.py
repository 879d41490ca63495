"""Puts rulings in the cache, and the notifications about them in the outbox. It touches only memory."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Final

from msgspec.structs import asdict

from golem.alerts import Alert, Channel, Severity, Topic
from golem.roles import Role
from service.accounts.caller import Caller
from service.alerts.cache import AlertCache
from service.alerts.channel_cache import CachedChannel
from service.alerts.debounce import TOGETHER_SECONDS, is_news
from service.alerts.incidents import alerts_for, sees
from service.alerts.notifications import Event, StoredNotification, incident_id, notification_about
from service.alerts.outbox import QueuedNotification
from service.alerts.records import (
    OUT_OF_CONTACT,
    UNANSWERED,
    AlertRecord,
    Cleared,
    Finding,
    Raised,
    always_goes_out,
)


class AlertWriter:
    """Collects one batch of changes to alerts, which `post` ends."""

    def __init__(self, cache: AlertCache, now: float) -> None:
        self._cache, self._now = cache, now
        self._added: set[int] = set()
        self._news: defaultdict[Event, list[AlertRecord]] = defaultdict(list)
        self._escalated: defaultdict[str, list[AlertRecord]] = defaultdict(list)  # by who gets them

    def record(self, rulings: Iterable[Raised | Cleared]) -> None:
        together = self._recent_outage()
        for ruling in rulings:
            if isinstance(ruling, Cleared):
                self._close(ruling)
            elif case := ruling.replaces or self._cache.dormant.get((ruling.golem, ruling.finding.key)):
                self._update(case, ruling.finding)
            elif ruling.finding.topic in OUT_OF_CONTACT:
                together = self._add(ruling, "opened", together).number
            elif ruling.finding.topic is Topic.BREAKER and ruling.finding.stage > 1:
                self._add(ruling, "opened", self._incident_of(ruling.finding.key))
            else:
                self._add(ruling, "opened" if ruling.finding.severity else "news")

    def amend(self, cases: Sequence[AlertRecord], event: Event | None, **fields: object) -> None:
        for case in cases:
            changed = self._cache.change(case, fields)
            if event:
                self._news[event].append(changed)

    def escalate(self, case: AlertRecord, to: str) -> None:
        self._escalated[to].append(self._cache.change(case, {"escalated_to": to}))

    def post(self, but_user: int | None = None) -> None:
        """Put a notification in the outbox for each channel that wants word of the changes.

        `but_user` made them, so only a pager of theirs is told, for it to stop ringing.
        """
        cache, access = self._cache, self._cache.core.access
        members: defaultdict[int, list[AlertRecord]] = defaultdict(list)
        for case in cache.cases.values():
            members[case.number].append(case)
        for user_id, user in access.directory.users.items():
            cached_channels = {
                cache.cached_channels[channel_id]: channel
                for channel_id, channel in cache.channels.get(user_id, {}).items()
                if channel.kind.takes_notifications
                and (user_id != but_user or cache.cached_channels[channel_id].is_pager)
            }
            caller = Caller(user_id=user_id, name=user.name)
            news = dict(self._news)
            if escalated := self._escalated.get(user.name):
                news["updated"] = [*news.get("updated", ()), *escalated]
            for event, cases in news.items() if cached_channels else ():
                for number in dict.fromkeys(case.number for case in cases if sees(access, caller, case)):
                    self._tell(caller, cached_channels, event, members[number])
        cache.announce()

    def _tell(
        self,
        caller: Caller,
        cached_channels: dict[CachedChannel, Channel],
        event: Event,
        cases: list[AlertRecord],
    ) -> None:
        core = self._cache.core
        [alert] = alerts_for(core.access, caller, cases)
        # A Golem that joins an incident is an update only to those who knew of the incident.
        if event == "opened" and any(c.id not in self._added and sees(core.access, caller, c) for c in cases):
            event = "updated"
        owned = [core.access.role(caller, key) for key in alert.golems] == [Role.OWNER]
        # Whoever an alert escalates to may have turned its event off, so as to hear of it only then.
        escalated = any(case.escalated_to == caller.name for case in cases)
        for cached_channel, channel in cached_channels.items():
            if _is_worth_telling(alert, event, cached_channel) and (
                escalated or _takes(channel, alert, event)
            ):
                incident = incident_id(cases[0], cached_channel.salt)
                notification = notification_about(
                    alert, event, self._now, core.settings, incident, owned=owned
                )
                self._cache.outbox.add(
                    QueuedNotification(
                        cached_channel.id, StoredNotification(notification, alert.golems), self._now
                    )
                )

    def _close(self, ruling: Cleared) -> None:
        """Close a case. Under a snooze only pagers hear of it now, and the others when the snooze ends."""
        case = self._cache.change(ruling.case, {"closed_at": self._now, "ending": ruling.ending})
        if case.is_dormant and case.is_snoozed(self._now):
            self.amend([case], "closed")
        else:
            self.amend([case], "recovered" if ruling.ending else "closed", snoozed_stage=None)

    def _update(self, case: AlertRecord, finding: Finding) -> None:
        """Change an open case, or reopen a dormant one."""
        fields = asdict(finding) | {"closed_at": None, "ending": None}
        if case.snoozed_stage is not None and case.is_snoozed(self._now):
            tells = finding.stage > case.snoozed_stage
        else:
            tells = case.closed_at is not None or is_news(finding, case)
        if not tells:
            self.amend([case], None, **fields)
            return
        waiting = case.severity is Severity.CRITICAL and not (case.acknowledged_by or case.snoozed_until)
        since = case.unanswered_since if waiting else self._now
        self.amend([case], "updated", told_at=self._now, unanswered_since=since, **(fields | UNANSWERED))

    def _add(self, raised: Raised, event: Event, incident: int | None = None) -> AlertRecord:
        case = self._cache.add(
            asdict(raised.finding)
            | {"golem_id": raised.golem, "incident": incident, "opened_at": self._now, "told_at": self._now}
            | {"closed_at": None if raised.finding.severity else self._now}
        )
        self._added.add(case.id)
        self._news[event].append(case)
        return case

    def _incident_of(self, key: str) -> int | None:
        """The incident that other Golems have under this key. Those of a tripped sum share one."""
        cases = self._cache.cases.values()
        return next((case.number for case in cases if case.key == key and case.closed_at is None), None)

    def _recent_outage(self) -> int | None:
        cases = (case for cases in self._cache.open.values() for case in cases.values())
        firsts = (case for case in cases if case.topic in OUT_OF_CONTACT and case.incident is None)
        return next((case.id for case in firsts if self._now - case.opened_at <= TOGETHER_SECONDS), None)


_CONTACT: Final = {Topic.SILENCE, Topic.LINK, Topic.TOKEN}
_KIN: Final = dict.fromkeys(_CONTACT, _CONTACT) | {
    Topic.LOW_CREDIT: {Topic.LOW_CREDIT, Topic.CRITICAL_CREDIT}
}


def _takes(channel: Channel, alert: Alert, event: Event) -> bool:
    # An incident may begin under one topic and end under another, or hold Golems under several.
    broad = event in ("recovered", "closed") or len(alert.golems) > 1
    topics = _KIN.get(alert.topic, {alert.topic}) if broad else {alert.topic}
    return always_goes_out(alert.topic, alert.severity) or bool(topics & channel.topics)


def _is_worth_telling(alert: Alert, event: Event, channel: CachedChannel) -> bool:
    match event:
        case "recovered":
            return alert.closed_at is not None  # and not while another of its Golems is still away
        case "closed":
            return alert.closed_at is not None and channel.is_pager
        case "acknowledged":
            wanted = alert.severity is Severity.CRITICAL or bool(alert.note) or channel.is_pager
            return wanted and alert.acknowledged_by is not None
        case "snoozed":  # its incident is closed, and the repeat that ends the snooze opens another
            return channel.is_pager and alert.may_answer and alert.snoozed_until is not None
        case "repeated":
            return alert.may_answer  # a viewer could not make it stop
        case "news":
            return channel.takes_news
    return True
