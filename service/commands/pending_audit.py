"""Halts that have gone out and that the store does not hold yet. They count from memory until it does."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Final

import structlog
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.view import GolemKey
from service.accounts.core import Core
from service.base.errors import BardoError, StoreError
from service.base.tasks import Tasks
from service.commands import store
from service.commands.store import COMMANDS, NewCommand
from service.commands.verdicts import CommandVerdict
from service.store.bulk import existing
from service.store.changes import publish_each
from service.store.engines import BUSY_SECONDS
from service.store.tables.accounts import GolemRow
from service.store.tables.commands import CommandRow

MAX_BACKLOG: Final = 10_000  # the rest are only in the log
BATCH: Final = 100  # in one transaction, for which every other writer waits
RETRY_SECONDS: Final = 1.0
LOCK_SECONDS: Final = 2.0  # how long a process that is about to end waits for another's lock
CLOSING_SECONDS: Final = 5.0  # for each batch
LATE: Final = "sent while the database took no writes, and recorded later"

log = structlog.get_logger()


@dataclass
class UnstoredHalt:
    command: NewCommand
    verdict: CommandVerdict | None = None  # None while it is on its way


class PendingAudit:
    def __init__(self, core: Core, on_change: Callable[[GolemKey], None]) -> None:
        self._core, self._on_change = core, on_change
        self._unstored: dict[GolemKey, dict[str, UnstoredHalt]] = {}  # by wire id
        self._backlog: list[
            tuple[NewCommand, CommandVerdict]
        ] = []  # those that their senders have given up on
        self._flushing = asyncio.Lock()
        self._tasks = Tasks()

    @property
    def backlog(self) -> int:
        return len(self._backlog)

    def of(self, key: GolemKey) -> list[UnstoredHalt]:
        return list(self._unstored.get(key, {}).values())

    def note(self, command: NewCommand, verdict: CommandVerdict | None = None) -> None:
        """Holds a halt in memory. Call it as the order leaves, and again with its answer."""
        self._unstored.setdefault(command.golem.key, {})[command.wire_id] = UnstoredHalt(command, verdict)
        self._on_change(command.golem.key)

    def forget(self, command: NewCommand) -> None:
        if self._unstored.get(command.golem.key, {}).pop(command.wire_id, None):
            self._on_change(command.golem.key)

    def store_later(self, command: NewCommand, verdict: CommandVerdict) -> None:
        """Adds a command to the backlog, which is retried until the store takes it."""
        if len(self._backlog) >= MAX_BACKLOG:
            self.forget(command)
            return
        if not self._backlog:
            self._tasks.start(self._keep_trying())
        self._backlog.append((command, verdict))

    async def flush(self) -> None:
        """Stores the whole backlog. Raises `StoreError`."""
        async with self._flushing:
            while self._backlog:
                stored = await self._store_batch(BUSY_SECONDS)
                await self._core.changes.catch_up()
                for command in stored:
                    self.forget(command)

    async def _store_batch(self, lock_seconds: float) -> list[NewCommand]:
        batch = self._backlog[:BATCH]
        async with self._core.database.write(lock_seconds=lock_seconds) as session:
            await _store(session, batch)
            await publish_each(session, COMMANDS, {command.golem.key for command, _ in batch})
        del self._backlog[: len(batch)]
        return [command for command, _ in batch]

    async def close(self) -> None:
        """Stores the backlog for as long as the store takes it, since a halt that is lost is not guarded."""
        await self._tasks.stop()
        with suppress(StoreError, TimeoutError):
            while self._backlog:
                async with asyncio.timeout(CLOSING_SECONDS), self._flushing:
                    for command in await self._store_batch(LOCK_SECONDS):
                        self.forget(command)
        if self._backlog:
            log.error("halts went out, and were never stored", count=len(self._backlog))

    async def _keep_trying(self) -> None:
        while self._backlog:
            await asyncio.sleep(RETRY_SECONDS)
            with suppress(StoreError):
                await self.flush()


async def _store(session: AsyncSession, batch: list[tuple[NewCommand, CommandVerdict]]) -> None:
    sent = select(CommandRow).where(CommandRow.wire_id.in_([command.wire_id for command, _ in batch]))
    opened = {row.wire_id: row for row in await session.scalars(sent)}
    keys = await existing(session, GolemRow.id, {command.golem.key for command, _ in batch})
    new: list[tuple[NewCommand, CommandRow]] = []
    named: set[tuple[int, int, str | None]] = set()
    for command, verdict in batch:
        if row := opened.get(command.wire_id):
            store.take_verdict(row, verdict)
            await store.mirror_in_audit(session, row)
        elif command.golem.key in keys:
            row = store.new_row(command)
            store.take_verdict(row, verdict._replace(reason="; ".join(filter(None, (verdict.reason, LATE)))))
            # A retry that went out again is recorded too, but only one command may bear a request id.
            name = (row.golem_id, row.user_id, row.request_id)
            if name in named or await _is_taken(session, command):
                row.request_id = None
            named.add(name)
            new.append((command, row))
    await store.add_commands(session, new)


async def _is_taken(session: AsyncSession, command: NewCommand) -> bool:
    try:
        return await store.find_repeat(session, command) is not None
    except BardoError:
        return True
