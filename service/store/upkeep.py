"""One long transaction on a database of any format, for a backup, a restore or a change of keys."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from sqlalchemy import URL, text
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext.asyncio import AsyncConnection

from service.errors import BardoError, StoreError
from service.store.database import explained
from service.store.engines import APPLICATION, create_engine, describe, for_writing, sqlite_file

LEAVING_SECONDS = 1.0  # for a process that is just closing its connections

Manner = Literal["reading", "writing", "alone"]

_OTHERS = text(
    "SELECT count(*) FROM pg_stat_activity "
    "WHERE datname = current_database() AND application_name = :name AND pid <> pg_backend_pid()"
)


class InUse(BardoError):
    code = "in_use"


@asynccontextmanager
async def hold(url: URL, manner: Manner, *, create: bool = False) -> AsyncIterator[AsyncConnection]:
    """Commits on leaving. `alone` writes, and refuses while any other Bardo has the database open."""
    file = sqlite_file(url)
    if file and not create and not file.exists():
        raise StoreError(f"There is no database at {file}. Check --home and the database setting.")
    engine = create_engine(url, upkeep=True)
    if file and manner == "alone":
        prepared = engine.execution_options(sqlite_begin=None)
    else:
        prepared = engine if manner == "reading" else for_writing(engine)
    try:
        with explained(f"Cannot use the database {describe(url)}"):
            async with prepared.begin() as connection:
                if manner == "alone" and not await (_lock_file if file else _others_left)(connection):
                    raise InUse(
                        f"Another Bardo has {describe(url)} open, so nothing was changed. Stop the server, "
                        "on every host, and any `bardo` command that still runs. Then try again."
                    )
                yield connection
    finally:
        await engine.dispose()


async def _lock_file(connection: AsyncConnection) -> bool:
    """In WAL mode every open connection, even an idle one, holds a lock that stands in this one's way."""
    await connection.exec_driver_sql(f"PRAGMA busy_timeout = {int(LEAVING_SECONDS * 1000)}")
    await connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE")
    try:
        await connection.exec_driver_sql("BEGIN EXCLUSIVE")
    except OperationalError as error:
        if getattr(error.orig, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


async def _others_left(connection: AsyncConnection) -> bool:
    for _ in range(10):
        if not await connection.scalar(_OTHERS, {"name": APPLICATION}):
            return True
        await asyncio.sleep(LEAVING_SECONDS / 10)
        await connection.exec_driver_sql("SELECT pg_stat_clear_snapshot()")
    return False
