"""The server's own keys: made at the first start, then held to the fingerprints in the database."""

import base64
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import select

from service.errors import BardoError
from service.home import make_private_folder
from service.sealing import Sealer, new_sealing_key
from service.store.database import Database
from service.store.tables.server import ServerKeyRow

HOST_KEY_FILE = "ssh_host_ed25519_key"
SEALING_KEY_FILE = "sealing.key"
MAX_KEY_BYTES = 16 * 1024


@dataclass(frozen=True)
class Keyring:
    host_key: bytes = field(repr=False)  # the private key, in OpenSSH's form
    host_public_key: str  # as in known_hosts, without the host
    sealer: Sealer

    @property
    def host_fingerprint(self) -> str:
        return fingerprint(self.host_public_key)


def fingerprint(public_key: str) -> str:
    """What `ssh-keygen -l` prints for a line of the form `TYPE BASE64`."""
    digest = hashlib.sha256(base64.b64decode(public_key.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


async def open_keyring(database: Database, folder: Path) -> Keyring:
    async with database.read() as session:
        known = {row.purpose: row.fingerprint for row in await session.scalars(select(ServerKeyRow))}
    paths = {"host": folder / HOST_KEY_FILE, "sealing": folder / SEALING_KEY_FILE}
    host_key = _load(paths["host"], None if "host" in known else _new_host_key)
    sealing_key = _load(paths["sealing"], None if "sealing" in known else new_sealing_key)
    try:
        sealer = Sealer(sealing_key)
    except ValueError:
        raise BardoError(f"{paths['sealing']} is not a sealing key. Restore it from your backup.") from None
    keyring = Keyring(host_key, _public_half(host_key, paths["host"]), sealer)

    found = {"host": keyring.host_fingerprint, "sealing": sealer.key_id}
    if found.keys() - known.keys():
        async with database.write() as session:
            for purpose, value in found.items():
                row = await session.get(ServerKeyRow, purpose) or ServerKeyRow(
                    purpose=purpose, fingerprint=value
                )
                session.add(row)
                known[purpose] = row.fingerprint
    for purpose, value in found.items():
        if known[purpose] != value:
            raise BardoError(
                f"{paths[purpose]} is not this database's {purpose} key: it is {value}, and the database "
                f"expects {known[purpose]}. Restore the right file, or point the keys setting at its folder."
            )
    return keyring


def _load(path: Path, make: Callable[[], bytes] | None) -> bytes:
    try:
        if make and not os.path.lexists(path):
            _create(path, make())
        with path.open("rb") as file:
            # A group may read, as with a mounted secret; nobody else may, and only the owner writes.
            if os.fstat(file.fileno()).st_mode & (stat.S_IRWXO | stat.S_IWGRP):
                raise BardoError(f"Other users can reach the key {path}. Run: chmod 600 {path}")
            return file.read(MAX_KEY_BYTES)
    except FileNotFoundError:
        raise BardoError(
            f"The key {path} is missing, and this database needs it. "
            "Restore it from your backup, or point the keys setting at its folder."
        ) from None
    except OSError as error:
        raise BardoError(
            f"Cannot read the key {path}: {error.strerror}. Make it a file that Bardo's user can read."
        ) from None


def _create(path: Path, content: bytes) -> None:
    """The file appears whole or not at all, and of two processes the first wins."""
    make_private_folder(path.parent)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _new_host_key() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )


def _public_half(private_key: bytes, path: Path) -> str:
    try:
        key = serialization.load_ssh_private_key(private_key, None).public_key()
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise BardoError(
            f"{path} is not an OpenSSH private key without a passphrase. Restore it from your backup."
        ) from None
    return key.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()
