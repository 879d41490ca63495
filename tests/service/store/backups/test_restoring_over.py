"""What a restore keeps out, which settings it carries, and how many automatic copies stay."""

import stat
import zipfile

import asyncssh
import pytest
from sqlalchemy import func, select

from golem.roles import Role
from service.base.settings import load_settings
from service.store.backups.automatic import KEPT
from service.store.tables.web import WebPassRow
from tests.support.accounts import new_user, scratch_core
from tests.support.verbs import bardo

SETTINGS = 'listen = "127.0.0.1:2299"\nchain_tokens = []\nprivy_app_id = "app"\nprivy_app_secret = "CANARY"\n'


async def done(home, line):
    ran = await bardo(home, line)
    assert ran.code == 0, ran
    return ran


@pytest.fixture
async def home(tmp_path):
    """ops shares quill with bob and eve, and a backup of that is beside the home."""
    home = tmp_path / "home"
    async with scratch_core(home) as core:
        for name in ("ops", "bob", "eve"):
            await new_user(core, name)
    await done(home, "golem add quill http://127.0.0.1:9 --user ops")
    await done(home, "grant add quill bob steerer --user ops")
    await done(home, "grant add quill eve steerer --user ops")
    await done(home, "user promote bob")
    await back_up(home)
    return home


async def back_up(home, flags=""):
    await done(home, f"backup {home.parent / 'b.zip'} --replace {flags}")


async def restore(home, into=None):
    return await done(into or home, f"restore {home.parent / 'b.zip'} --replace")


async def ways_in(home):
    """By user: their keys, their role on quill, and whether they are an admin."""
    async with scratch_core(home) as core:
        directory = core.access.directory
        return {
            user.name: (
                sum(key.user_id == user.id for key in directory.keys.values()),
                next((grant.role for grant in directory.grants.get(user.id, {}).values()), None),
                user.admin,
            )
            for user in directory.users.values()
        }


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "line",
    [
        "grant remove quill bob --user ops",
        "grant add quill bob viewer --user ops",
        "key remove {key} --user bob",
        "user demote bob",
        "user remove bob",
    ],
)
async def test_what_was_revoked_since_stays_revoked_through_two_restores(home, line):
    before = await ways_in(home)
    [key] = (await done(home, "key list --user bob --json")).json["keys"]
    await done(home, line.format(key=key["fingerprint"]))
    revoked = await ways_in(home)
    assert revoked != before

    for _ in range(2):
        assert "stays revoked" in (await restore(home)).stdout
        assert await ways_in(home) == revoked


async def test_a_handover_since_puts_no_end_to_the_lasting_grant_beneath_it(home):
    await done(home, "grant add quill eve viewer --user ops")
    await done(home, "handover eve responder quill --until 3d --user ops")
    await restore(home)

    async with scratch_core(home) as core:
        [grant] = core.access.directory.grants[core.access.user("eve").id].values()
    assert (grant.role, grant.expires_at) == (Role.VIEWER, None)


async def test_a_removed_owners_golems_come_back_but_the_owner_has_no_way_in(home):
    await done(home, "user remove ops --with-golems")
    await restore(home)

    assert (await ways_in(home))["ops"] == (0, Role.OWNER, False)


async def test_a_golem_removed_by_mistake_comes_back_with_its_grants(home):
    before = await ways_in(home)
    await done(home, "golem remove quill --user ops")

    assert "Nothing was revoked" in (await restore(home)).stdout
    assert await ways_in(home) == before


async def test_a_restore_over_another_homes_data_keeps_everyone(home, tmp_path):
    async with scratch_core(other := tmp_path / "other") as core:
        await new_user(core, "first")
    await back_up(home, "--with-keys")
    await restore(home, other)

    assert await ways_in(other) == await ways_in(home)


async def test_authorities_revoked_keys_and_browsers_stay_out(home, tmp_path):
    ca = asyncssh.generate_private_key("ssh-ed25519")
    ca.write_public_key(tmp_path / "ca.pub")
    await done(home, f"ca add {tmp_path / 'ca.pub'}")
    async with scratch_core(home) as core, core.database.write() as session:
        times = {"created_at": 0, "expires_at": 9e9}
        session.add(WebPassRow(id="b", kind="cookie", secret_hash="h", way="link", browser="", **times))
    await back_up(home)
    stolen = asyncssh.generate_private_key("ssh-ed25519").get_fingerprint()
    await done(home, f"ca revoke {stolen}")
    await done(home, f"ca remove {ca.get_fingerprint()}")
    async with scratch_core(home) as core, core.database.write() as session:
        await session.delete(await session.get(WebPassRow, "b"))

    await restore(home)

    async with scratch_core(home) as core, core.database.read() as session:
        assert (core.access.directory.authorities, core.access.directory.revoked) == ({}, {stolen})
        assert await session.scalar(select(func.count()).select_from(WebPassRow)) == 0


async def test_a_new_home_gets_the_settings_and_with_the_keys_their_secrets(home, tmp_path):
    (home / "bardo.toml").write_text(SETTINGS)
    await back_up(home, "--with-keys")
    await restore(home, new := tmp_path / "new")

    settings = load_settings(new, {})
    assert (str(settings.listen), settings.privy_app_secret) == ("127.0.0.1:2299", "CANARY")
    assert stat.S_IMODE((new / "bardo.toml").stat().st_mode) == 0o600


async def test_without_the_keys_a_secret_setting_is_left_out_and_asked_for(home, tmp_path):
    (home / "bardo.toml").write_text(SETTINGS + f'database = "sqlite:///{home / "bardo.db"}"\n')
    await back_up(home)
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        assert b"CANARY" not in b"".join(map(archive.read, archive.namelist()))

    said = (await bardo(new := tmp_path / "new", f"restore {tmp_path / 'b.zip'}")).stdout

    assert "set these secrets again: privy_app_secret." in said and "stands: database." in said
    settings = load_settings(new, {})
    assert (settings.listen.port, settings.database, settings.privy_app_secret) == (2299, None, None)


async def test_a_home_in_use_keeps_its_own_settings_and_is_told_of_the_difference(home):
    (home / "bardo.toml").write_text('allow_golem_net = ["127.0.0.0/8"]\nmax_connections = 5\n')
    await back_up(home)
    (home / "bardo.toml").write_text("max_connections = 6\n")

    assert "stands: allow_golem_net, max_connections." in (await restore(home)).stdout
    assert (home / "bardo.toml").read_text() == "max_connections = 6\n"


@pytest.mark.limit("Store", "Automatic backups")
async def test_only_the_last_few_automatic_copies_stay_and_no_other_file_goes(home):
    (folder := home / "backups").mkdir(exist_ok=True)
    others = {"before-restore-mine.zip", "nightly-20200101-000000.zip", "before-upgrade-from-0003.zip"}
    old = [f"before-restore-2020010{day}-000000.zip" for day in range(1, 9)]
    for name in (*others, *old):
        (folder / name).write_bytes((home.parent / "b.zip").read_bytes())

    saved = (await done(home, f"restore {folder / old[0]} --replace --json")).json["saved"]

    kept = {*others, *old[1 - KEPT :], old[0], saved.rpartition("/")[2]}
    assert {path.name for path in folder.iterdir()} == kept
