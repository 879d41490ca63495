"""A database's rows as lines of JSON that are the same whichever database they came from.

Tables are read from the database itself, not from our models, so any release's can be copied.
"""

import base64
import hashlib
import json
from collections.abc import Generator, Iterable, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, MetaData, Table, func, select, text

from service.store.base import storable

BATCH_ROWS = 1000
BATCH_BYTES = 4 * 1024 * 1024

# Not msgspec's, which would write an infinity as null.
_encode = json.JSONEncoder(separators=(",", ":"), default=lambda data: {"base64": _base64(data)}).encode
_decode = json.JSONDecoder(object_hook=lambda data: base64.b64decode(data["base64"])).decode


class TableChecksum(msgspec.Struct, frozen=True):
    rows: int
    digest: str  # the sum of each line's SHA-256, so their order doesn't count


def table_checksum(lines: Iterable[bytes]) -> TableChecksum:
    rows = total = 0
    for line in lines:
        rows += 1
        total += int.from_bytes(hashlib.sha256(line).digest())
    return TableChecksum(rows, f"{total % 2**256:064x}")


def stored_tables(connection: Connection) -> dict[str, Table]:
    """Each after those that it points at."""
    found = MetaData()
    found.reflect(connection)
    return {str(table.name): table for table in found.sorted_tables if table.name != "alembic_version"}


def read_lines(connection: Connection, table: Table, columns: Sequence[str]) -> Generator[bytes, None, None]:
    query = select(*(table.c[name] for name in columns)).order_by(*table.primary_key)
    with connection.execute(query.execution_options(yield_per=BATCH_ROWS)) as rows:
        for row in rows:
            yield _encode([_portable(value) for value in row]).encode() + b"\n"
    if connection.dialect.name != "sqlite":  # asyncpg leaves its cursor open, which would bar a later ALTER
        connection.exec_driver_sql("CLOSE ALL")


def write_lines(connection: Connection, table: Table, columns: Sequence[str], lines: Iterable[bytes]) -> None:
    batch, size = [], 0
    for line in lines:
        batch.append(dict(zip(columns, _decode(line.decode()), strict=True)))
        size += len(line)
        if len(batch) >= BATCH_ROWS or size >= BATCH_BYTES:
            connection.execute(table.insert(), batch)
            batch, size = [], 0
    if batch:
        connection.execute(table.insert(), batch)


def read_counter(connection: Connection, table: Table) -> int:
    """The highest id that the table has ever given out, if it gives none twice."""
    if connection.dialect.name != "sqlite":
        sequence = _sequence(connection, table)
        last = (
            connection.scalar(text(f"SELECT last_value FROM {sequence} WHERE is_called")) if sequence else 0
        )
    elif _never_reuses_ids(connection, table):
        last = connection.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :n"), {"n": table.name})
    else:
        last = 0
    return int(last or 0)


def write_counter(connection: Connection, table: Table, last: int) -> None:
    """A sealed value is bound to its row's id, so a removed row's id must not come round again."""
    sequence = None if connection.dialect.name == "sqlite" else _sequence(connection, table)
    if not sequence and not _never_reuses_ids(connection, table):
        return
    last = max(last, connection.scalar(select(func.max(*table.primary_key))) or 0)
    values = {"n": sequence or table.name, "last": last}
    if not sequence:
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :n"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:n, :last)"), values)
    elif last:
        connection.execute(text("SELECT setval(CAST(CAST(:n AS text) AS regclass), :last)"), values)


def _sequence(connection: Connection, table: Table) -> str | None:
    if len(table.primary_key) != 1:
        return None
    [column] = table.primary_key
    quoted = connection.dialect.identifier_preparer.quote(table.name)
    name: str | None = connection.scalar(select(func.pg_get_serial_sequence(quoted, column.name)))
    return name


def _never_reuses_ids(connection: Connection, table: Table) -> bool:
    made_by = text("SELECT sql FROM sqlite_master WHERE type = 'table' AND name = :n")
    sqlite = connection.dialect.name == "sqlite"
    return sqlite and "AUTOINCREMENT" in connection.scalar(made_by, {"n": table.name})


def _portable(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    return value + 0.0 if isinstance(value, float) else value  # SQLite has no negative zero


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
