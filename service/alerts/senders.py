"""Sends a page: one attempt to hand notifications to a channel, in its own service's form."""

import asyncio
import base64
import hmac
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, Final

import msgspec
from yarl import URL

from golem.alerts import ChannelKind, Severity
from service.alerts import pagers
from service.alerts.answers import SendResult, parameters_of, result_of
from service.alerts.channel_cache import CachedChannel
from service.alerts.notifications import Notification
from service.alerts.targets import Target, signing_key
from service.base.settings import Settings
from service.net.delivery import Answered, Delivery
from service.net.hop import Hop
from service.net.http import JSON, HttpClient

MAX_CHAT_CHARS: Final = 1900  # Discord takes 2,000 and Telegram 4,096
MAX_ANSWER_BYTES: Final = 2**20
# Telegram takes 20 messages a minute in a group, Discord 30 in a channel, and Slack one a second.
SPACING_SECONDS: Final = {
    ChannelKind.TELEGRAM: 3.0,
    **dict.fromkeys((ChannelKind.DISCORD, ChannelKind.APPRISE, ChannelKind.NTFY, ChannelKind.EMAIL), 2.0),
    **dict.fromkeys((ChannelKind.SLACK, ChannelKind.PUSHOVER), 1.0),
}

_MAX_CHARS: Final = {
    ChannelKind.NTFY: 1000,
    ChannelKind.PUSHOVER: 1000,
}  # of 4,096 bytes; of 1,024 characters
_UNTITLED: Final = (ChannelKind.TELEGRAM, ChannelKind.DISCORD, ChannelKind.WEBHOOK, ChannelKind.HEARTBEAT)
_MARKDOWN: Final = re.compile(r"[\\*_~`|<>\[\]#@]")


def batch_size(channel: CachedChannel, notifications: Sequence[Notification]) -> int:
    """Count how many go in one message. A chat gets a backlog in few, to stay inside its rate limit."""
    if channel.kind is ChannelKind.WEBHOOK or channel.is_pager:
        return 1
    counts, most = range(len(notifications), 1, -1), _MAX_CHARS.get(channel.kind, MAX_CHAT_CHARS)
    return next((n for n in counts if len(_text(channel.kind, notifications[:n])) <= most), 1)


async def send(
    settings: Settings, http: HttpClient, channel: CachedChannel, notifications: Sequence[Notification]
) -> SendResult:
    kind, target = channel.kind, channel.target
    if target is None:
        return SendResult("its stored secret does not open; add the channel again")
    if kind not in _UNTITLED:
        return await _with_title(http, channel, target, notifications)
    text, headers = _text(kind, notifications), dict(JSON)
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
    return result_of(kind, await http.request("POST" if body else "GET", hop, body, headers if body else {}))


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
    if isinstance(answer, Answered) and type(chat := parameters_of(answer).get("migrate_to_chat_id")) is int:
        moved = msgspec.structs.replace(target, address=str(chat))
        return replace(result_of(ChannelKind.TELEGRAM, await post(moved.address)), moved_to=moved)
    return result_of(ChannelKind.TELEGRAM, answer)


async def _with_title(
    http: HttpClient, channel: CachedChannel, target: Target, notifications: Sequence[Notification]
) -> SendResult:
    """Send a bundle under the heading of its most urgent notification, and at that priority."""
    lead = min(notifications, key=lambda one: (not one.wakes, one.severity != Severity.CRITICAL.label))
    text = _text(channel.kind, [lead, *(one for one in notifications if one is not lead)])
    body, result = text.removeprefix(lead.heading).lstrip(), SendResult()
    for step in pagers.steps_for(channel.kind, target.address, lead):
        await asyncio.sleep(step.delay)
        attempt = await _take_step(http, channel, target, step, lead, body)
        if step.counts and (result := attempt).error:
            break
    return result


async def _take_step(
    http: HttpClient, channel: CachedChannel, target: Target, step: pagers.Step, lead: Notification, body: str
) -> SendResult:
    kind, trusted = channel.kind, not channel.guarded
    if kind is ChannelKind.APPRISE:
        arrived = await asyncio.to_thread(pagers.notify, target.address, step, lead, body)
        return SendResult(None if arrived else "Apprise could not deliver it; check its address")
    for module in ("formats", "mail"):  # Apprise is slow to import, and not every server needs it
        await asyncio.to_thread(import_module, f"service.alerts.{module}")
    from service.alerts import formats, mail

    if kind is ChannelKind.EMAIL:
        return await mail.send_mail(http.guard, target, lead, body, trusted=trusted)
    request = formats.request_for(kind, target, step, lead, body)
    hop = Hop(request.url, None, trusted)
    answer = await http.request("POST", hop, request.body, request.headers, max_bytes=MAX_ANSWER_BYTES)
    return result_of(kind, answer)


def signature(secret: str, notification_id: str, at: int, body: bytes) -> dict[str, str]:
    """Return the headers that sign a webhook, as Standard Webhooks defines them."""
    digest = hmac.digest(signing_key(secret), f"{notification_id}.{at}.".encode() + body, "sha256")
    signed = f"v1,{base64.b64encode(digest).decode()}"
    return {"webhook-id": notification_id, "webhook-timestamp": str(at), "webhook-signature": signed}


def _text(kind: ChannelKind, notifications: Sequence[Notification]) -> str:
    return "\n\n".join(_paragraph(kind, one) for one in notifications)


def _paragraph(kind: ChannelKind, notification: Notification) -> str:
    """Write one notification. If it is too long its words are cut, and never its link or commands."""
    heading, detail, commands = notification.heading, notification.detail, notification.commands
    if kind is ChannelKind.DISCORD:
        heading, detail = (_MARKDOWN.sub(r"\\\g<0>", line) for line in (heading, detail))
        heading, commands = f"**{heading}**", [f"`{line}`" for line in commands]
    end = "\n".join(filter(None, (notification.footing, notification.link, *commands)))
    words = "\n".join(filter(None, (heading, detail)))
    room = max(_MAX_CHARS.get(kind, MAX_CHAT_CHARS) - len(end) - 1, 1)
    return f"{words if len(words) <= room else words[: room - 1] + '…'}\n{end}"
