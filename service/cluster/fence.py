"""The check that keeps a worker from writing under a lease which has passed to another."""

from collections.abc import Mapping
from typing import Final

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.view import GolemKey
from service.cluster.lease_assignment import LOTS
from service.store.tables.accounts import GolemRow
from service.store.tables.cluster import LeaseRow

ALONE: Final = 0  # the fence of a process that has the database to itself

Fences = Mapping[GolemKey, int | None]


async def still_leased(session: AsyncSession, fences: Fences) -> set[GolemKey]:
    """The Golems that are still registered and ours. Writers take turns, so that holds until the commit."""
    query = select(GolemRow.id).where(GolemRow.id.in_(fences))
    if all(fence == ALONE for fence in fences.values()):
        return set(map(GolemKey, await session.scalars(query)))
    leased = query.add_columns(LeaseRow.fence).join(LeaseRow, LeaseRow.lot == GolemRow.owner_id % LOTS)
    return {GolemKey(key) for key, fence in await session.execute(leased) if fences[GolemKey(key)] == fence}
