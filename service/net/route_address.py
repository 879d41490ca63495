"""A route's address: how people write it, and what it names. Errors never echo it: it may hold a secret."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import SplitResult, parse_qs, urlsplit

from golem.view import Transport
from service.base.errors import UsageError

MAX_URL_CHARS = 500
IN_PROCESS_HOST = "in-process.invalid"  # a reserved name, which no resolver knows
RELAY_SOCKET_PATH = "/v1/relay/events"
USUAL_TARGET = "127.0.0.1:8080"

_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}
_NAME = re.compile(r"\w[\w.:@-]{0,199}", re.ASCII)
_BASE_EXAMPLE = "Write the Golem's base address, as in https://golem.example:8080."
_RELAY_EXAMPLE = (
    "Write a relay's address as styx+https://HOST/GOLEM_ID, or styx+https://HOST/OWNER_ID/GOLEM_ID."
)
_BARE = re.compile(
    r"([\w-]+(?:\.[\w-]+)+|localhost|\[[0-9a-f:]+\]|[\w-]+(?=:\d))(?::\d+)?(?:/.*)?", re.IGNORECASE
)
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|\[::1\]", re.IGNORECASE)
_SSH_EXAMPLE = f"Write a tunnel's address as ssh://USER@HOST[:PORT]/{USUAL_TARGET}."


@dataclass(frozen=True)
class TunnelLogin:
    user: str
    host: str
    port: int


@dataclass(frozen=True)
class RouteAddress:
    text: str  # as it is stored and shown
    transport: Transport
    base: str  # the http address of the Golem or the relay; for a tunnel, as its far end sees it
    login: TunnelLogin | None = None
    relayed: str = ""  # the Golem's id at the relay
    owner: str = ""  # its owner's id there

    @property
    def origin(self) -> str:
        """Return an address's origin, which decides who sees a token that is sent there."""
        parts = urlsplit(self.base)
        there = f"{parts.scheme}://{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}"
        return f"ssh://{self.login.user}@{self.login.host}:{self.login.port}/{there}" if self.login else there

    @cached_property
    def place(self) -> tuple[str, str, str]:
        """A key that is equal for two ways of writing one address, whichever transport they ask for."""
        path = "/".join(self.base.split("/")[3:])
        return self.origin.replace("//localhost:", "//127.0.0.1:"), path, self.relayed

    @property
    def dialled(self) -> tuple[str, int]:
        """The host and port that this machine itself connects to."""
        parts = urlsplit(self.base)
        return (self.login.host, self.login.port) if self.login else (parts.hostname or "", parts.port or 0)


def base_url(text: str) -> str:
    """The base address, also from a pasted address of the socket or of the API."""
    return _base(_trimmed(text))


def read_address(text: str) -> RouteAddress:
    """Any route's address, as somebody typed or pasted it."""
    return parse_address(_trimmed(text))


@lru_cache(maxsize=16_384)
def parse_address(text: str) -> RouteAddress:
    kind, plus, rest = text.partition("+")
    if plus and kind.lower() == "sse":
        return RouteAddress(f"sse+{_base(rest)}", Transport.SSE, _base(rest))
    if plus and kind.lower() == "styx":
        return _relay(rest)
    if text.lower().startswith("ssh://"):
        return _tunnel(text)
    if f"{RELAY_SOCKET_PATH}?" in text:
        return _pasted_relay(text)
    base = _base(text)
    is_here = urlsplit(base).hostname == IN_PROCESS_HOST
    return RouteAddress(base, Transport.IN_PROCESS if is_here else Transport.WEBSOCKET, base)


def relay_route(relay: str, golem_id: str, owner: str = "") -> RouteAddress:
    names = [owner, golem_id] if owner else [golem_id]
    if not all(map(_NAME.fullmatch, names)):
        raise UsageError(f"An id holds only letters, digits and _.:@-. {_RELAY_EXAMPLE}")
    return RouteAddress(
        f"styx+{relay}/{'/'.join(names)}", Transport.RELAY, relay, relayed=golem_id, owner=owner
    )


def _trimmed(text: str) -> str:
    if len(text) > MAX_URL_CHARS or not text.isprintable() or " " in text:
        raise UsageError(f"An address has at most {MAX_URL_CHARS} characters and no spaces. {_BASE_EXAMPLE}")
    return _completed(re.sub(r"(?<!/)/(ws|events|api/v1(/state|/events)?)/*$", "", text))


def _completed(text: str) -> str:
    """Give a scheme to an address that has none: https, or http where nothing leaves the machine."""
    bare = _BARE.fullmatch(text)
    return f"{'http' if _LOOPBACK.fullmatch(bare[1]) else 'https'}://{text}" if bare else text


def _base(text: str) -> str:
    parts = _split(text, _BASE_EXAMPLE)
    if parts.scheme not in _SCHEMES:
        raise UsageError(f"That is not an http or https address. {_BASE_EXAMPLE}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UsageError("An address holds no password, ? or #. Give a token with --token-file.")
    return f"{_SCHEMES[parts.scheme]}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def _relay(text: str) -> RouteAddress:
    parts = _split(text, _RELAY_EXAMPLE)
    *owner, golem_id = parts.path.strip("/").split("/")
    if not golem_id or len(owner) > 1:
        raise UsageError(f"That names no Golem. {_RELAY_EXAMPLE} `route fleet` lists the ids.")
    return relay_route(_base(parts._replace(path="").geturl()), golem_id, *owner)


def _pasted_relay(text: str) -> RouteAddress:
    parts = _split(text, _RELAY_EXAMPLE)
    asked = parse_qs(parts.query)
    if asked.keys() != {"golem"} or parts.path != RELAY_SOCKET_PATH:
        raise UsageError(f"{_RELAY_EXAMPLE} Give a token with --token-file.")
    return relay_route(_base(f"{parts.scheme}://{parts.netloc}"), asked["golem"][0])


def _tunnel(text: str) -> RouteAddress:
    parts = _split(text, _SSH_EXAMPLE)
    if parts.password is not None or parts.query or parts.fragment:
        raise UsageError(
            "An address holds no password, ? or #. A tunnel logs in with a key that Bardo makes."
        )
    if not _NAME.fullmatch(parts.username or ""):
        raise UsageError(f"That names no user. {_SSH_EXAMPLE}")
    target = parts.path.strip("/") or USUAL_TARGET
    if not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:.]+\]):\d+(/.*)?", target, re.ASCII):
        raise UsageError(f"That names no host and port for the Golem. {_SSH_EXAMPLE}")
    base, login = (
        _base(f"http://{target}"),
        TunnelLogin(parts.username or "", parts.hostname or "", parts.port or 22),
    )
    host = f"[{login.host}]" if ":" in login.host else login.host
    port = "" if login.port == 22 else f":{login.port}"
    shown = f"ssh://{login.user}@{host}{port}/{base.removeprefix('http://')}"
    return RouteAddress(shown, Transport.TUNNEL, base, login)


def _split(text: str, example: str) -> SplitResult:
    try:
        parts = urlsplit(text)
        if parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    what = "an http or https address" if example == _BASE_EXAMPLE else "an address"
    raise UsageError(f"That is not {what}. {example}")


def origin(url: str) -> str:
    return parse_address(url).origin
