"""Every use of asyncssh's private parts. Check each when its version bound moves."""

import struct
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any
from weakref import WeakMethod

from asyncssh import KeyImportError, SSHKey, SSHServerChannel, SSHServerConnection, encryption
from asyncssh.constants import MSG_CHANNEL_DATA, MSG_IGNORE
from asyncssh.crypto import GCMCipher
from asyncssh.kex import get_kex_algs
from asyncssh.packet import SSHPacketLogger
from asyncssh.public_key import CERT_TYPE_USER, SSHOpenSSHCertificate, decode_ssh_certificate
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

MAX_VARIABLES = 128
MAX_VARIABLE_BYTES = 4096  # name and value


def has_key_exchange(name: str) -> bool:
    return name.encode() in get_kex_algs()


def omit_ignore_packets(connection: SSHServerConnection) -> None:
    """Drop the IGNORE packet that asyncssh sends before every other, which doubles a frame's cost.

    It guards only the CBC ciphers, and we offer none.
    """
    send = connection.send_packet

    def send_packet(kind: int, *parts: bytes, **options: Any) -> None:
        if kind != MSG_IGNORE:
            send(kind, *parts, **options)

    connection.send_packet = send_packet  # type: ignore[method-assign, assignment]


def write(channel: SSHServerChannel[bytes], data: bytes) -> None:
    """Write to a channel. What fits one packet, with nothing waiting before it, skips asyncssh's queue."""
    size, connection = len(data), channel._conn
    is_clear = channel._send_state == "open" and not channel._send_buf
    if connection and is_clear and 0 < size <= min(channel._send_window, channel._send_pktsize):
        channel._send_window -= size
        connection.send_packet(MSG_CHANNEL_DATA, struct.pack(">II", channel._send_chan, size), data)
    else:
        channel.write(data)


class _PreparedCipher(GCMCipher):
    @cached_property
    def _prepared(self) -> AESGCM:
        return AESGCM(self._key)

    def encrypt_and_sign(self, header: bytes, data: bytes) -> tuple[bytes, bytes]:
        sealed = self._prepared.encrypt(self._iv, data, header)
        self._update_iv()
        return header + sealed[: len(data)], sealed[len(data) :]


def prepare_keys_once() -> None:
    """Have AES-GCM expand a key once. asyncssh does so for each packet, at a quarter of a write's cost."""
    vars(encryption)["GCMCipher"] = _PreparedCipher


def omit_packet_log() -> None:
    """Spare asyncssh wording a log line for each packet. Packets hold secrets, and are never logged."""
    SSHPacketLogger._log_packet = lambda *_: None  # type: ignore[method-assign]


def break_cycles(connection: SSHServerConnection) -> None:
    """Let a lost connection be freed by its reference count: our hooks and its own handlers refer to it."""
    for hook in ("send_packet", "_validate_openssh_certificate", "_validate_client_certificate"):
        vars(connection).pop(hook, None)
    connection._recv_handler, connection._kex = lambda: False, None


def unsent_bytes(connection: SSHServerConnection) -> int:
    """Count the bytes that the socket has not taken. asyncssh's own flow control overlooks them."""
    return connection._transport.get_write_buffer_size() if connection._transport else 0


async def ping(connection: SSHServerConnection) -> None:
    await connection._make_global_request(b"keepalive@openssh.com")


class _Variables(dict[bytes, bytes]):
    def __setitem__(self, name: bytes, value: bytes) -> None:
        if len(self) < MAX_VARIABLES and len(name) + len(value) <= MAX_VARIABLE_BYTES:
            super().__setitem__(name, value)


def limit_environment(channel: SSHServerChannel[bytes]) -> None:
    """Bound the variables that a client may set. asyncssh would keep them all."""
    channel._env = _Variables()


def on_reader_gone(channel: SSHServerChannel[bytes], callback: Callable[[], None]) -> None:
    """Call a method when OpenSSH says that it can no longer write the channel's output."""
    method = WeakMethod(callback)  # its object holds the channel

    def handle(_packet: object) -> bool:
        if call := method():
            call()
        return True

    vars(channel)["_process_eow_at_openssh_dot_com_request"] = handle


def is_for_user(certificate: SSHOpenSSHCertificate) -> bool:
    return certificate._cert_type == CERT_TYPE_USER


def validity(certificate: SSHOpenSSHCertificate) -> tuple[int, int]:
    """Return when a certificate begins and ends."""
    return certificate._valid_after, certificate._valid_before


def check_certificates(
    connection: SSHServerConnection, judge: Callable[[SSHOpenSSHCertificate, str], Awaitable[str | None]]
) -> None:
    """Have `judge` name the principal to let in. asyncssh then makes its own checks and enforces options."""
    validate = connection._validate_openssh_certificate

    async def judged(username: str, cert: SSHOpenSSHCertificate) -> SSHKey | None:
        principal = await judge(cert, username)
        return None if principal is None else await validate(principal, cert)

    connection._validate_openssh_certificate = judged  # type: ignore[method-assign]


def report_unknown_options(connection: SSHServerConnection, report: Callable[[str], None]) -> None:
    """Tell `report` of a certificate's critical option for which asyncssh drops it without a word."""
    validate = connection._validate_client_certificate

    async def reported(username: str, key_data: bytes) -> SSHKey | None:
        try:
            decode_ssh_certificate(key_data)
        except KeyImportError as error:
            if option := str(error.__context__).partition("Unrecognized critical option: ")[2]:
                report(option)
            return None
        return await validate(username, key_data)

    connection._validate_client_certificate = reported  # type: ignore[method-assign]
