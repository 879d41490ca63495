"""Reading, writing and deleting many rows at once, on either database."""

import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from itertools import chain
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import (
    ColumnElement,
    Executable,
    Select,
    SQLColumnExpression,
    Tuple,
    bindparam,
    delete,
    select,
    tuple_,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import InstrumentedAttribute

from service.store.base import Base
from service.store.database import Database
from service.store.queue import WritePriority

CHUNK_ROWS = 400  # in one statement, which the loop prepares
# After each step SQLite's thread waits for the interpreter, which on a busy loop costs far more than a row.
GROUP_ROWS = 32
DELETED_ROWS = 2000  # in one transaction
DELETING_SECONDS = 0.1  # after which it begins no other statement

T = TypeVar("T")


async def upsert(
    session: AsyncSession, table: type[Base], key: list[str], rows: list[dict[str, Any]]
) -> None:
    if not rows:
        return
    connection = await session.connection()
    shape = (table, tuple(key), tuple(rows[0]))
    if connection.dialect.name != "sqlite":
        await connection.execute(_upserting(connection.dialect.name, *shape), rows)
        return
    size = min(1 << (len(rows) - 1).bit_length(), GROUP_ROWS)  # few sizes, so that each stays prepared
    statement, converters = _upserting_groups(*shape, size)
    # A short group repeats its last row, which changes nothing.
    padded = rows + rows[-1:] * (-len(rows) % size)
    columns = [map(itemgetter(name), padded) for name in converters]
    converted = [map(to, one) if to else one for to, one in zip(converters.values(), columns, strict=True)]
    values = tuple(chain.from_iterable(zip(*converted, strict=True)))
    await connection.exec_driver_sql(statement, list(chunks(values, size * len(columns))))


@cache
def _upserting(dialect: str, table: type[Base], key: tuple[str, ...], columns: tuple[str, ...]) -> Insert:
    """Build the statement. It is cached, since building it costs more than running it."""
    insert: Insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)  # loads only that one
    if news := {name: insert.excluded[name] for name in columns if name not in key}:
        return insert.on_conflict_do_update(index_elements=key, set_=news)
    return insert.on_conflict_do_nothing()


@cache
def _upserting_groups(
    table: type[Base], key: tuple[str, ...], columns: tuple[str, ...], size: int
) -> tuple[str, Mapping[str, Callable[[Any], Any] | None]]:
    """SQLite's text for `size` rows, and its columns in order, each with what converts its values.

    SQLAlchemy would compile a statement of several rows anew each time that it is run.
    """
    insert, dialect = _upserting("sqlite", table, key, columns), sqlite.dialect()
    text = str(insert.compile(dialect=dialect, column_keys=list(columns)))
    row = f"({', '.join('?' * len(columns))})"
    used = [column for column in insert.table.columns if column.name in columns]
    converters = {one.name: one.type.dialect_impl(dialect).bind_processor(dialect) for one in used}
    return text.replace(row, ", ".join([row] * size)), converters


def one_of(
    column: InstrumentedAttribute[Any] | ColumnElement[Any], values: Collection[Any]
) -> ColumnElement[bool]:
    """The condition that `column` is one of `values`, for a query that is built often.

    `column.in_` leaves a reference cycle, and a server keeps any that was alive at a collection.
    """
    return column.bool_op("IN")(bindparam(None, list(values), type_=column.type, expanding=True))


async def existing(
    session: AsyncSession, column: InstrumentedAttribute[int], ids: Collection[Any]
) -> set[int]:
    """Return those of `ids` that some row still has in `column`."""
    found: set[int] = set()
    for some in chunks(list(ids)):
        found.update(await session.scalars(select(column).where(one_of(column, some))))
    return found


def among(column: SQLColumnExpression[Any], name: str) -> ColumnElement[bool]:
    """The condition that `column` is one of the values which `fetch_all` is given as `name`."""
    return column.in_(bindparam(name, expanding=True))


async def fetch_all(session: AsyncSession, query: Executable, /, **values: object) -> Sequence[Any]:
    """Run a query that was built once, past the ORM. For a few rows that halves the cost."""
    lists = {name: list(one) if isinstance(one, set) else one for name, one in values.items()}
    return (await (await session.connection()).execute(query, lists)).all()


async def delete_gradually(database: Database, selections: Iterable[Select[Any]]) -> None:
    """Delete the rows whose primary keys are selected, in as many short transactions as it takes."""
    waiting = deque(selections)
    while waiting:
        async with database.write(WritePriority.HISTORY) as session:
            connection, room, until = (
                await session.connection(),
                DELETED_ROWS,
                time.monotonic() + DELETING_SECONDS,
            )
            while waiting and room:
                key = list(waiting[0].selected_columns)
                statement = delete(key[0].table).where(
                    together(*key).in_(waiting[0].limit(room).correlate(None))
                )
                if room := room - (await connection.execute(statement)).rowcount:
                    waiting.popleft()
                if time.monotonic() > until:
                    break


@lru_cache(maxsize=256)
def together(*columns: SQLColumnExpression[Any]) -> Tuple:
    """The columns as one expression. Built anew each time, that would leave a reference cycle."""
    return tuple_(*columns)


def rows_of(table: type[Base], *conditions: ColumnElement[bool]) -> Select[Any]:
    """Select the primary keys of some rows, for `delete_gradually`."""
    return select(*table.__table__.primary_key).where(*conditions)


def chunks(items: Sequence[T], size: int = CHUNK_ROWS) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
