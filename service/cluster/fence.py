"""The check that keeps a worker from writing under a lease which has passed to another."""

from collections.abc import Mapping
from typing import Final

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.view import GolemKey
from service.cluster.lease_assignment import LOTS
from service.store.bulk import among, fetch_all
from service.store.tables.accounts import IS_REMOVED, GolemRow
from service.store.tables.cluster import LeaseRow

ALONE: Final = 0  # the fence of a process that has the database to itself

Fences = Mapping[GolemKey, int | None]

_REGISTERED: Final = select(GolemRow.id).where(among(GolemRow.id, "keys"), ~IS_REMOVED)
_LEASED: Final = _REGISTERED.add_columns(LeaseRow.fence).join(
    LeaseRow, LeaseRow.lot == GolemRow.owner_id % LOTS
)


async def still_leased(session: AsyncSession, fences: Fences) -> set[GolemKey]:
    """The Golems that are still registered and ours. Writers take turns, so that holds until the commit."""
    if all(fence == ALONE for fence in fences.values()):
        return {GolemKey(key) for (key,) in await fetch_all(session, _REGISTERED, keys=set(fences))}
    leased = await fetch_all(session, _LEASED, keys=set(fences))
    return {GolemKey(key) for key, fence in leased if fences[GolemKey(key)] == fence}
