import time
from dataclasses import replace
from unittest.mock import patch

import pytest
from sqlalchemy import event, select, update

from golem.roles import Role
from service.accounts import user_data
from service.accounts.access import Access
from service.accounts.golems import add_golem, change_golem, confirm_identity, note_identity, remove_golem
from service.accounts.grants import set_grant
from service.base.errors import Forbidden, NotFound
from service.store.tables.accounts import GolemRow
from tests.support.accounts import new_user, scratch_core

URL = "http://127.0.0.1:9"


@pytest.fixture
async def core(tmp_path):
    async with scratch_core(tmp_path) as core:
        yield core


@pytest.fixture
async def ops(core):
    return await new_user(core, "ops")


@pytest.fixture
async def quill(core, ops):
    return await add_golem(core, ops, "quill", URL, "CANARY-TOKEN")


async def test_not_yours_reads_as_not_found_even_for_an_admin(core, quill):
    admin = await new_user(core, "root", admin=True)

    def refusal(name):
        with pytest.raises(NotFound) as error:
            core.access.resolve(admin, name)
        return str(error.value).replace(name, "NAME")

    assert refusal("ops/quill") == refusal("ops/nobody") == refusal("quill") == refusal("quil")
    assert core.access.roster(admin) == ()


async def test_a_bare_name_is_ones_own_or_the_only_one_that_fits(core, ops, quill):
    ann, bob = await new_user(core, "ann"), await new_user(core, "bob")
    anns = await add_golem(core, ann, "quill", URL)
    await set_grant(core, ops, quill.key, core.access.user("bob"), Role.VIEWER)
    await set_grant(core, ops, quill.key, core.access.user("ann"), Role.VIEWER)
    assert core.access.resolve(bob, "quill") == quill
    assert core.access.resolve(ann, "quill") == anns

    await set_grant(core, ann, anns.key, core.access.user("bob"), Role.VIEWER)

    assert core.access.resolve(bob, "quill") == quill
    with pytest.raises(Forbidden, match=r"needs the steerer role on ann/quill.*Ask ann"):
        core.access.resolve(bob, "ann/quill", Role.STEERER)


async def test_a_grant_ends_on_time_with_no_change_to_announce_it(core, ops, quill):
    bob = await new_user(core, "bob")
    now = time.time()
    await set_grant(core, ops, quill.key, core.access.user("bob"), Role.STEERER, now + 60)
    access = Access(lambda: now)
    access.update(core.access.directory)
    assert [listing.role for listing in access.roster(bob)] == [Role.STEERER]

    now += 60

    assert (access.roster(bob), access.role(bob, quill.key)) == ((), None)


async def test_another_process_is_followed_and_an_unchanged_roster_is_the_same_object(
    core, ops, quill, tmp_path
):
    before = core.access.roster(ops)
    async with scratch_core(tmp_path) as other:
        await new_user(other, "bob")
        await core.changes.catch_up()
        assert core.access.roster(ops) is before

        await remove_golem(other, ops, quill.key)
        again = await add_golem(other, ops, "quill", URL)
        await core.changes.catch_up()

    assert [listing.key for listing in core.access.roster(ops)] == [again.key]
    assert again.key != quill.key


async def test_a_token_is_sealed_and_opens_only_in_its_own_row_for_its_own_origin(core, ops, quill, tmp_path):
    other = await add_golem(core, ops, "other", URL)
    assert quill.token == "CANARY-TOKEN"
    assert "CANARY" not in repr(core.access.directory)
    assert not any(b"CANARY" in path.read_bytes() for path in tmp_path.glob("bardo.db*"))

    async with core.changes.writing("accounts") as session:
        sealed = await session.scalar(select(GolemRow.sealed_token).where(GolemRow.id == quill.key))
        await session.execute(update(GolemRow).where(GolemRow.id == other.key).values(sealed_token=sealed))
        await session.execute(
            update(GolemRow).where(GolemRow.id == quill.key).values(url="http://127.0.0.1:8")
        )

    assert [golem.token for golem in core.access.golems.values()] == [None, None]


