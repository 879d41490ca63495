"""The books for screens, answered from memory, and the closing of each day in the background."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, tzinfo
from typing import Any, Final, TypeVar

from msgspec.structs import replace
from sqlalchemy import select

from app import preferences
from golem.books.calendar import Calendar
from golem.books.queries import Behind, Books, By
from golem.queries import Answer, Query, Status
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.base.cache import CacheEntry, RefreshingCache
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.history.books.holders import holders_of
from service.history.books.pages import Pages
from service.history.books.reading import read_books, read_entries
from service.history.books.reopening import CLOSING_SECONDS
from service.history.stored import stored_summaries
from service.pool.pool import Pool
from service.store.bulk import chunks
from service.store.tables.accounts import GrantRow

LEAST_SECONDS: Final = 3.0  # for which an answer stands
REST_FACTOR: Final = 50  # a costly one stands so many times as long as it took
MOST_SECONDS: Final = 60.0
FORGET_SECONDS: Final = 120.0
MAX_ANSWERS: Final = 512
MAX_READS: Final = 2  # at once, for the whole process
CLOSING_ROUND_SECONDS: Final = 3600.0
GOLEMS_CLOSED_AT_ONCE: Final = 25
FIRST_CLOSING_SECONDS: Final = 60.0  # after a start, when the links want the processor

T = TypeVar("T")
Asked = tuple[int, Books | Behind]  # with the asker's id


class Bookkeeper:
    def __init__(self, core: Core, pool: Pool) -> None:
        self._core, self._pool, self._tasks = core, pool, Tasks()
        self._answers = RefreshingCache[Asked, CacheEntry[Any]](self._answer, self._tasks, MAX_ANSWERS)
        self._slots = asyncio.Semaphore(MAX_READS)

    def start(self) -> None:
        self._tasks.start(self._keep_closing())

    async def stop(self) -> None:
        await self._tasks.stop()

    def read(self, caller: Caller, question: Query[T]) -> Answer[T]:
        """The best answer so far, about only those Golems that the caller may see now."""
        assert isinstance(question, Books | Behind)
        access = self._core.access
        if question.golems is None:
            keys = tuple(listing.key for listing in access.roster(caller))
        else:
            keys = tuple(key for key in question.golems if access.role(caller, key) is not None)
        asked = (caller.user_id, replace(question, golems=keys))
        if asked not in self._answers:
            self._answers.drop_idle(FORGET_SECONDS)
        return self._answers.ask(asked, CacheEntry).answer

    async def _answer(self, asked: Asked, entry: CacheEntry[Any]) -> None:
        (user_id, question), took = asked, 0.0
        try:
            if entry.answer.value is None:
                await self._pool.flush(question.golems)
            async with self._slots:
                began = time.monotonic()
                reading = (
                    read_books(self._core, question, user_id)
                    if isinstance(question, Books)
                    else read_entries(self._core, question)
                )
                entry.answer = Answer(Status.READY, await reading, time.time())
                took = time.monotonic() - began
        except StoreError as error:
            entry.answer = Answer(Status.FAILED, entry.answer.value, entry.answer.at, str(error))
        finally:
            entry.due_at = time.monotonic() + min(max(REST_FACTOR * took, LEAST_SECONDS), MOST_SECONDS)

    async def _keep_closing(self) -> None:
        await asyncio.sleep(FIRST_CLOSING_SECONDS)
        while True:
            with suppress(StoreError):
                await self.close_days()
            await asyncio.sleep(CLOSING_ROUND_SECONDS)

    async def close_days(self) -> None:
        """Close the days of the Golems that this worker keeps, in the zones of all who may see them."""
        core = self._core
        async with core.database.read() as session:
            grants = (await session.execute(select(GrantRow.golem_id, GrantRow.user_id))).all()
        kept = {key: {golem.owner_id} for key, golem in core.access.golems.items() if self._pool.keeps(key)}
        for golem, user in grants:
            kept.get(GolemKey(golem), set()).add(user)
        users = {user for some in kept.values() for user in some}
        zones = {user: preferences.load(await core.notes.load(user), {})[0].timezone for user in users}
        by_zone = defaultdict[tzinfo, list[GolemKey]](list)
        for key, viewers in kept.items():
            for zone in {UTC, *(zones[user] for user in viewers)}:
                by_zone[zone].append(key)
        for zone, keys in by_zone.items():
            for some in chunks(keys, GOLEMS_CLOSED_AT_ONCE):
                await self._close(some, zone)

    async def _close(self, keys: Sequence[GolemKey], zone: tzinfo) -> None:
        database, now = self._core.database, time.time()
        summaries = await stored_summaries(database, keys, now)
        async with database.read() as session:
            holders = await holders_of(session, summaries)
        first = min((holder.began_at or now for holder in holders), default=now)
        pages = Pages(database, holders, Calendar(Books(zone=zone), first, now, now - CLOSING_SECONDS))
        for facet in {by.facet for by in By}:
            began = time.monotonic()
            await pages.closed(facet, daily=False)
            if facet:
                await pages.close_hours(facet)
            await asyncio.sleep(time.monotonic() - began)  # half the time is the viewers'
