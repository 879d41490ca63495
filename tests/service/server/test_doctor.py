"""`bardo doctor` names each fault with its fix, and changes nothing."""

import socket
import sqlite3
from contextlib import closing

import pytest

from service.server.doctor import command
from service.verbs.call import Console
from tests.support.accounts import new_user, scratch_core
from tests.support.simulator import running
from tests.support.verbs import VerbResult


@pytest.fixture(autouse=True)
def leave_logging_alone(monkeypatch):
    monkeypatch.setattr(command, "configure_logging", lambda level: None)


async def examine(home, port=0):
    """Gives what is not well, by check."""
    ran = VerbResult()
    code = await command.doctor(Console(streams=ran, json=True, home=home), listen=f"127.0.0.1:{port}")
    checks = ran.json["checks"]
    assert code == any(check["verdict"] == "fail" for check in checks)
    return {
        check["check"]: f"{check['verdict']}: {check['detail']}"
        for check in checks
        if check["verdict"] != "ok" and check["check"] != "open files"
    }


async def test_each_fault_of_a_home_has_its_fix(tmp_path):
    home = tmp_path / "home"
    assert "does not exist" in (await examine(home))["home"]
    assert not home.exists()
    async with scratch_core(home) as core:
        await new_user(core, "ops")
    assert "user promote" in (await examine(home))["users"]

    with socket.create_server(("127.0.0.1", 0)) as holder, pytest.MonkeyPatch.context() as patch:
        patch.setattr("service.server.doctor.machine.GREETING_SECONDS", 0.05)
        assert "port is in use" in (await examine(home, holder.getsockname()[1]))["listen"]

    (home / "bardo.db").chmod(0o644)
    (home / "keys" / "sealing.key").unlink()
    found = await examine(home)
    assert f"chmod 600 {home}/bardo.db" in found["permissions"]
    assert "sealing.key is missing" in found["keys"]

    for revision, words in (("0001", "warn"), ("9999", "newer Bardo")):
        with closing(sqlite3.connect(home / "bardo.db", isolation_level=None)) as database:
            database.execute("UPDATE alembic_version SET version_num = ?", [revision])
            assert words in (await examine(home))["schema"]
            assert database.execute("SELECT version_num FROM alembic_version").fetchall() == [(revision,)]

    (home / "bardo.db").write_text("not a database" * 100)
    assert "restore a backup" in (await examine(home))["schema"]
    (home / "bardo.toml").write_text("max_conections = 5")
    assert "Did you mean max_connections?" in (await examine(home))["settings"]


async def test_beside_a_running_server_each_golem_is_tried(service):
    ops = await service.add_user("ops", admin=True)
    async with running(past_ticks=3, tokens=["bardo_write_right"]) as sim:
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            await service.add_golem(ops, "good", sim.url, "bardo_write_right")
            await service.add_golem(ops, "locked", sim.url, "wrong")
            await service.add_golem(ops, "gone", f"http://127.0.0.1:{unused.getsockname()[1]}")

            found = await examine(service.home, service.port)

    assert found.keys() == {"ops/locked", "ops/gone"}
    assert "bardo golem set locked --user ops --token-file FILE" in found["ops/locked"]
    assert "nothing listens" in found["ops/gone"]
    assert sim.commands == []
