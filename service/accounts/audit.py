"""The audit log. A row commits with the change that it describes, and is never removed."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass

from sqlalchemy import Select, or_, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import Session

from service.accounts.caller import Caller
from service.accounts.directory import RegisteredGolem
from service.store.database import Database
from service.store.maintenance import CONSOLE
from service.store.tables.server import AuditRow

MAX_AUDIT_ROWS = 10_000
PAGE_ROWS = 500


def record(
    session: AsyncSession | Session,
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


def record_on(
    session: AsyncSession, actor: Caller, action: str, golem: RegisteredGolem, detail: str = ""
) -> AuditRow:
    """Record what was done to a Golem, where its owner will find it."""
    return record(session, actor, action, golem.full_name, detail, user_id=golem.owner_id, golem_id=golem.key)


@dataclass(frozen=True, kw_only=True)
class AuditFilter:
    user_id: int | None = None  # only what they did, and what was done to their account and Golems
    golem_id: int | None = None
    actor: str | None = None
    subject: str | None = None
    action: str | None = None  # or the group before its dot
    since: float | None = None
    until: float | None = None
    before: int | None = None


async def recent(database: Database, search: AuditFilter, limit: int) -> list[AuditRow]:
    """The latest audit entries that match, oldest first."""
    async with database.read() as session:
        return list(await session.scalars(_query(search).order_by(AuditRow.id.desc()).limit(limit)))[::-1]


async def pages(database: Database, search: AuditFilter) -> AsyncIterator[list[AuditRow]]:
    """Yield all matching entries in pages, oldest first. No transaction waits on a slow reader."""
    query, last = _query(search).order_by(AuditRow.id).limit(PAGE_ROWS), 0
    while True:
        async with database.read() as session:
            page = list(await session.scalars(query.where(AuditRow.id > last)))
        if not page:
            return
        yield page
        last = page[-1].id


def _query(search: AuditFilter) -> Select[AuditRow]:
    query = select(AuditRow)
    if search.user_id is not None:
        query = query.where(or_(AuditRow.actor_id == search.user_id, AuditRow.user_id == search.user_id))
    for column, value in (
        (AuditRow.golem_id, search.golem_id),
        (AuditRow.actor, search.actor),
        (AuditRow.subject, search.subject),
    ):
        if value is not None:
            query = query.where(column == value)
    if search.action is not None:
        in_group = AuditRow.action.startswith(f"{search.action}.", autoescape=True)
        query = query.where(or_(AuditRow.action == search.action, in_group))
    if search.since is not None:
        query = query.where(AuditRow.at >= search.since)
    if search.until is not None:
        query = query.where(AuditRow.at < search.until)
    return query if search.before is None else query.where(AuditRow.id < search.before)
