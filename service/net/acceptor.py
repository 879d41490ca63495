"""Accepts connections for a door whose port is shared among workers, or that stands behind a proxy."""

import asyncio
import random
import socket
import ssl
from collections.abc import Callable, Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address
from typing import Any, Final, cast

import structlog

from service.base.tasks import Tasks
from service.net.proxy_protocol import BadHeader, Peer, client_in, missing

HEADER_SECONDS: Final = 5.0
HANDSHAKE_SECONDS: Final = 10.0
MAX_ARRIVING: Final = 500  # connections whose header or TLS handshake is awaited
# Every worker is woken by each connection. After a random pause, the least busy one tends to accept.
MAX_PAUSE_SECONDS: Final = 0.004
RETRY_SECONDS: Final = 0.1  # when there is no file descriptor to be had

Networks = Sequence[IPv4Network | IPv6Network]

log = structlog.get_logger()


class ConnectionAcceptor:
    def __init__(
        self,
        listener: socket.socket,
        make_protocol: Callable[[], Any],
        *,
        proxies: Networks = (),
        excused: Networks = (),
        tls: ssl.SSLContext | None = None,
    ) -> None:
        """`make_protocol` makes a connection's protocol. `proxies` must send a header, unless `excused`."""
        self.sockets = [listener]
        self._listener, self._make_protocol, self._tls = listener, make_protocol, tls
        self._proxies, self._excused = proxies, excused
        self._arriving = 0
        self._refusals = 0
        self._tasks = Tasks()
        self._loop = asyncio.get_running_loop()
        self._pause: asyncio.TimerHandle | None = None
        listener.setblocking(False)
        self._listen()

    def close(self) -> None:
        if self._listener.fileno() >= 0:
            if self._pause:
                self._pause.cancel()
            self._loop.remove_reader(self._listener.fileno())
            self._listener.close()
            self._tasks.cancel()

    def _listen(self) -> None:
        self._loop.add_reader(self._listener.fileno(), self._on_readable)

    def _on_readable(self) -> None:
        self._loop.remove_reader(self._listener.fileno())
        self._pause = self._loop.call_later(random.uniform(0, MAX_PAUSE_SECONDS), self._accept)

    def _accept(self) -> None:
        try:
            connection, peer = self._listener.accept()
        except (BlockingIOError, ConnectionError):
            pass  # another worker was quicker, or the client has left
        except OSError as error:
            self._log_refusal(None, error.strerror)
            self._pause = self._loop.call_later(RETRY_SECONDS, self._listen)
            return
        else:
            if self._arriving < MAX_ARRIVING:
                self._arriving += 1
                self._tasks.start(self._admit(connection, peer[0]))
            else:
                connection.close()
        self._listen()

    async def _admit(self, connection: socket.socket, address: str) -> None:
        try:
            connection.setblocking(False)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            proxied = _is_in(address, self._proxies) and not _is_in(address, self._excused)
            client = await self._read_header(connection) if proxied else None
            await self._loop.connect_accepted_socket(
                (lambda: _ProxiedProtocol(self._make_protocol(), client)) if client else self._make_protocol,
                connection,
                ssl=self._tls,
                ssl_handshake_timeout=HANDSHAKE_SECONDS if self._tls else None,
            )
        except BadHeader as error:
            self._log_refusal(address, f"{error}, and proxy_from names it. Give the proxy send-proxy-v2")
            connection.close()
        except OSError:
            connection.close()
        except asyncio.CancelledError:
            connection.close()
            raise
        finally:
            self._arriving -= 1

    async def _read_header(self, connection: socket.socket) -> Peer | None:
        header = b""
        try:
            async with asyncio.timeout(HEADER_SECONDS):
                while count := missing(header):
                    if not (more := await self._loop.sock_recv(connection, count)):
                        raise ConnectionResetError  # a health check that only connects
                    header += more
        except TimeoutError:
            raise BadHeader("it sent no PROXY header in time") from None
        return client_in(header)

    def _log_refusal(self, address: str | None, reason: str | None) -> None:
        self._refusals += 1
        if self._refusals.bit_count() == 1:  # ever more rarely
            log.warning("connection refused", address=address, reason=reason, count=self._refusals)


def _is_in(address: str, networks: Networks) -> bool:
    parsed = ip_address(address)
    return any((getattr(parsed, "ipv4_mapped", None) or parsed) in network for network in networks)


class _ProxiedProtocol(asyncio.Protocol):
    """Hands a connection to its protocol with the client's address in place of the proxy's."""

    def __init__(self, protocol: asyncio.Protocol, client: Peer) -> None:
        self._protocol, self._client = protocol, client

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.set_protocol(self._protocol)
        self._protocol.connection_made(cast(asyncio.Transport, _ProxiedTransport(transport, self._client)))


class _ProxiedTransport:
    def __init__(self, transport: asyncio.BaseTransport, client: Peer) -> None:
        self._transport, self._client = transport, client

    def get_extra_info(self, name: str, default: object = None) -> object:
        return self._client if name == "peername" else self._transport.get_extra_info(name, default)

    def __getattr__(self, name: str) -> object:
        return getattr(self._transport, name)
