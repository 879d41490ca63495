"""Reads a service's answer to a page: whether it was taken, what to mend if not, and how long to wait."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Final

import msgspec

from golem.alerts import ChannelKind
from service.alerts.targets import Target
from service.net.delivery import Answered, Delivery

MAX_WAIT_SECONDS: Final = 3600.0

_REFUSALS: Final = frozenset({400, 413, 422})
_ADVICE: Final = {
    400: "it does not take the message",
    401: "it refuses the secret; add the channel again",
    403: "it forbids the message; check that this address or key may post there",
    404: "there is nothing at that address; add the channel again",
    413: "the message is too large for it",
    422: "it does not take the message",
    429: "it asks us to slow down",
}
_OWN_ADVICE: Final = {
    ChannelKind.TELEGRAM: {
        400: "it does not take the message; check the chat's id",
        403: "it forbids the message; start the bot in that chat, or add it to the group",
        404: "it knows no such bot; check the token",
    },
    ChannelKind.WEBHOOK: {400: "it does not take the message; it must accept Bardo's JSON as it is"},
    ChannelKind.HEARTBEAT: {400: "the switch does not take the ping; check its address"},
    ChannelKind.NTFY: dict.fromkeys((401, 403), "the topic is protected; give a token that may write to it"),
    ChannelKind.SLACK: dict.fromkeys((403, 404, 410), "the webhook or its channel is gone; make a new one"),
    ChannelKind.PAGERDUTY: {400: "it refuses the event; check the key, which is an Events API v2 one"},
    ChannelKind.OPSGENIE: dict.fromkeys(
        (401, 403, 422), "it refuses the key; give an API integration's, and add eu if your account is there"
    ),
    ChannelKind.PUSHOVER: {
        400: "it refuses the keys; give the user key first, then the application's token",
        429: "the application has used up this month's messages",
    },
}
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


def result_of(kind: ChannelKind, answer: Delivery) -> SendResult:
    if not isinstance(answer, Answered):
        return SendResult(answer.reason)
    if answer.ok:
        spent = answer.headers.get("X-RateLimit-Remaining") == "0"
        wait = _seconds(answer.headers.get("X-RateLimit-Reset-After")) if spent else 0.0
        return SendResult(_why_unheard(kind, answer), wait)
    other = "it redirects; give the address that it leads to" if answer.status < 400 else "it failed"
    advice = (_ADVICE | _OWN_ADVICE.get(kind, {})).get(answer.status, other)
    return SendResult(f"{advice} (HTTP {answer.status})", _asked_wait(answer), answer.status in _REFUSALS)


def _why_unheard(kind: ChannelKind, answer: Answered) -> str | None:
    """Say why an answer of 2xx woke nobody, if it did not. Any web server answers 200."""
    said, body = _json_of(answer), answer.body.strip()
    match kind:
        case ChannelKind.HEARTBEAT:
            denied = "the switch did not take the ping" if said.get("ok") is False else None
            return _UNHEARD_PINGS.get(body, denied)
        case ChannelKind.NTFY if said.get("event") != "message":
            return "it did not answer as ntfy does; check the topic's address"
        case ChannelKind.SLACK if body != b"ok":
            return "it did not answer as Slack does; check the webhook's address"
        case ChannelKind.PUSHOVER if said.get("info"):
            return "Pushover has no device to send it to; sign in to its app"
    return None


def _asked_wait(answer: Answered) -> float:
    asked: list[object] = [answer.headers.get("Retry-After")]
    with suppress(ValueError, TypeError):
        asked.append(parsedate_to_datetime(answer.headers.get("Retry-After", "")).timestamp() - time.time())
    return max(map(_seconds, [*asked, parameters_of(answer).get("retry_after")]))


def _json_of(answer: Answered) -> dict[str, Any]:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.json.decode(answer.body[: 16 * 1024], type=dict[str, Any])
    return {}


def parameters_of(answer: Answered) -> dict[str, Any]:
    """Return what a chat's refusal says to do. Telegram nests it, and Discord does not."""
    said = _json_of(answer)
    return nested if isinstance(nested := said.get("parameters"), dict) else said


def _seconds(value: object) -> float:
    try:
        seconds = float(str(value))
    except ValueError:
        return 0.0
    return 0.0 if math.isnan(seconds) else min(max(seconds, 0.0), MAX_WAIT_SECONDS)
