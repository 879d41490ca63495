"""One question to the records of many Golems at once."""

import asyncio
import math
from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
from sqlalchemy import ColumnElement, func, or_, select

from golem.history import Events, Gaps, Log
from golem.state import Entry, Gap, Record
from golem.view import GolemKey
from service.history.reader import conditions
from service.history.rows import KEPT_ROWS, oldest_first
from service.store.bulk import CHUNK_ROWS, one_of
from service.store.database import Database
from service.store.tables.history import RecordRow

EVENT_PAGE_ROWS = 2000

R = TypeVar("R", bound=Record)


class EventChoice(NamedTuple):
    since: float | None
    until: float | None
    types: tuple[str, ...]  # whole tags, or their groups; none is all

    def takes(self, entry: Entry) -> bool:
        named = not self.types or entry.type in self.types or entry.type.partition(".")[0] in self.types
        return named and entry.at >= (self.since or -math.inf)


class FleetQuery:
    """Reads one log of many Golems. It ignores the paging and the order of a `Log`."""

    def __init__(self, database: Database, keys: Sequence[GolemKey]) -> None:
        self._database, self._keys = database, keys

    async def gaps(self, since: float, until: float) -> list[tuple[GolemKey, Gap]]:
        """Return the gaps that touch the period, however long before it they began."""
        lasted = or_(RecordRow.amount.is_(None), RecordRow.amount >= since)
        log = Gaps(until=until)
        query = select(RecordRow.golem_id, RecordRow.body).where(*conditions(self._keys, log), lasted)
        pages = (
            _decoded(rows, log) async for rows in oldest_first(self._database, query, RecordRow, CHUNK_ROWS)
        )
        return [(key, gap) async for page in pages for key, gap in page if (gap.until or math.inf) >= since]

    async def events(
        self, choice: EventChoice, last: int | None
    ) -> AsyncIterator[list[tuple[GolemKey, Entry]]]:
        """Yield the chosen events a page at a time, oldest first. The `last` so many come as one page."""
        query = select(RecordRow.golem_id, RecordRow.body)
        if last is None:
            query = query.where(*_chosen(self._keys, choice))
            async for rows in oldest_first(self._database, query, RecordRow, EVENT_PAGE_ROWS):
                yield _decoded(rows, Events())
            return
        place = (RecordRow.at, RecordRow.serial)
        latest: list[Any] = []
        query = query.add_columns(*place).order_by(*(one.desc() for one in place)).limit(last)
        async with self._database.read() as session:
            # One Golem's are in the order of its index. All at once would have to be sorted.
            for key in self._keys:
                own = await session.execute(query.where(*_chosen([key], choice)))
                latest = sorted([*latest, *own], key=lambda row: (row.at, row.serial))[-last:]
        if latest:
            yield await asyncio.to_thread(_decoded, latest, Events())

    async def count_events(self, choice: EventChoice) -> int:
        async with self._database.read() as session:
            return await session.scalar(select(func.count()).where(*_chosen(self._keys, choice))) or 0

    async def thinned_events(self) -> dict[GolemKey, float]:
        """The time of the oldest event that is left, for each Golem whose log is full."""
        query = select(RecordRow.golem_id, func.min(RecordRow.at)).where(*conditions(self._keys, Events()))
        full = query.group_by(RecordRow.golem_id).having(func.count() >= KEPT_ROWS[Events.name])
        async with self._database.read() as session:
            return {GolemKey(key): at for key, at in await session.execute(full)}


def _chosen(keys: Sequence[GolemKey], choice: EventChoice) -> list[ColumnElement[bool]]:
    wanted = conditions(keys, Events(since=choice.since, until=choice.until))
    if choice.types:
        wanted.append(or_(one_of(RecordRow.label, choice.types), one_of(RecordRow.category, choice.types)))
    return wanted


def _decoded(rows: Sequence[Any], log: Log[R]) -> list[tuple[GolemKey, Any]]:
    decode = msgspec.json.Decoder(log.record).decode
    return [(GolemKey(row.golem_id), decode(row.body)) for row in rows]
