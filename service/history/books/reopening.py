"""Reopens closed days when something that belongs to them comes late."""

import time
from collections.abc import Collection, Mapping
from typing import Final

from sqlalchemy import bindparam, delete, select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.view import GolemKey
from service.store.bulk import one_of, upsert
from service.store.tables.books import PageRow, RevisionRow

LATE_SECONDS: Final = 300.0
CLOSING_SECONDS: Final = 900.0  # after a day's end; the difference allows for slow writes and workers' clocks

_DROP_PAGES: Final = delete(PageRow).where(
    PageRow.golem_id == bindparam("key"), PageRow.until > bindparam("at")
)


async def reopen(session: AsyncSession, changed_from: Mapping[GolemKey, float]) -> None:
    """Call it in the transaction that changes these Golems' records, with the oldest time that it changes."""
    late = {key: at for key, at in changed_from.items() if at < time.time() - LATE_SECONDS}
    if not late:
        return
    await (await session.connection()).execute(
        _DROP_PAGES, [{"key": key, "at": int(at)} for key, at in late.items()]
    )
    known = await revisions_of(session, late)
    rows = [{"golem_id": key, "revision": known.get(key, 0) + 1} for key in late]
    await upsert(session, RevisionRow, ["golem_id"], rows)


async def revisions_of(session: AsyncSession, keys: Collection[GolemKey]) -> dict[int, int]:
    query = select(RevisionRow.golem_id, RevisionRow.revision).where(one_of(RevisionRow.golem_id, keys))
    return dict((await session.execute(query)).all())
