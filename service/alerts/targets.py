"""Where a channel leads, read from what its user pasted. No error quotes it: it is a secret."""

import base64
import binascii
import re
import secrets
from typing import Any, Final

import msgspec
from yarl import URL

from golem.alerts import ChannelKind
from service.alerts import pagers
from service.base.errors import BardoError
from service.secrets.sealing import Sealer
from service.store.keys.sealed_places import target_place
from service.store.tables.alerts import ChannelRow

MAX_TARGET_BYTES: Final = 4096
MIN_SIGNING_CHARS: Final = 16
SIGNING_PREFIX: Final = "whsec_"

WANTED: Final = {
    ChannelKind.TELEGRAM: "the bot's token and the chat's id, as in 123456:AAF…x9 -1001234",
    ChannelKind.DISCORD: "the webhook's address, as in https://discord.com/api/webhooks/ID/TOKEN",
    ChannelKind.WEBHOOK: "an http or https address and, if you have one, a signing secret",
    ChannelKind.APPRISE: "one Apprise address, as in ntfys://HOST/TOPIC",
    ChannelKind.HEARTBEAT: "the http or https address to ping",
}


class Target(msgspec.Struct, frozen=True):
    address: str  # a URL; for Telegram, the chat
    secret: str = ""  # the bot's token, or the key that signs
    thread: int | None = None  # a topic of a Telegram forum

    @property
    def chat(self) -> str:
        return f"chat {self.address}/{self.thread}" if self.thread else f"chat {self.address}"

    def __repr__(self) -> str:
        return "Target(…)"


def parse_target(kind: ChannelKind, text: str) -> tuple[Target, str]:
    """Parse a pasted target, and return it with the part of it that may be shown."""
    lines = (line for line in text.replace("\u200b", "").splitlines() if not line.lstrip().startswith("#"))
    parts = [part.strip("\"'“”‘’<>") for line in lines for part in line.split()]
    wrong = BardoError(f"A {kind} channel needs {WANTED[kind]}, and nothing else.")
    if not parts or len(text) > MAX_TARGET_BYTES or len(parts) > (2 if kind in _WITH_SECRET else 1):
        raise wrong
    if kind is ChannelKind.TELEGRAM:
        token = next(filter(None, (re.fullmatch(r"(?:bot)?(\d+:[\w-]+)", p, re.ASCII) for p in parts)), None)
        chat = next(filter(None, map(_CHAT.fullmatch, parts)), None)
        if not (token and chat):
            raise wrong
        target = Target(chat[1], token[1], int(chat[2]) if chat[2] else None)
        return target, target.chat
    if kind is ChannelKind.APPRISE:
        if not (service := pagers.service_name(parts[0])):
            raise wrong
        return Target(parts[0]), service
    try:
        url = URL(parts[0])
        sound = url.scheme in ("http", "https") and url.host and url.port
    except ValueError:
        raise wrong from None
    if not sound or (kind is ChannelKind.DISCORD and "/webhooks/" not in url.path):
        raise wrong
    if len(parts) > 1:
        signing_key(parts[1])
    return Target(str(url), "".join(parts[1:])), url.raw_host or ""


_CHAT: Final = re.compile(r"(-?\d{1,20}|@\w{1,64})(?:/(\d{1,12}))?", re.ASCII)
_WITH_SECRET: Final = (ChannelKind.TELEGRAM, ChannelKind.WEBHOOK)


def new_signing_secret() -> str:
    return SIGNING_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signing_key(secret: str) -> bytes:
    if len(secret) < MIN_SIGNING_CHARS:
        raise BardoError(f"A signing secret has at least {MIN_SIGNING_CHARS} characters. Give a longer one.")
    if not secret.startswith(SIGNING_PREFIX):
        return secret.encode()
    try:
        return base64.b64decode(secret.removeprefix(SIGNING_PREFIX), validate=True)
    except (binascii.Error, ValueError):
        raise BardoError(f"After {SIGNING_PREFIX} a signing secret is Base64. Copy it again.") from None


def sealed_fields(sealer: Sealer, user_id: int, channel_id: int, target: Target) -> dict[str, Any]:
    """The columns of a channel's row that hold its target."""
    place = target_place(ChannelRow(user_id=user_id, id=channel_id))
    sealed = sealer.seal(msgspec.json.encode(target).decode(), place)
    return {"sealed_target": sealed, "sealing_key_id": sealer.key_id}


def open_target(sealer: Sealer, row: ChannelRow) -> Target | None:
    text = sealer.unseal(row.sealed_target or b"", target_place(row))
    return None if text is None else msgspec.json.decode(text, type=Target)
