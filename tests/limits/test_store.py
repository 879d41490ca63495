"""The store, its backups and its outages, with their usual limits."""

import asyncio
import time
from dataclasses import replace
from types import SimpleNamespace
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
import pytest
from sqlalchemy import func, select, text

from golem.orders import Halt
from service.accounts.golems import add_golem
from service.base.errors import BardoError, StoreError
from service.base.settings import Settings
from service.commands.pending_audit import PendingAudit
from service.commands.store import NewCommand
from service.commands.verdicts import CommandVerdict
from service.store import changes, engines
from service.store.backups import archive, rows
from service.store.database import Database
from service.store.migrate import known_revisions
from service.store.tables.server import AuditRow
from tests.support.accounts import at_console, new_user, scratch_core
from tests.support.clock import MOMENT, frozen_clock
from tests.support.limits import FAR, MIB, memory_capped
from tests.support.overload import mute_port

pytestmark = pytest.mark.timeout(60)


@pytest.mark.limit("Store", "Connecting to PostgreSQL")
async def test_a_postgresql_that_never_answers():
    async with mute_port() as port:
        with frozen_clock() as clock, pytest.raises(StoreError, match="did not answer in time"):
            await clock.ends_after(5, Database.open(f"postgresql://bardo@127.0.0.1:{port}/bardo"))


@pytest.mark.limit("Store", "Connecting to PostgreSQL")
@pytest.mark.both_databases
async def test_the_wait_for_another_writer(tmp_path, backend):
    """The database keeps this time, so we read what it was told, and then shorten it."""
    told = {
        "sqlite": {"PRAGMA busy_timeout": 15_000},
        "postgresql": {"SHOW lock_timeout": "15s", "SHOW idle_in_transaction_session_timeout": "5s"},
    }[backend]
    usual = await Database.open(url := Settings(home=tmp_path).database_url)
    async with usual.write() as held:
        assert {query: await held.scalar(text(query)) for query in told} == told
        hasty = Database(engines.parse_url(url, tmp_path))
        with pytest.raises(StoreError, match=r"Cannot write to the database: .*lock"):
            async with hasty.write(lock_seconds=0.05) as session:
                await session.execute(select(1))
    await asyncio.gather(usual.close(), hasty.close())


def backup_of(path, row=b"[]\n", manifest_bytes=0):
    table = archive.StoredTable([], rows.table_checksum([row]), 0)
    manifest = archive.Manifest(1, known_revisions()[-1], "0", 0, {}, False, {"notes": table})
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("manifest.json", msgspec.json.encode(manifest).rjust(manifest_bytes))
        file.writestr("tables/notes.jsonl", row)
    return path


def rows_in(path):
    with archive.open_backup(path) as backup:
        return backup.manifest.rows


@pytest.mark.limit("Store", "A row in a backup")
def test_a_manifest(tmp_path):
    assert rows_in(backup_of(tmp_path / "full.zip", manifest_bytes=MIB)) == 1
    for size in (MIB + 1, 2 * MIB * FAR):
        path = backup_of(tmp_path / "over.zip", manifest_bytes=size)
        with memory_capped(MIB), pytest.raises(BardoError, match="manifest is over 1 MB"):
            rows_in(path)


@pytest.mark.limit("Store", "A row in a backup")
def test_a_row(tmp_path, monkeypatch):
    row, nowhere = b"\n".rjust(64 * MIB), SimpleNamespace(write=len)
    assert list(archive._written([row], nowhere, "notes")) == [row]
    with pytest.raises(BardoError, match="row of notes is over 64 MB"):
        list(archive._written([row + b" "], nowhere, "notes"))
    path = backup_of(tmp_path / "full.zip", row)
    assert rows_in(path) == 1

    monkeypatch.setattr(archive, "MAX_ROW_BYTES", MIB)  # a file far over the real limit is slow to make
    with memory_capped(MIB), pytest.raises(BardoError, match="row of notes is over 1 MB"):
        rows_in(path)


@pytest.mark.limit("Outages", "Known keys")
async def test_a_silent_database_keeps_nobody_waiting_and_known_keys_serve_four_hours(tmp_path, monkeypatch):
    async with scratch_core(tmp_path) as core:
        back = asyncio.Event()
        monkeypatch.setattr(core.changes, "_deliver", back.wait)
        with frozen_clock(changes) as clock:
            assert await clock.ends_after(3, core.changes.catch_up_briefly()) is False
            for passed, lapsed in ((4 * 3600 - MOMENT, False), (4 * 3600 + MOMENT, True), (10**7, True)):
                clock.passed = passed
                assert core.access.lapsed() is lapsed
            back.set()
            await clock.until(lambda: not core.access.lapsed())


@pytest.mark.limit("Outages", "Known keys")
async def test_audit_rows_owed(tmp_path):
    async with scratch_core(tmp_path) as core:
        ops, pending_audit = await new_user(core, "ops"), PendingAudit(core, lambda _: None)
        golem = await add_golem(core, at_console(ops), "quill", "http://127.0.0.1:1")
        halt = NewCommand(caller=ops, golem=golem, order=Halt(), wire_id="", at=time.time(), send_seconds=1)
        for number in range(10_000 * FAR):
            pending_audit.store_later(replace(halt, wire_id=str(number)), CommandVerdict("accepted"))
        await pending_audit.flush()
        await pending_audit.close()
        async with core.database.read() as session:
            assert await session.scalar(select(func.count()).where(AuditRow.action == "halt")) == 10_000
