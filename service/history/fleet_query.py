"""One question to the records of many Golems at once."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace
from sqlalchemy import func, or_, select

from golem.history import Gaps, Log, Trades
from golem.state import Gap, Record
from golem.view import GolemKey
from service.history.reader import conditions
from service.history.rows import oldest_first
from service.history.trades import listing
from service.store.bulk import CHUNK_ROWS
from service.store.database import Database
from service.store.tables.history import RecordRow

R = TypeVar("R", bound=Record)


class FleetQuery:
    """Reads one log of many Golems. It ignores the paging and the order of a `Log`."""

    def __init__(self, database: Database, keys: Sequence[GolemKey]) -> None:
        self._database, self._keys = database, keys

    async def newest(self, log: Log[R], limit: int) -> tuple[list[tuple[GolemKey, R]], int]:
        """Return the newest records, and how many there are in all."""
        if isinstance(log, Trades):
            trades, count = await listing.newest(self._database, self._keys, replace(log, limit=limit))
            return cast(list[tuple[GolemKey, R]], trades), count
        wanted = conditions(self._keys, log)
        query = select(RecordRow.golem_id, RecordRow.body).where(*wanted)
        query = query.order_by(RecordRow.at.desc(), RecordRow.serial.desc()).limit(limit)
        async with self._database.read() as session:
            rows = (await session.execute(query)).all()
            total = (
                len(rows) if len(rows) < limit else await session.scalar(select(func.count()).where(*wanted))
            )
        return _decoded(rows, log), total or 0

    async def gaps(self, since: float, until: float) -> list[tuple[GolemKey, Gap]]:
        """Return the gaps that touch the period, however long before it they began."""
        lasted = or_(RecordRow.amount.is_(None), RecordRow.amount >= since)
        log = Gaps(until=until)
        query = select(RecordRow.golem_id, RecordRow.body).where(*conditions(self._keys, log), lasted)
        pages = (
            _decoded(rows, log) async for rows in oldest_first(self._database, query, RecordRow, CHUNK_ROWS)
        )
        return [(key, gap) async for page in pages for key, gap in page if (gap.until or math.inf) >= since]


def _decoded(rows: Sequence[Any], log: Log[R]) -> list[tuple[GolemKey, Any]]:
    decode = msgspec.json.Decoder(log.record).decode
    return [(GolemKey(row.golem_id), decode(row.body)) for row in rows]
