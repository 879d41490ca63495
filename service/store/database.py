"""Short transactions on a migrated database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL
from sqlalchemy.ext.asyncio import AsyncSession

from service.store.engines import create_engine, describe, for_writing, parse_url
from service.store.faults import explained
from service.store.health import StoreHealth
from service.store.migrate import Precaution, migrate
from service.store.mooring import Mooring
from service.store.queue import Rank, WriterQueue


class Database:
    def __init__(self, url: URL, queue: WriterQueue | None = None) -> None:
        self.engine = create_engine(url)
        self.mooring = Mooring(self.engine)
        self._writer = for_writing(self.engine)
        # Our own writers queue here, rather than poll SQLite's lock.
        self.queue = queue or WriterQueue()
        self.health = StoreHealth()

    @classmethod
    async def open(cls, url: str, home: Path = Path(), before_upgrade: Precaution | None = None) -> Self:
        parsed = parse_url(url, home)
        with explained(f"Cannot open the database {describe(parsed)}"):
            await migrate(parsed, before_upgrade)
        return cls(parsed)

    async def close(self) -> None:
        await self.engine.dispose()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[AsyncSession]:
        with explained("Cannot read the database"):
            async with AsyncSession(self.engine, expire_on_commit=False) as session:
                yield session

    @asynccontextmanager
    async def write(self, rank: Rank = Rank.USUAL) -> AsyncIterator[AsyncSession]:
        """Commits on leaving. Never nest it, and never wait for the network inside it."""
        async with self.queue.turn(rank):
            with self.health.observing(), explained("Cannot write to the database"):
                async with (
                    # A session's own would go back to the pool inside the commit, unguarded against a cancel.
                    self._writer.connect() as connection,
                    AsyncSession(connection, expire_on_commit=False) as session,
                ):
                    await session.connection()  # waits for the lock
                    with self.queue.holding_the_lock():
                        yield session
                        await session.commit()
