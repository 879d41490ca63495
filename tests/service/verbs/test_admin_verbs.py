"""Users, imports and the audit log, as an admin meets them."""

import csv
import io

import pytest

from golem.roles import Role
from service.accounts import audit
from service.accounts.golems import add_golem
from service.accounts.grants import set_grant
from tests.support.accounts import at_console, new_user, public_line, scratch_core
from tests.support.verbs import ssh


@pytest.fixture
async def core(tmp_path):
    async with scratch_core(tmp_path) as core:
        yield core


@pytest.fixture
async def boss(core):
    return await new_user(core, "boss", admin=True)


async def test_only_an_admin_with_a_full_key_manages_the_server(core, boss):
    [added] = (await ssh(core, boss, "key add --role steerer --json", public_line())).json["keys"]
    fingerprint = added["fingerprint"]
    lines = ["user remove bob", "user promote bob", "user demote boss", "user add eve --no-key", "key import"]
    lines += ["invite add eve", "invite list", "invite remove eve", "session broadcast hello"]
    lines += ["ca add", "ca list", f"ca remove {fingerprint}", f"ca revoke {fingerprint}"]

    for caller in (await new_user(core, "bob"), core.access.identify(fingerprint)):
        for line in lines:
            ran = await ssh(core, caller, f"{line} --json", public_line())
            assert ran.json["error"]["code"] == "forbidden", line
    for line in ("user remove boss", "user demote boss"):
        assert "your own account" in (await ssh(core, boss, line)).stderr


async def test_a_leaver_s_golems_are_handed_over_or_forgotten_but_never_by_default(core, boss):
    alice, bob, carol = [await new_user(core, name) for name in ("alice", "bob", "carol")]
    quill = await add_golem(core, at_console(alice), "quill", "https://quill.example", "a-token")
    await add_golem(core, at_console(boss), "quill", "https://other.example")
    await set_grant(core, alice, quill.key, core.access.user("carol"), Role.VIEWER)

    assert "--golems-to" in (await ssh(core, boss, "user remove alice")).stderr
    assert "already has quill" in (await ssh(core, boss, "user remove alice --golems-to boss")).stderr
    assert core.access.admitted(alice)

    assert (await ssh(core, boss, "user remove alice --golems-to bob")).code == 0
    assert not core.access.admitted(alice)
    assert (core.access.resolve(bob, "quill", Role.OWNER).token, core.access.role(carol, quill.key)) == (
        "a-token",
        Role.VIEWER,
    )

    assert (await ssh(core, boss, "user remove bob --with-golems --json")).json["golems"] == ["quill"]
    assert core.access.roster(carol) == ()


async def test_a_dry_run_says_what_the_import_then_does_and_changes_nothing(core, boss):
    bob, twice = await new_user(core, "bob"), public_line()
    text = f"alice {public_line()}alice,{public_line()}bob\t{public_line()}"
    text += f"{public_line()}restrict {public_line()}"
    text += f"carol {twice}dave {twice}Eve.Smith {public_line()}frank ssh-ed25519 AAAAC3\n"
    before = core.access.directory, (await ssh(core, boss, "audit --json")).json

    dry = await ssh(core, boss, "key import --dry-run --json", text)
    assert (core.access.directory, (await ssh(core, boss, "audit --json")).json) == before
    real = await ssh(core, boss, "key import --json", text)

    assert (dry.code, dry.json | {"dry_run": False}) == (1, real.json)
    assert [key["outcome"] for key in real.json["keys"]] == ["added"] * 3 + ["refused"] * 6
    for key, words in zip(
        real.json["keys"][3:],
        ["whose", "options", "carol and dave", "carol and dave", "eve-smith", "damaged"],
        strict=True,
    ):
        assert words in key["reason"]
    assert {user.name for user in core.access.directory.users.values()} == {"boss", "bob", "alice"}
    assert "boss added the key" in (await ssh(core, bob, "key list")).stderr
    assert "0 added, 3 present" in (await ssh(core, boss, "key import", text)).stdout

    commented = f"{public_line().strip()} Grace.H@laptop\n"
    assert (await ssh(core, boss, "key import --by-comment --json", commented)).json["new_users"] == [
        "grace-h"
    ]


async def test_the_audit_log_exports_whole_filtered_and_as_text(core, boss, monkeypatch):
    monkeypatch.setattr(audit, "PAGE_ROWS", 7)
    bob, detail = await new_user(core, "bob"), '=SUM(A1),"x"\nmore'
    async with core.database.write() as session:
        for _ in range(60):
            audit.record(session, boss, "steer", "boss/quill", detail)

    rows = list(csv.DictReader(io.StringIO((await ssh(core, boss, "audit --csv")).stdout)))
    assert [int(row["id"]) for row in rows] == list(range(1, 65))
    assert rows[-1]["detail"] == f"'{detail}"
    for caller, flags, count in [
        (boss, "", 64),
        (boss, "--by boss --since 1h", 60),
        (boss, "--action key --on bob", 1),
        (boss, "--until 2020-01-01", 0),
        (bob, "", 2),
        (bob, "--by boss", 0),
    ]:
        assert len((await ssh(core, caller, f"audit --all --json {flags}")).json["audit"]) == count
