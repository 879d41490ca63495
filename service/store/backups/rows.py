"""A database's rows as lines of JSON that are the same whichever database they came from.

Tables are read from the database itself, not from our models, so any release's can be copied.
"""

import base64
import hashlib
import json
from collections.abc import Generator, Iterable, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, MetaData, Table, select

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
    """Reflect the tables, each after those that it points at."""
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


def _portable(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    return value + 0.0 if isinstance(value, float) else value  # SQLite has no negative zero


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
