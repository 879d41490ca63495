"""Keeps each user's flags, sends them through the command layer, and tells what became of each."""

import asyncio
import math
import time
from uuid import uuid4

from sqlalchemy import and_, delete, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.flags import Flag, Flagged
from golem.queries import Answer, Status
from golem.receipts import Outcome, Receipt
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.base.cache import CacheEntry, RefreshingCache
from service.base.errors import BardoError, StoreError
from service.base.tasks import Tasks
from service.commands.service import CommandService
from service.commands.store import COMMANDS, receipt_of
from service.store.tables.commands import CommandRow
from service.store.tables.flags import FlagRow

FLAGS = "flags"
MAX_FLAGS = 1000  # for one user and Golem
MAX_KEPT_ANSWERS = 2048
STILL_HELD = "Yours is undone. The Golem keeps the flag, since someone else holds it too."

_Entry = CacheEntry[tuple[Flagged, ...]]


class Flags:
    def __init__(self, core: Core, commands: CommandService) -> None:
        self._core, self._commands = core, commands
        self._tasks = Tasks()
        self._answers = RefreshingCache(self._load, self._tasks, MAX_KEPT_ANSWERS)
        core.changes.listen(FLAGS, self._reload)
        core.changes.listen(COMMANDS, self._reload_unsettled)

    async def stop(self) -> None:
        await self._tasks.stop()

    def read(self, caller: Caller, key: GolemKey) -> Answer[tuple[Flagged, ...]]:
        return self._answers.ask((caller.user_id, key), CacheEntry).answer

    async def send(self, caller: Caller, key: GolemKey, flag: Flag) -> Receipt:
        """Stores the flag and sends it. A caller who leaves does not cut that short."""
        return await asyncio.shield(self._tasks.start(self._send(caller, key, flag)))

    async def _send(self, caller: Caller, key: GolemKey, flag: Flag) -> Receipt:
        request_id, role = f"flag-{uuid4().hex}", self._core.access.role(caller, key)
        receipt = None
        # Without the role nothing is stored; the command layer then refuses it, and audits that.
        if role is not None and role >= flag.action.role:
            try:
                if not await self._store(caller, key, flag, request_id):
                    receipt = self._unsent(caller, key, flag, Outcome.ACCEPTED, STILL_HELD)
            except BardoError as error:
                return self._unsent(caller, key, flag, Outcome.REFUSED, str(error))
        receipt = receipt or await self._commands.send(caller, key, flag.sent_as, request_id)
        whose = (caller.user_id, key)
        await self._load(whose, self._answers.ask(whose, CacheEntry))
        return receipt

    def _unsent(self, caller: Caller, key: GolemKey, flag: Flag, outcome: Outcome, reason: str) -> Receipt:
        name = self._core.access.name_for(caller, key)
        return Receipt(id="", golem=name, kind=flag.action.kind, outcome=outcome, reason=reason)

    async def _held_by_another(
        self, session: AsyncSession, caller: Caller, key: GolemKey, flag: Flag
    ) -> bool:
        """Whether another user holds this flag. One who may no longer undo it does not count."""
        holders = select(FlagRow.user_id).filter_by(golem_id=key, entry_id=flag.entry_id, flagged=True)
        others = await session.scalars(holders.where(FlagRow.user_id != caller.user_id))
        grants = (self._core.access.grant(user_id, key) for user_id in others)
        return any(grant and grant.role >= flag.action.role for grant in grants)

    async def _store(self, caller: Caller, key: GolemKey, flag: Flag, request_id: str) -> bool:
        """Stores the user's wish, and returns whether to send it: the Golem keeps one flag for everybody."""
        async with self._core.changes.writing(FLAGS, key) as session:
            if not flag.flagged and await self._held_by_another(session, caller, key, flag):
                await session.execute(
                    delete(FlagRow).filter_by(user_id=caller.user_id, golem_id=key, entry_id=flag.entry_id)
                )
                return False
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
        return True

    async def _load(self, whose: tuple[int, GolemKey], entry: _Entry) -> None:
        user_id, key = whose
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
            return  # an entry that has never loaded stays due
        listed = tuple(flag for flag in flags if flag.flagged or not flag.arrived)
        entry.due_at = math.inf
        if listed != entry.answer.value:
            entry.answer = Answer(Status.READY, listed)

    async def _reload(self, changed: int | None) -> None:
        for whose, entry in list(self._answers.items()):
            if changed in (None, whose[1]):
                await self._load(whose, entry)

    async def _reload_unsettled(self, _: int | None) -> None:
        """Reload the flags whose receipt is unknown, since later events may settle it."""
        for whose, entry in list(self._answers.items()):
            flags = entry.answer.value or ()
            if any(not flag.receipt or flag.receipt.outcome is Outcome.UNKNOWN for flag in flags):
                await self._load(whose, entry)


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
