"""Feeds followers from the store, where another process hears the Golems. One poll serves them all."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from golem.view import GolemKey
from service.accounts.core import Core
from service.base.errors import BardoError, StoreError
from service.base.tasks import Tasks
from service.history.reader import HistoryReader
from service.history.stored import stored_summaries
from service.pool.follow import MAX_QUEUED_EVENTS, Follower, Followers, LinkState

POLL_SECONDS = 0.5
PAGE_ROWS = MAX_QUEUED_EVENTS // 2  # followers take one page while the next is read


class StoredFeed:
    def __init__(self, core: Core) -> None:
        self.followers = Followers()
        self.links: dict[GolemKey, LinkState] = {}
        self._core, self._reader = core, HistoryReader(core.database)
        self._serial = 0
        self._lock = asyncio.Lock()
        self._tasks = Tasks()
        self._polling: asyncio.Task[None] | None = None
        core.access.on_change(self.followers.stir)

    @asynccontextmanager
    async def follow(self, keys: frozenset[GolemKey]) -> AsyncIterator[Follower]:
        """Follow what is stored from now on."""
        await self._read_events()
        with self.followers.join(keys) as follower:
            await self._read_links()
            if self._polling is None or self._polling.done():
                self._polling = self._tasks.start(self._poll())
            yield follower

    async def stop(self) -> None:
        await self._tasks.stop()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if not self.followers.all:
                return
            try:
                await self._core.changes.catch_up()
                await self._read_events()
                await self._read_links()
            except StoreError as error:
                self._fail(error)
            except Exception:
                self._fail(BardoError("The record of events could not be read. The log has the details."))
                raise

    def _fail(self, error: BardoError) -> None:
        for follower in self.followers.all:
            follower.error = error
            follower.stir()

    async def _read_events(self) -> None:
        async with self._lock:
            last = await self._reader.last_serial()
            while self._serial < last and (keys := list(self.followers.by_golem)):
                rows = await self._reader.events_after(keys, self._serial, PAGE_ROWS)
                for serial, key, item in rows:
                    self._serial = serial
                    self.followers.offer(key, item)
                if len(rows) < PAGE_ROWS:
                    break
            self._serial = max(self._serial, last)

    async def _read_links(self) -> None:
        async with self._lock:
            found = await stored_summaries(self._core.database, list(self.followers.by_golem), time.time())
            before, self.links = self.links, {key: (one.link, one.reason) for key, one in found.items()}
        for key, (status, _) in self.links.items():
            if key not in before or before[key][0] is not status:
                self.followers.stir(key)
