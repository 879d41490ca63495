"""What another user's grants, renames and handovers can and cannot change."""

import time

import pytest

from golem.roles import Role
from service.accounts.users import take_notices
from service.base.errors import NotFound
from tests.support.accounts import new_user, scratch_core
from tests.support.loopback import closed_port
from tests.support.verbs import ssh


@pytest.fixture
async def core(tmp_path):
    async with scratch_core(tmp_path, allow_golem_net=["127.0.0.0/8", "::1/128"]) as core:
        yield core


@pytest.fixture
async def url():
    async with closed_port() as url:
        yield url


@pytest.fixture
async def people(core, url):
    """ann and eve each own a quill; bob owns nothing."""
    ann, eve, bob = [await new_user(core, name) for name in ("ann", "eve", "bob")]
    for owner in (ann, eve):
        await done(core, owner, f"golem add quill {url}/{owner.name}")
    return ann, eve, bob


async def done(core, caller, line):
    ran = await ssh(core, caller, line)
    assert ran.code == 0, ran
    return ran.stdout


def meant(core, caller, name="quill"):
    return core.access.resolve(caller, name).full_name


async def test_a_name_keeps_its_meaning_when_another_of_that_name_is_shared(core, people):
    ann, eve, bob = people
    await done(core, ann, "grant add quill bob responder")
    await done(core, eve, "grant add quill bob responder")

    assert (meant(core, bob), meant(core, bob, "eve/quill")) == ("ann/quill", "eve/quill")


async def test_renaming_a_golem_shared_earlier_does_not_take_a_name(core, people):
    ann, eve, bob = people
    await done(core, eve, "golem rename quill moth")
    await done(core, eve, "grant add moth bob responder")
    await done(core, ann, "grant add quill bob responder")
    await done(core, eve, "golem rename moth quill")

    assert meant(core, bob) == "ann/quill"


@pytest.mark.parametrize("line", ["grant remove quill bob", "golem remove quill", "golem rename quill moth"])
async def test_a_name_never_passes_to_another_golem_by_its_owners_act(core, people, line):
    ann, eve, bob = people
    await done(core, ann, "grant add quill bob responder")
    await done(core, eve, "grant add quill bob responder")
    await done(core, ann, line)

    with pytest.raises(NotFound, match=r"means ann/quill, which is gone\. Write eve/quill"):
        meant(core, bob)


async def test_giving_a_golem_up_frees_its_name(core, people):
    ann, eve, bob = people
    await done(core, ann, "grant add quill bob responder")
    await done(core, eve, "grant add quill bob responder")
    await done(core, bob, "grant remove quill bob")

    assert meant(core, bob) == "eve/quill"


async def test_a_user_is_told_of_a_grant_once(core, people):
    ann, _, bob = people
    await done(core, ann, "grant add quill bob viewer")
    await core.changes.catch_up()

    [notice] = await take_notices(core, bob)
    assert "ann made you viewer of ann/quill" in notice
    assert await take_notices(core, bob) == []


@pytest.mark.parametrize(
    ("before", "roles"),
    [
        ("viewer", [Role.RESPONDER, Role.VIEWER, Role.VIEWER]),
        ("viewer --until 5d", [Role.RESPONDER, Role.VIEWER, None]),
        ("steerer --until 5d", [Role.STEERER, Role.STEERER, None]),
        ("steerer --until 1d", [Role.STEERER, None, None]),
    ],
)
async def test_the_grant_under_a_handover_is_whole_when_it_ends(core, people, monkeypatch, before, roles):
    ann, _, bob = people
    await done(core, ann, f"grant add quill bob {before}")
    await done(core, ann, "handover bob owner quill --until 9d")
    await done(core, ann, "handover bob responder quill --until 2d")

    seen, start = [], time.time()
    for days in (0, 3, 6):
        monkeypatch.setattr(core.access, "_now", lambda days=days: start + days * 86_400)
        seen.append(next((listing.role for listing in core.access.roster(bob)), None))
    assert seen == roles


async def test_removing_a_grant_takes_what_was_under_its_handover_and_says_so(core, people):
    ann, _, bob = people
    await done(core, ann, "grant add quill bob viewer")
    assert "and then viewer as before" in await done(core, ann, "handover bob owner quill --until 1d")

    assert "as viewer" in await done(core, ann, "grant remove quill bob")
    assert core.access.roster(bob) == ()


@pytest.mark.parametrize("form", ["{}/ann", "{}/ann/", "{}/ann/ws", "sse+{}/ann"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_golem_cannot_be_added_twice(core, people, url, form, host):
    ann = people[0]
    again = form.format(url.replace("127.0.0.1", host))
    await done(core, ann, f"golem add moth {url}/moth")

    for line in (f"golem add twin {again}", f"golem set moth --url {again}"):
        refused = await ssh(core, ann, line)
        assert refused.code == 1 and "`route add quill" in refused.stderr
    assert [listing.name for listing in core.access.roster(ann)] == ["quill", "moth"]


async def test_another_users_address_is_not_given_away_by_a_refusal(core, people, url):
    assert "Added bob/quill" in await done(core, people[2], f"golem add quill {url}/ann")
