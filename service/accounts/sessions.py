"""Live sessions as any process sees them: listed from the store, and ordered about through it."""

import time

from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from service.accounts import audit
from service.accounts.caller import Caller, User
from service.accounts.core import Core
from service.accounts.user_data import NOTES, NOTICE
from service.store.changes import publish
from service.store.tables.accounts import NoteRow
from service.store.tables.doors import LiveSessionRow, SessionOrderRow

SESSIONS = "sessions"  # the topic of orders, in the table of changes
KICK, TELL = "kick", "tell"
STALE_SECONDS = 30.0  # a process that has not refreshed its rows for this long has died
KEPT_ORDER_SECONDS = 3600.0


async def live_sessions(core: Core) -> list[LiveSessionRow]:
    """The open sessions of every process, oldest first."""
    query = select(LiveSessionRow).where(LiveSessionRow.seen_at > time.time() - STALE_SECONDS)
    async with core.database.read() as session:
        rows = await session.scalars(query.order_by(LiveSessionRow.since))
        return [row for row in rows if row.user_id in core.access.directory.users]


async def kick(core: Core, actor: Caller | None, user: User, session_id: str | None, notice: str) -> None:
    """End one of the user's sessions, or with no id all of them."""
    await _order(core, actor, KICK, notice, user, session_id)


async def broadcast(core: Core, actor: Caller | None, text: str, user: User | None = None) -> None:
    await _order(core, actor, TELL, text, user, None)


async def tell_apps(core: Core, user_id: int, door: str, text: str) -> int:
    """Show a user's own message in their apps at one door. Returns how many are open."""
    visits = [row for row in await live_sessions(core) if (row.user_id, row.door) == (user_id, door)]
    apps = [visit.id for visit in visits if "app" in visit.doing]
    async with core.database.write() as session:
        for session_id in apps:
            await _add_order(session, TELL, text, user_id, session_id)
    return len(apps)


async def tell_user(session: AsyncSession, user_id: int, subject: str, text: str) -> None:
    """Shows news in the user's open apps, or else in the next that they open. One a subject waits."""
    open_apps = select(LiveSessionRow.id).where(
        LiveSessionRow.user_id == user_id,
        LiveSessionRow.doing.contains("app"),
        LiveSessionRow.seen_at > time.time() - STALE_SECONDS,
    )
    apps = list(await session.scalars(open_apps))
    for session_id in apps:
        await _add_order(session, TELL, text, user_id, session_id)
    if not apps:
        await session.merge(NoteRow(user_id=user_id, name=NOTICE + subject, value=text))
        await publish(session, NOTES, user_id)


async def _add_order(
    session: AsyncSession, kind: str, text: str, user_id: int | None, session_id: str | None
) -> None:
    now = time.time()
    await session.execute(delete(SessionOrderRow).where(SessionOrderRow.at < now - KEPT_ORDER_SECONDS))
    row = SessionOrderRow(at=now, kind=kind, session_id=session_id, user_id=user_id, text=text)
    session.add(row)
    await session.flush()
    await publish(session, SESSIONS, row.id)


async def _order(
    core: Core, actor: Caller | None, kind: str, text: str, user: User | None, session_id: str | None
) -> None:
    user_id = user.id if user else None
    action = "session.kick" if kind == KICK else "session.broadcast"
    async with core.database.write() as session:
        await _add_order(session, kind, text, user_id, session_id)
        detail = f"{session_id}: {text}" if session_id else text
        audit.record(session, actor, action, user.name if user else "everyone", detail, user_id=user_id)
