import shutil
import stat
import subprocess

import pytest

from service.base.errors import BardoError
from service.secrets.key_folder import HOST, SEALING
from tests.support.accounts import scratch_core

both_keys = pytest.mark.parametrize("name", [HOST.file, SEALING.file])


async def start(home, **settings):
    async with scratch_core(home, **settings) as core:
        return core.keyring.host_fingerprint


async def test_the_host_key_is_the_same_from_another_directory(tmp_path, monkeypatch):
    first = await start(tmp_path / "home", keys="vault")
    monkeypatch.chdir("/")

    assert await start(tmp_path / "home", keys="vault") == first
    listed = subprocess.check_output(["ssh-keygen", "-lf", tmp_path / "home/vault" / HOST.file], text=True)
    assert first in listed


async def test_nothing_in_a_new_home_is_open_to_others(tmp_path):
    await start(tmp_path / "home")

    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o600, 0o700}


@both_keys
async def test_a_missing_key_stops_the_start_and_is_not_made_anew(tmp_path, name):
    await start(tmp_path)
    (tmp_path / "keys" / name).unlink()

    with pytest.raises(BardoError, match="is missing"):
        await start(tmp_path)
    assert not (tmp_path / "keys" / name).exists()


@both_keys
async def test_another_servers_key_stops_the_start(tmp_path, name):
    await start(tmp_path / "a")
    await start(tmp_path / "b")
    shutil.copy(tmp_path / "b/keys" / name, tmp_path / "a/keys")

    with pytest.raises(BardoError, match="is not this database's"):
        await start(tmp_path / "a")


@both_keys
@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda path: path.write_text("garbage"), "Restore it"),
        (lambda path: path.write_text(""), "Restore it"),
        (lambda path: path.chmod(0o644), "chmod 600"),
        (lambda path: path.unlink() or path.mkdir(), "Cannot read"),
    ],
)
async def test_an_unusable_key_stops_the_start(tmp_path, name, spoil, said):
    await start(tmp_path)
    spoil(tmp_path / "keys" / name)

    with pytest.raises(BardoError, match=said):
        await start(tmp_path)
