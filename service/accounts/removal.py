"""Removes Golems in two steps, since deleting a long history at once would hold up every other write.

First a Golem loses all but its history, and its row is hidden under a name that none can have. Then the
history goes in short transactions, and the row last. A server finishes what a crash has left.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, Final

from sqlalchemy import Select, Text, cast, delete, func, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from service.base.errors import StoreError
from service.store.bulk import chunks, delete_gradually, rows_of
from service.store.database import Database
from service.store.tables import every_table
from service.store.tables.accounts import IS_REMOVED, REMOVED_MARK, GolemRow, UserRow

LONG_TABLES: Final = (
    "records",
    "buckets",
    "moments",
    "remains",
    "trades",
    "trade_tallies",
    "predictions",
    "prediction_sums",
    "book_costs",
    "book_pages",
    "book_payments",
    "book_accounts",
)


async def hide_golems(session: AsyncSession, keys: Collection[int]) -> None:
    """The first step. Call `purge_removed` once it is committed."""
    for table in every_table().tables.values():
        for link in table.foreign_keys:
            if link.target_fullname == "golems.id" and table.name not in LONG_TABLES:
                await session.execute(delete(table).where(link.parent.in_(keys)))
    name = REMOVED_MARK + cast(GolemRow.id, Text)
    hidden = update(GolemRow).values(name=name, url="", sealed_token=None, sealing_key_id=None)
    await session.execute(
        hidden.where(GolemRow.id.in_(keys)), execution_options={"synchronize_session": False}
    )


async def disown_removed(session: AsyncSession, user_id: int) -> None:
    """Let a user be deleted before their hidden Golems are. Any other user's id will do for those rows."""
    theirs = (GolemRow.owner_id == user_id) & IS_REMOVED
    other = await session.scalar(select(func.min(UserRow.id)).where(UserRow.id != user_id))
    statement = update(GolemRow).values(owner_id=other) if other else delete(GolemRow)
    await session.execute(statement.where(theirs), execution_options={"synchronize_session": False})


async def purge_removed(database: Database) -> None:
    """Delete the history of the hidden Golems, then their rows. If the store fails, a later call does."""
    with suppress(StoreError):
        async with database.read() as session:
            keys = list(await session.scalars(select(GolemRow.id).where(IS_REMOVED)))
        for some in chunks(keys):
            await delete_gradually(database, _all_rows_of(some))


def _all_rows_of(keys: Collection[int]) -> Iterator[Select[Any]]:
    tables = every_table().tables
    marks, accounts = tables["book_marks"], tables["book_accounts"]
    own_accounts = select(accounts.c.id).where(accounts.c.golem_id.in_(keys))
    yield select(*marks.primary_key).where(marks.c.account_id.in_(own_accounts))
    for name in LONG_TABLES:
        yield select(*tables[name].primary_key).where(tables[name].c.golem_id.in_(keys))
    yield rows_of(GolemRow, GolemRow.id.in_(keys))
