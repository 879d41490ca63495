"""Upkeep beside servers: those that run, those that are cut off, and those that start meanwhile."""

import asyncio

import pytest
from sqlalchemy import make_url, text

from service.base.errors import StoreError
from service.secrets.key_folder import SEALING, KeyFolder
from service.store import exclusive_access, migrate
from service.store.engines import parse_url
from service.store.keys import rotation
from service.store.maintenance import maintenance_transaction
from tests.support.accounts import new_user, scratch_core
from tests.support.relay import Relay
from tests.support.releases import stored_releases
from tests.support.service import Service
from tests.support.verbs import bardo
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def _brief_patience(monkeypatch):
    monkeypatch.setattr(exclusive_access, "LEAVING_SECONDS", 0.1)


def install_the_next_release(monkeypatch):
    revisions = [*migrate.known_revisions(), "9999"]
    step = "UPDATE alembic_version SET version_num = '9999'"
    monkeypatch.setattr(migrate, "known_revisions", lambda: revisions)
    monkeypatch.setattr(migrate, "upgrade", lambda connection: connection.exec_driver_sql(step))


async def once_alone(attempt):
    """PostgreSQL notices in its own time that a connection has gone."""
    async with asyncio.timeout(30):
        while True:
            try:
                return await attempt()
            except exclusive_access.InUse:
                continue


@pytest.mark.both_databases
async def test_no_migration_and_no_new_sealing_key_while_a_server_runs(tmp_path, backend, monkeypatch):
    async with Service(tmp_path) as old:
        ops, key = await old.add_user("ops"), (old.home / "keys/sealing.key").read_bytes()
        url = old.runtime.core.database.engine.url
        rotated = await bardo(old.home, "rotate sealing-key")
        install_the_next_release(monkeypatch)

        upgraded = await bardo(old.home, "user list")

        assert (rotated.code, upgraded.code) == (1, 1)
        assert "Stop the server, on every host" in rotated.stderr
        assert "Stop the older server, on every host" in upgraded.stderr
        assert ("(from 127.0.0.1)" in upgraded.stderr) == (backend == "postgresql")
        assert [path.read_bytes() for path in (old.home / "keys").glob("sealing*")] == [key]
        assert not (old.home / "backups").exists() and (await old.run(ops, "key list")).status == 0

    await once_alone(lambda: migrate.migrate(url))
    async with maintenance_transaction(url, "reading") as connection:
        assert await connection.run_sync(migrate.stored_revision) == "9999"


async def test_no_restore_beside_a_server_whose_file_was_moved_away(tmp_path):
    async with Service(tmp_path, database="sqlite:///bardo.db") as running:
        (running.home / "bardo.db").rename(tmp_path / "aside.db")

        ran = await bardo(
            running.home, f"restore {stored_releases()[-1] / 'backup.zip'} --database sqlite:///bardo.db"
        )

    assert ran.code == 1 and "Stop the server" in ran.stderr
    assert not (running.home / "bardo.db").exists()  # SQLite would discard the log beside an empty one


@pytest.mark.parametrize(("missed", "fix"), [("rotation", "Copy sealing.key"), ("upgrade", "Upgrade Bardo")])
async def test_a_server_that_was_cut_off_meanwhile_stores_nothing_more(
    tmp_path, postgres_url, monkeypatch, missed, fix
):
    url = parse_url(postgres_url, tmp_path)
    async with (
        Relay(url.port) as relay,
        scratch_core(tmp_path, database=str(make_url(postgres_url).set(port=relay.port))) as core,
    ):
        relay.cut()
        if missed == "rotation":
            await once_alone(
                lambda: rotation.rotate(url, KeyFolder(tmp_path / "keys"), SEALING, at_once=False)
            )
        else:
            install_the_next_release(monkeypatch)
            await once_alone(lambda: migrate.migrate(url))
        assert not await core.changes.catch_up()
        relay.mend()

        for _ in ("a connection made again", "one more in the pool"):
            with pytest.raises(StoreError, match=f"while this server was cut off from it. {fix}"):
                await new_user(core, "late")
            await core.database.engine.dispose()

        async def users():
            async with maintenance_transaction(
                url, "alone"
            ) as connection:  # so no refused connection was left open
                return await connection.scalar(text("SELECT count(*) FROM users"))

        assert await once_alone(users) == 0


async def test_a_server_that_starts_during_a_rotation_waits_and_takes_the_new_key(tmp_path, postgres_url):
    async def start():
        async with scratch_core(tmp_path, database=postgres_url) as core:
            return core.keyring.sealer.key_id

    async def rotate_slowly():
        async with maintenance_transaction(parse_url(postgres_url, tmp_path), "alone") as connection:
            switch = await connection.run_sync(rotation._rotate, KeyFolder(tmp_path / "keys"), SEALING, False)
            starting = asyncio.create_task(start())
            waiting = text("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
            await until(lambda: starting.done() or connection.scalar(waiting))
        return switch.key.fingerprint, await starting

    old = await start()
    new, taken = await once_alone(rotate_slowly)

    assert taken == new != old
