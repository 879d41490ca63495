import asyncssh
import pytest

from service.base.errors import UsageError
from service.net.route_address import base_url
from tests.support.accounts import new_user, public_line, scratch_core
from tests.support.verbs import ssh

ADD = "golem add quill http://127.0.0.1:9"


@pytest.fixture
async def core(tmp_path):
    async with scratch_core(tmp_path, allow_golem_net=["127.0.0.1/32"], max_golems_per_user=2) as core:
        yield core


@pytest.fixture
async def ops(core):
    return await new_user(core, "ops", admin=True)


@pytest.fixture
async def bob(core):
    return await new_user(core, "bob")


async def test_a_token_comes_on_standard_input_and_is_never_shown(core, ops):
    added = await ssh(core, ops, f"{ADD} --token-file - --simulated", "CANARY\r\n".encode("utf-16"))
    shown = [await ssh(core, ops, line) for line in ("golem list", "golem list --json", "audit --json")]

    [golem] = core.access.golems.values()
    assert (added.code, golem.token, golem.simulated, golem.guarded) == (0, "CANARY", True, True)
    assert all("quill" in ran.stdout and "CANARY" not in ran.stdout for ran in [added, *shown])


async def test_a_remote_address_must_be_public_or_allowed(tmp_path):
    async with scratch_core(tmp_path) as core:
        ran = await ssh(core, await new_user(core, "ops"), ADD)

        assert (ran.code, core.access.golems) == (1, {})
        assert "--allow-golem-net" in ran.stderr


async def test_names_are_checked_unique_and_limited(core, ops):
    said = [
        (await ssh(core, ops, f"golem add {name} http://127.0.0.1:9/{name}")).stderr
        for name in ("My_Bot", "a", "a", "b", "c")
    ]

    assert "Try my-bot" in said[0]
    assert "already has" in said[2]
    assert "at most 2" in said[4]


@pytest.mark.parametrize(
    "typed",
    ["g.example/g/1", "https://G.example/g/1/", "wss://g.example/g/1/ws", "https://g.example/g/1/api/v1"],
)
def test_a_pasted_address_becomes_the_base_address(typed):
    assert base_url(typed) == "https://g.example/g/1"


@pytest.mark.parametrize(
    "typed",
    [
        "ftp://g",
        "http://me:CANARY@g",
        "http://g?token=CANARY",
        "http://g:99999",
        "http://[",
    ],
)
def test_an_unusable_address_is_refused_without_being_quoted(typed):
    with pytest.raises(UsageError) as error:
        base_url(typed)
    assert "CANARY" not in str(error.value)


async def test_a_grant_shares_a_golem_but_not_its_address_or_the_right_to_share(core, ops, bob):
    await ssh(core, ops, ADD)
    assert (await ssh(core, ops, "grant add quill bob steerer --until 8h")).code == 0

    [seen] = (await ssh(core, bob, "golem list --json")).json["golems"]
    assert (seen["role"], seen["url"]) == ("steerer", None)
    for line in (
        "grant add quill bob owner",
        "golem remove quill",
        "golem confirm quill",
        "grant list quill",
    ):
        assert (await ssh(core, bob, f"{line} --json")).json["error"]["code"] == "forbidden"
    assert [one["user"] for one in (await ssh(core, ops, "grant list --json")).json["grants"]] == ["bob"]

    await ssh(core, ops, "grant remove quill bob")
    assert (await ssh(core, bob, "golem list --json")).json == {"golems": []}


async def test_only_an_admin_manages_others(core, ops, bob):
    for line in ("user list", "user add eve --key -", "key add --user ops", "key list --user nobody"):
        assert (await ssh(core, bob, f"{line} --json", public_line())).json["error"]["code"] == "forbidden"

    assert (await ssh(core, ops, "user add eve --key -", public_line())).code == 0
    assert [one["name"] for one in (await ssh(core, ops, "user list --json")).json["users"]] == [
        "bob",
        "eve",
        "ops",
    ]


async def test_each_key_gets_a_result_and_no_user_is_left_without_one(core, ops):
    key = asyncssh.generate_private_key("ssh-ed25519")
    private = key.export_private_key().decode()

    nobody = await ssh(core, ops, "user add eve --key - --json", private)
    somebody = await ssh(core, ops, "user add eve --key - --json", private + public_line(key) * 2)
    thief = await ssh(core, ops, "key add", public_line(key))

    assert (nobody.code, nobody.json["user"]) == (1, None)
    assert [one["outcome"] for one in somebody.json["keys"]] == ["refused", "added", "present"]
    assert "another user has this key" in thief.stdout


async def test_a_user_is_told_of_a_key_that_an_admin_added_and_that_key_cannot_hush_it(core, ops, bob):
    [added] = (await ssh(core, ops, "key add --user bob --json", public_line())).json["keys"]

    assert (await ssh(core, core.access.identify(added["fingerprint"]), "key list")).stderr == ""
    told = await ssh(core, bob, "audit --json")
    assert f"ops added the key {added['fingerprint']}" in told.stderr
    assert (told.json["audit"][-1]["actor"], told.json["audit"][-1]["action"]) == ("ops", "key.add")
    assert {entry["subject"] for entry in told.json["audit"]} == {"bob"}
    assert (await ssh(core, bob, "audit")).stderr == ""


async def test_a_limited_key_cannot_widen_itself_and_a_removed_one_does_nothing(core, ops):
    await ssh(core, ops, ADD)
    [added] = (await ssh(core, ops, "key add --role viewer --json", public_line())).json["keys"]
    cron = core.access.identify(added["fingerprint"])

    for line in ("key add", "user list", "golem remove quill", ADD, f"key remove {ops.fingerprint}"):
        assert (await ssh(core, cron, f"{line} --json", public_line())).json["error"]["code"] == "forbidden"
    assert "lock you out" in (await ssh(core, ops, f"key remove {ops.fingerprint}")).stderr

    await ssh(core, ops, f"key remove {cron.fingerprint}")
    assert (await ssh(core, cron, "golem list")).code == 1
    assert core.access.roster(cron) == ()
