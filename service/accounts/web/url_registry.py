"""Where the web door can be reached, as any process can learn it."""

import secrets
import time
from typing import Final

from sqlalchemy import delete, select

from service.accounts.core import Core
from service.base.errors import BardoError
from service.store.tables.web import WebDoorRow

STALE_SECONDS: Final = 90.0


class WebUrlRegistry:
    def __init__(self, core: Core, url: str) -> None:
        self._core, self._url, self._process = core, url, secrets.token_hex(8)

    async def register(self) -> None:
        async with self._core.database.write() as session:
            await session.merge(WebDoorRow(process=self._process, url=self._url, seen_at=time.time()))

    async def unregister(self) -> None:
        gone = (WebDoorRow.process == self._process) | (WebDoorRow.seen_at < time.time() - STALE_SECONDS)
        async with self._core.database.write() as session:
            await session.execute(delete(WebDoorRow).where(gone))


async def find_web_url(core: Core) -> str:
    query = select(WebDoorRow.url).where(WebDoorRow.seen_at > time.time() - STALE_SECONDS)
    async with core.database.read() as session:
        if url := await session.scalar(query.order_by(WebDoorRow.seen_at.desc())):
            return url
    raise BardoError("The web door is off. An admin turns it on with: bardo serve --web HOST:PORT")
