"""Stores pages of the Golems' own lists of trades. Short ones that nobody waits for share a transaction."""

import asyncio
from typing import Final

from golem.view import GolemKey
from service.history.trades.writing import ListedPage, write_listed
from service.store.database import Database

SHARED_PAGES: Final = 12  # in one transaction
SHORT_PAGE_TRADES: Final = 10
GATHER_SECONDS: Final = 0.2


class ListWriter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._gathered: dict[GolemKey, ListedPage] = {}
        self._stored: asyncio.Future[bool] | None = None  # whether those were

    async def write(self, key: GolemKey, page: ListedPage, *, can_wait: bool) -> None:
        if not (can_wait and len(page.trades) <= SHORT_PAGE_TRADES and await self._share(key, page)):
            await write_listed(self._database, {key: page})

    async def _share(self, key: GolemKey, page: ListedPage) -> bool:
        """Store a page with others, and return whether it was. The first to come writes for all."""
        if self._stored and not self._stored.done() and len(self._gathered) < SHARED_PAGES:
            self._gathered[key] = page
            return await asyncio.shield(self._stored)
        pages = self._gathered = {key: page}
        stored = self._stored = asyncio.get_running_loop().create_future()
        try:
            await asyncio.sleep(GATHER_SECONDS)
            if self._stored is stored:
                self._stored = None
            await write_listed(self._database, pages)
            stored.set_result(True)
        finally:
            if not stored.done():
                stored.set_result(False)  # the others then try alone
        return True
