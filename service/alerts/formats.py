"""The request that tells ntfy, Slack, PagerDuty, Opsgenie or Pushover of an alert, as Apprise composes it.

A plugin is given no address and no option of the user's, so it can neither dial nor read anything for them.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any, Final
from urllib.parse import urlencode

import msgspec
from apprise import AppriseAsset, NotifyFormat, NotifyType
from apprise.plugins import ntfy, opsgenie, pagerduty, pushover, slack
from yarl import URL

from golem.alerts import ChannelKind
from service.alerts.apprise_hooks import Request, acknowledge_at_pagerduty, answer_by_alias, composed
from service.alerts.notifications import Notification
from service.alerts.pagers import NOTIFY_TYPES, Step, incident_options
from service.alerts.records import REPEAT_SECONDS
from service.alerts.targets import Target
from service.net.http import FORM

MAX_TITLE_CHARS: Final = 200
PUSHOVER_RETRY_SECONDS: Final = 60

_ASSET: Final = AppriseAsset(app_id="Bardo", app_desc="Bardo")
_NTFY_PRIORITIES: Final = {"critical": "max", "warning": "high", "acknowledge": "low", None: "low"}
_NTFY_TAGS: Final = {"critical": "rotating_light", "warning": "warning", "close": "white_check_mark"}
_PUSHOVER_PRIORITIES: Final = {"critical": "emergency", "warning": "normal"}


@dataclass(frozen=True, repr=False)
class ServiceRequest:
    url: URL
    body: bytes
    headers: Mapping[str, str]


@dataclass(frozen=True)
class _Message:
    step: Step
    title: str
    body: str
    link: str | None

    def through(self, service: Any, body: str | None = None) -> Request:
        kind = NotifyType(NOTIFY_TYPES.get(self.step.action or "", "info"))
        text = self.body if body is None else body
        return composed(service, lambda: service.send(text, self.title, kind, body_format=NotifyFormat.TEXT))


def request_for(
    kind: ChannelKind, target: Target, step: Step, lead: Notification, body: str
) -> ServiceRequest:
    title = (
        lead.heading if len(lead.heading) <= MAX_TITLE_CHARS else lead.heading[: MAX_TITLE_CHARS - 1] + "…"
    )
    return _FORMATS[kind](target, _Message(step, title, body, lead.link))


def _ntfy(target: Target, message: _Message) -> ServiceRequest:
    url, action = URL(target.address, encoded=True), message.step.action
    service = ntfy.NotifyNtfy(
        targets=[url.name],
        host="ntfy.invalid",
        mode="private",
        priority=_NTFY_PRIORITIES.get(action),
        xtags=_NTFY_TAGS.get(action or ""),
        click=message.link,
        include_image=False,
        asset=_ASSET,
        **({"auth": "token", "token": target.secret} if target.secret else {}),
    )
    request = message.through(service)
    # Our client turns a user and password in the address into a header.
    return _as_json(url.parent, request, msgspec.json.decode(request.data))


def _slack(target: Target, message: _Message) -> ServiceRequest:
    service = slack.NotifySlack(token_a="A", token_b="B", token_c="C", include_image=False, asset=_ASSET)
    request = message.through(
        service, escape(message.body, quote=False)
    )  # or <!channel> would ring everybody
    payload = msgspec.json.decode(request.data)
    payload["attachments"][0]["fallback"] = escape(message.title, quote=False)  # what a phone's banner shows
    return _as_json(URL(target.address, encoded=True), request, payload)


def _pagerduty(target: Target, message: _Message) -> ServiceRequest:
    service = pagerduty.NotifyPagerDuty(
        apikey="unused",
        integrationkey=target.secret,
        region_name=target.address,
        source="Bardo",
        component="alerts",
        click=message.link,
        details={"details": message.body},
        include_image=False,
        asset=_ASSET,
        **incident_options("pagerduty", message.step),
    )
    if message.step.action == "acknowledge":
        request = composed(service, partial(acknowledge_at_pagerduty, service))
    else:
        request = message.through(service, message.title)
    request.headers.pop("Authorization", None)  # the Events API takes none
    return _as_json(URL(request.url), request, msgspec.json.decode(request.data))


def _opsgenie(target: Target, message: _Message) -> ServiceRequest:
    service = opsgenie.NotifyOpsgenie(
        apikey=target.secret,
        targets=[],
        region_name=target.address,
        details={"link": message.link} if message.link else {},
        asset=_ASSET,
        **incident_options("opsgenie", message.step),
    )
    if (action := message.step.action) in ("acknowledge", "close"):
        note = f"{message.title}\n{message.body}"
        request = composed(service, partial(answer_by_alias, service, str(action), note))
    else:
        request = message.through(service)
    return _as_json(URL(request.url).with_query(request.params), request, msgspec.json.decode(request.data))


def _pushover(target: Target, message: _Message) -> ServiceRequest:
    """An emergency rings until it is acknowledged, cancelled by its tag, or replaced by our next repeat."""
    step = message.step
    service = pushover.NotifyPushover(
        user_key=target.address,
        token=target.secret,
        priority=_PUSHOVER_PRIORITIES.get(step.action or "", "moderate"),  # which is -1, without a sound
        interval=PUSHOVER_RETRY_SECONDS,
        expire=REPEAT_SECONDS,
        supplemental_url=message.link,
        supplemental_url_title=message.link and "Open in Bardo",
        asset=_ASSET,
    )
    request = message.through(service)
    # Without these two it goes to all the user's devices, with the sound that they chose.
    fields = {name: value for name, value in request.data.items() if name not in ("device", "sound")}
    url = URL(request.url)
    if step.action == "cancel":
        url, fields = url.parent / f"receipts/cancel_by_tag/{step.incident}.json", {"token": target.secret}
    elif step.action == "critical":
        fields["tags"] = step.incident
    return ServiceRequest(url, urlencode(fields).encode(), FORM)


def _as_json(url: URL, request: Request, payload: object) -> ServiceRequest:
    return ServiceRequest(url, msgspec.json.encode(payload), request.headers)


_FORMATS: Final[dict[ChannelKind, Callable[[Target, _Message], ServiceRequest]]] = {
    ChannelKind.NTFY: _ntfy,
    ChannelKind.SLACK: _slack,
    ChannelKind.PAGERDUTY: _pagerduty,
    ChannelKind.OPSGENIE: _opsgenie,
    ChannelKind.PUSHOVER: _pushover,
}
