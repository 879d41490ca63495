"""Where a channel leads, and how that is sealed."""

import base64
import binascii
import secrets
from typing import Any, Final, Literal

import msgspec

from service.base.errors import BardoError
from service.secrets.sealing import Sealer
from service.store.keys.sealed_places import target_place
from service.store.tables.alerts import ChannelRow

MIN_SIGNING_CHARS: Final = 16
SIGNING_PREFIX: Final = "whsec_"


class Mailbox(msgspec.Struct, frozen=True):
    recipient: str
    sender: str
    user: str
    security: Literal["tls", "starttls", "none"]


class Target(msgspec.Struct, frozen=True):
    address: str  # a URL; Telegram's chat, Pushover's user key, or a pager's region
    secret: str = ""  # a token, a key or a password
    thread: int | None = None  # a topic of a Telegram forum
    mailbox: Mailbox | None = None

    @property
    def chat(self) -> str:
        return f"chat {self.address}/{self.thread}" if self.thread else f"chat {self.address}"

    def __repr__(self) -> str:
        return "Target(…)"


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
