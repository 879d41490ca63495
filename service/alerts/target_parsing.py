"""Reads a channel's target from what its user pasted. No error quotes it: it is a secret."""

import re
from collections.abc import Callable
from email.utils import parseaddr
from typing import Final

import msgspec
from yarl import URL

from golem.alerts import ChannelKind
from service.alerts import pagers
from service.alerts.targets import Mailbox, Target, signing_key
from service.base.errors import BardoError

MAX_TARGET_BYTES: Final = 4096
SUBMISSION_PORT: Final = 587
TLS_PORTS: Final = (465, 2465)

WANTED: Final = {
    ChannelKind.NTFY: "the topic's address, as in https://ntfy.sh/TOPIC, and its token if it has one",
    ChannelKind.SLACK: "an incoming webhook's address, as in https://hooks.slack.com/services/T…/B…/…",
    ChannelKind.EMAIL: "the lines `server: HOST:PORT`, `user: NAME`, `password: SECRET` and `to: ADDRESS`",
    ChannelKind.PAGERDUTY: "an Events API v2 key of 32 characters, then eu if your account is there",
    ChannelKind.OPSGENIE: "an API integration's key of 36 characters, then eu if your account is there",
    ChannelKind.PUSHOVER: "your user key, then an application's token, of 30 characters each",
    ChannelKind.TELEGRAM: "the bot's token and the chat's id, as in 123456:AAF…x9 -1001234",
    ChannelKind.DISCORD: "the webhook's address, as in https://discord.com/api/webhooks/ID/TOKEN",
    ChannelKind.WEBHOOK: "an http or https address and, if you have one, a signing secret",
    ChannelKind.APPRISE: "one Apprise address, as in ntfys://HOST/TOPIC",
    ChannelKind.HEARTBEAT: "the http or https address to ping",
}

Parsed = tuple[Target, str]  # a target, and the part of it that may be shown

_CHAT: Final = re.compile(r"(-?\d{1,20}|@\w{1,64})(?:/(\d{1,12}))?", re.ASCII)
_MAIL_ADDRESS: Final = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
_MAIL_LINES: Final = ("server", "port", "user", "password", "to", "from", "security")
_MAIL_SYNONYMS: Final = {"host": "server", "username": "user"}
_KEYS: Final = {
    ChannelKind.PAGERDUTY: "[0-9A-Za-z]{32}",
    ChannelKind.OPSGENIE: "[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}",
}
_PATHS: Final = {ChannelKind.DISCORD: "/webhooks/", ChannelKind.SLACK: "/(services|hooks)/."}


