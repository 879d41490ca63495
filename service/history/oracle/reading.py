"""Answers to the Oracle's questions. None reads more than a few hundred sums, however long the record."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from golem.oracle.grades import Level
from golem.oracle.ledger import PredictionLedger, PredictionRecord
from golem.oracle.queries import MAX_RESOLUTIONS, Complexity, OracleCheck, OracleQuery, Pulses, Resolutions
from golem.oracle.report import Report, periods_wanted, report
from golem.view import GolemKey
from service.history.oracle.levels import raise_everyone, stored_level
from service.history.oracle.recording import FORECAST_COLUMNS, decode_tally, stored_ledger
from service.store.database import Database
from service.store.tables.oracle import PredictionRow, PredictionSumRow

PULSE_ROWS = 600


class OracleReader:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def answer(self, key: GolemKey, query: OracleQuery[Any]) -> Any:
        match query:
            case OracleCheck():
                return await self.check(key)
            case Resolutions():
                return await self.resolutions(key, query)
            case Pulses():
                return await self.pulses(key)
            case Complexity():
                return await self.level(key, query.user)

    async def check(self, key: GolemKey) -> Report:
        row = PredictionSumRow
        query = select(row.step, row.start, row.category, row.body).where(row.golem_id == key)
        rows: list[Any] = []
        async with self._database.read() as session:
            ledger = await stored_ledger(session, key)
            for step, since in periods_wanted(ledger).items() if ledger.books else ():
                rows += await session.execute(query.where(row.step == step, row.start >= int(since)))
        return await asyncio.to_thread(_report, ledger, rows)

    async def resolutions(self, key: GolemKey, wanted: Resolutions) -> tuple[PredictionRecord, ...]:
        row = PredictionRow
        judged = row.hit.is_(False) if wanted.misses_only else row.hit.is_not(None)
        query = select(*FORECAST_COLUMNS).where(row.golem_id == key, judged).order_by(row.at.desc())
        if wanted.category is not None:
            query = query.where(row.category == wanted.category)
        async with self._database.read() as session:
            rows = await session.execute(query.limit(min(max(wanted.limit, 0), MAX_RESOLUTIONS)))
            return tuple(PredictionRecord(*found) for found in rows)

    async def pulses(self, key: GolemKey) -> dict[int, int]:
        row = PredictionRow
        query = select(row.tick, row.pulse).where(row.golem_id == key, row.hit.is_not(None))
        sums: dict[int, int] = {}
        async with self._database.read() as session:
            for tick, pulse in await session.execute(query.order_by(row.at.desc()).limit(PULSE_ROWS)):
                if tick is not None:
                    sums[tick] = sums.get(tick, 0) + (pulse or 0)
        return {tick: (total > 0) - (total < 0) for tick, total in sums.items()}

    async def level(self, key: GolemKey, user: str) -> Level:
        """Return a user's level. One who was granted the Golem after it got there is raised now."""
        async with self._database.read() as session:
            stored = await stored_level(session, key, user)
            earned = stored if stored is Level.EXPERT else (await stored_ledger(session, key)).level
        if earned > stored:
            async with self._database.write() as session:
                await raise_everyone(session, {key: earned}, time.time())
        return max(stored, earned)


def _report(ledger: PredictionLedger, rows: Sequence[tuple[int, int, str, str]]) -> Report:
    return report(ledger, {(step, start, name): decode_tally(body) for step, start, name, body in rows})
