"""Writing many rows at once, on either database."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from sqlalchemy import Executable, bindparam
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.ext.asyncio import AsyncSession

from service.store.base import Base

CHUNK_ROWS = 400  # in one statement, which the loop prepares
# After each step SQLite's thread waits for the interpreter, which on a busy loop costs far more than a row.
GROUP_ROWS = 32

T = TypeVar("T")


async def upsert(
    session: AsyncSession, table: type[Base], key: list[str], rows: list[dict[str, Any]]
) -> None:
    if not rows:
        return
    connection = await session.connection()
    dialect, columns = connection.dialect.name, tuple(rows[0])
    if grouped := dialect == "sqlite" and len(rows) > GROUP_ROWS // 4:
        rows = [_as_one(group) for group in chunks(rows, GROUP_ROWS)]
    await connection.execute(_upserting(dialect, table, tuple(key), columns, grouped), rows)


def _as_one(group: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Merge a group into one set of parameters. A short one repeats its last row, which changes nothing."""
    full = (*group, *(group[-1],) * (GROUP_ROWS - len(group)))
    return {f"{name}_{number}": value for number, row in enumerate(full) for name, value in row.items()}


@cache
def _upserting(
    dialect: str, table: type[Base], key: tuple[str, ...], columns: tuple[str, ...], grouped: bool
) -> Executable:
    """Build the statement. It is cached, since building it costs more than running it."""
    insert: Insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)  # loads only that one
    if grouped:
        types = {name: insert.table.c[name].type for name in columns}
        insert = insert.values(
            [
                {name: bindparam(f"{name}_{number}", type_=kind) for name, kind in types.items()}
                for number in range(GROUP_ROWS)
            ]
        )
    if news := {name: insert.excluded[name] for name in columns if name not in key}:
        return insert.on_conflict_do_update(index_elements=key, set_=news)
    return insert.on_conflict_do_nothing()


def chunks(items: Sequence[T], size: int = CHUNK_ROWS) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
