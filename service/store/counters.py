"""The counter behind a table's ids, which on either database outlasts the rows that it numbered."""

from sqlalchemy import Connection, Table, func, select, text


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
    """Set the counter, so that a removed row's id never returns: a sealed value is bound to that id."""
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
