"""Changes which key a database holds to.

The new key reaches the disk first, the database commits, and only then do the files change their names.
A start takes whichever file the database names, so a crash at any point leaves a server that starts.
"""

from dataclasses import dataclass, field

from sqlalchemy import URL, Connection
from sqlalchemy.orm import Session

from service.base.errors import BardoError, StoreError
from service.secrets.key_folder import HOST, NEXT, RETIRED, SEALING, KeyFolder, KeyKind, ServerKey
from service.secrets.sealing import Sealer
from service.store.engines import describe
from service.store.keys.sealed_columns import sealed_values
from service.store.maintenance import maintenance_transaction, record_maintenance
from service.store.migrate import is_current
from service.store.tables.server import ServerKeyRow


@dataclass
class KeyRotation:
    key: ServerKey
    previous: str | None  # its fingerprint; None if the database had switched already
    resealed: int = 0
    unopened: list[str] = field(default_factory=list)  # each with its fix


async def announce_host_key(url: URL, keys: KeyFolder) -> tuple[ServerKey, ServerKey]:
    """Prepare the next host key. Return the one in use, and the next."""
    async with maintenance_transaction(url, "writing") as connection:
        current = keys.in_use(HOST, await connection.run_sync(_expected, HOST))
        if keys.next(HOST) == current:  # left from the last rotation
            keys.install(current, old_goes_to=RETIRED)
        upcoming = keys.prepare_next(HOST)
        await connection.run_sync(record_maintenance, "server.announce", "host key", upcoming.fingerprint)
    return current, upcoming


async def rotate(url: URL, keys: KeyFolder, kind: KeyKind, *, at_once: bool) -> KeyRotation:
    """Replace a key. With `at_once` it needs neither the old key nor, for a host key, an announcement."""
    # A running server would go on sealing with the key that it has loaded.
    async with maintenance_transaction(url, "alone" if kind is SEALING else "writing") as connection:
        switch = await connection.run_sync(_rotate, keys, kind, at_once)
    try:
        keys.install(switch.key, old_goes_to=RETIRED)
    except BardoError as error:
        raise BardoError(f"The database has switched, and Bardo uses {kind.file}{NEXT}. {error}") from None
    return switch


def switch_key(session: Session, keys: KeyFolder, key: ServerKey) -> KeyRotation:
    """Point the database at a new key, and seal its values anew. One that no key opens stays as it is."""
    row = session.get_one(ServerKeyRow, key.kind.purpose)
    switch, row.fingerprint = KeyRotation(key, row.fingerprint), key.fingerprint
    if key.kind is SEALING:
        sealer, openers = Sealer(key.content), [Sealer(old.content) for old in keys.every(SEALING).values()]
        for value in sealed_values(session):
            secret = next((text for old in openers if (text := value.open(old)) is not None), None)
            if secret is None:
                switch.unopened.append(value.complaint(session))
            else:
                value.seal(sealer, secret)
                switch.resealed += 1
    return switch


def _rotate(connection: Connection, keys: KeyFolder, kind: KeyKind, at_once: bool) -> KeyRotation:
    expected, upcoming = _expected(connection, kind), keys.next(kind)
    if upcoming and upcoming.fingerprint == expected:
        return KeyRotation(upcoming, None)
    if not at_once:
        keys.in_use(kind, expected)
        if kind is HOST and not upcoming:
            raise BardoError("No new host key has been announced. Begin with: bardo rotate host-key")
    with Session(connection) as session:
        switch = switch_key(session, keys, keys.prepare_next(kind))
        session.flush()
    record_maintenance(connection, "server.rotate", f"{kind.purpose} key", switch.key.fingerprint)
    return switch


def _expected(connection: Connection, kind: KeyKind) -> str:
    with Session(connection) as session:
        if not is_current(connection) or not (row := session.get(ServerKeyRow, kind.purpose)):
            where = describe(connection.engine.url)
            raise StoreError(f"The database {where} is empty or in an older format. Start Bardo on it once.")
        return row.fingerprint
