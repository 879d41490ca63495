"""Backups of a stored release, which has rows in every table."""

import gzip
import json
import os
import random
import shutil
import stat
import zipfile
from pathlib import Path

import pytest
from sqlalchemy import text

from service.base.settings import Settings
from service.store import migrate
from service.store.backups import rows
from service.store.engines import parse_url
from service.store.maintenance import maintenance_transaction
from tests.support.accounts import new_user, scratch_core
from tests.support.clients import run_program
from tests.support.releases import secrets_in, stored_releases, unpack
from tests.support.service import BARDO, bardo_environment
from tests.support.verbs import bardo


@pytest.fixture
def home(tmp_path):
    return unpack(stored_releases()[-1], tmp_path / "home")


async def done(home, line, code=0):
    ran = await bardo(home, f"{line} --json")
    assert ran.code == code, ran
    return ran.json


async def refusal(home, line):
    ran = await bardo(home, line)
    assert ran.code in (1, 2), ran
    return ran.stderr


def tables_in(backup):
    with zipfile.ZipFile(backup) as archive:
        return json.loads(archive.read("manifest.json"))["tables"]


def rewritten(backup, name, change):
    with zipfile.ZipFile(backup) as old, zipfile.ZipFile(copy := backup.with_name("changed.zip"), "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return copy.read_bytes()


async def test_a_home_moves_to_postgresql_and_a_backup_from_there_comes_back_the_same(
    home, tmp_path, postgres_url
):
    (home / "bardo.toml").write_text("# ours\r\nmax_connections = 7\r\n", "utf-16")
    async with scratch_core(home) as core:
        secrets = await secrets_in(core)
        async with core.database.write() as session:
            await session.execute(text("UPDATE records SET amount = 9e999, label = 'a' || char(0)"))
            last_golem = await session.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = 'golems'"))
        assert last_golem not in core.access.golems
        assert "Stop the server" in await refusal(home, f"database move {postgres_url}")
    with_password = postgres_url.replace("bardo@", "bardo:hunter2@")
    assert "PGPASSWORD" in await refusal(home, f"database move {with_password}")

    moved = await done(home, f"database move {postgres_url}")

    async with scratch_core(home) as core:
        assert (core.database.engine.dialect.name, core.settings.max_connections) == ("postgresql", 7)
        assert await secrets_in(core) == secrets
        await done(home, f"backup {tmp_path / 'there.zip'} --with-keys")
        await done(home, "golem add new http://quill.test --user ops")
        await core.changes.catch_up()
        assert max(core.access.golems) == last_golem + 1
        assert "Stop the server" in await refusal(home, f"restore {tmp_path / 'there.zip'} --replace")
    again = f"database move {postgres_url} --database sqlite:///bardo.db"
    assert "already holds" in await refusal(home, again)

    await done(tmp_path / "back", f"restore {tmp_path / 'there.zip'}")
    await done(tmp_path / "back", f"backup {tmp_path / 'back.zip'}")
    first, last = tables_in(moved["saved"]), tables_in(tmp_path / "back.zip")
    assert last.pop("audit")["tally"]["rows"] == first.pop("audit")["tally"]["rows"] + 2  # move, restore
    assert first == last
    audited = (await done(tmp_path / "back", "audit --action server"))["audit"]
    assert [row["action"] for row in audited[-3:]] == ["server.move", "server.restore", "server.backup"]


@pytest.mark.both_databases
async def test_an_older_backup_is_migrated_over_a_newer_database_which_is_saved_first(tmp_path):
    home, url = tmp_path / "home", parse_url(Settings(home=tmp_path / "home").database_url, tmp_path)

    async def run(*statements):
        async with maintenance_transaction(url, "writing", create=True) as connection:
            if not await connection.run_sync(migrate.stored_revision):
                await connection.run_sync(migrate.upgrade, "0001")
            for statement in statements:
                await connection.exec_driver_sql(statement)

    await run("INSERT INTO users (name, admin, created_at) VALUES ('elder', true, 0)")
    assert (await done(home, f"backup {tmp_path / 'old.zip'}"))["format"] == "0001"
    await run(
        "INSERT INTO users (name, admin, created_at) VALUES ('later', true, 0)",
        "CREATE TABLE novelties (user_id BIGINT REFERENCES users (id))",
        "INSERT INTO novelties VALUES (2)",
        "UPDATE alembic_version SET version_num = '9999'",
    )
    assert "--replace" in await refusal(home, f"restore {tmp_path / 'old.zip'}")

    restored = await done(home, f"restore {tmp_path / 'old.zip'} --replace")

    assert restored["upgraded"] and tables_in(restored["saved"])["novelties"]["tally"]["rows"] == 1
    assert "newer Bardo" in await refusal(home, f"restore {restored['saved']} --replace")
    async with scratch_core(home) as core:
        assert (await new_user(core, "next")).user_id == 3
        assert [user.name for user in core.access.directory.users.values()] == ["elder", "next"]


async def test_keys_are_left_out_unless_asked_for_and_a_restore_says_what_it_lacks(home, tmp_path):
    bare, whole, other = tmp_path / "bare.zip", tmp_path / "whole.zip", tmp_path / "other"
    assert "does NOT hold the server's keys" in (await bardo(home, f"backup {bare}")).stdout
    assert "Keep it secret" in (await bardo(home, f"backup {whole} --with-keys")).stdout
    assert stat.S_IMODE(whole.stat().st_mode) == 0o600
    with zipfile.ZipFile(bare) as archive:
        inside = b"".join(map(archive.read, archive.namelist()))
    async with scratch_core(home) as core:
        secrets = await secrets_in(core)
    for secret in ((home / "keys/sealing.key").read_text().strip(), "PRIVATE KEY", *secrets.values()):
        assert secret.encode() not in inside
    assert "--replace" in await refusal(home, f"backup {bare}")
    assert "not a backup" in await refusal(home, f"backup {home / 'bardo.db'} --replace")
    assert "is a folder" in await refusal(home, f"backup {tmp_path}")
    assert "make its folder" in await refusal(home, f"backup {tmp_path / 'no/such.zip'}")
    assert "no database" in await refusal(tmp_path / "mistyped", f"backup {tmp_path / 'x.zip'}")

    async with scratch_core(other) as core:  # started once, so it has keys of its own and no data
        own = core.keyring.host_key
    assert (await done(other, f"restore {bare}", 1))["keys"] == {"host": "missing", "sealing": "missing"}
    restored = await done(other, f"restore {whole} --replace")

    assert restored["keys"] == {"host": "restored", "sealing": "restored"}
    assert own in [path.read_bytes() for path in (other / "keys/replaced").iterdir()]
    async with scratch_core(other) as core:
        assert await secrets_in(core) == secrets


async def test_a_bad_file_or_a_failure_half_way_changes_nothing(home, tmp_path, monkeypatch):
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    await done(home, "user add later --no-key")
    await done(home, f"backup {good}")
    whole, before = good.read_bytes(), (home / "bardo.db").read_bytes()
    middle = len(whole) // 2
    cases = [
        (b"", "not a Bardo backup"),
        (before, "is a SQLite database"),
        (gzip.compress(whole), "gunzip"),
        (whole[:middle] + b"\0" * 64 + whole[middle + 64 :], "damaged"),
        (rewritten(good, "tables/users.jsonl", lambda lines: lines.replace(b"ops", b"eve")), "rows of users"),
        (rewritten(good, "manifest.json", lambda old: old.replace(b'"format": 1', b'"format": 2')), "newer"),
        (rewritten(good, "manifest.json", lambda old: old.replace(b'"admin"', b'"boss"')), "table users"),
        *((whole[:size], "cut short") for size in (*random.Random(1).sample(range(9, len(whole)), 5), -1)),
    ]
    for content, said in cases:
        bad.write_bytes(content)
        assert said in await refusal(home, f"restore {bad} --replace")
    assert "Cannot read" in await refusal(home, f"restore {tmp_path / 'absent.zip'}")

    monkeypatch.setattr(rows, "write_lines", lambda *_: None)
    assert "reads back differently" in await refusal(home, f"restore {good} --replace")

    assert (home / "bardo.db").read_bytes() == before


async def test_a_backup_that_runs_out_of_room_says_so_and_spares_the_last_one(home, tmp_path):
    file = Path(shutil.copy(stored_releases()[-1] / "backup.zip", tmp_path))
    await done(home, "user list")  # which migrates it, if need be
    before, cramped = file.read_bytes(), ("sh", "-c", 'ulimit -f 200; exec "$@"', "sh", *BARDO)

    ran = await run_program(*cramped, "backup", file, "--replace", "--home", home, env=bardo_environment())

    assert (ran.status, ran.err.count("\n")) == (1, 1) and "has room" in ran.err
    assert file.read_bytes() == before and set(tmp_path.iterdir()) == {file, home}


async def test_a_backup_clears_the_draft_of_one_that_was_killed_and_spares_one_under_way(home, tmp_path):
    killed, under_way = (tmp_path / f".bardo-backup-{name}/draft" for name in "ab")
    for draft in (killed, under_way):
        draft.parent.mkdir()
        draft.write_bytes(b"PK")
    os.utime(killed, (0, 0))

    await done(home, f"backup {tmp_path / 'bardo.zip'}")

    assert not killed.parent.exists() and under_way.exists()


async def test_a_damaged_database_is_set_aside(home):
    backup = stored_releases()[-1] / "backup.zip"
    (home / "bardo.db").write_text("what a failing disk left" * 99)
    assert "Add --replace" in await refusal(home, f"restore {backup}")

    restored = await done(home, f"restore {backup} --replace")

    assert (home / "backups" / restored["saved"]).read_text().startswith("what a failing disk left")
    assert len((await done(home, "user list"))["users"]) == 3
