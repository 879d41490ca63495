import sqlite3
from contextlib import closing

from tests.support.accounts import public_line
from tests.support.verbs import bardo


async def test_a_backup_each_rotation_and_an_admins_recovery_leave_audit_rows(tmp_path):
    """The rows of a restore and a move are checked in test_backups.py."""
    home, file = tmp_path / "home", tmp_path / "bardo.zip"

    async def last_row_after(line, stdin=""):
        assert (ran := await bardo(home, line, stdin)).code == 0, ran
        row = (await bardo(home, "audit --limit 1 --json")).json["audit"][-1]
        return row["action"], row["subject"]

    await bardo(home, "user add ops --admin --key -", public_line())
    lost = (await bardo(home, "key list --json")).json["keys"][0]["fingerprint"]
    assert await last_row_after(f"backup {file} --with-keys") == ("server.backup", str(file))
    assert "rows, with keys" in (await bardo(home, "audit --action server")).stdout
    assert await last_row_after("rotate host-key") == ("server.announce", "host key")
    assert await last_row_after("rotate host-key --finish") == ("server.rotate", "host key")
    assert await last_row_after("rotate sealing-key") == ("server.rotate", "sealing key")
    assert await last_row_after("key add - --user ops", public_line()) == ("key.add", "ops")
    assert await last_row_after(f"key remove {lost} --user ops") == ("key.remove", "ops")


async def test_a_database_that_takes_no_writes_is_still_backed_up(tmp_path):
    await bardo(tmp_path, "user add ops --no-key --database sqlite:///bardo.db")
    with closing(sqlite3.connect(tmp_path / "bardo.db")) as database:
        database.execute("CREATE TRIGGER fault BEFORE INSERT ON audit BEGIN DELETE FROM absent; END")

    ran = await bardo(tmp_path, f"backup {tmp_path / 'bardo.zip'}")

    assert ran.code == 0 and "Saved" in ran.stdout and "the audit log does not have it" in ran.stderr
