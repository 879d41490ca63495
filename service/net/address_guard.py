"""Which addresses a remote user may make this server dial."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from yarl import URL

RESOLVE_SECONDS = 10.0

Resolver = Callable[[str, int], Awaitable[list[str]]]

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_ISATAP_MARKS = (0x00005EFE, 0x02005EFE)
# Not every Python release knows that these are private; the last is a cloud's own host service.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32")))


class AddressRefused(OSError):
    """The address is neither public nor allowed. Nothing was dialled."""


async def system_resolver(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class AddressGuard:
    def __init__(
        self, allowed: Iterable[str | IPv4Network | IPv6Network] = (), resolver: Resolver = system_resolver
    ) -> None:
        self._allowed = tuple(ip_network(network, strict=False) for network in allowed)
        self._resolver = resolver

    def permits(self, address: str) -> bool:
        try:
            return self._permits(ip_address(address))
        except ValueError:
            return False

    def check(self, address: str, host: str | None = None) -> None:
        # The address behind a name is left out: it would map the private network for the asker.
        if not self.permits(address):
            raise AddressRefused(
                f"{host or address} is not a public address; "
                "an admin can allow its range with --allow-golem-net"
            )

    async def resolve(self, host: str, port: int, *, trusted: bool = False) -> list[str]:
        """The addresses of `host` that may be dialled. Dial these, never the name: it may change."""
        try:
            found = [str(ip_address(host))]
        except ValueError:
            found = await self._resolver(host, port)
        if not found:
            raise socket.gaierror(socket.EAI_NONAME, "no such name")
        permitted = [address for address in found if trusted or self.permits(address)]
        if not permitted:
            self.check(found[0], host)
        return permitted

    async def refusal(self, url: URL) -> AddressRefused | None:
        """Check an address as it is added, for an early answer. Each dial is checked again.

        A name that does not resolve passes, since it may do so later.
        """
        try:
            async with asyncio.timeout(RESOLVE_SECONDS):
                await self.resolve(url.raw_host or "", url.port or 0)
        except (OSError, UnicodeError) as error:
            return error if isinstance(error, AddressRefused) else None
        return None

    def _permits(self, address: IPv4Address | IPv6Address) -> bool:
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            return self._permits(address.ipv4_mapped)
        if any(address in network for network in self._allowed):
            return True
        if isinstance(address, IPv4Address):
            reserved = any(address in network for network in _NOT_PUBLIC)
            return address.is_global and not address.is_multicast and not reserved
        last_four = IPv4Address(int(address) & 0xFFFFFFFF)
        if address in _NAT64:
            return self._permits(last_four)
        if address.sixtofour or address.teredo:
            return False  # tunnels to an IPv4 address of the sender's choice
        if (int(address) >> 32) & 0xFFFFFFFF in _ISATAP_MARKS and not self._permits(last_four):
            return False
        return address in _GLOBAL_UNICAST and address.is_global
