import shutil

import pytest
from sqlalchemy import LargeBinary, update

from service.secrets.key_folder import HOST, SEALING, KeyFolder
from service.store.keys import rotation
from service.store.keys.sealed_columns import SEALED_COLUMNS
from service.store.tables import every_table
from service.store.tables.alerts import ChannelRow
from tests.support.accounts import scratch_core
from tests.support.clients import Person
from tests.support.releases import secrets_in, stored_releases, unpack
from tests.support.verbs import bardo

NOT_SECRET = {("saved_states", "state"), ("remains", "body"), ("moments", "body")}


@pytest.fixture
def home(tmp_path):
    return unpack(stored_releases()[-1], tmp_path / "home")


async def opened(home):
    async with scratch_core(home) as core:
        return core.keyring.sealer.key_id, await secrets_in(core)


async def complaints(home):
    checks = (await bardo(home, "doctor --no-golems --listen 127.0.0.1:0 --json")).json["checks"]
    return [check["detail"] for check in checks if check["verdict"] == "fail"]


def test_every_sealed_column_is_rotated():
    covered = {(column.table.__tablename__, column.name) for column in SEALED_COLUMNS}
    tables = every_table().tables.values()
    suspect = {
        (table.name, column.name)
        for table in tables
        for column in table.columns
        if isinstance(column.type, LargeBinary) or column.name.startswith("sealed")
    }

    assert suspect - NOT_SECRET == covered, "list it in service/store/keys/sealed_columns.py"
    assert {table.name for table in tables if "sealing_key_id" in table.c} == {name for name, _ in covered}


async def test_a_new_sealing_key_survives_a_crash_at_each_step_and_an_old_backup(home, tmp_path, monkeypatch):
    def crash(*_, **__):
        raise SystemError("power cut")

    old, secrets = await opened(home)
    async with scratch_core(home):
        assert "Stop the server" in (await bardo(home, "rotate sealing-key")).stderr

    for place, name, switched in ((rotation, "record_maintenance", False), (KeyFolder, "install", True)):
        with monkeypatch.context() as patch, pytest.raises(SystemError):
            patch.setattr(place, name, crash)
            await bardo(home, "rotate sealing-key")
        new, still = await opened(home)
        assert (new != old, still) == (switched, secrets)
    assert "already switched" in (await bardo(home, "rotate sealing-key")).stdout
    assert sorted(path.name for path in (home / "keys").glob("sealing*")) == ["sealing.key"]

    restored = await bardo(home, f"restore {stored_releases()[-1] / 'backup.zip'} --replace --json")
    assert restored.json["keys"] == {"host": "present", "sealing": "rotated"}
    shutil.rmtree(home / "keys/retired")
    assert await opened(home) == (new, secrets)


async def test_a_lost_sealing_key_names_each_secret_and_they_come_back_if_it_is_found(home, tmp_path):
    _, secrets = await opened(home)
    (home / "keys" / SEALING.file).rename(tmp_path / "found")
    assert "--lost" in (await bardo(home, "rotate sealing-key")).stderr

    lost = await bardo(home, "rotate sealing-key --lost --json")

    assert (lost.code, len(lost.json["unopened"])) == (1, len(secrets))
    assert "bardo golem set quill --user ops --token-file FILE" in lost.json["unopened"][0]
    assert "None" not in lost.stdout and await complaints(home) == lost.json["unopened"]

    (home / "keys/retired").mkdir()
    (tmp_path / "found").rename(home / "keys/retired/sealing.key.found")
    assert (await bardo(home, "rotate sealing-key --json")).json["resealed"] == len(secrets)
    async with scratch_core(home) as core, core.database.write() as session:
        await session.execute(update(ChannelRow).values(sealed_target=b"altered"))
    [only] = await complaints(home)
    assert "The alert channel hook of ops" in only


async def test_openssh_learns_the_next_host_key_and_forgets_the_old_and_an_admin_gets_back_in(service):
    async def restart_and_visit(person):
        await service.stop()
        await service.start()
        return await service.ssh(person, "user list", options=["-oUpdateHostKeys=yes"])

    def trusted():
        return {line.split(maxsplit=1)[1] for line in service.known_hosts.read_text().splitlines()}

    ops, home = await service.add_user("ops", admin=True), service.home
    old = service.runtime.core.keyring.host_public_key
    assert "Begin with" in (await bardo(home, "rotate host-key --finish")).stderr
    new = (await bardo(home, "rotate host-key --json")).json["public_key"]
    assert (await restart_and_visit(ops)).status == 0
    assert (trusted(), service.runtime.core.keyring.host_public_key) == ({old, new}, old)

    assert (await bardo(home, "rotate host-key --finish")).code == 0
    assert (await restart_and_visit(ops)).status == 0
    assert trusted() == {new}

    # The only admin loses their only key.
    spare = Person.make("spare", service.folder)
    assert (await bardo(home, f"key add {spare.key_file}.pub --user ops")).code == 0
    assert (await bardo(home, f"key remove {ops.fingerprint} --user ops")).code == 0
    await service.runtime.core.changes.catch_up()
    assert [(await service.ssh(one, "user list")).status for one in (spare, ops)] == [0, 255]

    (home / "keys" / HOST.file).unlink()
    assert (await bardo(home, "rotate host-key --now")).code == 0
    assert "HOST IDENTIFICATION HAS CHANGED" in (await restart_and_visit(spare)).err
