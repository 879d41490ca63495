"""SSH tunnels: one login for each, to a pinned host key, shared by its link and its requests."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import asyncssh
from yarl import URL

from service.base.tasks import Tasks
from service.net.address_guard import AddressGuard
from service.net.failures import RouteFault
from service.net.proxies import open_socket
from service.net.route_address import TunnelLogin
from service.pool.endpoint import Tunnel

IDLE_SECONDS = 5.0  # a login that carries nothing is kept this long
KEEPALIVE_SECONDS = 15  # three go unanswered before it is given up
WINDOW_BYTES = 128 * 1024
CHUNK_BYTES = 32 * 1024

_HOST_KEY_FAMILIES = (
    ["ssh-ed25519"],
    ["ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"],
    ["rsa-sha2-512", "rsa-sha2-256"],
)
# The server's own ~/.ssh, agent and tickets must never be lent to a user's route.
_NOTHING_OF_OURS: dict[str, Any] = {
    "config": None,
    "agent_path": None,
    "gss_host": None,
    "x509_trusted_certs": None,
    "x509_trusted_cert_paths": [],
    "preferred_auth": "publickey",
}


@dataclass
class _SharedLogin:
    connection: asyncssh.SSHClientConnection | None = None
    users: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    idle: asyncio.TimerHandle | None = None


class Tunnels:
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._shared: dict[Tunnel, _SharedLogin] = {}
        self._tasks = Tasks()

    async def carry(self, tunnel: Tunnel, end: socket.socket) -> None:
        """Join `end` to the Golem through a tunnel. Bytes then pass until either side closes."""
        shared = self._shared.setdefault(tunnel, _SharedLogin())
        shared.users += 1
        if shared.idle:
            shared.idle.cancel()
        try:
            with _as_route_faults():
                async with shared.lock:
                    if shared.connection is None or shared.connection.is_closed():
                        shared.connection = await self._log_in(tunnel)
                far = await shared.connection.open_connection(*tunnel.target, window=WINDOW_BYTES)
        except BaseException:
            self._release(tunnel, linger=0)  # the login may be the dead part
            raise
        self._tasks.start(_pass_bytes(end, *far)).add_done_callback(
            lambda _: self._release(tunnel, IDLE_SECONDS)
        )

    async def close(self) -> None:
        await self._tasks.stop()
        await asyncio.sleep(0)
        for tunnel in list(self._shared):
            self._drop(tunnel)

    async def _log_in(self, tunnel: Tunnel) -> asyncssh.SSHClientConnection:
        if tunnel.keys is None:
            raise RouteFault(
                "its tunnel has no keys; add the route again with --host-key", needs_a_person=True
            )
        return await asyncssh.connect(
            sock=await _dial(self._guard, tunnel.login, tunnel.trusted),
            username=tunnel.login.user,
            client_keys=[asyncssh.import_private_key(tunnel.keys.private_key)],
            known_hosts=([asyncssh.import_public_key(tunnel.keys.host_key)], [], []),
            keepalive_interval=KEEPALIVE_SECONDS,
            compression_algs=["none"],
            **_NOTHING_OF_OURS,
        )

    def _release(self, tunnel: Tunnel, linger: float) -> None:
        if shared := self._shared.get(tunnel):
            shared.users -= 1
            if not shared.users and linger:
                shared.idle = asyncio.get_running_loop().call_later(linger, self._drop, tunnel)
            elif not shared.users:
                self._drop(tunnel)

    def _drop(self, tunnel: Tunnel) -> None:
        shared = self._shared.pop(tunnel)
        if shared.idle:
            shared.idle.cancel()
        if shared.connection:
            shared.connection.abort()


async def host_keys(guard: AddressGuard, login: TunnelLogin, *, trusted: bool) -> dict[str, str]:
    """Fetch the keys that a host offers, by fingerprint. Whether it is the right host is not known."""
    found = {}
    for family in _HOST_KEY_FAMILIES:
        with (
            _as_route_faults(),
            suppress(asyncssh.KeyExchangeFailed, asyncssh.ConnectionLost, ConnectionResetError),
        ):
            key = await asyncssh.get_server_host_key(
                sock=await _dial(guard, login, trusted),
                server_host_key_algs=family,
                config=None,
                options=asyncssh.SSHClientConnectionOptions(client_keys=None, **_NOTHING_OF_OURS),
            )
            if key:
                found[key.get_fingerprint()] = key.export_public_key().decode().strip()
    if not found:
        raise RouteFault("it did not answer as an SSH server; check the port")
    return found


async def _dial(guard: AddressGuard, login: TunnelLogin, trusted: bool) -> socket.socket:
    try:
        return await open_socket(
            guard, URL.build(scheme="ssh", host=login.host, port=login.port), trusted=trusted
        )
    except ConnectionRefusedError:
        raise RouteFault("nothing listens at its SSH port") from None


@contextmanager
def _as_route_faults() -> Iterator[None]:
    try:
        yield
    except asyncssh.HostKeyNotVerifiable:
        reason = "its SSH host key is not the pinned one; if it really changed, add the route again"
        raise RouteFault(reason, needs_a_person=True) from None
    except asyncssh.KeyExchangeFailed:
        reason = "its SSH server has no host key of the pinned kind, or no cipher in common"
        raise RouteFault(reason, needs_a_person=True) from None
    except asyncssh.PermissionDenied:
        reason = "its SSH server refused our key; add the line from `route list` to authorized_keys"
        raise RouteFault(reason, needs_a_person=True) from None
    except asyncssh.ChannelOpenError as error:
        if error.code == asyncssh.OPEN_ADMINISTRATIVELY_PROHIBITED:
            raise RouteFault("its SSH server does not forward to that port", needs_a_person=True) from None
        raise RouteFault("its SSH server could not reach the Golem; is it running?") from None
    except asyncssh.Error:
        raise RouteFault("the SSH connection failed") from None


async def _pass_bytes(
    end: socket.socket, far_reader: asyncssh.SSHReader[bytes], far_writer: asyncssh.SSHWriter[bytes]
) -> None:
    try:
        reader, writer = await asyncio.open_connection(sock=end)
        copies = [asyncio.create_task(_copy(*ends)) for ends in ((reader, far_writer), (far_reader, writer))]
        try:
            await asyncio.wait(copies, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for copy in copies:
                copy.cancel()
            writer.close()
    finally:
        far_writer.close()


async def _copy(
    reader: asyncio.StreamReader | asyncssh.SSHReader[bytes],
    writer: asyncio.StreamWriter | asyncssh.SSHWriter[bytes],
) -> None:
    with suppress(OSError, asyncssh.Error, RuntimeError):  # uvloop's word for a closed transport
        while data := await reader.read(CHUNK_BYTES):
            writer.write(data)
            await writer.drain()
