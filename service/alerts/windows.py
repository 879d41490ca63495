"""Reads maintenance windows from the store."""

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from golem.oncall import Window
from golem.view import GolemKey
from service.store.tables.alerts import WindowRow


def window_of(row: WindowRow) -> Window:
    key, start, end = GolemKey(row.golem_id), row.starts_at, row.ends_at
    return Window(id=row.id, golem=key, starts_at=start, ends_at=end, by=row.author, note=row.note)


async def windows_after(session: AsyncSession, at: float) -> dict[GolemKey, list[Window]]:
    """Each Golem's windows that end after `at`."""
    windows: dict[GolemKey, list[Window]] = {}
    for row in await session.scalars(select(WindowRow).where(WindowRow.ends_at > at).order_by(WindowRow.id)):
        windows.setdefault(GolemKey(row.golem_id), []).append(window_of(row))
    return windows
