"""Sharing a Golem."""

from datetime import UTC, datetime

from sqlalchemy import delete

from golem.roles import Role
from golem.view import GolemKey
from service.accounts import audit
from service.accounts.caller import Caller, User
from service.accounts.directory import ACCOUNTS
from service.core import Core
from service.errors import BardoError
from service.store.tables.accounts import GrantRow


async def set_grant(
    core: Core, caller: Caller, key: GolemKey, user: User, role: Role | None, expires_at: float | None = None
) -> None:
    """Replaces the user's grant on the Golem; no role takes it away."""
    core.access.require_full_key(caller)
    leaving = user.id == caller.user_id and role is None
    golem = core.access.check(caller, key, Role.VIEWER if leaving else Role.OWNER)
    if user.id == golem.owner_id:
        raise BardoError(f"{user.name} registered {golem.name}, and is always its owner.")
    if user.id == caller.user_id and role is not None:
        raise BardoError(f"Nobody sets their own grant. Ask {golem.owner}.")
    detail = f"{user.name} as {role.label}" if role else user.name
    if expires_at:
        detail += f" until {datetime.fromtimestamp(expires_at, UTC):%Y-%m-%d %H:%M} UTC"
    async with core.changes.writing(ACCOUNTS) as session:
        await session.execute(delete(GrantRow).where(GrantRow.golem_id == key, GrantRow.user_id == user.id))
        if role:
            session.add(GrantRow(golem_id=key, user_id=user.id, role=int(role), expires_at=expires_at))
        action = "grant.add" if role else "grant.remove"
        audit.record(session, caller, action, golem.full_name, detail, user_id=golem.owner_id, golem_id=key)
