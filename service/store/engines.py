"""Database addresses and engines, with SQLite set up to behave like PostgreSQL."""

from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from service.errors import StoreError, UsageError
from service.home import make_private_folder

BUSY_SECONDS = 15

_DRIVERS = {
    "sqlite": "sqlite+aiosqlite",
    "postgresql": "postgresql+asyncpg",
    "postgres": "postgresql+asyncpg",
}


def parse_url(text: str, home: Path) -> URL:
    """A relative SQLite path starts at the home."""
    try:
        url = make_url(text)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise UsageError(
            "The database setting is not a URL that Bardo knows. Write sqlite:///FILE or postgresql://USER@HOST/NAME."
        ) from None
    if url.get_backend_name() != "sqlite":
        return url
    if url.database in (None, "", ":memory:"):
        raise UsageError("The database must be a file. Write sqlite:///FILE.")
    return url.set(database=str(home / str(url.database)))


def describe(url: URL) -> str:
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return f"{url.host or 'localhost'}/{url.database}"


def create_engine(url: URL, *, foreign_keys: bool = True) -> AsyncEngine:
    # Parameters stay out of error messages, and so out of logs.
    try:
        engine = create_async_engine(url, hide_parameters=True)
    except ModuleNotFoundError as error:
        raise StoreError(f"This database needs the {error.name} package. Install it beside Bardo.") from None
    if url.get_backend_name() != "sqlite":
        return engine
    _make_private_file(Path(str(url.database)))

    @event.listens_for(engine.sync_engine, "connect")
    def prepare(connection: Any, _record: Any) -> None:
        # The driver's own transactions leave DDL out, so `begin` below opens ours.
        connection.isolation_level = None
        cursor = connection.cursor()
        cursor.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        cursor.execute(f"PRAGMA foreign_keys = {int(foreign_keys)}")
        cursor.close()

    @event.listens_for(engine.sync_engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer locks at once: one that read first would fail, without waiting, if another wrote between.
        if statement := connection.get_execution_options().get("sqlite_begin", "BEGIN"):
            connection.exec_driver_sql(statement)

    return engine


def for_writing(engine: AsyncEngine) -> AsyncEngine:
    return engine.execution_options(sqlite_begin="BEGIN IMMEDIATE")


def _make_private_file(path: Path) -> None:
    """SQLite gives its journal files the mode of the database."""
    make_private_folder(path.parent)
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        pass
    except OSError as error:
        raise StoreError(f"Cannot create {path}: {error.strerror}. Mend the folder's permissions.") from None
