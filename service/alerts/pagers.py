"""What each service must be told to wake somebody: the severity, the identity and the action.

Left to itself Apprise sends a note: Opsgenie gets no request at all, and PagerDuty a new incident each time.
Our options follow those in the user's URL, and so win over them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, Literal
from urllib.parse import urlencode

from golem.alerts import ChannelKind, Severity
from service.alerts.debounce import TOGETHER_SECONDS
from service.alerts.notifications import Notification

REOPEN_SECONDS: Final = 2.0  # pagers work from a queue, and must have closed an incident before it reopens

Action = Literal["critical", "warning", "acknowledge", "close", "cancel"]
Options = dict[str, str] | None  # None if the service has no such action


@dataclass(frozen=True)
class Step:
    """One request to a service."""

    action: Action | None  # None is news
    incident: str
    counts: bool = True  # False if its incident may never have been open, so that a refusal means nothing
    delay: float = 0.0


def _pagerduty(action: Action, incident: str) -> Options:
    if action in ("acknowledge", "close"):
        return {"dedup": incident, "action": "resolve"}
    return {"dedup": incident, "action": "trigger", "severity": action}


def _opsgenie(action: Action, incident: str) -> Options:
    # By number: Apprise's words are upside down, and its `emergency` is P5.
    return {"alias": incident, "action": "new", "priority": "1" if action == "critical" else "3"}


def _splunk(action: Action, incident: str) -> Options:
    names = {"acknowledge": "acknowledgement", "close": "recovery"}
    return {"entity_id": incident, "action": names.get(action, action)}


def _by_dedup_key(action: Action, incident: str) -> Options:
    return None if action == "acknowledge" else {"dedup": incident, "action": "map"}


# By the scheme of a URL: the services that keep an incident for each alert.
_PAGERS: Final[dict[str, Callable[[Action, str], Options]]] = {
    "pagerduty": _pagerduty,
    **dict.fromkeys(("opsgenie", "jira"), _opsgenie),
    **dict.fromkeys(("splunk", "victorops"), _splunk),
    **dict.fromkeys(
        ("firehydrant", "goalert", "goalerts", "ilert", "incidentio", "opsimate", "opsimates", "squadcast"),
        _by_dedup_key,
    ),
}
# The priorities of a critical alert and of a warning, unless the URL names its own.
_PRIORITIES: Final = {
    **{scheme: {"critical": "max", "warning": "high"} for scheme in ("ntfy", "ntfys")},
    "pover": {"critical": "high"},  # which passes Pushover's quiet hours
}
_SCHEMES_BY_HOST: Final = {"alert.victorops.com": "splunk", "ntfy.sh": "ntfy"}
_LINK_OPTIONS: Final = {"ntfy": "click", "ntfys": "click", "pagerduty": "click", "pover": "url"}
NOTIFY_TYPES: Final = {"critical": "failure", "warning": "warning", "close": "success"}


def keeps_incidents(kind: ChannelKind, address: str) -> bool:
    return (_scheme(address) if kind is ChannelKind.APPRISE else kind.value) in _PAGERS


def incident_options(scheme: str, step: Step) -> dict[str, str]:
    return (step.action and _PAGERS[scheme](step.action, step.incident)) or {}


def service_name(url: str) -> str | None:
    """Return Apprise's name for the service at `url`, or None if it knows no such address."""
    from apprise import Apprise  # slow to import, and few servers need it

    service = Apprise.instantiate(url)
    return str(service.service_name) if service else None


def steps_for(kind: ChannelKind, address: str, notification: Notification) -> list[Step]:
    """Return the requests that tell a service of a notification, in their order."""
    action, own = action_of(notification), notification.incident or notification.id
    if kind is ChannelKind.PUSHOVER and action in ("acknowledge", "close"):
        return [Step("cancel", own), *([] if notification.event == "closed" else [Step(action, own)])]
    if not keeps_incidents(kind, address):
        return [Step(action, own)]
    if action is None:
        return []  # news is for no pager, but an older release may have left some in the outbox
    # A service only counts a message about an open incident, so a warning that turns critical needs another,
    # and a critical one that worsens is closed and opened again.
    other = f"{own}-warning"
    if notification.severity == Severity.WARNING.label:
        own, other = other, own
    close_other = Step("close", other, counts=False)
    if action == "critical" and _has_worsened(notification):
        return [Step("close", own, counts=False), Step(action, own, delay=REOPEN_SECONDS), close_other]
    if action == "close" or (action, notification.event) == ("critical", "updated"):
        return [Step(action, own), close_other]
    return [Step(action, own)]


def _has_worsened(notification: Notification) -> bool:
    """Whether it is worse than what was told. Golems that join an outage as it begins are not."""
    age = notification.at - (notification.opened_at or 0)
    return notification.event == "updated" and not (len(notification.golems) > 1 and age <= TOGETHER_SECONDS)


def notify(url: str, step: Step, notification: Notification, body: str) -> bool:
    """Have Apprise itself send to `url`, and return whether the service took it. It blocks."""
    from apprise import Apprise, NotifyFormat, NotifyType

    from service.alerts.apprise_hooks import acknowledge_at_pagerduty, answer_by_alias

    scheme, action = _scheme(url), step.action or ""
    unless_given = {
        "priority": _PRIORITIES.get(scheme, {}).get(action),
        _LINK_OPTIONS.get(scheme): notification.link,
    }
    options = {
        name: value for name, value in unless_given.items() if name and value and f"{name}=" not in url
    }
    if scheme in _PAGERS:
        if not (own := incident_options(scheme, step)):
            return True
        options |= own | {"overflow": "truncate"}
    service = Apprise.instantiate(
        f"{url}{'&' if '?' in url else '?'}{urlencode(options)}" if options else url
    )
    if service is None:
        return False
    if _PAGERS.get(scheme) is _opsgenie and action in ("acknowledge", "close"):
        return answer_by_alias(service, action, notification.heading)
    if (scheme, action) == ("pagerduty", "acknowledge"):
        return acknowledge_at_pagerduty(service)
    kind, title = NotifyType(NOTIFY_TYPES.get(action, "info")), notification.heading
    return bool(Apprise(service).notify(body, title=title, notify_type=kind, body_format=NotifyFormat.TEXT))


def action_of(notification: Notification) -> Action | None:
    if notification.event == "test":
        return "critical"
    if notification.closed or notification.event in ("recovered", "snoozed"):
        return "close"
    if notification.event == "acknowledged":
        return "acknowledge"
    if notification.severity == Severity.INFO.label:
        return None
    return "critical" if notification.severity == Severity.CRITICAL.label else "warning"


def _scheme(url: str) -> str:
    """Return a URL's Apprise scheme. Apprise also takes the https addresses of some services."""
    scheme, _, rest = url.lower().partition("://")
    return _SCHEMES_BY_HOST.get(rest.partition("/")[0], scheme) if scheme in ("http", "https") else scheme
