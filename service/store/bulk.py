"""Writing many rows at once, on either database."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from sqlalchemy import Executable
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
    await connection.execute(_upserting(connection.dialect.name, table, tuple(key), tuple(rows[0])), rows)


@cache
def _upserting(dialect: str, table: type[Base], key: tuple[str, ...], columns: tuple[str, ...]) -> Executable:
    """Building it costs more than running it."""
    insert = (sqlite.insert if dialect == "sqlite" else postgresql.insert)(table)
    if news := {name: insert.excluded[name] for name in columns if name not in key}:
        return insert.on_conflict_do_update(index_elements=key, set_=news)
    return insert.on_conflict_do_nothing()


def chunks(items: Sequence[T], size: int = CHUNK_ROWS) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
