"""Sends a page: one attempt to hand notifications to a channel, in its own service's form."""

import asyncio
import base64
import hmac
import math
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any, Final

import msgspec
from yarl import URL

from golem.alerts import ChannelKind, Severity
from service.alerts import pagers
from service.alerts.channel_cache import CachedChannel
from service.alerts.notifications import Notification
from service.alerts.targets import Target, signing_key
from service.base.settings import Settings
from service.net.delivery import Answered, Delivery
from service.net.hop import Hop
from service.net.http import JSON, HttpClient

MAX_CHAT_CHARS: Final = 1900  # Discord takes 2,000 and Telegram 4,096
MAX_WAIT_SECONDS: Final = 3600.0
# Telegram takes 20 messages a minute in a group, and Discord 30 in a channel.
SPACING_SECONDS: Final = {ChannelKind.TELEGRAM: 3.0, ChannelKind.DISCORD: 2.0, ChannelKind.APPRISE: 2.0}

_MARKDOWN: Final = re.compile(r"[\\*_~`|<>\[\]#@]")
_ADVICE: Final = {
    400: "it does not take the message; for Telegram, check the chat's id",
    401: "it refuses the secret; add the channel again",
    403: "it forbids the message; check that the bot or webhook may post there",
    404: "there is nothing at that address; add the channel again",
    429: "it asks us to slow down",
}
_REFUSALS: Final = frozenset({400, 413, 422})
# Healthchecks.io answers these with HTTP 200.
_UNHEARD_PINGS: Final = {
    b"OK (not found)": "the switch has no such check; copy its address, and add the channel again",
    b"OK (rate limited)": "the switch dropped the ping, since too many come",
}


@dataclass(frozen=True)
class SendResult:
    error: str | None = None
    wait: float = 0.0  # what the receiver asked for
    refused: bool = False  # it was the notification that was refused, so another may still pass
    moved_to: Target | None = None  # where the channel leads from now on


def batch_size(channel: CachedChannel, notifications: Sequence[Notification]) -> int:
    """Count how many go in one message. A chat gets a backlog in few, to stay inside its rate limit."""
    if channel.kind is ChannelKind.WEBHOOK or channel.is_pager:
        return 1
    counts = range(len(notifications), 1, -1)
    return next((n for n in counts if len(_text(channel.kind, notifications[:n])) <= MAX_CHAT_CHARS), 1)


async def send(
    settings: Settings, http: HttpClient, channel: CachedChannel, notifications: Sequence[Notification]
) -> SendResult:
    kind, target = channel.kind, channel.target
    if target is None:
        return SendResult("its stored secret does not open; add the channel again")
    if kind is ChannelKind.APPRISE:
        return await _through_apprise(target, notifications)
    text, headers = _text(kind, notifications)[:MAX_CHAT_CHARS], dict(JSON)
    if kind is ChannelKind.TELEGRAM:
        return await _to_telegram(settings, http, target, text)
    url, body = URL(target.address, encoded=True), None
    if kind is ChannelKind.DISCORD:
        url = url.update_query(wait="true")  # or it answers before it knows that the message is kept
        body = msgspec.json.encode({"content": text, "allowed_mentions": {"parse": []}, "flags": 4})
    elif kind is ChannelKind.WEBHOOK:
        body = msgspec.json.encode(notifications[0])
        headers |= signature(target.secret, notifications[0].id, int(time.time()), body)
    hop = Hop(url, None, trusted=not channel.guarded)
    answer = await http.request("POST" if body else "GET", hop, body, headers if body else {})
    if kind is ChannelKind.HEARTBEAT and isinstance(answer, Answered) and answer.ok:
        denied = "the switch did not take the ping" if _json_of(answer).get("ok") is False else None
        return SendResult(_UNHEARD_PINGS.get(answer.body.strip(), denied))
    return _result_of(answer)


