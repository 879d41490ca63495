"""The demo's home. It holds the client's files too, so that `~/.ssh` is neither read nor written."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from service.base.errors import BardoError
from service.base.home import find_home, make_private_folder
from service.base.settings import Address

USER = "demo"
ALIAS = "bardo-demo"
LOCK_FILE = "demo.lock"


@dataclass(frozen=True)
class DemoHome:
    path: Path

    @classmethod
    def find(cls, flag: Path | None) -> "DemoHome":
        """Find the demo's home. One that was named is used as it is, unless a real server lives there."""
        home = find_home(flag)
        named = flag is not None or bool(os.environ.get("BARDO_HOME"))
        lived_in = any((home / name).exists() for name in ("bardo.db", "bardo.toml"))
        usable = named and (not lived_in or (home / LOCK_FILE).exists())
        return cls(home if usable else home / "demo")

    @property
    def log(self) -> Path:
        return self.path / "demo.log"

    @property
    def ssh_config(self) -> Path:
        return self.path / "ssh_config"

    @property
    def ssh_command(self) -> list[str]:
        return ["ssh", "-F", str(self.ssh_config), ALIAS]

    @contextmanager
    def claim(self) -> Iterator[bool]:
        """Lock the home. Yield False if another demo is running here."""
        make_private_folder(self.path.parent)
        make_private_folder(self.path)
        try:
            lock = (self.path / LOCK_FILE).open("w")
        except OSError as error:
            raise BardoError(
                f"Cannot write in {self.path}: {error.strerror}. Choose another --home."
            ) from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield False
                return
            self.ssh_config.unlink(missing_ok=True)  # its being there says that the demo is ready
            yield True

    def client_key(self) -> str:
        """The public half of the demo user's key, which is made when it is missing or damaged."""
        path, form = self.path / "demo_key", serialization
        try:
            public = form.load_ssh_private_key(path.read_bytes(), None).public_key()
        except (FileNotFoundError, ValueError):
            key = Ed25519PrivateKey.generate()
            path.touch(mode=0o600)
            path.write_bytes(
                key.private_bytes(form.Encoding.PEM, form.PrivateFormat.OpenSSH, form.NoEncryption())
            )
            public = key.public_key()
        path.chmod(0o600)
        return public.public_bytes(form.Encoding.OpenSSH, form.PublicFormat.OpenSSH).decode()

    def point_ssh_at(self, address: Address, host_public_key: str) -> None:
        (self.path / "known_hosts").write_text(f"{ALIAS} {host_public_key}\n")
        options = {
            "HostName": address.host,
            "Port": address.port,
            "User": USER,
            "IdentityFile": _quoted(self.path / "demo_key"),
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "HostKeyAlias": ALIAS,
            "UserKnownHostsFile": _quoted(self.path / "known_hosts"),
            "StrictHostKeyChecking": "yes",
            "UpdateHostKeys": "no",
            "SendEnv": "COLORTERM NO_COLOR TERM_PROGRAM LANG LC_*",
        }
        draft = self.ssh_config.with_suffix(".new")
        draft.write_text(
            f"Host {ALIAS}\n" + "".join(f"    {name} {value}\n" for name, value in options.items())
        )
        draft.replace(self.ssh_config)


def _quoted(path: Path) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
