"""Brings a database to this release's schema: all of the way, or not at all."""

import asyncio
import sqlite3
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import URL, Connection, inspect, text
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

import migrations
from service.base.errors import StoreError
from service.store.engines import BUSY_SECONDS, create_engine, describe, for_writing
from service.store.exclusive_access import require_no_older_server

SCRIPTS = Path(migrations.__file__).parent

# Given an older database and its revision, under the upgrade's own lock. If it raises, nothing changes.
BeforeMigration = Callable[[Connection, str], None]


def known_revisions() -> list[str]:
    """List the revisions from the file names, which spares most starts the import of Alembic."""
    return sorted(path.name.partition("_")[0] for path in (SCRIPTS / "versions").glob("[0-9]*.py"))


async def migrate(url: URL, first: BeforeMigration | None = None) -> None:
    engine = create_engine(url, maintenance=True)
    try:
        async with engine.connect() as connection:
            current = await connection.run_sync(is_current)
        if url.get_backend_name() == "sqlite":
            await _use_wal(engine)
        if not current:
            async with for_writing(engine).begin() as connection:
                await _upgrade(connection, first)
    finally:
        await engine.dispose()


def stored_revision(connection: Connection) -> str | None:
    """Return the database's revision, or None if it is empty."""
    tables = inspect(connection).get_table_names()
    if "alembic_version" in tables:
        revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
        return revision
    if tables:
        where = describe(connection.engine.url)
        raise StoreError(f"The database {where} belongs to another program. Name an empty one.")
    if connection.dialect.name != "sqlite":
        _check_encoding(connection)
    return None


def _check_encoding(connection: Connection) -> None:
    """Refuse an encoding narrower than UTF-8, in which a Golem's first emoji would fail a transaction."""
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding not in ("UTF8", "SQL_ASCII"):  # the second stores bytes as they come
        raise StoreError(
            f"The database {describe(connection.engine.url)} is in {encoding}, which cannot hold all text. "
            "Make another: createdb --encoding UTF8 --template template0 --owner USER NAME"
        )


def is_current(connection: Connection) -> bool:
    revision, where = stored_revision(connection), describe(connection.engine.url)
    known = known_revisions()
    if revision is not None and revision not in known:
        raise StoreError(
            f"The database {where} was written by a newer Bardo (format {revision}; this one knows "
            f"{known[-1]}). It is untouched. Upgrade Bardo, or restore a copy from before the upgrade."
        )
    return bool(revision == known[-1])


async def _use_wal(engine: AsyncEngine) -> None:
    """Switch to WAL mode. Retry, since SQLite does not always wait while another process switches too."""
    deadline = asyncio.get_running_loop().time() + BUSY_SECONDS
    while True:
        try:
            async with engine.execution_options(sqlite_begin=None).connect() as connection:
                await connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except OperationalError as error:
            busy = getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            if not busy or asyncio.get_running_loop().time() > deadline:
                raise
        await asyncio.sleep(0.05)


async def _upgrade(connection: AsyncConnection, first: BeforeMigration | None) -> None:
    if await connection.run_sync(is_current):  # another process got the lock first
        return
    if revision := await connection.run_sync(stored_revision):
        await require_no_older_server(connection)
        if first:
            await connection.run_sync(first, revision)
    await connection.run_sync(upgrade)


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Run the migrations in the caller's transaction, on an engine for maintenance."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, revision)
    sqlite = connection.dialect.name == "sqlite"
    if sqlite and (orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first()):
        raise StoreError(f"The upgrade was undone: rows of {orphan[0]} point at missing rows of {orphan[2]}.")
