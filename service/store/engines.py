"""Database addresses and engines, set up so that both databases behave alike.

On either, a reader sees one snapshot and writers take turns, so a writer may read, decide and write.
"""

from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import ArgumentError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from service.base.errors import StoreError, UsageError
from service.base.home import make_private_folder
from service.store import aiosqlite_hooks
from service.store.postgresql_url import CONNECT_SECONDS, connect_arguments, read_url
from service.store.write_ahead_log import LOG_PRAGMAS, existing_file_uri

BUSY_SECONDS = 15
IDLE_WRITER_SECONDS = 5  # a host that froze with the writers' lock loses it before its leases are due
APPLICATION = "bardo"  # how PostgreSQL names our connections
MAINTENANCE_APPLICATION = "bardo upkeep"  # and those that suit a database of any format
POOLED = " via pooler"  # follows either name
MAINTENANCE_LOCK = 0xBA4D1  # held by maintenance that must be alone; a new connection waits for it

_WRITERS_LOCK = 0xBA4D0
_TIME_LIMITS = {
    "lock_timeout": f"{BUSY_SECONDS}s",
    "idle_in_transaction_session_timeout": f"{IDLE_WRITER_SECONDS}s",
}

_DRIVERS = {
    "sqlite": "sqlite+aiosqlite",
    "postgresql": "postgresql+asyncpg",
    "postgres": "postgresql+asyncpg",
}


def parse_url(text: str, home: Path) -> URL:
    """Parse the database setting. A relative SQLite path starts at the home."""
    try:
        url = read_url(text)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise UsageError(
            "The database setting is not a URL that Bardo knows. "
            "Write sqlite:///FILE or postgresql://USER@HOST/NAME."
        ) from None
    if url.get_backend_name() != "sqlite":
        return url
    if url.database in (None, "", ":memory:"):
        raise UsageError("The database must be a file. Write sqlite:///FILE.")
    return url.set(database=str(home / str(url.database)))


def describe(url: URL) -> str:
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return f"{url.host or url.query.get('host', 'localhost')}/{url.database}"


def sqlite_file(url: URL) -> Path | None:
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def create_engine(url: URL, *, maintenance: bool = False) -> AsyncEngine:
    """Make an engine. One for `maintenance` has no time limits, and on SQLite no foreign keys.

    SQLite alters a table by copying it and dropping the old one, which would cascade to its children.
    """
    if file := sqlite_file(url):
        _make_private_file(file)
        return _sqlite_engine(url, file, foreign_keys=not maintenance)
    try:
        return _postgresql_engine(url, maintenance=maintenance)
    except ModuleNotFoundError:
        raise StoreError(
            "PostgreSQL needs an extra. In Bardo's folder, run: pip install '.[postgresql]'"
        ) from None


def for_writing(engine: AsyncEngine) -> AsyncEngine:
    if engine.dialect.name == "sqlite":
        return engine.execution_options(sqlite_begin="BEGIN IMMEDIATE")
    # A snapshot would be taken before the wait for the lock, and miss what the last writer did.
    return engine.execution_options(isolation_level="READ COMMITTED", writer=True)


def _postgresql_engine(url: URL, *, maintenance: bool) -> AsyncEngine:
    name = MAINTENANCE_APPLICATION if maintenance else APPLICATION
    limits = {} if maintenance else _TIME_LIMITS
    engine = create_async_engine(
        url.set(query={}),
        hide_parameters=True,
        isolation_level="REPEATABLE READ",
        connect_args={
            **connect_arguments(url),
            "command_timeout": None if maintenance else BUSY_SECONDS + CONNECT_SECONDS,
        },
    )
    pooled: bool | None = None

    @event.listens_for(engine.sync_engine, "do_connect")
    def connect(dialect: Any, record: Any, _arguments: list[Any], options: dict[str, Any]) -> Any:
        nonlocal pooled
        if pooled is None:
            pooled = _is_pooled(dialect.connect(**options, **_through_a_pooler("bardo probe")))
        record.info["pooled"] = pooled
        if pooled:
            return dialect.connect(**options, **_through_a_pooler(name + POOLED))
        return dialect.connect(**options, server_settings={"application_name": name, **limits})

    @event.listens_for(engine.sync_engine, "begin")
    def begin(connection: Connection) -> None:
        options = connection.get_execution_options()
        if pooled and limits:
            calls = (f"set_config('{limit}', '{value}', true)" for limit, value in limits.items())
            connection.exec_driver_sql(f"SELECT {', '.join(calls)}")
        if options.get("writer"):
            if (seconds := options.get("lock_seconds", BUSY_SECONDS)) != BUSY_SECONDS:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {seconds * 1000:.0f}")
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")

    return engine


def _through_a_pooler(name: str) -> dict[str, Any]:
    """Arguments under which nothing outlasts a transaction, since the next may get another session."""
    return {
        "server_settings": {"application_name": name},
        "statement_cache_size": 0,
        "prepared_statement_cache_size": 0,
        "prepared_statement_name_func": lambda: "",
    }


def _is_pooled(connection: Any) -> bool:
    """Use up a new connection to find out. A pooler greets with a process id that it has made up."""
    try:
        cursor = connection.cursor()
        cursor.execute("SELECT pg_backend_pid()")
        pooled: bool = cursor.fetchone()[0] != connection.driver_connection.get_server_pid()
        connection.close()
        return pooled
    finally:
        connection.driver_connection.terminate()


def _sqlite_engine(url: URL, file: Path, *, foreign_keys: bool) -> AsyncEngine:
    # Parameters stay out of error messages, and so out of logs.
    engine = create_async_engine(url, hide_parameters=True)

    @event.listens_for(engine.sync_engine, "do_connect")
    def connect(_dialect: Any, _record: Any, arguments: list[Any], options: dict[str, Any]) -> None:
        arguments[0], options["uri"] = existing_file_uri(file), True  # so that it is never created
        options["async_creator_fn"] = aiosqlite_hooks.connect

    @event.listens_for(engine.sync_engine, "connect")
    def prepare(connection: Any, _record: Any) -> None:
        # The driver's own transactions leave DDL out, so `begin` below opens ours.
        connection.isolation_level = None
        cursor = connection.cursor()
        cursor.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        cursor.execute(f"PRAGMA foreign_keys = {int(foreign_keys)}")
        for pragma in LOG_PRAGMAS:
            cursor.execute(pragma)
        cursor.close()

    @event.listens_for(engine.sync_engine, "begin")
    def begin(connection: Connection) -> None:
        seconds = connection.get_execution_options().get("lock_seconds", BUSY_SECONDS)
        if seconds != connection.info.get("lock_seconds", BUSY_SECONDS):
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
            connection.info["lock_seconds"] = seconds
        # A writer locks at once: one that read first would fail, without waiting, if another wrote between.
        if statement := connection.get_execution_options().get("sqlite_begin", "BEGIN"):
            connection.exec_driver_sql(statement)

    return engine


def _make_private_file(path: Path) -> None:
    """Create the database's file for its owner alone. SQLite gives its journal files the same mode."""
    make_private_folder(path.parent)
    try:
        path.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        pass
    except OSError as error:
        raise StoreError(f"Cannot create {path}: {error.strerror}. Mend the folder's permissions.") from None
