"""Audit rows owed for halts that went out while the store took no writes."""

import asyncio
from contextlib import suppress
from typing import Final

from service.accounts import audit
from service.commands.ledger import Entry
from service.commands.verdicts import Verdict
from service.errors import StoreError
from service.store.database import Database
from service.tasks import Tasks

MAX_OWED: Final = 10_000  # the rest are only in the log
RETRY_SECONDS: Final = 1.0
LATE: Final = "sent while the database took no writes, and recorded later"


class Arrears:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._owed: list[tuple[Entry, Verdict]] = []
        self._tasks = Tasks()

    def owe(self, entry: Entry, verdict: Verdict) -> None:
        if not self._owed:
            self._tasks.start(self._keep_trying())
        if len(self._owed) < MAX_OWED:
            self._owed.append((entry, verdict))

    async def close(self) -> None:
        await self._tasks.stop()
        if self._owed:
            await self._pay()

    async def _keep_trying(self) -> None:
        while self._owed:
            await asyncio.sleep(RETRY_SECONDS)
            await self._pay()

    async def _pay(self) -> None:
        batch = list(self._owed)
        with suppress(StoreError):
            async with self._database.write() as session:
                for entry, verdict in batch:
                    golem = entry.golem
                    row = audit.record(
                        session,
                        entry.caller,
                        entry.order.kind,
                        golem.full_name,
                        "; ".join(filter(None, (verdict.reason, LATE))),
                        user_id=golem.owner_id,
                        golem_id=golem.key,
                        outcome=verdict.outcome,
                    )
                    row.at = entry.at
            del self._owed[: len(batch)]
