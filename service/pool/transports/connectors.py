"""Connections that are not dialled: those through an SSH tunnel, and those within this process.

Each is one end of a socket pair, so the same HTTP and WebSocket clients run over all of them.
"""

import socket
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from service.net.address_guard import AddressGuard
from service.net.failures import RouteFault
from service.net.hop import Connector
from service.pool.endpoint import Tunnel

if TYPE_CHECKING:
    from service.pool.transports.tunnel import Tunnels

# Takes the far end of a pair and serves it. It owns that end from then on, even if it fails.
Acceptor = Callable[[socket.socket], Awaitable[None]]


class Connectors:
    def __init__(self, guard: AddressGuard) -> None:
        self.in_process: Acceptor | None = None  # while this process hosts Golems
        self._guard = guard
        self._tunnels: Tunnels | None = None

    async def open(self, connector: Connector) -> socket.socket:
        """Return a socket that leads through `connector`, or raise `OSError`."""
        near, far = socket.socketpair()
        try:
            near.setblocking(False)
            if isinstance(connector, Tunnel):
                await self._need_tunnels().carry(connector, far)
            elif self.in_process:
                await self.in_process(far)
            else:
                raise RouteFault("only `bardo open` has Golems in its own process", needs_a_person=True)
        except BaseException:
            near.close()
            far.close()
            raise
        return near

    async def close(self) -> None:
        if self._tunnels:
            await self._tunnels.close()

    def _need_tunnels(self) -> "Tunnels":
        from service.pool.transports.tunnel import Tunnels  # a local verb is spared asyncssh

        self._tunnels = self._tunnels or Tunnels(self._guard)
        return self._tunnels
