"""The files of the server's own keys: the one in use, the next, and those put away. None is ever deleted."""

import base64
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from service.base.errors import BardoError
from service.base.home import make_private_folder, sync_folder
from service.secrets.sealing import Sealer, new_sealing_key

MAX_KEY_BYTES = 16 * 1024
NEXT = ".next"
RETIRED = "retired"  # the folder of keys that a rotation ended
REPLACED = "replaced"  # and of those that a restore moved


@dataclass(frozen=True)
class KeyKind:
    purpose: str
    file: str
    form: str
    make: Callable[[], bytes]
    identify: Callable[[bytes], str]  # its fingerprint; ValueError if it is no such key
    if_lost: str


@dataclass(frozen=True)
class ServerKey:
    kind: KeyKind
    content: bytes = field(repr=False)
    fingerprint: str


def fingerprint(public_key: str) -> str:
    """What `ssh-keygen -l` prints for a line of the form `TYPE BASE64`."""
    digest = hashlib.sha256(base64.b64decode(public_key.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def public_half(private_key: bytes) -> str:
    try:
        key = serialization.load_ssh_private_key(private_key, None).public_key()
    except (TypeError, UnsupportedAlgorithm) as error:
        raise ValueError("not a usable key") from error
    return key.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH).decode()


def new_ssh_key() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )


HOST = KeyKind(
    "host",
    "ssh_host_ed25519_key",
    "an OpenSSH private key without a passphrase",
    new_ssh_key,
    lambda key: fingerprint(public_half(key)),
    "bardo rotate host-key --now",
)
SEALING = KeyKind(
    "sealing",
    "sealing.key",
    "a sealing key",
    new_sealing_key,
    lambda key: Sealer(key).key_id,
    "bardo rotate sealing-key --lost",
)
KINDS = (HOST, SEALING)


@dataclass(frozen=True)
class KeyFolder:
    path: Path

    def first(self, kind: KeyKind) -> ServerKey:
        """Read or make the key for a database that knows none yet."""
        return self._read_or_make(kind, self.path / kind.file)

    def in_use(self, kind: KeyKind, expected: str) -> ServerKey:
        """Return the key that the database expects: the next one, from the moment a rotation commits."""
        if (upcoming := self.next(kind)) and upcoming.fingerprint == expected:
            return upcoming
        key = _read(kind, path := self.path / kind.file)
        if key.fingerprint != expected:
            raise BardoError(
                f"{path} is not this database's {kind.purpose} key: it is {key.fingerprint}, and the "
                f"database expects {expected}. Copy the right file from the host that last rotated it or "
                "from your copy of the keys, or point the keys setting at its folder."
            )
        return key

    def has_in_use(self, kind: KeyKind, expected: str) -> bool:
        with suppress(BardoError):
            return bool(self.in_use(kind, expected))
        return False

    def current(self, kind: KeyKind) -> ServerKey | None:
        with suppress(BardoError):
            return _read(kind, self.path / kind.file)
        return None

    def next(self, kind: KeyKind) -> ServerKey | None:
        path = self.path / (kind.file + NEXT)
        return _read(kind, path) if os.path.lexists(path) else None

    def prepare_next(self, kind: KeyKind) -> ServerKey:
        """Make the next key, unless the operator or an interrupted rotation has left one."""
        return self._read_or_make(kind, self.path / (kind.file + NEXT))

    def archived(self, kind: KeyKind, folder: str) -> dict[str, ServerKey]:
        found = {}
        for path in (self.path / folder).glob(f"{kind.file}*"):
            with suppress(BardoError):
                key = _read(kind, path)
                found[key.fingerprint] = key
        return found

    def every(self, kind: KeyKind) -> dict[str, ServerKey]:
        at_hand = {key.fingerprint: key for key in (self.current(kind), self.next(kind)) if key}
        return self.archived(kind, RETIRED) | self.archived(kind, REPLACED) | at_hand

    def archive(self, key: ServerKey, folder: str) -> None:
        name = re.sub(r"\W", "", key.fingerprint.removeprefix("SHA256:"))[:16]
        with self._writing():
            make_private_folder(self.path)
            _create(self.path / folder / f"{key.kind.file}.{name}", key.content)

    def install(self, key: ServerKey, *, old_goes_to: str) -> None:
        """Put a key in use, and archive the old. Cut short at any point, it leaves both on disk."""
        path, draft = self.path / key.kind.file, self.path / f"{key.kind.file}.draft"
        with self._writing():
            if path.is_file():  # also one that is damaged, or open to others
                old = path.read_bytes()
                try:
                    name = key.kind.identify(old)
                except ValueError:
                    name = hashlib.sha256(old).hexdigest()
                self.archive(ServerKey(key.kind, old, name), old_goes_to)
            draft.unlink(missing_ok=True)
            _create(draft, key.content)
            draft.replace(path)
            sync_folder(self.path)
            if self.next(key.kind) == key:
                (self.path / (key.kind.file + NEXT)).unlink()

    def _read_or_make(self, kind: KeyKind, path: Path) -> ServerKey:
        if not os.path.lexists(path):
            with self._writing():
                _create(path, kind.make())
        return _read(kind, path)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BardoError(
                f"Cannot write a key in {self.path}: {error.strerror}. Mend the folder's permissions, or "
                "point the keys setting at a copy of it that can be written."
            ) from None


def _read(kind: KeyKind, path: Path) -> ServerKey:
    try:
        with path.open("rb") as file:
            # A group may read, as with a mounted secret; nobody else may, and only the owner writes.
            if os.fstat(file.fileno()).st_mode & (stat.S_IRWXO | stat.S_IWGRP):
                raise BardoError(f"Other users can reach the key {path}. Run: chmod 600 {path}")
            content = file.read(MAX_KEY_BYTES)
        return ServerKey(kind, content, kind.identify(content))
    except FileNotFoundError:
        raise BardoError(
            f"The key {path} is missing, and this database needs it. Copy it from another host or from your "
            "copy of the keys, or point the keys setting at its folder. "
            f"Only if it is lost everywhere, run: {kind.if_lost}"
        ) from None
    except OSError as error:
        raise BardoError(
            f"Cannot read the key {path}: {error.strerror}. Make it a file that Bardo's user can read."
        ) from None
    except ValueError:
        raise BardoError(f"{path} is not {kind.form}. Restore it from your copy of the keys.") from None


def _create(path: Path, content: bytes) -> None:
    """Create a file whole or not at all. Of two processes, the first wins."""
    make_private_folder(path.parent)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
    sync_folder(path.parent)
