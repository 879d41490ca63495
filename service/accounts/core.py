"""What every process opens, the server and a local verb alike."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from golem.view import GolemKey
from service.accounts.access import Access
from service.accounts.directory import ACCOUNTS, IDENTITY, ONE_GOLEM, ONE_USER
from service.accounts.loading import load_directory, load_golem, load_identity, load_user
from service.accounts.user_data import UserData
from service.base.home import make_private_folder
from service.base.settings import Settings
from service.secrets.sealing import Sealer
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
        _follow_accounts(database, keyring.sealer, changes, access)
        await changes.start()
        access.update(await load_directory(database, keyring.sealer, access.directory))
        yield Core(settings, database, keyring, changes, access, notes, backup)
    finally:
        await notes.close()
        await database.close()


def _follow_accounts(database: Database, sealer: Sealer, changes: Changes, access: Access) -> None:
    """Keep `access` as the store has it. When changes were missed, every topic comes with no subject."""

    async def reload_all(_: int | None) -> None:
        access.update(await load_directory(database, sealer, access.directory))

    async def reload_user(user_id: int | None) -> None:
        if user_id is not None:
            access.update(await load_user(database, sealer, access.directory, user_id))

    async def reload_golem(key: int | None) -> None:
        if key is not None:
            access.update(await load_golem(database, sealer, access.directory, GolemKey(key)))

    async def reload_identity(key: int | None) -> None:
        if key is not None and (golem := access.golems.get(GolemKey(key))):
            access.update_identity(await load_identity(database, golem))

    changes.listen(ACCOUNTS, reload_all)
    changes.listen(ONE_USER, reload_user)
    changes.listen(ONE_GOLEM, reload_golem)
    changes.listen(IDENTITY, reload_identity)