async def test_a_new_origin_discards_the_token_and_a_new_path_does_not(core, ops, quill):
    assert (await change_golem(core, ops, quill.key, url=URL + "/g/2")).token == "CANARY-TOKEN"
    assert (await change_golem(core, ops, quill.key, url="http://127.0.0.1:8")).token is None
    assert (await change_golem(core, ops, quill.key, url=URL)).token is None


async def test_a_changed_id_waits_for_its_owner(core, ops, quill):
    await note_identity(core, quill.key, "g-1")
    await note_identity(core, quill.key, "g-2")
    waiting = core.access.golems[quill.key]
    confirmed = await confirm_identity(core, ops, quill.key)

    assert (waiting.golem_id, waiting.changed_id) == ("g-1", "g-2")
    assert (confirmed.golem_id, confirmed.changed_id) == ("g-2", None)


async def test_a_golems_id_reaches_every_process_without_a_reload_of_the_rest(core, ops, quill, tmp_path):
    other_golem = await add_golem(core, ops, "moth", URL)
    async with scratch_core(tmp_path) as elsewhere:
        reloads = []
        for process in (core, elsewhere):
            process.access.on_change(lambda: reloads.append(1))

        await note_identity(core, quill.key, "g-1")
        await elsewhere.changes.catch_up()

        for process in (core, elsewhere):
            assert process.access.golems[quill.key] == replace(quill, golem_id="g-1")
            assert process.access.golems[other_golem.key] == other_golem
        assert not reloads


async def test_notes_answer_at_once_are_bounded_and_survive_a_prompt_exit(core, ops, tmp_path):
    async with scratch_core(tmp_path) as other:
        await other.notes.load(ops.user_id)
        other.notes.remember(ops.user_id, "gone", "x")
        other.notes.remember(ops.user_id, "draft", "sell \0 half")
        other.notes.remember(ops.user_id, "gone", None)
        seen = other.notes.remembered(ops.user_id)
        assert not other.notes.remember(ops.user_id, "big", "x" * (user_data.MAX_NOTE_CHARS + 1))
        assert other.notes.remembered(ops.user_id) is seen

    assert await core.notes.load(ops.user_id) == seen == {"draft": "sell  half"}
    kept = sum(core.notes.remember(ops.user_id, f"n{n}", "x") for n in range(user_data.MAX_NOTES + 5))
    assert kept == user_data.MAX_NOTES - 1


@pytest.mark.both_databases
async def test_many_users_notes_are_written_and_reloaded_in_a_few_statements(core, tmp_path):
    users = [(await new_user(core, f"user{number}")).user_id for number in range(20)]
    for user in users:
        core.notes.remember(user, "old", "x")
    await core.notes.flush()
    async with scratch_core(tmp_path) as other:
        for user in users:
            await other.notes.load(user)
        statements = []
        for engine in (core.database.engine, other.database.engine):
            event.listen(
                engine.sync_engine, "before_cursor_execute", lambda *said: statements.append(said[2])
            )

        for user in users:
            core.notes.remember(user, "old", None)
            core.notes.remember(user, "new", str(user))
        await core.notes.flush()
        await other.changes.catch_up()

        assert [other.notes.remembered(user) for user in users] == [{"new": str(user)} for user in users]
        assert len(statements) < len(users)


async def test_a_process_reads_back_anothers_notes_and_not_its_own(core, ops, tmp_path):
    await core.notes.load(ops.user_id)
    async with core.changes._lock:  # so that no poll comes between the commit and its mark
        core.notes.remember(ops.user_id, "ours", "x")
        await core.notes.flush()
    with patch.object(core.notes, "_read") as read:
        await core.changes.catch_up()
    read.assert_not_called()

    async with scratch_core(tmp_path) as other:
        other.notes.remember(ops.user_id, "theirs", "y")
    await core.changes.catch_up()
    assert core.notes.remembered(ops.user_id) == {"ours": "x", "theirs": "y"}
