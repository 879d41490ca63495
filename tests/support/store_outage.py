"""Makes SQLite's driver fail as it does when the database is locked, full or gone."""

import asyncio
import sqlite3
import time
from contextlib import contextmanager
from unittest.mock import patch

from service.store.aiosqlite_hooks import Connection

FAULTS = {
    "locked": (sqlite3.SQLITE_BUSY, "database is locked"),
    "full": (sqlite3.SQLITE_FULL, "database or disk is full"),
    "gone": (sqlite3.SQLITE_CANTOPEN, "unable to open database file"),
}


class Outage:
    def __init__(self):
        self.fault = None  # one of `FAULTS`
        self._patience = {}  # each connection's busy timeout, in seconds
        self._writing = set()

    async def check(self, connection, name, statement):
        if statement.startswith("PRAGMA busy_timeout ="):
            self._patience[connection] = float(statement.rpartition("=")[2]) / 1000
        if statement == "BEGIN IMMEDIATE":
            # A real lock would hold the driver's thread, which no virtual clock can hurry.
            until = time.monotonic() + self._patience.get(connection, 0)
            while self.fault == "locked" and time.monotonic() < until:
                await asyncio.sleep(0.25)
            self._fail_if("locked")
            self._writing.add(connection)
        elif statement.startswith("BEGIN"):
            self._writing.discard(connection)
        if statement.startswith("BEGIN") or name == "commit":
            self._fail_if("gone")
        if name == "commit" and connection in self._writing:
            self._fail_if("full")

    def _fail_if(self, fault):
        if self.fault == fault:
            code, message = FAULTS[fault]
            error = sqlite3.OperationalError(message)
            error.sqlite_errorcode = code
            raise error


@contextmanager
def outages():
    outage, execute = Outage(), Connection._execute

    async def failing(connection, function, *args, **options):
        statement = args[0] if args and isinstance(args[0], str) else ""
        try:
            await outage.check(connection, getattr(function, "__name__", ""), statement)
        except sqlite3.OperationalError:
            await execute(connection, connection._conn.rollback)  # as SQLite does by itself
            raise
        return await execute(connection, function, *args, **options)

    with patch.object(Connection, "_execute", failing):
        yield outage
