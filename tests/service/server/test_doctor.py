"""`bardo doctor` names each fault with its fix, and changes nothing."""

import socket
import sqlite3
from contextlib import closing

import pytest

from golem.values import Mode
from service.server.doctor import command
from service.verbs.call import Console
from tests.support.accounts import new_user, scratch_core
from tests.support.service import Service
from tests.support.simulator import running
from tests.support.verbs import VerbResult, bardo
from tests.support.waiting import until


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
    assert "bardo golem set locked --token-file FILE" in found["ops/locked"]
    assert "nothing listens" in found["ops/gone"]
    assert sim.commands == []


async def test_a_golem_that_has_died_need_not_answer(service):
    ops, pool = await service.add_user("ops", admin=True), service.runtime.pool
    async with running(past_ticks=3) as sim:
        await service.add_golem(ops, "wren", sim.url)
        [key] = await until(lambda: list(service.runtime.core.access.golems))
        await until(lambda: (view := pool.view(key)) and view.state.tick)
        sim.finish_dying()
        await until(lambda: pool.view(key).state.mode is Mode.DEAD)
    await pool.flush()

    assert await examine(service.home, service.port) == {}


async def test_advice_names_the_owner_among_several_users(service):
    ops = await service.add_user("ops", admin=True)
    await service.add_user("bob")
    async with running(tokens=["bardo_write_right"]) as sim:
        await service.add_golem(ops, "locked", sim.url, "wrong")
        assert "set locked --user ops --token" in (await examine(service.home, service.port))["ops/locked"]


async def test_a_server_with_another_host_key_is_not_ours(service, tmp_path_factory):
    async with Service(tmp_path_factory.mktemp("other")) as other:
        found = await examine(other.home, service.port)
    assert found["listen"].startswith("fail") and "another home's Bardo" in found["listen"]


async def test_the_server_of_the_home_that_we_were_restored_from_is_not_ours(service, tmp_path):
    await bardo(service.home, f"backup {tmp_path}/b.zip --with-keys")
    assert (await bardo(tmp_path / "copy", f"restore {tmp_path}/b.zip")).code == 0
    assert "another home's Bardo" in (await examine(tmp_path / "copy", service.port))["listen"]
