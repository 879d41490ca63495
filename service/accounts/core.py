"""What every process opens, the server and a local verb alike."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from golem.view import GolemKey
from service.accounts.access import Access
from service.accounts.directory import ACCOUNTS, load_directory, load_identity, with_new_golem
from service.accounts.user_data import UserData
from service.base.home import make_private_folder
from service.base.settings import Settings
from service.store.changes import Changes
from service.store.database import Database
from service.store.keys.keyring import Keyring, open_keyring


@dataclass(frozen=True)
class Core:
    settings: Settings
    database: Database
    keyring: Keyring
    changes: Changes
    access: Access
    notes: UserData
    upgrade_backup: Path | None = None  # if it was this process that migrated the database


@asynccontextmanager
async def open_core(settings: Settings) -> AsyncIterator[Core]:
    """Migrates, checks the keys and loads the accounts. A process that stays runs `changes.follow()`."""
    make_private_folder(settings.home)
    backup: Path | None = None

    def back_up(connection: Connection, revision: str) -> None:
        from service.store.backups.upgrading import back_up_before_upgrade

        nonlocal backup
        backup = back_up_before_upgrade(connection, revision, settings.home)

    database = await Database.open(settings.database_url, settings.home, back_up)
    changes = Changes(database)
    notes = UserData(database, changes)
    try:
        keyring = await open_keyring(database, settings.keys_folder)
        access = Access(lapsed=lambda: changes.silent_seconds > settings.outage_access_seconds)

        async def reload(subject: int | None = None) -> None:
            if subject is None:
                access.update(await load_directory(database, keyring.sealer, access.directory))
            elif golem := access.golems.get(key := GolemKey(subject)):
                access.update_identity(await load_identity(database, golem))
            else:
                access.update(await with_new_golem(database, keyring.sealer, access.directory, key))

        changes.listen(ACCOUNTS, reload)
        await changes.start()
        await reload()
        yield Core(settings, database, keyring, changes, access, notes, backup)
    finally:
        await notes.close()
        await database.close()
