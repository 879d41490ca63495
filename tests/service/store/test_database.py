import asyncio
import sqlite3
import stat
import sys
from contextlib import asynccontextmanager, closing
from io import StringIO
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, func, inspect, select, text
from sqlalchemy.exc import IntegrityError

from service.accounts.user_data import UserData
from service.base.errors import StoreError, UsageError
from service.base.settings import Settings
from service.store import changes, migrate, queue, tables
from service.store.changes import Changes, publish
from service.store.database import Database
from service.store.engines import create_engine, parse_url
from service.store.queue import WritePriority
from service.store.tables.accounts import NoteRow, UserRow
from service.store.tables.server import ChangeRow
from tests.support.waiting import until, until_idle


@pytest.fixture
def path(tmp_path):
    return tmp_path / "100% bardo.db"


@pytest.fixture
async def database(path):
    database = await reopen(path)
    yield database
    await database.close()


def reopen(path):
    return Database.open("sqlite:///" + path.name.replace("%", "%25"), path.parent)


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.mark.both_databases
async def test_models_and_migrations_agree_and_every_migration_has_a_way_back(tmp_path):
    def there_and_back(connection):
        migrate.upgrade(connection)
        assert compare_metadata(MigrationContext.configure(connection), tables.every_table()) == []
        config = Config(attributes={"connection": connection}, stdout=StringIO())
        config.set_main_option("script_location", str(migrate.SCRIPTS))
        command.downgrade(config, "base")
        assert inspect(connection).get_table_names() == ["alembic_version"]

    engine = create_engine(parse_url(Settings(home=tmp_path).database_url, tmp_path), maintenance=True)
    try:
        async with engine.begin() as connection:
            await connection.run_sync(there_and_back)
    finally:
        await engine.dispose()


def test_revisions_form_one_line_named_by_their_files():
    walked = [script.revision for script in ScriptDirectory(str(migrate.SCRIPTS)).walk_revisions()]

    assert walked[::-1] == migrate.known_revisions()
    assert len(ScriptDirectory(str(migrate.SCRIPTS)).get_heads()) == 1


async def test_sqlite_is_private_in_wal_mode_and_enforces_foreign_keys(database, path):
    async with database.read() as session:
        assert await session.scalar(text("PRAGMA journal_mode")) == "wal"
    with pytest.raises(IntegrityError):
        async with database.write() as session:
            session.add(NoteRow(user_id=404, name="a", value="b"))

    assert {stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()} == {0o600}


async def test_a_newer_database_is_refused_untouched(path):
    await (await reopen(path)).close()
    sql(path, "UPDATE alembic_version SET version_num = '9999'")
    before = path.read_bytes()

    with pytest.raises(StoreError, match="newer Bardo"):
        await reopen(path)

    assert path.read_bytes() == before


async def test_a_file_that_is_not_ours_is_refused_untouched(path):
    sql(path, "CREATE TABLE recipes (name TEXT)")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="another program"):
        await reopen(path)
    assert path.read_bytes() == before

    path.write_text("not a database, and long enough to have a header" * 9)
    with pytest.raises(StoreError, match="not a database"):
        await reopen(path)


@pytest.mark.parametrize("url", ["mysql://u:hunter2@db/x", "bardo.db", "sqlite://"])
async def test_an_unusable_url_is_explained_without_its_password(url):
    with pytest.raises(UsageError, match="sqlite:///FILE") as error:
        await Database.open(url)
    assert "hunter2" not in str(error.value)


async def test_a_migration_that_fails_leaves_nothing_behind(path, monkeypatch):
    upgrade = command.upgrade

    def upgrade_then_fail(*arguments):
        upgrade(*arguments)
        raise RuntimeError("power cut")

    monkeypatch.setattr(command, "upgrade", upgrade_then_fail)
    with pytest.raises(RuntimeError):
        await reopen(path)

    assert sql(path, "SELECT name FROM sqlite_master") == []


async def test_processes_that_start_at_once_agree_on_one_schema_and_one_host_key(tmp_path):
    script = (
        "import asyncio, sys, pathlib, alembic.command\n"
        "from service.accounts.core import open_core\n"
        "from service.base.settings import load_settings\n"
        "async def main():\n"
        "    async with open_core(load_settings(pathlib.Path(sys.argv[1]), {})) as core:\n"
        "        print(core.keyring.host_fingerprint, core.keyring.sealer.key_id)\n"
        "print(flush=True); input(); asyncio.run(main())"
    )
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    racers = [
        await asyncio.create_subprocess_exec(sys.executable, "-c", script, str(tmp_path / "home"), **pipes)
        for _ in range(3)
    ]
    for racer in racers:
        await racer.stdout.readline()

    said = await asyncio.gather(*(racer.communicate(b"\n") for racer in racers))

    assert [racer.returncode for racer in racers] == [0, 0, 0]
    assert len(set(said)) == 1


