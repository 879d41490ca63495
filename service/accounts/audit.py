"""The audit log. A row commits with the change that it describes, and is never removed."""

import time

from sqlalchemy import or_, select
from sqlalchemy.ext.asyncio import AsyncSession

from service.accounts.caller import Caller
from service.store.database import Database
from service.store.tables.server import AuditRow

CONSOLE = "(server)"  # the actor when nobody logged in: no user can have this name
MAX_AUDIT_ROWS = 10_000


def record(
    session: AsyncSession,
    actor: Caller | None,
    action: str,
    subject: str,
    detail: str = "",
    *,
    user_id: int | None = None,
    golem_id: int | None = None,
    outcome: str | None = None,
) -> AuditRow:
    row = AuditRow(
        at=time.time(),
        actor_id=actor.user_id if actor else None,
        actor=actor.name if actor else CONSOLE,
        fingerprint=actor.fingerprint if actor else None,
        address=actor.address if actor else None,
        action=action,
        subject=subject,
        detail=detail,
        user_id=user_id,
        golem_id=golem_id,
        outcome=outcome,
    )
    session.add(row)
    return row


async def recent(
    database: Database,
    *,
    limit: int,
    user_id: int | None,
    golem_id: int | None = None,
    before: int | None = None,
) -> list[AuditRow]:
    """Oldest first. With a user: only what they did, and what was done to their account and Golems."""
    query = select(AuditRow).order_by(AuditRow.id.desc()).limit(limit)
    if user_id is not None:
        query = query.where(or_(AuditRow.actor_id == user_id, AuditRow.user_id == user_id))
    if golem_id is not None:
        query = query.where(AuditRow.golem_id == golem_id)
    if before is not None:
        query = query.where(AuditRow.id < before)
    async with database.read() as session:
        return list(await session.scalars(query))[::-1]
