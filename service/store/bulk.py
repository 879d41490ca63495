"""Writing many rows at once, on either database."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncSession

from service.store.base import Base

CHUNK_ROWS = 400  # in one statement, which the loop prepares

T = TypeVar("T")


async def upsert(
    session: AsyncSession, table: type[Base], key: list[str], rows: list[dict[str, Any]]
) -> None:
    if not rows:
        return
    connection = await session.connection()
    insert = (sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert)(table)
    news = {name: insert.excluded[name] for name in rows[0] if name not in key}
    statement = (
        insert.on_conflict_do_update(index_elements=key, set_=news)
        if news
        else insert.on_conflict_do_nothing()
    )
    await connection.execute(statement, rows)


def chunks(items: Sequence[T], size: int = CHUNK_ROWS) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
