"""Who else has a database open. Migrations, restores and a new sealing key must have it to themselves."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, text
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext.asyncio import AsyncConnection

from service.base.errors import BardoError
from service.store.engines import (
    APPLICATION,
    MAINTENANCE_APPLICATION,
    MAINTENANCE_LOCK,
    POOLED,
    describe,
    sqlite_file,
)
from service.store.file_lock import FileLock

LEAVING_SECONDS = 1.0  # for a process that is just closing its connections

# A pooler keeps a session open after its client has left, so only one in use counts. A server uses one
# several times a second.
_OTHERS = text(
    "SELECT DISTINCT coalesce(host(client_addr), '') FROM pg_stat_activity WHERE pid <> pg_backend_pid() "
    "AND datname = current_database() AND (application_name = ANY(:names) OR application_name = ANY(:pooled) "
    "AND (state <> 'idle' OR state_change > clock_timestamp() - interval '1 second')) ORDER BY 1"
)


class InUse(BardoError):
    code = "in_use"


def refuse_if_locked(url: URL) -> None:
    """Raise if a server holds a SQLite file's lock, even if the file was moved or deleted under it."""
    if (file := sqlite_file(url)) and is_locked(file):
        raise _in_use(url, [])


async def require_exclusive_access(connection: AsyncConnection) -> None:
    """Have the database to ourselves until the transaction ends. On SQLite this must begin it."""
    url = connection.engine.url
    if sqlite_file(url):
        if not await _lock_file(connection):
            raise _in_use(url, [])
    elif others := await _addresses_of(connection, APPLICATION, MAINTENANCE_APPLICATION):
        raise _in_use(url, others)


async def require_no_older_server(connection: AsyncConnection) -> None:
    """Raise if an older server runs on the database. Others that wait to migrate it are no obstacle."""
    url = connection.engine.url
    if file := sqlite_file(url):
        others = [""] if is_locked(file) else []
    else:
        others = await _addresses_of(connection, APPLICATION)
    if others:
        raise InUse(
            f"This Bardo must upgrade {describe(url)}, and an older one still runs on it{_from(others)}. "
            "Nothing was changed. Stop the older server, on every host, then try again. Until then, use "
            "the older release's `bardo` command."
        )


def _in_use(url: URL, others: list[str]) -> InUse:
    return InUse(
        f"Another Bardo has {describe(url)} open{_from(others)}, so nothing was changed. Stop the server, "
        "on every host, and any `bardo` command that still runs. Then try again."
    )


def _from(addresses: list[str]) -> str:
    known = [address for address in addresses if address]
    return f" (from {', '.join(known[:10])})" if known else ""


def is_locked(file: Path) -> bool:
    with closing(FileLock(file)) as file_lock:
        return not file_lock.take(alone=True)


async def _lock_file(connection: AsyncConnection) -> bool:
    """Try to lock a SQLite file. In WAL mode any other open connection, even an idle one, prevents it."""
    await connection.exec_driver_sql(f"PRAGMA busy_timeout = {int(LEAVING_SECONDS * 1000)}")
    await connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE")
    try:
        await connection.exec_driver_sql("BEGIN EXCLUSIVE")
    except OperationalError as error:
        if getattr(error.orig, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


async def _addresses_of(connection: AsyncConnection, *applications: str) -> list[str]:
    """Take the maintenance lock, and list who else is connected. Later connections wait at that lock."""
    await connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MAINTENANCE_LOCK})")
    if connection.info["pooled"]:  # we may have been given a server's session: let it take another
        await asyncio.sleep(LEAVING_SECONDS)
    names = {"names": list(applications), "pooled": [name + POOLED for name in applications]}
    for _ in range(10):
        await connection.exec_driver_sql("SELECT pg_stat_clear_snapshot()")
        if not (found := list(await connection.scalars(_OTHERS, names))):
            break
        await asyncio.sleep(LEAVING_SECONDS / 10)
    return found
