"""Reads what an auth server answers. No error here quotes it: a body may hold a token."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from golem.text import inert
from service.base.errors import BardoError

MAX_TOKEN_CHARS = 8192
MAX_LINK_CHARS = 500
MAX_CODE_CHARS = 32
USUAL_LIFE_SECONDS = 3600.0
LEAST_LIFE_SECONDS = 5.0
MAX_LIFE_SECONDS = 365 * 86_400.0
MAX_WAIT_SECONDS = 1800.0
DEVICE_INTERVAL_SECONDS = 5.0  # RFC 8628, section 3.2
_MILLISECONDS_FROM = 1e11

Body = dict[str, Any]


class BadReply(BardoError):
    def __init__(self, lacking: str) -> None:
        super().__init__(f"The auth server sent no usable {lacking}. An admin should check auth_server.")


@dataclass(frozen=True, kw_only=True)
class Tokens:
    access: str = field(repr=False)
    refresh: str | None = field(repr=False)
    expires_at: float


@dataclass(frozen=True, kw_only=True)
class DeviceGrant:
    device_code: str = field(repr=False)
    user_code: str
    url: str
    direct_url: str
    seconds: float
    interval: float


def body_of(raw: bytes) -> Body:
    """Decode a JSON object. Anything else gives an empty one."""
    try:
        body = msgspec.json.decode(raw, type=Body)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return {}
    return body["data"] if isinstance(body.get("data"), dict) else body


def tokens_of(body: Body, now: float) -> Tokens:
    access = _secret(body, "access_token", "privy_jwt", "jwt", "token")
    if access is None:
        raise BadReply("token")
    life = _number(body.get("expires_in"))
    if life is None and (end := _number(body.get("expires_at")) or _claimed_end(access)):
        life = (end / 1000 if end > _MILLISECONDS_FROM else end) - now
    # A token that is born expired speaks of the server's clock, and must not be renewed in a loop.
    life = min(max(life, LEAST_LIFE_SECONDS), MAX_LIFE_SECONDS) if life and life > 0 else USUAL_LIFE_SECONDS
    return Tokens(access=access, refresh=_secret(body, "refresh_token"), expires_at=now + life)


def device_grant_of(body: Body) -> DeviceGrant:
    device_code, user_code = _secret(body, "device_code"), body.get("user_code")
    url = _link(body.get("verification_uri") or body.get("verification_url"))
    if not (device_code and url and isinstance(user_code, str) and 0 < len(user_code) <= MAX_CODE_CHARS):
        raise BadReply("device code")
    return DeviceGrant(
        device_code=device_code,
        user_code=inert(user_code, MAX_CODE_CHARS),
        url=url,
        direct_url=_link(body.get("verification_uri_complete")) or url,
        seconds=min(_number(body.get("expires_in")) or MAX_WAIT_SECONDS, MAX_WAIT_SECONDS),
        interval=max(_number(body.get("interval")) or DEVICE_INTERVAL_SECONDS, 1.0),
    )


def _secret(body: Body, *names: str) -> str | None:
    value = next((body[name] for name in names if body.get(name)), None)
    usable = isinstance(value, str) and len(value) <= MAX_TOKEN_CHARS and re.fullmatch(r"[!-~]+", value)
    return value if usable else None


def _link(value: object) -> str | None:
    if isinstance(value, str) and len(value) <= MAX_LINK_CHARS and re.fullmatch(r"https?://[!-~]+", value):
        return value
    return None


def _number(value: object) -> float | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}", value):
        value = int(value)
    return float(value) if isinstance(value, int | float) and 0 < value < 1e15 else None


def _claimed_end(token: str) -> float | None:
    """Read a JWT's `exp`. It only times the renewal, so it needs no verifying."""
    try:
        return _number(body_of(base64.urlsafe_b64decode(token.split(".")[1] + "==")).get("exp"))
    except (IndexError, ValueError):
        return None