async def _to_telegram(settings: Settings, http: HttpClient, target: Target, text: str) -> SendResult:
    """Send to a Telegram chat, following a group that has become a supergroup to its new id."""
    # The server's own setting names this host.
    hop = Hop(URL(f"{settings.telegram_api.rstrip('/')}/bot{target.secret}/sendMessage"), None, True)
    message: dict[str, Any] = {"text": text, "link_preview_options": {"is_disabled": True}}
    if target.thread:
        message["message_thread_id"] = target.thread

    async def post(chat: str) -> Delivery:
        body = msgspec.json.encode({"chat_id": chat} | message)
        return await http.request("POST", hop, body, JSON)

    answer = await post(target.address)
    if isinstance(answer, Answered) and type(chat := _parameters(answer).get("migrate_to_chat_id")) is int:
        moved = msgspec.structs.replace(target, address=str(chat))
        return replace(_result_of(await post(moved.address)), moved_to=moved)
    return _result_of(answer)


async def _through_apprise(target: Target, notifications: Sequence[Notification]) -> SendResult:
    """Send a bundle through Apprise, led by its most urgent notification and at that priority."""
    lead = min(notifications, key=lambda one: (not one.wakes, one.severity != Severity.CRITICAL.label))
    text = _text(ChannelKind.APPRISE, [lead, *(one for one in notifications if one is not lead)])
    body = text.removeprefix(lead.heading).lstrip()
    arrived = await asyncio.to_thread(pagers.notify, target.address, lead, body)
    return SendResult(None if arrived else "Apprise could not deliver it; check its address")


def _result_of(answer: Delivery) -> SendResult:
    if not isinstance(answer, Answered):
        return SendResult(answer.reason)
    if answer.ok:
        spent = answer.headers.get("X-RateLimit-Remaining") == "0"
        return SendResult(wait=_seconds(answer.headers.get("X-RateLimit-Reset-After")) if spent else 0.0)
    advice = _ADVICE.get(answer.status, "it redirects" if answer.status < 400 else "it failed")
    return SendResult(f"{advice} (HTTP {answer.status})", _asked_wait(answer), answer.status in _REFUSALS)


def signature(secret: str, notification_id: str, at: int, body: bytes) -> dict[str, str]:
    """Return the headers that sign a webhook, as Standard Webhooks defines them."""
    digest = hmac.digest(signing_key(secret), f"{notification_id}.{at}.".encode() + body, "sha256")
    signed = f"v1,{base64.b64encode(digest).decode()}"
    return {"webhook-id": notification_id, "webhook-timestamp": str(at), "webhook-signature": signed}


def _text(kind: ChannelKind, notifications: Sequence[Notification]) -> str:
    def paragraph(notification: Notification) -> str:
        prose, commands = (
            [notification.heading, notification.detail, notification.footing],
            notification.commands,
        )
        if kind is ChannelKind.DISCORD:
            prose = [_MARKDOWN.sub(r"\\\g<0>", line) for line in prose]
            prose[0], commands = f"**{prose[0]}**", [f"`{line}`" for line in commands]
        return "\n".join(filter(None, (*prose, *commands)))

    return "\n\n".join(map(paragraph, notifications))


def _asked_wait(answer: Answered) -> float:
    asked: list[object] = [answer.headers.get("Retry-After")]
    with suppress(ValueError, TypeError):
        asked.append(parsedate_to_datetime(answer.headers.get("Retry-After", "")).timestamp() - time.time())
    return max(map(_seconds, [*asked, _parameters(answer).get("retry_after")]))


def _json_of(answer: Answered) -> dict[str, Any]:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.json.decode(answer.body[:4096], type=dict[str, Any])
    return {}


def _parameters(answer: Answered) -> dict[str, Any]:
    """Return what a chat's refusal says to do. Telegram nests it, and Discord does not."""
    said = _json_of(answer)
    return nested if isinstance(nested := said.get("parameters"), dict) else said


def _seconds(value: object) -> float:
    try:
        seconds = float(str(value))
    except ValueError:
        return 0.0
    return 0.0 if math.isnan(seconds) else min(max(seconds, 0.0), MAX_WAIT_SECONDS)