def parse_target(kind: ChannelKind, text: str) -> Parsed:
    lines = [line.strip() for line in text.replace("\u200b", "").splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    parts = [part.strip("\"'“”‘’<>") for line in lines for part in line.split()]
    parsed = None
    if parts and len(text) <= MAX_TARGET_BYTES:
        parsed = _email(lines) if kind is ChannelKind.EMAIL else _PARSERS.get(kind, _address)(kind, parts)
    if parsed is None:
        article = "An" if kind.startswith(("a", "e", "n", "o")) else "A"
        raise BardoError(f"{article} {kind} channel needs {WANTED[kind]}, and nothing else.")
    return parsed


def _url(text: str, schemes: tuple[str, ...] = ("http", "https")) -> URL | None:
    try:
        url = URL(text)
        return url if url.scheme in schemes and url.host and url.port else None
    except ValueError:
        return None


def _address(kind: ChannelKind, parts: list[str]) -> Parsed | None:
    url, secret = _url(parts[0]), "".join(parts[1:])
    most = 2 if kind is ChannelKind.WEBHOOK else 1
    if url is None or len(parts) > most or not re.search(_PATHS.get(kind, ""), url.path):
        return None
    if secret:
        signing_key(secret)
    return Target(str(url), secret), url.raw_host or ""


def _telegram(_: ChannelKind, parts: list[str]) -> Parsed | None:
    token = next(filter(None, (re.fullmatch(r"(?:bot)?(\d+:[\w-]+)", p, re.ASCII) for p in parts)), None)
    chat = next(filter(None, map(_CHAT.fullmatch, parts)), None)
    if not (token and chat) or len(parts) > 2:
        return None
    target = Target(chat[1], token[1], int(chat[2]) if chat[2] else None)
    return target, target.chat


def _apprise(_: ChannelKind, parts: list[str]) -> Parsed | None:
    service = pagers.service_name(parts[0]) if len(parts) == 1 else None
    return (Target(parts[0]), service) if service else None


def _ntfy(_: ChannelKind, parts: list[str]) -> Parsed | None:
    """Parse a topic's address, which ntfy's apps show without https://, and its token."""
    tokens = [part for part in parts if re.fullmatch(r"tk_\w+", part, re.ASCII)]
    others = [part for part in parts if part not in tokens]
    if len(others) != 1 or len(tokens) > 1:
        return None
    url = _url((others[0] if "://" in others[0] else f"https://{others[0]}").rstrip("/"))
    if (
        url is None
        or url.query_string
        or url.fragment
        or not re.fullmatch(r"[\w-]{1,64}", url.name, re.ASCII)
    ):
        return None
    if tokens and (url.user or url.password):
        raise BardoError("Give ntfy a token, or a user and password in its address, and not both.")
    return Target(str(url), "".join(tokens)), url.raw_host or ""


def _pager_key(kind: ChannelKind, parts: list[str]) -> Parsed | None:
    keys = [part for part in parts if re.fullmatch(_KEYS[kind], part)]
    region = " ".join(part.lower() for part in parts if part not in keys) or "us"
    if len(keys) != 1 or region not in ("us", "eu"):
        return None
    return Target(region, keys[0]), f"{region.upper()} region"


def _pushover(_: ChannelKind, parts: list[str]) -> Parsed | None:
    if len(parts) != 2 or not all(re.fullmatch("[0-9A-Za-z]{30}", part) for part in parts):
        return None
    return Target(parts[0], parts[1]), "pushover.net"


def _email(lines: list[str]) -> Parsed | None:
    given = _mail_settings(lines)
    if missing := [name for name in ("server", "to") if name not in given]:
        raise BardoError(f"The line `{missing[0]}:` is missing. E-mail needs {WANTED[ChannelKind.EMAIL]}.")
    server = given["server"]
    if "port" in given or not re.search(r":\d+$", server):
        server += f":{given.get('port', SUBMISSION_PORT)}"
    url = _url(f"smtp://{server}", ("smtp",))
    if url is None or url.user or url.password or url.path_qs.strip("/") or url.fragment:
        raise BardoError("Write the mail server as HOST or HOST:PORT, as in smtp.example.com:587.")
    user, password, recipient = given.get("user", ""), given.get("password", ""), _mail_address(given, "to")
    if bool(user) != bool(password):
        raise BardoError("Give the mail server both `user:` and `password:`, or neither.")
    security = given.get("security", "tls" if url.port in TLS_PORTS else "starttls").lower()
    if security not in ("tls", "starttls", "none"):
        raise BardoError("The mail server's `security:` is starttls, tls or none.")
    if password and security == "none":
        raise BardoError("A password is never sent unencrypted. Leave out `security: none`, or the password.")
    given.setdefault("from", user if _MAIL_ADDRESS.fullmatch(user) else recipient)
    fields = {"recipient": recipient, "sender": _mail_address(given, "from"), "user": user}
    mailbox = msgspec.convert(fields | {"security": security}, Mailbox)
    return Target(str(url), password, mailbox=mailbox), recipient


def _mail_settings(lines: list[str]) -> dict[str, str]:
    """Read lines of `name: value` or `name = value`. Quotes around a whole value are not part of it."""
    given: dict[str, str] = {}
    for line in lines:
        found = re.fullmatch(r"(\w+)\s*[:=]\s*(.*)", line)
        name = _MAIL_SYNONYMS.get(found[1].lower(), found[1].lower()) if found else ""
        if not found or name not in _MAIL_LINES:
            names = ", ".join(_MAIL_LINES)
            raise BardoError(f"Each line for e-mail is NAME: VALUE, and the names are {names}.")
        if name in given:
            raise BardoError(f"The line `{name}:` comes twice. Remove one.")
        value = found[2]
        given[name] = value[1:-1] if value[:1] + value[1:][-1:] in ('""', "''", "“”", "‘’") else value
    return {name: value for name, value in given.items() if value}


def _mail_address(given: dict[str, str], name: str) -> str:
    _, address = parseaddr(given[name])
    if given[name].count("@") != 1 or not _MAIL_ADDRESS.fullmatch(address) or address not in given[name]:
        raise BardoError(f"`{name}:` takes one e-mail address, as in ops@example.com.")
    return address


_PARSERS: Final[dict[ChannelKind, Callable[[ChannelKind, list[str]], Parsed | None]]] = {
    ChannelKind.NTFY: _ntfy,
    ChannelKind.PAGERDUTY: _pager_key,
    ChannelKind.OPSGENIE: _pager_key,
    ChannelKind.PUSHOVER: _pushover,
    ChannelKind.TELEGRAM: _telegram,
    ChannelKind.APPRISE: _apprise,
}
