"""The level that each user has reached with each Golem. It is never lowered."""

from collections.abc import Mapping

from sqlalchemy import func, or_, select, union
from sqlalchemy.ext.asyncio import AsyncSession

from golem.oracle.grades import Level
from golem.view import GolemKey
from service.store.bulk import one_of, upsert
from service.store.tables.accounts import GolemRow, GrantRow, UserRow
from service.store.tables.oracle import OracleLevelRow

_KEY = ["golem_id", "user_id", "level"]


async def stored_level(session: AsyncSession, key: GolemKey, user: str) -> Level:
    query = select(func.max(OracleLevelRow.level)).join(UserRow)
    return Level(await session.scalar(query.where(OracleLevelRow.golem_id == key, UserRow.name == user)) or 0)


async def raise_everyone(session: AsyncSession, levels: Mapping[GolemKey, Level], now: float) -> None:
    """Raise the level of all who may see each Golem now, whether or not they are looking."""
    if not levels:
        return
    current = or_(GrantRow.expires_at.is_(None), GrantRow.expires_at > now)
    users = union(
        select(GolemRow.id, GolemRow.owner_id).where(one_of(GolemRow.id, levels)),
        select(GrantRow.golem_id, GrantRow.user_id).where(one_of(GrantRow.golem_id, levels), current),
    )
    rows = [
        {"golem_id": key, "user_id": user, "level": int(levels[GolemKey(key)])}
        for key, user in await session.execute(users)
    ]
    await upsert(session, OracleLevelRow, _KEY, rows)