async def test_a_follower_hears_each_change_once_and_everything_after_a_pruning(database, monkeypatch):
    heard = []

    async def listener(subject):
        heard.append(subject)

    follower = Changes(database)
    follower.listen("topic", listener)
    await follower.start()
    async with follower.writing("topic", 7) as session:
        await publish(session, "other", 1)
    await follower.catch_up()
    assert heard == [7]

    monkeypatch.setattr(changes, "KEPT_CHANGES", 10)
    async with database.write() as session:
        for _ in range(100):
            await publish(session, "other")
        assert await session.scalar(select(func.count(ChangeRow.id))) == 12
    await follower.catch_up()
    assert heard == [7, None]


async def test_a_crowd_shares_its_reads_and_each_sees_what_was_written_before_it_asked(database, monkeypatch):
    follower, reads, read = Changes(database), [], database.read
    notes, heard = UserData(database, follower), AsyncMock()
    follower.listen("topic", heard)
    await follower.start()
    async with database.write() as session:
        session.add_all(UserRow(id=n, name=f"u{n}", admin=False, created_at=0) for n in range(1, 51))

    @asynccontextmanager
    async def overtaken_read():
        async with read() as session:
            await session.scalar(select(ChangeRow.id))  # its snapshot is taken
            reads.append(session)
            await written.wait()
            yield session

    async def log_in(user):
        return dict(await notes.load(user))

    async def overtaken_rows(query, **values):
        async with overtaken_read() as session:
            return (await session.execute(query, values)).all()

    monkeypatch.setattr(database, "read", overtaken_read)
    monkeypatch.setattr(database, "rows", overtaken_rows)
    written = asyncio.Event()
    early = asyncio.gather(follower.catch_up(), log_in(1))
    await until(lambda: len(reads) == 2)
    async with database.write() as session:
        session.add_all(NoteRow(user_id=n, name="theme", value=str(n)) for n in range(1, 51))
        await publish(session, "topic", 7)
    written.set()
    late = await asyncio.gather(*map(log_in, range(1, 51)), *(follower.catch_up() for _ in range(50)))

    assert await early == [True, {}]
    assert late == [{"theme": str(n)} for n in range(1, 51)] + [True] * 50
    heard.assert_awaited_once_with(7)
    assert len(reads) == 4


async def test_a_fleets_spare_copies_take_turns_with_history(database):
    order = []

    async def write(rank, times=1):
        for _ in range(times):
            async with database.write(rank):
                order.append(rank)

    await asyncio.gather(*(write(WritePriority.SPARE) for _ in range(30)), write(WritePriority.HISTORY, 3))

    assert order[:6] == [WritePriority.SPARE, WritePriority.HISTORY] * 3


async def test_a_writer_waits_for_one_of_a_lower_rank_at_most_and_none_is_starved(database):
    order = []

    async def write(rank):
        async with database.write(rank):
            order.append(rank)

    async with database.write(WritePriority.HISTORY):
        writing = asyncio.gather(
            *map(write, [WritePriority.HISTORY] * 3 + [WritePriority.USUAL] * 2 + [WritePriority.FIRST])
        )
        await until_idle()
    await writing

    assert order == [
        WritePriority.FIRST,
        WritePriority.USUAL,
        WritePriority.USUAL,
        WritePriority.HISTORY,
        WritePriority.HISTORY,
        WritePriority.HISTORY,
    ]


async def test_only_a_slow_transaction_asks_for_the_loop_and_not_for_long(database, monkeypatch):
    now = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(queue, "time", now)

    def drags_at(seconds):
        now.monotonic = lambda: seconds
        return database.queue.is_write_slow

    async def write():
        async with database.write():
            pass

    async with database.write():
        assert [drags_at(seconds) for seconds in (0.1, 0.3, 1, 5)] == [False, True, False, False]
        waiting = asyncio.create_task(write())
        await until_idle()
        assert [drags_at(seconds) for seconds in (0.01, 0.1, 1, 5)] == [False, True, True, False]
        now.monotonic = lambda: 0
    await waiting
    assert not drags_at(0.3)


@pytest.mark.parametrize("name", ["bardo.db", "odd #1 100% é.db"])
async def test_a_new_connection_makes_no_empty_file_where_the_database_was(tmp_path, name):
    file, aside = tmp_path / name, tmp_path / "aside.db"
    database = await Database.open(URL.create("sqlite", database=name).render_as_string(), tmp_path)
    try:
        async with database.write() as session:
            session.add(UserRow(name="ops", admin=False, created_at=0))
        async with database.read() as held:
            await held.connection()  # so that the next reader must connect
            file.rename(aside)
            with pytest.raises(StoreError) as refusal:
                async with database.read() as session:
                    await session.connection()
            assert not file.exists() and "put it back" in str(refusal.value)

            aside.rename(file)
            async with database.read() as session:
                assert await session.scalar(select(UserRow.name)) == "ops"
    finally:
        await database.close()
