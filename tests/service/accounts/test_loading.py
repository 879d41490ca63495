import random
from contextlib import suppress
from unittest.mock import patch

import pytest

from golem.roles import Role
from service.accounts import administration, golems, loading, routes, users
from service.accounts.caller import Caller
from service.accounts.directory import Directory
from service.accounts.grants import set_grants
from service.accounts.keyfiles import parse_keys
from service.base.errors import BardoError
from service.net.route_address import read_address
from tests.support.accounts import new_user, public_line, scratch_core

URL = "http://127.0.0.1:9"


async def stored(core):
    return await loading.load_directory(core.database, core.keyring.sealer, Directory())


def changes(core, rng):
    """Each kind of change by name, to a user and a Golem that are picked at random."""
    directory = core.access.directory
    user, other = rng.choices(list(directory.users.values()), k=2)
    golem = rng.choice(list(directory.golems.values()))
    key, name, url = golem.key, f"n{rng.randrange(6)}", f"{URL}/{rng.randrange(4)}"
    owner = Caller(user_id=golem.owner_id, name=golem.owner)
    owned = [one.key for one in directory.golems.values() if one.owner_id == golem.owner_id]
    fingerprint = next((one.fingerprint for one in directory.keys.values() if one.user_id == user.id), "")
    role = rng.choice([Role.VIEWER, Role.OWNER])
    return {
        "user add": lambda: new_user(core, name),
        "promote": lambda: administration.set_admin(core, None, user, admin=not user.admin),
        "key add": lambda: users.add_keys(core, None, user, parse_keys(public_line()), role),
        "key remove": lambda: users.remove_key(core, None, user, fingerprint),
        "golem add": lambda: golems.add_golem(core, Caller(user_id=user.id, name=user.name), name, url, "t"),
        "grant": lambda: set_grants(core, owner, owned, user, role, None),
        "revoke": lambda: set_grants(core, owner, [key], user, None, None),
        "golem set": lambda: golems.change_golem(core, owner, key, url=url, token=name),
        "rename": lambda: golems.rename_golem(core, owner, key, name),
        "tag": lambda: golems.tag_golems(core, owner, [key], [name]),
        "route add": lambda: routes.add_route(core, owner, key, read_address(f"{url}/spare"), name),
        "route remove": lambda: routes.remove_route(core, owner, key, golem.routes[-1].number),
        "identity": lambda: golems.note_identity(core, key, name),
        "confirm": lambda: golems.confirm_identity(core, owner, key),
        "golem remove": lambda: golems.remove_golem(core, owner, key),
        "tag all": lambda: golems.tag_golems(core, owner, owned, [name]),
        "user remove": lambda: administration.remove_user(core, None, user, heir=other),
    }


async def populate(core):
    for name in ("ops", "ada", "kim"):
        await golems.add_golem(core, await new_user(core, name), "quill", URL, "token")


@pytest.mark.parametrize("seed", range(3))
async def test_every_process_holds_what_is_stored_however_late_it_hears(tmp_path, seed):
    rng = random.Random(seed)
    async with scratch_core(tmp_path) as core, scratch_core(tmp_path) as other:
        await populate(core)
        for _ in range(80):
            kinds = changes(core, rng)
            if len(core.access.golems) == 1:
                del kinds["golem remove"]
            with suppress(BardoError):
                await kinds[kind := rng.choice(list(kinds))]()
            assert core.access.directory == await stored(core), kind
            if rng.random() < 0.15:
                await other.changes.catch_up()
                assert other.access.directory == core.access.directory


async def test_a_change_of_one_user_or_golem_reads_no_other(tmp_path):
    rng = random.Random(1)
    async with scratch_core(tmp_path) as core:
        await populate(core)
        with (
            patch("service.accounts.core.load_directory") as on_notice,
            patch.object(loading, "load_directory") as instead,
        ):
            for kind in list(changes(core, rng))[:-2]:
                with suppress(BardoError):
                    await changes(core, rng)[kind]()
                assert not on_notice.called and not instead.called, kind
        assert core.access.directory == await stored(core)


async def test_renaming_a_golem_that_many_share_does_not_read_each_of_them(tmp_path):
    async with scratch_core(tmp_path) as core:
        ops, updates = await new_user(core, "ops"), []
        quill = await golems.add_golem(core, ops, "quill", URL)
        for name in "abcdefgh":
            await new_user(core, name)
            await set_grants(core, ops, [quill.key], core.access.user(name), Role.VIEWER, None)
        core.access.on_change(lambda: updates.append(core.access.directory))

        await golems.rename_golem(core, ops, quill.key, "wren")

        assert len(updates) <= 2 and core.access.directory == await stored(core)


async def test_new_golems_are_listed_by_age(tmp_path):
    async with scratch_core(tmp_path) as core:
        ops = await new_user(core, "ops")
        for name in ("quill", "wren"):
            await golems.add_golem(core, ops, name, f"{URL}/{name}", "token")

        assert [one.name for one in core.access.roster(ops)] == ["quill", "wren"]


async def test_a_grant_is_not_lost_when_its_golem_is_heard_of_later(tmp_path):
    async with scratch_core(tmp_path) as core, scratch_core(tmp_path) as other:
        ops, ada = await new_user(core, "ops"), await new_user(core, "ada")
        quill = await golems.add_golem(core, ops, "quill", URL)
        await set_grants(core, ops, [quill.key], core.access.user("ada"), Role.VIEWER, None)

        await other.changes.catch_up()

        assert other.access.role(ada, quill.key) is Role.VIEWER
