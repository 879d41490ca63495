"""Where a Golem is, and what we show it to get in."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from yarl import URL

from golem.view import Transport
from service.accounts.route import MAIN, Route, TunnelKeys
from service.net.route_address import TunnelLogin

if TYPE_CHECKING:
    from service.accounts.directory import RegisteredGolem

API = "/api/v1"
MAX_REDIRECTS = 3
REDIRECTS = frozenset({301, 302, 303, 307, 308})

_API_KEY_PREFIX = "bardo_"
_AS_HTTP = {"ws": "http", "wss": "https", "http": "http", "https": "https"}


class BadAddress(ValueError):
    """An address or a token that can't be used as written."""


@dataclass(frozen=True)
class Tunnel:
    login: TunnelLogin
    keys: TunnelKeys | None
    target: tuple[str, int]
    trusted: bool


@dataclass(frozen=True)
class InProcess:
    pass


Connector = Tunnel | InProcess


@dataclass(frozen=True)
class Endpoint:
    url: str  # the base address
    token: str | None = field(default=None, repr=False)
    trusted: bool = False  # named on the server's own command line, so the guard lets it through
    transport: Transport = Transport.WEBSOCKET
    passage: Connector | None = None  # what stands in for a dial of `url`
    relayed: str = ""  # the Golem's id, when `url` is a relay's

    @classmethod
    def of(cls, golem: "RegisteredGolem") -> Self:
        """At its own address, whatever other routes it has."""
        return cls.on(golem.route(MAIN))

    @classmethod
    def on(cls, route: Route) -> Self:
        address, trusted = route.address, not route.guarded
        passage: Connector | None = None
        if address.login:
            target = URL(address.base)
            passage = Tunnel(address.login, route.keys, (target.raw_host or "", target.port or 80), trusted)
        elif address.transport is Transport.IN_PROCESS:
            passage = InProcess()
        return cls(address.base, route.token, trusted, address.transport, passage, address.relayed)

    def at(self, path: str) -> "Hop":
        """`path` is already escaped, and may carry a query."""
        base = _as_http(self.url).with_query(None).with_fragment(None)
        return Hop(URL(str(base).rstrip("/") + path, encoded=True), self.token, self.trusted, self.passage)


@dataclass(frozen=True)
class Hop:
    """One address on the way to an answer. Token and trust belong to the origin that was registered."""

    url: URL
    token: str | None = field(repr=False)
    trusted: bool
    passage: Connector | None = None

    @property
    def headers(self) -> dict[str, str]:
        if not self.token:
            return {}
        if not (self.token.isascii() and self.token.isprintable()):
            raise BadAddress("the token holds characters that can't be sent; store it again")
        key = {"X-API-Key": self.token} if self.token.startswith(_API_KEY_PREFIX) else {}
        return {"Authorization": f"Bearer {self.token}", **key}

    def redirected(self, location: str) -> "Hop":
        url = _as_http(location, self.url)
        if self.url.scheme == "https" and url.scheme != "https":
            raise BadAddress("it redirects from https to an unencrypted address")
        if (url.scheme, url.host, url.port) == (self.url.scheme, self.url.host, self.url.port):
            return Hop(url, self.token, self.trusted, self.passage)
        if self.passage:
            raise BadAddress("it redirects out of its tunnel")
        return Hop(url, token=None, trusted=False)


def _as_http(text: str, base: URL | None = None) -> URL:
    try:
        url = base.join(URL(text)) if base else URL(text)
        if url.host and url.port:
            return url.with_scheme(_AS_HTTP[url.scheme]).with_user(None)
    except (ValueError, KeyError):
        pass
    raise BadAddress("the address must look like https://HOST[:PORT][/PATH]")
