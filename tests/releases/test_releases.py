"""What a release promised still holds: its stored data opens whole, and its interface is still there."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from tests.support import interface
from tests.support.accounts import scratch_core
from tests.support.releases import PASSING, differences, read_back, secrets_in, stored_releases, unpack
from tests.support.tour import toured
from tests.support.verbs import bardo

every_release = pytest.mark.parametrize("release", stored_releases(), ids=lambda path: path.name)


# A migration that reshapes a table says here how its old rows are now read.
# 0018: the counts of a channel's tries live in memory, and `as_read_now` checks its topics.
RESHAPED_COLUMNS = {("channels", "tried_at"), ("channels", "failures"), ("channels", "topics")}
# 0019: trades have a table of their own, and the reading `trades` checks each.
KEPT_ROWS = {"records": "log != 'trades'"}
NEW_TOPICS = {"identity", "blind", "store", "halt", "stopped", "breaker"}


def as_read_now(then, now):
    """What the release read, with the changes that CHANGELOG.md names."""
    for golem in then["status"][0]["golems"]:
        if golem["mode"] == "dead":
            golem["runway_hours"] = None
    for old, new in zip(*(read["alert channels"][0]["channels"] for read in (then, now)), strict=True):
        assert set(new["events"]) == set(old["events"]) | NEW_TOPICS
        old["events"] = new["events"]
    for threshold in then["alert thresholds"][0]["thresholds"]:
        threshold["private"] = True
    return then


def rows_of(file, columns=None):
    with closing(sqlite3.connect(file)) as database:
        if columns is None:
            names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            columns = {
                name: ", ".join(
                    f'"{one[1]}"'
                    for one in database.execute(f"PRAGMA table_info({name})")
                    if (name, one[1]) not in RESHAPED_COLUMNS
                )
                for [name] in names
                if name not in ("alembic_version", "sqlite_sequence")
            }
        return columns, {
            table: set(database.execute(f"SELECT {its} FROM {table} WHERE {KEPT_ROWS.get(table, 1)}"))
            for table, its in columns.items()
        }


@every_release
async def test_a_stored_database_opens_whole(release, tmp_path):
    home, then = (
        unpack(release, tmp_path),
        json.loads(gzip.decompress((release / "read.json.gz").read_bytes())),
    )
    columns, before = rows_of(home / "bardo.db")
    assert {table for table, rows in before.items() if not rows} <= set(PASSING)
    assert all(then["read"]["secrets"].values())

    read = await read_back(home, then["at"])

    assert list(differences(as_read_now(then["read"], read), read)) == []
    after = rows_of(home / "bardo.db", columns)[1]
    assert [table for table, rows in before.items() if not rows <= after[table]] == []


@every_release
async def test_a_stored_backup_is_restored(release, tmp_path):
    restored = await bardo(tmp_path, f"restore {release / 'backup.zip'} --json")

    assert restored.code == 0, restored
    async with scratch_core(tmp_path) as core:
        assert "ops/quill" in {golem.full_name for golem in core.access.golems.values()}
        assert all((await secrets_in(core)).values())


def test_no_command_flag_or_setting_is_taken_away():
    pinned = {line for line in interface.pinned_lines() if not line.startswith("json ")}

    assert "ssh halt --all" in pinned
    assert sorted(pinned - set(interface.command_lines())) == []


# On PostgreSQL, since it is also the one pass over every part's SQL there.
@pytest.mark.parametrize("backend", ["postgresql"], indirect=True)
async def test_no_json_field_is_taken_away_or_changes_its_type(tmp_path):
    pinned = [line for line in interface.pinned_lines() if line.startswith("json ")]
    async with toured(tmp_path) as tour:
        assert tour.core.database.engine.dialect.name == "postgresql"

    assert "json status .golems[].nav_usdc number" in pinned
    assert interface.broken(pinned, interface.json_lines(tour.answers)) == []


@pytest.mark.parametrize(
    ("answer", "broken"),
    [
        ({"rows": [{"nav": 2.5, "new": 1}], "why": "x", "more": 1}, []),
        ({"rows": [{"nav": None}], "why": None}, []),
        ({"rows": [], "why": None}, []),
        ({"rows": [{"nav": "2.5"}], "why": None}, [".rows[].nav"]),
        ({"rows": [{"value": 1}], "why": None}, [".rows[].nav"]),
        ({"rows": [{"nav": 1}]}, [".why"]),
    ],
)
def test_the_pin_lets_additions_pass_and_nothing_else(answer, broken):
    pinned = interface.json_lines({"verb": [{"rows": [{"nav": 1}], "why": None}]})

    found = interface.broken(pinned, interface.json_lines({"verb": [answer]}))

    assert [line.split()[2] for line in found] == broken
