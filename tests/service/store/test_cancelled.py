"""A viewer who leaves, or a Golem that changes keepers, cancels transactions at any point."""

import asyncio
import gc
import itertools
import types

import pytest
from sqlalchemy import func, select

from service.base.settings import Settings
from service.store.database import Database
from service.store.tables.accounts import NoteRow, UserRow

# The drivers log one line in each of these cases, from tasks of their own that we cannot reach.
CANCELLED_TWICE = "AsyncAdapt_aiosqlite_connection._terminate_graceful_close"
CANCELLED_DIALLING = "unexpected connection_lost() call"


@pytest.fixture(autouse=True)
def _collect_only_new_objects():
    """A collection follows each cancel, and would walk all that earlier tests left."""
    gc.collect()
    gc.freeze()


async def write(database, number):
    async with database.write() as session:
        session.add(UserRow(id=number, name=f"u{number}", admin=False, created_at=0))
        await session.flush()
        session.add(NoteRow(user_id=number, name="a", value="b"))


async def read(database, _number):
    async with database.read() as session:
        return [await session.scalar(select(func.count()).select_from(table)) for table in (UserRow, NoteRow)]


@types.coroutine
def cancelling(work, is_due):
    """Runs `work`, and cancels it in each of its waits whose number `is_due`."""
    step, given = work.send, None
    for number in itertools.count(1):
        try:
            awaited = step(given)
        except StopIteration:
            return number - 1
        if is_due(number):
            asyncio.current_task().cancel()
        try:
            step, given = work.send, (yield awaited)
        except BaseException as error:
            step, given = work.throw, error


async def is_cut_short(work, first, times):
    async def run():
        waits = await cancelling(work, lambda number: first <= number < first + times)
        assert waits < first, "the cancel was swallowed"

    task = asyncio.create_task(run())
    await asyncio.wait([task])
    return task.cancelled() or task.result()


@pytest.mark.both_databases
@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("connected", [True, False])
@pytest.mark.parametrize("transact", [read, write])
async def test_a_cancel_in_any_wait_leaves_no_half_no_lock_and_no_traceback(
    tmp_path, caplog, transact, connected, times
):
    caplog.set_level("WARNING")
    known = [CANCELLED_TWICE] * (times > 1) + [CANCELLED_DIALLING] * (not connected)
    database = await Database.open(Settings(home=tmp_path).database_url)
    await read(database, 0)
    try:
        for wait in itertools.count(1):
            if not connected:
                await database.engine.dispose()
            if not await is_cut_short(transact(database, wait), wait, times):
                break
            assert database.engine.pool.checkedout() == 0, wait
            await write(database, 1000 + wait)
            users, notes = await read(database, 0)
            assert users == notes
            gc.collect()
            assert "Traceback" not in caplog.text, wait
            assert [said for said in caplog.messages if not any(sign in said for sign in known)] == [], wait
    finally:
        await database.close()
    assert wait > 3
