"""How many of a thing an account or a server may hold."""

import pytest

from service.store.tables.accounts import GolemRow
from service.store.tables.doors import InvitationRow
from service.store.tables.server import AuditRow
from tests.support.accounts import new_user, public_line, scratch_core
from tests.support.limits import FAR, MIB, memory_capped
from tests.support.rows import fill, named
from tests.support.verbs import ssh

pytestmark = pytest.mark.timeout(60)


@pytest.fixture
async def core(tmp_path):
    """It has no pool, so nothing is dialled."""
    async with scratch_core(tmp_path, allow_golem_net="127.0.0.1/32") as opened:
        yield opened


@pytest.fixture
async def ops(core):
    return await new_user(core, "ops", admin=True)


async def takes_one_more(core, ops, verb, refusal):
    last, *over = [await ssh(core, ops, verb.format(number)) for number in range(FAR)]
    assert last.code == 0, last.stderr
    assert all(ran.code and refusal in ran.stderr for ran in over), over


@pytest.mark.limit("Accounts", "A user's keys")
async def test_golems(core, ops):
    row = {"owner_id": ops.user_id, "url": "http://127.0.0.1:1", "simulated": True, "guarded": True}
    await fill(core.database, GolemRow, 999, lambda n: row | {"name": named("old-", n), "created_at": 0})
    await takes_one_more(core, ops, "golem add new-{0} http://127.0.0.1:1/g/{0}", "at most 1000 Golems")


@pytest.mark.limit("Accounts", "An import")
async def test_invitations(core, ops):
    row = {"admin": False, "inviter": "ops", "expires_at": 1e12}
    await fill(
        core.database,
        InvitationRow,
        999,
        lambda n: row | dict.fromkeys(("name", "code_hash"), named("old-", n)),
    )
    await takes_one_more(core, ops, "invite add new-{}", "1,000 invitations are open")


@pytest.mark.limit("Accounts", "An import")
async def test_the_keys_of_an_import(core, ops):
    """Nobody's keys: each is read and gets its result, and none costs a transaction."""
    line = public_line()
    await ssh(core, ops, "key import", line)  # loads the verbs and chardet's tables, which must not count
    for count in (2000, 2001, MIB // len(line)):
        with memory_capped(MIB):
            results = (await ssh(core, ops, "key import --json", line * count)).json["keys"]
        assert len(results) == min(count, 2001)
        assert ("at most 2,000 entries" in results[-1]["reason"]) == (count > 2000)


@pytest.mark.limit("Accounts", "A broadcast")
async def test_an_export_of_the_audit_log_has_no_limit(core, ops):
    row = {"at": 1, "actor": "ops", "action": "halt", "subject": "quill", "detail": ""}
    await fill(core.database, AuditRow, 10_500, lambda _: row)
    assert len((await ssh(core, ops, "audit --limit 10000 --json")).json["audit"]) == 10_000
    assert (await ssh(core, ops, "audit --action halt --csv")).stdout.count("quill") == 10_500
