"""Puts a backup in place of a database, in one transaction: all of it, checked, or nothing."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import URL, Connection, Table, literal, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from service.base.errors import BardoError, StoreError
from service.secrets.key_folder import KINDS, REPLACED, RETIRED, KeyFolder, ServerKey
from service.store.backups import rows
from service.store.backups.archive import Backup, Manifest, open_backup, write_archive
from service.store.backups.automatic import automatic_backup_path, prune
from service.store.backups.carried_settings import RestoredSettings, put_back
from service.store.backups.revocations import Revocations
from service.store.counters import read_counter, write_counter
from service.store.engines import describe, sqlite_file
from service.store.faults import is_damage
from service.store.keys.rotation import switch_key
from service.store.maintenance import maintenance_transaction, record_maintenance
from service.store.migrate import stored_revision, upgrade


@dataclass(frozen=True)
class RestoreResult:
    manifest: Manifest
    saved: Path | None  # what was there before
    keys: dict[str, str]  # by purpose: present, restored, rotated or missing
    settings: RestoredSettings
    kept_out: dict[str, int] | None  # what stays revoked, by kind; None if no log could tell
    displaced: frozenset[str] = frozenset()  # the purposes for which another key was here, and was archived


async def restore(path: Path, url: URL, home: Path, keys: KeyFolder, *, over_data: bool) -> RestoreResult:
    with open_backup(path) as backup:
        try:
            return await _restore(backup, url, home, keys, over_data)
        except StoreError as error:
            if not (file := sqlite_file(url)) or not is_damage(error):
                raise
            if not over_data:
                raise BardoError(f"{file} is damaged. Add --replace, which sets it aside.") from None
        aside = automatic_backup_path(home, "damaged", ".db")
        _set_aside(file, aside)
        done = await _restore(backup, url, home, keys, over_data, in_use=True)
        prune(aside)
        return replace(done, saved=aside)


async def move(source: URL, target: URL, home: Path) -> tuple[Manifest, Path]:
    """Copy one database to another, by way of a backup that stays. Nobody writes to the source meanwhile."""
    async with (
        maintenance_transaction(source, "alone") as old,
        maintenance_transaction(target, "alone", create=True) as new,
    ):
        if await new.run_sync(_holds_data):
            raise BardoError(
                f"The database {describe(target)} already holds Bardo's data. Name an empty one."
            )
        path = automatic_backup_path(home, "before-move")
        await old.run_sync(write_archive, path, home)
        with open_backup(path) as backup:
            await new.run_sync(_load, backup)
        await new.run_sync(record_maintenance, "server.move", describe(target), f"from {describe(source)}")
    prune(path)
    return backup.manifest, path


async def _restore(
    backup: Backup, url: URL, home: Path, keys: KeyFolder, over_data: bool, *, in_use: bool = False
) -> RestoreResult:
    saved = revocations = None
    async with maintenance_transaction(url, "alone", create=True) as connection:
        if await connection.run_sync(_holds_data):
            if not over_data:
                raise BardoError(
                    f"The database {describe(url)} holds data, so nothing was changed. Add --replace to put "
                    f"the backup in its place; what it holds now is first saved in {home / 'backups'}."
                )
            saved = automatic_backup_path(home, "before-restore")
            await connection.run_sync(write_archive, saved, home)
            revocations = await connection.run_sync(Revocations)
        await connection.run_sync(_load, backup)
        kept_out = await connection.run_sync(revocations.apply) if revocations else None
        states, arriving = await connection.run_sync(_match_keys, backup, keys)
    displaced = frozenset(key.kind.purpose for key in arriving if (keys.path / key.kind.file).is_file())
    for key in arriving:
        keys.install(key, old_goes_to=REPLACED)
    if saved:
        prune(saved, spare=backup.path)
    carried = put_back(home, backup.manifest.settings, over_data=in_use or saved is not None)
    return RestoreResult(backup.manifest, saved, states, carried, kept_out, displaced)


def _holds_data(connection: Connection) -> bool:
    """Whether the database holds anything to lose. That of a server that was only started does not."""
    if stored_revision(connection) is None:
        return False
    tables = rows.stored_tables(connection)
    return any(
        connection.scalar(select(literal(1)).select_from(tables[name]).limit(1))
        for name in ("users", "audit")
    )


def _load(connection: Connection, backup: Backup) -> None:
    """Migrate to the backup's revision, load its rows, and migrate on to ours."""
    old = rows.stored_tables(connection)
    given_out = {name: read_counter(connection, table) for name, table in old.items()}
    for table in reversed(old.values()):
        table.drop(connection)
    connection.exec_driver_sql("DROP TABLE IF EXISTS alembic_version")
    upgrade(connection, backup.manifest.revision)
    for name, table in rows.stored_tables(connection).items():
        _load_table(connection, backup, table, given_out.get(name, 0))
    upgrade(connection)


def _load_table(connection: Connection, backup: Backup, table: Table, given_out: int) -> None:
    def failed(why: str) -> BardoError:
        return BardoError(f"The table {table.name} in {backup.path} {why}. Nothing was changed.")

    stored = backup.manifest.tables.get(table.name)
    if stored is None or sorted(stored.columns) != sorted(table.columns.keys()):
        raise failed(f"is not as format {backup.manifest.revision} has it. Use another backup")
    try:
        connection.execute(table.delete())  # what a migration put there is in the backup too
        rows.write_lines(connection, table, stored.columns, backup.lines(table.name))
    except IntegrityError as error:
        raise failed(f"breaks a rule of the database ({str(error.orig).splitlines()[0]})") from None
    except (ValueError, TypeError, KeyError):
        raise failed("holds a row that cannot be read. Use another backup") from None
    if rows.table_checksum(rows.read_lines(connection, table, stored.columns)) != stored.tally:
        raise failed("reads back differently from this database. Check that its encoding is UTF8")
    write_counter(connection, table, max(stored.last_id, given_out))


def _match_keys(
    connection: Connection, backup: Backup, keys: KeyFolder
) -> tuple[dict[str, str], list[ServerKey]]:
    """How each key stands, and those to put in place. One that was rotated away never comes back."""
    states, arriving = {}, []
    with Session(connection) as session:
        for kind in KINDS:
            wanted = backup.manifest.fingerprints.get(kind.purpose)
            current, enclosed = keys.current(kind), backup.keys.get(kind.purpose)
            if wanted is None or keys.has_in_use(kind, wanted):
                states[kind.purpose] = "present"
            elif current and wanted in keys.archived(kind, RETIRED):
                switch_key(session, keys, current)
                states[kind.purpose] = "rotated"
            elif key := ServerKey(kind, enclosed, wanted) if enclosed else keys.every(kind).get(wanted):
                keys.archive(key, REPLACED)  # now, while a folder that can't be written still undoes it all
                arriving.append(key)
                states[kind.purpose] = "restored"
            else:
                states[kind.purpose] = "missing"
        session.flush()
    record_maintenance(connection, "server.restore", backup.path.name, f"{backup.manifest.rows} rows")
    return states, arriving


def _set_aside(file: Path, aside: Path) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        if (part := Path(f"{file}{suffix}")).exists():
            try:
                shutil.move(part, f"{aside}{suffix}")
            except OSError as error:
                raise BardoError(f"Cannot move {part} aside: {error.strerror}. Move it by hand.") from None
