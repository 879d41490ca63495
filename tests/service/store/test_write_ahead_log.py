"""No checkpoint overlaps a commit, and the log stays short all the same."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text

from service.store.database import Database
from service.store.maintenance import maintenance_transaction
from service.store.write_ahead_log import LOG_BYTES, WriteAheadLog

ROW_BYTES = LOG_BYTES // 8


@pytest.fixture
async def database(tmp_path):
    database = await Database.open("sqlite:///bardo.db", tmp_path)
    async with database.write() as session:
        await session.execute(text("CREATE TABLE filler (bytes BLOB)"))
    yield database
    await database.close()


async def fill(database, rows):
    """Commit rows one by one, and return the log's size after each."""
    sizes = []
    for _ in range(rows):
        async with database.write() as session:
            await session.execute(text(f"INSERT INTO filler VALUES (zeroblob({ROW_BYTES}))"))
        sizes.append(database._log._log.stat().st_size)
    return sizes


async def rows_in(database):
    async with database.read() as session:
        assert await session.scalar(text("PRAGMA quick_check")) == "ok"
        return await session.scalar(text("SELECT count(*) FROM filler"))


async def test_no_connection_checkpoints_by_itself(database):
    ask = text("PRAGMA wal_autocheckpoint")
    async with database.write() as session:
        assert await session.scalar(ask) == 0
    async with maintenance_transaction(database.engine.url, "writing") as connection:
        assert await connection.scalar(ask) == 0


async def test_nobody_can_write_while_a_checkpoint_runs(database, tmp_path, monkeypatch):
    connect, refusals = WriteAheadLog._connect, []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(tmp_path / "bardo.db", timeout=0)) as other:
                try:
                    other.execute("BEGIN IMMEDIATE")
                    refusals.append(None)
                except sqlite3.OperationalError as error:
                    refusals.append(error.sqlite_errorcode)

    def traced(log):
        connection = connect(log)
        connection.set_trace_callback(try_to_write)
        return connection

    monkeypatch.setattr(WriteAheadLog, "_connect", traced)
    await fill(database, 20)

    assert refusals == [sqlite3.SQLITE_BUSY] * 2  # and only once for each time that the log filled


async def test_no_checkpoint_runs_while_another_process_writes(database, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(WriteAheadLog, "_checkpoint", lambda _: None)
        await fill(database, 9)
    file = tmp_path / "bardo.db"
    before = file.stat().st_size

    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN IMMEDIATE")
        await WriteAheadLog(file).checkpoint_if_due()
        assert file.stat().st_size == before
    await WriteAheadLog(file).checkpoint_if_due()

    assert file.stat().st_size > LOG_BYTES


async def test_the_log_stays_short_under_several_writers(database):
    twin = database.twin(shares_queue=False)
    ours, theirs = await asyncio.gather(fill(database, 30), fill(twin, 30))
    await twin.close()

    assert max(ours + theirs) < 4 * LOG_BYTES < 60 * ROW_BYTES
    assert await rows_in(database) == 60


async def test_the_log_stays_short_when_only_passing_commands_write(database, tmp_path):
    for _ in range(4):  # `database` stays open, so that none is the last to close
        command = await Database.open("sqlite:///bardo.db", tmp_path)
        sizes = await fill(command, 5)
        await command.close()
        assert max(sizes) < LOG_BYTES + 2 * ROW_BYTES


async def test_a_log_that_a_reader_kept_long_shrinks_when_it_leaves(database):
    async with database.read() as session:
        await session.execute(text("SELECT count(*) FROM filler"))
        assert (await fill(database, 16))[-1] > 2 * LOG_BYTES

    assert (await fill(database, 2))[-1] <= LOG_BYTES


async def test_a_checkpoint_that_fails_does_not_fail_the_write_before_it(database, monkeypatch):
    def full(_log):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(WriteAheadLog, "_checkpoint", full)
        assert (await fill(database, 10))[-1] > LOG_BYTES

    assert (await fill(database, 2))[-1] <= LOG_BYTES
    assert await rows_in(database) == 12
