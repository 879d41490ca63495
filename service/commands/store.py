"""Commands in the store: opened with their audit row, then settled, and read back as receipts."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from sqlalchemy import func, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from golem.extension.fate import SpawnSuccessor
from golem.orders import CancelPermit, Halt, NameSuccessor, Order, Resume, Steer
from golem.receipts import TAKEN, Outcome, Receipt, join_notes
from golem.text import inert
from service.accounts import audit
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.directory import RegisteredGolem
from service.base.errors import BardoError
from service.commands.requests import is_urgent
from service.commands.verdicts import CommandVerdict
from service.store.changes import publish
from service.store.engines import BUSY_SECONDS
from service.store.tables.commands import CommandRow
from service.store.tables.server import AuditRow

COMMANDS = "commands"  # the topic in the table of changes; its subject is the Golem
MAX_STORED_CHARS = 8000
UNSTORED = "the store has not taken this receipt"


@dataclass(frozen=True, kw_only=True)
class NewCommand:
    """An order on its way into the store."""

    caller: Caller
    golem: RegisteredGolem
    order: Order
    wire_id: str
    at: float
    send_seconds: float  # seconds after which a sender that has not settled it must have crashed
    request_id: str | None = None
    refusal: str | None = None
    entitled: bool = True
    limited: bool = True  # counts against the sender's rate

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.order.kind.encode() + msgspec.json.encode(self.order)).hexdigest()


async def open_command(
    core: Core, command: NewCommand, lock_seconds: float = BUSY_SECONDS
) -> tuple[CommandRow, bool]:
    """The command's row, and whether it is new. Raises, with nothing stored, past the rate limit."""
    async with core.database.write(lock_seconds=lock_seconds) as session:
        if earlier := await find_repeat(session, command):
            return earlier, False
        if command.limited:
            await _check_rate(session, command.caller, core.settings.max_commands_per_minute)
        row = new_row(command)
        await add_commands(session, [(command, row)])
        await publish(session, COMMANDS, command.golem.key)
    return row, True


async def add_commands(session: AsyncSession, new: Sequence[tuple[NewCommand, CommandRow]]) -> None:
    """Adds each row, with an audit row of the time at which it was sent."""
    logs = []
    for command, row in new:
        golem = command.golem
        logged = audit.record(
            session, command.caller, row.kind, golem.full_name, user_id=golem.owner_id, golem_id=golem.key
        )
        logged.at = command.at
        logs.append((logged, row))
    await session.flush()
    for logged, row in logs:
        row.audit_id = logged.id
        session.add(row)
    await session.flush()
    for logged, row in logs:
        logged.detail, logged.outcome = _audited(row)


async def find_sent(session: AsyncSession, key: int, wire_id: str) -> CommandRow | None:
    row = await session.scalar(select(CommandRow).filter_by(wire_id=wire_id))
    return row if row and row.golem_id == key else None


async def find_repeat(session: AsyncSession, command: NewCommand) -> CommandRow | None:
    if command.request_id is None:
        return None
    earlier = await session.scalar(
        select(CommandRow).where(
            CommandRow.golem_id == command.golem.key,
            CommandRow.user_id == command.caller.user_id,
            CommandRow.request_id == command.request_id,
        )
    )
    if earlier and earlier.digest != command.digest:
        raise BardoError(f"that request id was used for another command, r-{earlier.id}; choose a new one")
    return earlier


async def settle(core: Core, opened: CommandRow, verdict: CommandVerdict) -> CommandRow:
    async with core.changes.writing(COMMANDS, opened.golem_id) as session:
        row = await session.get(CommandRow, opened.id, with_for_update=True) or opened
        take_verdict(row, verdict)
        await mirror_in_audit(session, row)
    return row


def take_verdict(row: CommandRow, verdict: CommandVerdict) -> None:
    """Notes the Golem's answer. Evidence that came before it stands."""
    if row.outcome == Outcome.UNKNOWN:
        row.outcome, row.reason = verdict
        row.awaited = row.awaited and verdict.outcome in (*TAKEN, Outcome.UNKNOWN)
    elif row.outcome in TAKEN and verdict.outcome in TAKEN:
        row.reason = verdict.reason
    row.sending_until = None


async def restate(core: Core, settled: CommandRow, reason: str) -> None:
    async with core.changes.writing(COMMANDS, settled.golem_id) as session:
        if row := await session.get(CommandRow, settled.id, with_for_update=True):
            row.reason = reason
            await mirror_in_audit(session, row)


def _audited(row: CommandRow) -> tuple[str, str]:
    """The command's detail and outcome, as the audit log has them."""
    notes = join_notes(row.reason, row.evidence)
    detail = f"r-{row.id}: {row.text}" + (f" ({notes})" if notes else "")
    return detail, "confirmed" if row.confirmed else "lapsed" if row.lapsed else row.outcome


async def mirror_in_audit(session: AsyncSession, row: CommandRow) -> None:
    detail, outcome = _audited(row)
    await session.execute(
        update(AuditRow).where(AuditRow.id == row.audit_id).values(detail=detail, outcome=outcome)
    )


def receipt_of(row: CommandRow, golem: str) -> Receipt:
    reason = "it is on its way" if row.is_sending(time.time()) else row.reason
    return Receipt(
        id=f"r-{row.id}" if row.id else "",
        golem=golem,
        kind=row.kind,
        outcome=Outcome(row.outcome),
        reason=reason if row.id else "; ".join(filter(None, (reason, UNSTORED))),
        confirmed=row.confirmed,
        evidence=row.evidence,
        lapsed=row.lapsed,
        wire_id=row.wire_id,
    )


def new_row(command: NewCommand) -> CommandRow:
    order, sent = command.order, command.refusal is None
    has_effect_to_show = not isinstance(order, Steer | NameSuccessor | SpawnSuccessor)
    return CommandRow(
        golem_id=command.golem.key,
        user_id=command.caller.user_id,
        author=command.caller.name,
        request_id=command.request_id,
        digest=command.digest,
        wire_id=command.wire_id,
        at=command.at,
        kind=order.kind,
        text=inert(order.summary(), MAX_STORED_CHARS, lines=True),
        note=inert(order.note) if isinstance(order, Halt | Resume) else "",
        permit_id=inert(order.permit_id) if isinstance(order, CancelPermit) else None,
        urgent=is_urgent(order),
        shown=command.entitled,
        sending_until=time.time() + command.send_seconds if sent else None,
        outcome=Outcome.UNKNOWN if sent else Outcome.REFUSED,
        reason="Bardo stopped while it was being sent, so it may have arrived" if sent else command.refusal,
        confirmed=False if has_effect_to_show else None,
        awaited=sent and has_effect_to_show,
        applied=False,
        lapsed=False,
    )


async def _check_rate(session: AsyncSession, caller: Caller, limit: int) -> None:
    recent = select(func.count()).where(
        CommandRow.user_id == caller.user_id,
        CommandRow.at > time.time() - 60,
        (CommandRow.kind != Halt.kind) | ~CommandRow.shown,
    )
    if (await session.scalar(recent) or 0) >= limit:
        raise BardoError(
            f"that is more than {limit} commands in a minute; wait, or raise max_commands_per_minute"
        )
