"""Copies the list of trades that a Golem serves into the ledger. None of it is news, so nobody is paged."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Final

import structlog
from msgspec.structs import replace

from golem.decoding import DecodeRun
from golem.extension.agent import Fills
from golem.extension.base import PAGE_ITEMS, Discovery, Page, Paged
from golem.extension.soma import Trades
from golem.ledger.reports import listed_trade
from golem.left_out import describe
from golem.state import Trade
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.history.trades.rows import ListCopy
from service.history.trades.writing import ListedPage, read_list_copy
from service.pool.answers import Sources
from service.pool.fetch import fetch
from service.pool.live_golem import LiveGolem
from service.pool.query_cache import QueryCache, reads_trades
from service.store.database import Database

MAX_LISTED_TRADES: Final = 2_000_000  # in one walk
HEAD_ITEMS: Final = 10  # asked for first, since usually little is new
SHOWN_SECONDS: Final = 2.0  # between looks, while a screen shows its trades
AFTER_TRADE_SECONDS: Final = 20.0  # and while one shows anything else of it
LONGEST_SECONDS: Final = 300.0  # the wait grows fourfold up to this while nothing is new
BEING_READ: Final = "its past is still being read"
_UNREADABLE: Final = "part of its list was not read"

log = structlog.get_logger()


class TradeBackfill:
    """Reads a Golem's list of trades from its head, until it meets the item that headed it the last time."""

    def __init__(
        self,
        live: LiveGolem,
        query_cache: QueryCache,
        sources: Sources,
        database: Database,
        tasks: Tasks,
        fence: Callable[[], int | None],
    ) -> None:
        self._live, self._query_cache, self._sources = live, query_cache, sources
        self._database, self._tasks, self._fence = database, tasks, fence
        self._copy: ListCopy | None = None
        self._task: asyncio.Task[None] | None = None
        self._read_at, self._wait = -math.inf, SHOWN_SECONDS
        self.is_behind = True  # it has traded, or been away, since its list was read

    def outdate(self, *, at_once: bool = False) -> None:
        self.is_behind = True
        self._wait = 0.0 if at_once else min(self._wait, AFTER_TRADE_SECONDS)

    def read_if_due(self) -> None:
        wait, watched = self._wait, self._live.is_watched
        if watched:
            wait = min(
                wait, SHOWN_SECONDS if self._query_cache.is_in_use(reads_trades) else AFTER_TRADE_SECONDS
            )
        if time.monotonic() - self._read_at >= wait:
            self._start(queued=not watched)

    async def catch_up(self) -> None:
        """Returns once a walk that began after this call has ended."""
        if self._task:
            await asyncio.wait([self._task])
        if task := self._start(queued=False):
            await asyncio.wait([task])

    def _start(self, *, queued: bool) -> asyncio.Task[None] | None:
        idle = self._task is None or self._task.done()
        if idle and self._live.connected and self._fence() is not None:
            self._task = self._tasks.start(self._read(queued))
        return self._task

    async def _read(self, queued: bool) -> None:
        self.is_behind = False
        self._wait = min(max(4 * self._wait, AFTER_TRADE_SECONDS), LONGEST_SECONDS)
        try:
            offer = (await self._query_cache.wait(Discovery())).value
            kind = next((kind for kind in (Fills, Trades) if offer and offer.serves(kind)), None)
            if kind is not None:
                await self._walk(kind, queued)
        except StoreError as error:
            log.warning("listed trades were not stored", golem=self._live.golem.full_name, reason=str(error))
        finally:
            self._read_at = time.monotonic()

    async def _walk(self, kind: type[Fills] | type[Trades], queued: bool) -> None:
        began, life = time.time(), self._live.state.identity.golem_id or ""
        known = await self._known(life)
        wanted = kind(limit=PAGE_ITEMS if known.newest is None else HEAD_ITEMS)
        head: str | None = None
        cursors: set[str] = set()
        oldest, count = began, 0
        problem = known.problem if known.unread else ""
        while True:
            async with self._sources.copy_slots if queued else nullcontext():
                page, lost = await self._page(wanted)
            if (self._live.state.identity.golem_id or "") != life:
                return
            if page is None:
                why = problem or f"its list could not be read: {lost}"
                await self._store([], replace(known, problem=why, unread=bool(problem)))
                return
            trades = self._trades(page, life)
            ids = [trade.id for trade in trades]
            head = next(iter(ids), "") if head is None else head
            met = known.newest in ids or (known.newest == "" and page.cursor is None)
            oldest, count = min([oldest, *(trade.at for trade in trades)]), count + len(trades)
            problem = problem or (lost and f"{_UNREADABLE}: {lost}")
            endless = (
                page.cursor in cursors or count >= MAX_LISTED_TRADES or len(cursors) >= MAX_LISTED_TRADES
            )
            if endless and not met:
                problem = f"{_UNREADABLE}: it had not ended after {count:,} trades"
            if met or endless or page.cursor is None:
                since = known.whole_since if met else oldest
                copy = ListCopy(life, head, since, began, problem, unread=bool(problem))
                gap_ended = any((gap.until or 0) > known.whole_until for gap in self._live.state.gaps)
                if gap_ended or replace(copy, whole_until=known.whole_until) != known:
                    await self._store(trades, copy, can_wait=queued)
                return
            await self._store(trades, replace(known, problem=problem or BEING_READ, unread=bool(problem)))
            cursors.add(page.cursor)
            wanted = kind(limit=PAGE_ITEMS, cursor=page.cursor)

    async def _known(self, life: str) -> ListCopy:
        if self._copy is None:
            async with self._database.read() as session:
                self._copy = await read_list_copy(session, self._live.golem.key)
            if self._copy.unread:  # the Golem, or Bardo, may have been mended
                self._copy = ListCopy()
        return self._copy if self._copy.life == life else ListCopy(life)

    async def _page(self, wanted: Paged[Any]) -> tuple[Page[Any] | None, str]:
        """Fetch a page. Return it with what was lost of it, or None and the reason."""
        # A fill keeps the time that its venue gave it.
        offset = 0.0 if isinstance(wanted, Fills) else self._live.state.stream.clock_offset or 0.0
        reading = DecodeRun(clock_offset=offset)
        answer = await fetch(self._sources.rest, self._live.endpoint, wanted, reading)
        if answer.value is None:
            return None, answer.error or "it does not serve the route that it offers"
        return answer.value, describe(reading.left_out)

    def _trades(self, page: Page[Any], life: str) -> list[Trade]:
        worth = self._live.state.performance.worth
        return [listed_trade(item, life, worth.unit if worth else "") for item in page.items]

    async def _store(self, trades: list[Trade], copy: ListCopy, *, can_wait: bool = False) -> None:
        if trades or copy != self._copy:
            page = ListedPage(self._fence(), trades[::-1], copy)
            await self._sources.list_writer.write(self._live.golem.key, page, can_wait=can_wait)
            self._copy = copy
            self._query_cache.outdate(reads_trades)
