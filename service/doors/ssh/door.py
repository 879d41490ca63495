"""Listens for SSH, times connections out, and closes them when the server stops."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import asyncssh

from service.base.errors import BardoError
from service.base.settings import Address
from service.doors.ssh.admission import Admission
from service.doors.ssh.asyncssh_hooks import has_key_exchange, omit_packet_log, prepare_keys_once
from service.doors.ssh.connection import SshConnection
from service.doors.ssh.limits import DoorLimits
from service.net.acceptor import ConnectionAcceptor, Networks
from service.net.ports import bind, explain_listening
from service.runtime import Runtime

# The client picks among these. ChaCha20 is left out, being four times dearer here; CTR is for Dropbear.
CIPHERS = ("aes128-gcm@openssh.com", "aes256-gcm@openssh.com", "aes128-ctr", "aes256-ctr")
MACS = ("hmac-sha2-256-etm@openssh.com", "hmac-sha2-512-etm@openssh.com", "hmac-sha2-256", "hmac-sha2-512")
# No large Diffie-Hellman group: a stranger could hold the loop with one. The client's order decides, but
# Curve25519 must lead: Dropbear guesses it, and asyncssh accepts a guess that Dropbear takes to be wrong.
KEY_EXCHANGES = (
    "curve25519-sha256",
    "mlkem768x25519-sha256",
    "curve25519-sha256@libssh.org",
    "ecdh-sha2-nistp256",
    "diffie-hellman-group14-sha256",
)
# For clients without Ed25519. Not made unasked: some clients prefer these, and would see a changed key.
OTHER_HOST_KEYS = ("ssh_host_ecdsa_key", "ssh_host_rsa_key")
WINDOW_BYTES = 256 * 1024  # of input that a client may send ahead

STOPPING = "Bardo is stopping. Your Golems run on without it; connect again in a moment."


@dataclass(frozen=True)
class SshDoor:
    address: Address  # with the real port, where port 0 was asked for
    connections: set[SshConnection]
    admission: Admission


@asynccontextmanager
async def open_ssh_door(
    runtime: Runtime, address: Address, limits: DoorLimits | None = None, shared: socket.socket | None = None
) -> AsyncIterator[SshDoor]:
    settings, keyring = runtime.core.settings, runtime.core.keyring
    limits = limits or DoorLimits(
        connections=settings.max_connections,
        connections_per_user=settings.max_connections_per_user,
        failures_per_address=settings.max_failed_logins_per_minute,
    )
    prepare_keys_once()
    omit_packet_log()
    connections: set[SshConnection] = set()
    admission = Admission(limits)
    tunnel = (
        _AcceptorTunnel(shared or bind(address, "--listen"), settings.proxy_from)
        if shared or settings.proxy_from
        else None
    )
    try:
        listener = await asyncssh.listen(
            *address,
            server_factory=lambda: SshConnection(runtime, admission, connections),
            # The first signs. OpenSSH learns the next from the list, and forgets one that has left it.
            server_host_keys=[
                *(
                    asyncssh.import_private_key(key)
                    for key in (keyring.host_key, keyring.next_host_key)
                    if key
                ),
                *_other_host_keys(settings.keys_folder),
            ],
            send_server_host_keys=True,
            # OpenSSH tells only a server with this prefix that a pipe's reader has gone.
            server_version="OpenSSH_compatible Bardo",
            backlog=limits.pending_logins,
            tunnel=tunnel,
            config=None,
            encoding=None,
            line_editor=False,
            window=WINDOW_BYTES,
            password_auth=False,
            kbdint_auth=False,
            host_based_auth=False,
            gss_host=None,
            x509_trusted_certs=None,
            agent_forwarding=False,
            x11_forwarding=False,
            kex_algs=[name for name in KEY_EXCHANGES if has_key_exchange(name)],
            encryption_algs=CIPHERS,
            mac_algs=MACS,
            compression_algs=["none"],
            login_timeout=limits.login_seconds,
            keepalive_interval=limits.keepalive_seconds,
            keepalive_count_max=limits.keepalives_missed,
        )
    except OSError as error:
        raise BardoError(f"Cannot listen on {address}: {explain_listening(error, '--listen')}") from None
    timeouts = asyncio.create_task(_enforce_timeouts(connections, limits.stall_check_seconds))
    try:
        yield SshDoor(Address(address.host, listener.get_port()), connections, admission)
    finally:
        listener.close()
        timeouts.cancel()
        closings = [one.dismiss(STOPPING, grace=limits.finishing_seconds) for one in connections]
        await asyncio.wait([timeouts, *closings])


@dataclass(frozen=True)
class _AcceptorTunnel:
    """Our acceptor as asyncssh's `tunnel`, which is its way to let another accept connections."""

    listener: socket.socket
    proxies: Networks

    async def create_server(
        self, make_protocol: Callable[[str, int], object], host: str, port: int
    ) -> ConnectionAcceptor:
        return ConnectionAcceptor(self.listener, partial(make_protocol, host, port), proxies=self.proxies)


async def _enforce_timeouts(connections: set[SshConnection], interval: float) -> None:
    while True:
        await asyncio.sleep(interval)
        now = time.monotonic()
        for connection in list(connections):
            connection.enforce_timeouts(now)


def _other_host_keys(folder: Path) -> list[asyncssh.SSHKey]:
    keys = []
    for path in filter(Path.exists, (folder / name for name in OTHER_HOST_KEYS)):
        try:
            keys.append(asyncssh.read_private_key(path))
        except (OSError, ValueError):
            raise BardoError(
                f"{path} must be a private key with no passphrase, that Bardo can read."
            ) from None
    return keys
