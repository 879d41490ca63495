"""What the rest of Bardo relies on, whichever database it has."""

import asyncio
from unittest.mock import patch

import pytest
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.sql.compiler import SQLCompiler

from service.base.errors import StoreError, UsageError
from service.base.settings import Settings
from service.store import engines
from service.store.bulk import GROUP_ROWS, upsert
from service.store.database import Database
from service.store.tables.accounts import NoteRow, UserRow
from tests.support.loopback import free_port
from tests.support.postgres import shared_postgres


@pytest.fixture
async def pair(tmp_path):
    """As two processes that start at once have it."""
    url = Settings(home=tmp_path).database_url
    databases = await asyncio.gather(Database.open(url), Database.open(url))
    yield databases
    for database in databases:
        await database.close()


def user(name, **more):
    return UserRow(name=name, admin=False, created_at=0, **more)


def count(session):
    return session.scalar(select(func.count(UserRow.id)))


@pytest.mark.both_databases
async def test_writers_take_turns_readers_see_one_moment_and_odd_values_are_kept(pair):
    async def count_then_add(through):
        async with through.write() as session:
            session.add(user(f"u{await count(session)}"))

    one, other = pair
    await asyncio.gather(*(count_then_add(through) for through in pair * 10))
    async with one.read() as session:
        assert await count(session) == 20
        await count_then_add(other)
        assert await count(session) == 20

    async with one.write() as session:
        session.add(user("a\0b\ud800é🜂", id=2**63 - 1))
    async with other.read() as session:
        [found] = await session.scalars(select(UserRow).where(UserRow.name.icontains("A\0", autoescape=True)))
    assert (found.id, found.name) == (2**63 - 1, "a\ufffdb\ufffdé🜂")

    with pytest.raises(IntegrityError):
        async with one.write() as session:
            session.add(NoteRow(user_id=404, name="a", value="b"))


@pytest.mark.both_databases
@pytest.mark.parametrize("size", [1, GROUP_ROWS - 1, GROUP_ROWS, 2 * GROUP_ROWS + 1])
async def test_many_rows_are_added_or_replaced_with_odd_values_kept(pair, size):
    def notes(numbers, value):
        return [{"user_id": 1, "name": f"n{number}", "value": f"{value}{number}"} for number in numbers]

    async with pair[0].write() as session:
        session.add(user("ops", id=1))
        await session.flush()
        await upsert(session, NoteRow, ["user_id", "name"], notes(range(size), "old"))
        await upsert(session, NoteRow, ["user_id", "name"], notes(range(1, size + 1), "\0\ud800🜂"))
    async with pair[1].read() as session:
        found = {note.name: note.value for note in await session.scalars(select(NoteRow))}

    assert found == {"n0": "old0"} | {f"n{number}": f"\ufffd\ufffd🜂{number}" for number in range(1, size + 1)}


@pytest.mark.limit("Store", "Connecting to PostgreSQL")
async def test_postgresql_frees_a_frozen_writers_lock_and_mends_cut_connections(postgres_url, monkeypatch):
    monkeypatch.setattr(engines, "IDLE_WRITER_SECONDS", 0.2)
    frozen = await Database.open(postgres_url + "?sslmode=disable")
    monkeypatch.undo()
    other = await Database.open(postgres_url)

    with pytest.raises(StoreError):
        async with frozen.write() as held:
            held.add(user("lost"))
            await held.flush()
            async with other.write() as session:
                session.add(user("kept"))

    name = postgres_url.rpartition("/")[2]
    shared_postgres().sql(
        f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{name}'"
    )
    with pytest.raises(StoreError):
        async with other.write() as session:
            await count(session)
    for database in (frozen, other):
        async with database.write() as session:
            assert list(await session.scalars(select(UserRow.name))) == ["kept"]
        await database.close()


async def test_a_postgresql_that_cannot_be_used_is_explained_without_the_password():
    url = shared_postgres().url("absent").replace("bardo@", "bardo:hunter2@")
    for address, cause in [
        (url, "does not exist.*createdb"),
        (url.replace("bardo:", "nobody:"), "Check the user"),
        (url + "?sslmode=require", "SSL"),
        (f"postgresql://bardo:hunter2@127.0.0.1:{free_port()}/bardo", "127.0.0.1.*that PostgreSQL runs"),
    ]:
        with pytest.raises(StoreError, match=cause) as error:
            await Database.open(address)
        assert "hunter2" not in str(error.value)
    with pytest.raises(UsageError, match=r"sslmode=maybe\. Write one of") as error:
        await Database.open(url + "?sslmode=maybe")
    assert "hunter2" not in str(error.value)


async def test_many_rows_are_written_without_compiling_their_statement_again(tmp_path):
    database = await Database.open("sqlite:///bardo.db", tmp_path)
    rows = [{"user_id": 1, "name": f"n{number}", "value": ""} for number in range(3 * GROUP_ROWS)]
    async with database.write() as session:
        session.add(user("ops", id=1))
        await session.flush()
        await upsert(session, NoteRow, ["user_id", "name"], rows)
        with patch.object(SQLCompiler, "visit_insert") as compiled:
            await upsert(session, NoteRow, ["user_id", "name"], rows[1:])
    await database.close()

    assert not compiled.called
