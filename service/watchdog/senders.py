"""One attempt to hand letters to a channel, each in its own service's form."""

import asyncio
import base64
import hmac
import math
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Final

import msgspec
from yarl import URL

from golem.alerts import ChannelKind
from service.core import Core
from service.pool.endpoint import Hop
from service.pool.rest import Answered, Rest
from service.store.tables.alerts import ChannelRow
from service.watchdog.letters import Letter
from service.watchdog.targets import Target, open_target, signing_key

MAX_CHAT_CHARS: Final = 1900  # Discord takes 2,000 and Telegram 4,096
MAX_WAIT_SECONDS: Final = 3600.0
TIMEOUT_SECONDS: Final = 10.0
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


@dataclass(frozen=True)
class Attempt:
    error: str | None = None
    wait: float = 0.0  # what the receiver asked for


def is_refusal(error: str | None) -> bool:
    """Whether it was the letter that was refused, so that another may still pass."""
    return error is not None and error.endswith(("(HTTP 400)", "(HTTP 413)", "(HTTP 422)"))


def fitting(kind: ChannelKind, letters: Sequence[Letter]) -> int:
    """How many go in one message. A chat gets a backlog in few messages, to stay inside its rate limit."""
    if kind is ChannelKind.WEBHOOK:
        return 1
    counts = range(len(letters), 1, -1)
    return next((count for count in counts if len(_text(kind, letters[:count])) <= MAX_CHAT_CHARS), 1)


async def send(core: Core, rest: Rest, row: ChannelRow, letters: Sequence[Letter]) -> Attempt:
    kind, target = ChannelKind(row.kind), open_target(core.keyring.sealer, row)
    if target is None:
        return Attempt("its stored secret does not open; add the channel again")
    if kind is ChannelKind.APPRISE:
        return await asyncio.to_thread(_apprise, target, _text(kind, letters))
    text, headers = _text(kind, letters)[:MAX_CHAT_CHARS], {"Content-Type": "application/json"}
    body: bytes | None = None
    if kind is ChannelKind.TELEGRAM:
        # The server's own setting names this host.
        hop = Hop(URL(f"{core.settings.telegram_api.rstrip('/')}/bot{target.secret}/sendMessage"), None, True)
        quiet = {"is_disabled": True}
        body = msgspec.json.encode({"chat_id": target.address, "text": text, "link_preview_options": quiet})
    else:
        url = URL(target.address, encoded=True)
        if kind is ChannelKind.DISCORD:
            url = url.update_query(wait="true")  # or it answers before it knows that the message is kept
        hop = Hop(url, None, trusted=not row.guarded)
    if kind is ChannelKind.DISCORD:
        body = msgspec.json.encode({"content": text, "allowed_mentions": {"parse": []}, "flags": 4})
    elif kind is ChannelKind.WEBHOOK:
        body = msgspec.json.encode(letters[0])
        headers |= signature(target.secret, letters[0].id, int(time.time()), body)
    method = "POST" if body else "GET"
    answer = await rest.exchange(method, hop, body, headers if body else {}, TIMEOUT_SECONDS)
    if not isinstance(answer, Answered):
        return Attempt(answer.reason.removesuffix("; is the Golem running?"))
    if answer.ok:
        spent = answer.headers.get("X-RateLimit-Remaining") == "0"
        return Attempt(wait=_seconds(answer.headers.get("X-RateLimit-Reset-After")) * spent)
    advice = _ADVICE.get(answer.status, "it redirects" if answer.status < 400 else "it failed")
    return Attempt(f"{advice} (HTTP {answer.status})", _asked_wait(answer))


def signature(secret: str, letter_id: str, at: int, body: bytes) -> dict[str, str]:
    """As Standard Webhooks defines it."""
    digest = hmac.digest(signing_key(secret), f"{letter_id}.{at}.".encode() + body, "sha256")
    signed = f"v1,{base64.b64encode(digest).decode()}"
    return {"webhook-id": letter_id, "webhook-timestamp": str(at), "webhook-signature": signed}


def _text(kind: ChannelKind, letters: Sequence[Letter]) -> str:
    def paragraph(letter: Letter) -> str:
        prose, commands = [letter.heading, letter.detail, letter.footing], letter.commands
        if kind is ChannelKind.DISCORD:
            prose = [_MARKDOWN.sub(r"\\\g<0>", line) for line in prose]
            prose[0], commands = f"**{prose[0]}**", [f"`{line}`" for line in commands]
        return "\n".join(filter(None, (*prose, *commands)))

    return "\n\n".join(map(paragraph, letters))


def _asked_wait(answer: Answered) -> float:
    asked: list[object] = [answer.headers.get("Retry-After")]
    with suppress(ValueError, TypeError):
        asked.append(parsedate_to_datetime(answer.headers.get("Retry-After", "")).timestamp() - time.time())
    with suppress(msgspec.DecodeError, AttributeError, RecursionError):
        said = msgspec.json.decode(answer.body[:4096])
        asked.append(said.get("parameters", said).get("retry_after"))
    return max(map(_seconds, asked))


def _seconds(value: object) -> float:
    try:
        seconds = float(str(value))
    except ValueError:
        return 0.0
    return 0.0 if math.isnan(seconds) else min(max(seconds, 0.0), MAX_WAIT_SECONDS)


def _apprise(target: Target, text: str) -> Attempt:
    from apprise import Apprise, NotifyFormat

    arrived = Apprise(target.address).notify(text, title="Bardo", body_format=NotifyFormat.TEXT)
    return Attempt(None if arrived else "Apprise could not deliver it; check its address")
