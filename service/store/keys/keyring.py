"""The server's own keys: made at the first start, then held to the fingerprints in the database."""

from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select

from service.secrets.key_folder import HOST, KINDS, SEALING, KeyFolder, fingerprint, public_half
from service.secrets.sealing import Sealer
from service.store.database import Database
from service.store.tables.server import ServerKeyRow


@dataclass(frozen=True)
class Keyring:
    host_key: bytes = field(repr=False)  # the private key, in OpenSSH's form
    next_host_key: bytes | None = field(repr=False)  # during a rotation: clients are told of it
    sealer: Sealer

    @property
    def host_public_key(self) -> str:
        """The public host key, as in known_hosts but without the host."""
        return public_half(self.host_key)

    @property
    def host_fingerprint(self) -> str:
        return fingerprint(self.host_public_key)


async def open_keyring(database: Database, path: Path) -> Keyring:
    folder = KeyFolder(path)
    async with database.read() as session:
        known = {row.purpose: row.fingerprint for row in await session.scalars(select(ServerKeyRow))}
    if new := [folder.first(kind) for kind in KINDS if kind.purpose not in known]:
        async with database.write() as session:
            for key in new:
                ours = ServerKeyRow(purpose=key.kind.purpose, fingerprint=key.fingerprint)
                row = await session.get(ServerKeyRow, ours.purpose) or ours
                session.add(row)
                known[row.purpose] = row.fingerprint
    host, sealing = (folder.in_use(kind, known[kind.purpose]) for kind in (HOST, SEALING))
    database.schema_guard.sealing_key = sealing.fingerprint
    upcoming = folder.next(HOST)
    return Keyring(
        host.content, upcoming.content if upcoming and upcoming != host else None, Sealer(sealing.content)
    )
