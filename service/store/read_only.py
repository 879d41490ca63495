"""Reads a SQLite database whose disk is full or read-only.

Even a reader of a database in WAL mode makes an index file beside it, and fails if it cannot.
"""

import tempfile
from pathlib import Path
from typing import Any, Final

from sqlalchemy import URL, Connection, NullPool, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from service.base.errors import StoreError
from service.store.engines import sqlite_file
from service.store.migrate import is_current

ROOM_BYTES: Final = 256 * 1024  # for the index and a few transactions


async def open_read_only(url: URL) -> AsyncEngine | None:
    """Open a file of this release's format on a disk that takes no writes. Otherwise return None."""
    if (file := sqlite_file(url)) is None or not file.exists() or _has_room(url):
        return None
    # No connection is kept: while one is open, the process's others could not write either.
    engine = create_async_engine(url, hide_parameters=True, poolclass=NullPool, isolation_level="AUTOCOMMIT")

    @event.listens_for(engine.sync_engine, "do_connect")
    def without_an_index(_dialect: Any, _record: Any, arguments: list[Any], options: dict[str, Any]) -> None:
        # The first keeps the index in memory. The second, for a folder that takes no file, ignores the log.
        manner = "mode=ro&readonly_shm=1" if Path(f"{file.resolve()}-wal").exists() else "immutable=1"
        arguments[0], options["uri"] = f"{file.absolute().as_uri()}?{manner}", True

    @event.listens_for(engine.sync_engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    try:
        async with engine.connect() as connection:
            return engine if await connection.run_sync(is_current) else None
    except (DBAPIError, StoreError):
        return None


def require_room(url: URL) -> None:
    """Raise `OSError` unless the database's folder takes a file."""
    with tempfile.TemporaryFile(dir=Path(str(url.database)).parent) as trial:
        trial.write(bytes(ROOM_BYTES))


def _has_room(url: URL) -> bool:
    try:
        require_room(url)
    except OSError:
        return False
    return True
