"""Sends through Apprise, with the severity, identity and action that each service needs to wake somebody.

Left to itself Apprise sends a note: Opsgenie gets no request at all, and PagerDuty a new incident each time.
Our options follow those in the user's URL, and so win over them.
"""

from collections.abc import Callable
from typing import Any, Final, Literal
from urllib.parse import urlencode

from golem.alerts import Severity
from service.alerts.notifications import Notification

Action = Literal["critical", "warning", "acknowledge", "close"]
Options = dict[str, str] | None  # None if the service has no such action


def _pagerduty(action: Action, incident: str) -> Options:
    if action == "acknowledge":
        return None  # Apprise can only trigger and resolve
    if action == "close":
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
_TYPES: Final = {"critical": "failure", "warning": "warning", "close": "success"}


def is_pager(url: str) -> bool:
    return _scheme(url) in _PAGERS


def service_name(url: str) -> str | None:
    """Return Apprise's name for the service at `url`, or None if it knows no such address."""
    from apprise import Apprise  # slow to import, and few servers need it

    service = Apprise.instantiate(url)
    return str(service.service_name) if service else None


def notify(url: str, notification: Notification, body: str) -> bool:
    """Send `body` under the notification's heading, and return whether the service took it. It blocks."""
    action, scheme = _action(notification), _scheme(url)
    if scheme not in _PAGERS:
        priority = None if "priority=" in url else _PRIORITIES.get(scheme, {}).get(action or "")
        return _send(url, {"priority": priority} if priority else {}, action, notification.heading, body)

    def page(action: Action, incident: str) -> bool:
        options = _PAGERS[scheme](action, incident)
        return options is None or _send(
            url, options | {"overflow": "truncate"}, action, notification.heading, body
        )

    if action is None:
        return True  # news is for no pager, but an older release may have left some in the outbox
    # A service only counts a message about an open incident, so a warning that turns critical needs another.
    critical = notification.incident or notification.id
    own, other = critical, f"{critical}-warning"
    if notification.severity == Severity.WARNING.label:
        own, other = other, own
    taken = page(action, own)
    if taken and (action == "close" or (action, notification.event) == ("critical", "updated")):
        page("close", other)  # it may never have been open, so its answer says nothing of the channel
    return taken


def _send(url: str, options: dict[str, str], action: Action | None, title: str, body: str) -> bool:
    from apprise import Apprise, NotifyFormat, NotifyType

    scheme = _scheme(url)
    service = Apprise.instantiate(
        f"{url}{'&' if '?' in url else '?'}{urlencode(options)}" if options else url
    )
    if service is None:
        return False
    if _PAGERS.get(scheme) is _opsgenie and action in ("acknowledge", "close"):
        return _answer_by_alias(service, scheme, str(action), title)
    kind = NotifyType(_TYPES.get(action or "", "info"))
    return bool(Apprise(service).notify(body, title=title, notify_type=kind, body_format=NotifyFormat.TEXT))


def _action(notification: Notification) -> Action | None:
    if notification.event == "test":
        return "critical"
    if notification.closed or notification.event == "recovered":
        return "close"
    if notification.event == "acknowledged":
        return "acknowledge"
    if notification.severity == Severity.INFO.label:
        return None
    return "critical" if notification.severity == Severity.CRITICAL.label else "warning"


def _answer_by_alias(service: Any, scheme: str, action: str, note: str) -> bool:
    """Close or acknowledge an Opsgenie alert. Apprise would need ids from a store of its own for that."""
    import requests
    from apprise.plugins import jira, opsgenie

    regions = opsgenie.OPSGENIE_API_LOOKUP if scheme == "opsgenie" else jira.JIRA_API_LOOKUP
    url = f"{regions[service.region_name]}/{service.alias}/{action}"
    taken, _ = service._fetch(
        requests.post, url, {"source": "Bardo", "note": note}, {"identifierType": "alias"}
    )
    return bool(taken)


def _scheme(url: str) -> str:
    """Return a URL's Apprise scheme. Apprise also takes the https addresses of some services."""
    scheme, _, rest = url.lower().partition("://")
    return _SCHEMES_BY_HOST.get(rest.partition("/")[0], scheme) if scheme in ("http", "https") else scheme
