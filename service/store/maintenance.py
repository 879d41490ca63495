"""One long transaction on a database of any format, for a backup, a restore or a change of keys."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from sqlalchemy import URL, Connection, insert
from sqlalchemy.ext.asyncio import AsyncConnection

from service.base.errors import StoreError
from service.store.engines import create_engine, describe, for_writing, sqlite_file
from service.store.exclusive_access import refuse_if_locked, require_exclusive_access
from service.store.faults import explained
from service.store.tables.server import AuditRow

AccessMode = Literal["reading", "writing", "alone"]


@asynccontextmanager
async def maintenance_transaction(
    url: URL, mode: AccessMode, *, create: bool = False
) -> AsyncIterator[AsyncConnection]:
    """Open a transaction that commits on leaving. `alone` refuses while another Bardo is connected."""
    file = sqlite_file(url)
    if file and not create and not file.exists():
        raise StoreError(f"There is no database at {file}. Check --home and the database setting.")
    if mode == "alone":
        refuse_if_locked(url)
    engine = create_engine(url, maintenance=True)
    if file and mode == "alone":
        prepared = engine.execution_options(sqlite_begin=None)
    else:
        prepared = engine if mode == "reading" else for_writing(engine)
    try:
        with explained(f"Cannot use the database {describe(url)}"):
            async with prepared.begin() as connection:
                if mode == "alone":
                    await require_exclusive_access(connection)
                yield connection
    finally:
        await engine.dispose()


CONSOLE = "(server)"  # the actor when nobody logged in: no user can have this name


def record_maintenance(connection: Connection, action: str, subject: str, detail: str) -> None:
    """Audit what the operator did to the server itself, in columns that every format has."""
    row = {"at": time.time(), "actor": CONSOLE, "action": action, "subject": subject, "detail": detail}
    connection.execute(insert(AuditRow).values(row))
