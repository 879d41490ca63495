"""One way to a Golem, with its secrets unsealed."""

from dataclasses import dataclass, field

import structlog

from service.net.route_address import RouteAddress, parse_address
from service.secrets.sealing import Sealer
from service.store.keys.sealed_places import secret_place
from service.store.tables.routes import RouteRow

MAIN = 1  # the number of the address that the Golem was registered with

log = structlog.get_logger()


@dataclass(frozen=True)
class TunnelKeys:
    host_key: str  # in OpenSSH's form, as is the other
    private_key: str = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Route:
    number: int
    address: RouteAddress
    token: str | None = field(default=None, repr=False)
    borrows_token: bool = False  # it is the Golem's own, whose origin this route shares
    guarded: bool = False
    keys: TunnelKeys | None = None


def route_of(row: RouteRow, sealer: Sealer) -> Route:
    token = row.sealed_token and sealer.unseal(row.sealed_token, secret_place(row, "token"))
    key = row.sealed_key and sealer.unseal(row.sealed_key, secret_place(row, "key"))
    if (row.sealed_token and not token) or (row.sealed_key and not key):
        log.error("a route's secret does not open; add the route again", golem=row.golem_id, route=row.number)
    return Route(
        number=row.number,
        address=parse_address(row.address),
        token=token or None,
        guarded=row.guarded,
        keys=TunnelKeys(row.host_key, key) if row.host_key and key else None,
    )
