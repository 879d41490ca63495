"""Every use of Apprise's private parts. Check each when its version bound moves.

Apprise dials by itself, past the address guard. So its plugins only compose here, and our client sends.
"""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from json import dumps
from types import SimpleNamespace
from typing import Any, Final, NamedTuple

import requests
from apprise.plugins import jira, opsgenie, pagerduty


class Request(NamedTuple):
    url: str
    headers: dict[str, str]
    data: Any  # JSON text, or a form's fields
    params: dict[str, str] | None


_RECORDED: Final[ContextVar[list[Request]]] = ContextVar("recorded")


class _RecordingRequests:
    """Stands in for `requests` in a plugin's module. Outside `composed` it is the real one."""

    def __getattr__(self, name: str) -> Any:
        if _RECORDED.get(None) is None or name not in ("request", "post"):
            return getattr(requests, name)
        return _record if name == "request" else partial(_record, "POST")


def _record(_method: str, url: str, **options: Any) -> SimpleNamespace:
    _RECORDED.get().append(Request(url, options["headers"], options["data"], options.get("params")))
    return SimpleNamespace(status_code=200, content=b'{"requestId": "recorded"}', headers={})


def composed(service: Any, send: Callable[[], object]) -> Request:
    """Return the one request that `send` would make through the plugin `service`. Nothing is dialled."""
    vars(sys.modules[type(service).__module__])["requests"] = _RecordingRequests()
    service.throttle = lambda *_, **__: None
    service.ntfy_json_upstream_size_limit = sys.maxsize  # or a long text would become an attachment
    recorded: list[Request] = []
    token = _RECORDED.set(recorded)
    try:
        send()
    finally:
        _RECORDED.reset(token)
    [request] = recorded
    return request


def answer_by_alias(service: Any, action: str, note: str) -> bool:
    """Close or acknowledge an Opsgenie or Jira alert. Apprise would need ids from a store of its own."""
    is_jira = service.secure_protocol == "jira"
    regions = jira.JIRA_API_LOOKUP if is_jira else opsgenie.OPSGENIE_API_LOOKUP
    post = sys.modules[type(service).__module__].requests.post
    url = f"{regions[service.region_name]}/{service.alias}/{action}"
    taken, _ = service._fetch(post, url, {"source": "Bardo", "note": note}, {"identifierType": "alias"})
    return bool(taken)


def acknowledge_at_pagerduty(service: Any) -> bool:
    """Acknowledge an incident. Apprise can only trigger and resolve."""
    event = {
        "routing_key": service.integration_key,
        "event_action": "acknowledge",
        "dedup_key": service.dedup,
    }
    post = sys.modules[type(service).__module__].requests.post
    url = pagerduty.PAGERDUTY_API_LOOKUP[service.region_name]
    options = {"timeout": service.request_timeout, "verify": service.verify_certificate}
    try:
        answer = post(url, data=dumps(event), headers={"Content-Type": "application/json"}, **options)
    except requests.RequestException:
        return False
    return bool(200 <= answer.status_code < 300)
