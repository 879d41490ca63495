"""Short transactions on a migrated database."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Final, Self

from sqlalchemy import URL, Executable, Row, text
from sqlalchemy.ext.asyncio import AsyncEngine, AsyncSession

from service.base.errors import StoreError
from service.store.engines import BUSY_SECONDS, create_engine, describe, for_writing, parse_url, sqlite_file
from service.store.faults import StoreFault, explained
from service.store.health import StoreHealth
from service.store.migrate import BeforeMigration, migrate
from service.store.queue import WritePriority, WriterQueue
from service.store.read_only import open_read_only, require_room
from service.store.schema_guard import SchemaGuard
from service.store.write_ahead_log import WriteAheadLog

PROBE_SECONDS: Final = 2.0  # a server that has written nothing for so long tries a write
BUSY_SECONDS_WHEN_LOCKED: Final = 1.0


class Database:
    def __init__(self, url: URL, queue: WriterQueue | None = None) -> None:
        self._url = url
        self.engine = create_engine(url)
        self.schema_guard = SchemaGuard(self.engine)
        self._writer = for_writing(self.engine)
        # Our own writers queue here, rather than poll SQLite's lock.
        self.queue = queue or WriterQueue()
        self.health = StoreHealth()
        self._read_only: AsyncEngine | None = None  # serves the reads until its disk has room
        self._probes = 0
        self._log = WriteAheadLog(file) if (file := sqlite_file(url)) else None

    @classmethod
    async def open(cls, url: str, home: Path = Path(), before_upgrade: BeforeMigration | None = None) -> Self:
        """Migrate it if need be. A database of this release's format opens even if it can only be read."""
        parsed, read_only = parse_url(url, home), None
        try:
            with explained(f"Cannot open the database {describe(parsed)}"):
                await migrate(parsed, before_upgrade)
        except StoreError:
            if (read_only := await open_read_only(parsed)) is None:
                raise
        database = cls(parsed)
        database._read_only = read_only
        if read_only:
            await database.probe()
        return database

    def twin(self, *, shares_queue: bool) -> Self:
        """The same database over connections of its own."""
        twin = type(self)(self._url, self.queue if shares_queue else None)
        twin._read_only = self._read_only
        return twin

    async def close(self) -> None:
        await self.engine.dispose()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[AsyncSession]:
        with explained("Cannot read the database"):
            async with AsyncSession(self._read_only or self.engine, expire_on_commit=False) as session:
                yield session

    async def rows(self, query: Executable, **values: object) -> Sequence[Row[Any]]:
        """Read with one statement. It costs half of what a session does, which matters to a poll."""
        with explained("Cannot read the database"):
            async with (self._read_only or self.engine).connect() as connection:
                await connection.execution_options(sqlite_begin=None)
                return (await connection.execute(query, values)).all()

    @asynccontextmanager
    async def write(
        self, rank: WritePriority = WritePriority.USUAL, lock_seconds: float = BUSY_SECONDS
    ) -> AsyncIterator[AsyncSession]:
        """Open a transaction that commits on leaving. Never nest it, or wait for the network inside it.

        It waits `lock_seconds` for another process's write, and less once a write has waited in vain.
        """
        queued_at = time.monotonic()
        async with self.queue.turn(rank):
            if self.health.fault is StoreFault.LOCKED:
                if self.health.tried_at > queued_at:
                    raise StoreError(
                        f"Cannot write to the database: it {StoreFault.LOCKED}. Try again later."
                    )
                lock_seconds = min(lock_seconds, BUSY_SECONDS_WHEN_LOCKED)
            try:
                with self.health.observing(), explained("Cannot write to the database"):
                    async with self._transaction(lock_seconds) as session:
                        yield session
            except StoreError:
                if self.health.fault is StoreFault.READ_ONLY:
                    await self.engine.dispose()  # a connection may stay read-only when the database is not
                raise
            if self._log:
                await self._log.checkpoint_if_due()

    async def probe(self, lock_seconds: float = BUSY_SECONDS) -> StoreFault | None:
        """Try a write that changes no data, and return the database's fault, if it has one."""
        self._probes += 1
        with suppress(StoreError):
            async with self.write(WritePriority.USUAL, lock_seconds) as session:
                if sqlite_file(self.engine.url):  # SQLite would skip an update that changes nothing
                    await session.execute(text(f"PRAGMA user_version = {self._probes % 2}"))
                else:
                    await session.execute(text("UPDATE alembic_version SET version_num = version_num"))
        return self.health.fault

    async def keep_probing(self) -> None:
        """Keep `health` true while nothing else is being written."""
        while True:
            await asyncio.sleep(PROBE_SECONDS / 2)
            if not self.health.is_writing and time.monotonic() - self.health.tried_at >= PROBE_SECONDS:
                await self.probe()

    @asynccontextmanager
    async def _transaction(self, lock_seconds: float) -> AsyncIterator[AsyncSession]:
        if self._read_only:
            require_room(self.engine.url)
            self._read_only = None
        # A session's own would go back to the pool inside the commit, unguarded against a cancel.
        async with self._writer.connect() as connection:
            await connection.execution_options(lock_seconds=lock_seconds)
            async with AsyncExitStack() as on_failure:
                session = await on_failure.enter_async_context(
                    AsyncSession(connection, expire_on_commit=False)
                )
                await session.connection()  # waits for the lock
                with self.queue.holding_the_lock():
                    yield session
                    await session.commit()
                on_failure.pop_all()
            session.sync_session.close()  # nothing is left to wait for, and the other way takes three turns
