"""SQLite's statements, whose first rows are read as they run."""

import asyncio
import gc
import sqlite3
import threading
from unittest.mock import patch

import pytest
from sqlalchemy import delete, insert, inspect, select, text

from service.base.errors import StoreError
from service.base.settings import Settings
from service.store.aiosqlite_hooks import PREFETCHED_ROWS, Connection, connect
from service.store.bulk import one_of, together
from service.store.database import Database
from service.store.tables.accounts import UserRow

IDS = select(UserRow.id).order_by(UserRow.id)


@pytest.fixture
async def database(tmp_path):
    database = await Database.open(Settings(home=tmp_path).database_url)
    yield database
    await database.close()


async def add_users(database, count):
    rows = [{"id": number, "name": f"u{number}", "admin": False, "created_at": 0} for number in range(count)]
    async with database.write() as session:
        return (await (await session.connection()).execute(insert(UserRow), rows)).rowcount


@pytest.mark.parametrize("count", [1, *(PREFETCHED_ROWS + more for more in (-1, 0, 1)), 3 * PREFETCHED_ROWS])
async def test_every_row_comes_once_however_it_is_read(database, count):
    assert await add_users(database, count) == count
    async with database.write() as session:
        assert list(await session.scalars(IDS)) == list(range(count))
        for size in (1, 100, PREFETCHED_ROWS, 1000):
            parts = (await session.stream_scalars(IDS)).partitions(size)
            assert [number async for part in parts for number in part] == list(range(count))
        assert sorted(await session.scalars(delete(UserRow).returning(UserRow.id))) == list(range(count))


async def test_a_statement_takes_one_call_to_the_thread(database):
    execute = Connection._execute
    async with database.write() as session:
        with patch.object(Connection, "_execute", autospec=True, side_effect=execute) as calls:
            await session.execute(insert(UserRow).values(name="ops", admin=False, created_at=0))
            assert list(await session.scalars(IDS)) == [1]
    assert calls.call_count == 2


async def test_a_committed_write_needs_no_rollback_and_lets_go_of_its_rows(database):
    await add_users(database, 1)
    user, execute = UserRow(name="ops", admin=False, created_at=0), Connection._execute
    with patch.object(Connection, "_execute", autospec=True, side_effect=execute) as calls:
        async with database.write() as session:
            session.add(user)

    assert calls.call_args.args[1].__name__ == "commit"
    assert inspect(user).detached


async def test_a_task_goes_on_in_the_turn_in_which_its_answer_arrives(tmp_path):
    loop, order = asyncio.get_running_loop(), []
    hand_over = loop.call_soon_threadsafe

    def with_a_witness(set_result, *arguments):
        hand_over(lambda: (loop.call_soon(order.append, "next turn"), set_result(*arguments)))

    async with connect(tmp_path / "other.db") as connection:
        with patch.object(loop, "call_soon_threadsafe", with_a_witness):
            await connection.commit()
        assert order == []
        await asyncio.sleep(0)
        assert order == ["next turn"]


async def test_a_transaction_that_a_cancelled_call_begins_is_rolled_back(tmp_path):
    released = threading.Event()
    async with connect(tmp_path / "other.db", isolation_level=None) as connection:
        await connection.commit()
        late = asyncio.create_task(
            connection._execute(lambda: released.wait() and connection._conn.execute("BEGIN"))
        )
        await asyncio.sleep(0)
        late.cancel()
        asyncio.get_running_loop().call_soon(released.set)
        await connection.rollback()

        assert not await connection._execute(lambda: connection.in_transaction)


async def test_a_result_that_was_left_unread_or_failed_holds_no_snapshot(database, tmp_path):
    await add_users(database, 2 * PREFETCHED_ROWS)
    async with database.read() as session, (await session.connection()).stream_scalars(IDS) as result:
        assert await anext(result) == 0
    with pytest.raises(StoreError):
        await database.rows(text("SELECT json(CASE WHEN id < 5 THEN 1 ELSE name END) FROM users"))

    other = sqlite3.connect(tmp_path / "bardo.db", timeout=0)
    assert other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    other.close()


def test_conditions_that_are_built_often_leave_no_cycle():
    def build():
        one_of(UserRow.id, [1, 2])
        one_of(together(UserRow.id, UserRow.name), [(1, "ops")])

    build()
    gc.collect()
    build()
    assert gc.collect() == 0
