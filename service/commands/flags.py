"""Keeps each user's flags, sends them through the command layer, and tells what became of each."""

import asyncio
import time
from typing import Any
from uuid import uuid4

from sqlalchemy import and_, func, select

from golem.flags import Flag, Flagged
from golem.queries import Answer, Status
from golem.receipts import Outcome, Receipt
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.base.errors import BardoError, StoreError
from service.base.tasks import Tasks
from service.commands.service import CommandService
from service.commands.store import COMMANDS, receipt_of
from service.store.tables.commands import CommandRow
from service.store.tables.flags import FlagRow

FLAGS = "flags"
MAX_FLAGS = 1000  # for one user and Golem
MAX_KEPT_ANSWERS = 2048

_LOADING: Answer[Any] = Answer(Status.LOADING)


class Flags:
    def __init__(self, core: Core, commands: CommandService) -> None:
        self._core, self._commands = core, commands
        self._answers: dict[tuple[int, GolemKey], Answer[tuple[Flagged, ...]]] = {}
        self._tasks = Tasks()
        core.changes.listen(FLAGS, self._reload)
        core.changes.listen(COMMANDS, self._reload_unsettled)

    async def stop(self) -> None:
        await self._tasks.stop()

    def read(self, caller: Caller, key: GolemKey) -> Answer[tuple[Flagged, ...]]:
        if (caller.user_id, key) not in self._answers:
            if len(self._answers) >= MAX_KEPT_ANSWERS:
                del self._answers[next(iter(self._answers))]
            self._answers[caller.user_id, key] = _LOADING
            self._tasks.start(self._load(caller.user_id, key))
        return self._answers[caller.user_id, key]

    async def send(self, caller: Caller, key: GolemKey, flag: Flag) -> Receipt:
        """A sender who leaves does not cut it short."""
        return await asyncio.shield(self._tasks.start(self._send(caller, key, flag)))

    async def _send(self, caller: Caller, key: GolemKey, flag: Flag) -> Receipt:
        request_id, role = f"flag-{uuid4().hex}", self._core.access.role(caller, key)
        # Without the role nothing is stored; the command layer then refuses it, and audits that.
        if role is not None and role >= flag.role:
            try:
                await self._store(caller, key, flag, request_id)
            except BardoError as error:
                name = self._core.access.name_for(caller, key)
                return Receipt(id="", golem=name, kind=flag.kind, outcome=Outcome.REFUSED, reason=str(error))
        receipt = await self._commands.send(caller, key, flag.sent_as, request_id)
        await self._load(caller.user_id, key)
        return receipt

    async def _store(self, caller: Caller, key: GolemKey, flag: Flag, request_id: str) -> None:
        async with self._core.changes.writing(FLAGS, key) as session:
            others = select(func.count()).where(
                FlagRow.user_id == caller.user_id,
                FlagRow.golem_id == key,
                FlagRow.flagged,
                FlagRow.entry_id != flag.entry_id,
            )
            if flag.flagged and (await session.scalar(others) or 0) >= MAX_FLAGS:
                raise BardoError(f"You hold {MAX_FLAGS:,} flags on this Golem. Undo one in :flags first.")
            await session.merge(
                FlagRow(
                    user_id=caller.user_id,
                    golem_id=key,
                    entry_id=flag.entry_id,
                    title=flag.title,
                    at=time.time(),
                    flagged=flag.flagged,
                    request_id=request_id,
                )
            )

    async def _load(self, user_id: int, key: GolemKey) -> None:
        its_command = and_(
            CommandRow.golem_id == key,
            CommandRow.user_id == user_id,
            CommandRow.request_id == FlagRow.request_id,
        )
        query = (
            select(FlagRow, CommandRow)
            .outerjoin(CommandRow, its_command)
            .where(FlagRow.user_id == user_id, FlagRow.golem_id == key)
            .order_by(FlagRow.at.desc())
        )
        try:
            async with self._core.database.read() as session:
                flags = [_flagged(flag, command) for flag, command in await session.execute(query)]
        except StoreError:
            if self._answers.get((user_id, key)) is _LOADING:
                del self._answers[user_id, key]  # so that the next read tries again
            return
        listed = tuple(flag for flag in flags if flag.flagged or not flag.arrived)
        if listed != self._answers.get((user_id, key), _LOADING).value:
            self._answers[user_id, key] = Answer(Status.READY, listed)

    async def _reload(self, changed: int | None) -> None:
        for user_id, key in [pair for pair in self._answers if changed in (None, pair[1])]:
            await self._load(user_id, key)

    async def _reload_unsettled(self, _: int | None) -> None:
        """Later events may settle a receipt that was unknown."""
        for (user_id, key), answer in list(self._answers.items()):
            if any(
                not flag.receipt or flag.receipt.outcome is Outcome.UNKNOWN for flag in answer.value or ()
            ):
                await self._load(user_id, key)


def _flagged(flag: FlagRow, command: CommandRow | None) -> Flagged:
    now = time.time()
    return Flagged(
        entry_id=flag.entry_id,
        title=flag.title,
        at=flag.at,
        flagged=flag.flagged,
        sending=command.is_sending(now) if command else now - flag.at < 1,
        receipt=receipt_of(command, "") if command else None,
    )
