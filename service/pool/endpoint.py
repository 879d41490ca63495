"""Where a Golem is, and what we show it to get in."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from yarl import URL

from golem.view import Transport
from service.accounts.route import MAIN, Route, TunnelKeys
from service.net.hop import Connector, Hop, as_http
from service.net.route_address import TunnelLogin

if TYPE_CHECKING:
    from service.accounts.directory import RegisteredGolem

API = "/api/v1"
GOLEM = "the Golem"  # as a failure's advice names it


@dataclass(frozen=True)
class Tunnel(Connector):
    login: TunnelLogin
    keys: TunnelKeys | None
    target: tuple[str, int]
    trusted: bool


@dataclass(frozen=True)
class InProcess(Connector):
    """A Golem that this process hosts."""


@dataclass(frozen=True)
class Endpoint:
    url: str  # the base address
    token: str | None = field(default=None, repr=False)
    trusted: bool = False  # named on the server's own command line, so the guard lets it through
    transport: Transport = Transport.WEBSOCKET
    connector: Connector | None = None  # what stands in for a dial of `url`
    relayed: str = ""  # the Golem's id, when `url` is a relay's

    @classmethod
    def of(cls, golem: "RegisteredGolem") -> Self:
        """At its own address, whatever other routes it has."""
        return cls.on(golem.route(MAIN))

    @classmethod
    def on(cls, route: Route) -> Self:
        address, trusted = route.address, not route.guarded
        connector: Connector | None = None
        if address.login:
            target = URL(address.base)
            connector = Tunnel(address.login, route.keys, (target.raw_host or "", target.port or 80), trusted)
        elif address.transport is Transport.IN_PROCESS:
            connector = InProcess()
        return cls(address.base, route.token, trusted, address.transport, connector, address.relayed)

    def at(self, path: str) -> Hop:
        """`path` is already escaped, and may carry a query."""
        base = as_http(self.url).with_query(None).with_fragment(None)
        url = URL(str(base).rstrip("/") + path, encoded=True)
        return Hop(url, self.token, self.trusted, self.connector, GOLEM)
