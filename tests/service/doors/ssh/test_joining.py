"""Invitations, from the admin's verb to the newcomer's first login."""

import json

import asyncssh
import pytest
from sqlalchemy import update
from structlog.testing import capture_logs

from service.doors.ssh.limits import DoorLimits
from service.store.tables.doors import InvitationRow
from tests.support.clients import Person
from tests.support.service import Service
from tests.support.waiting import until

WRONG = "AAAA-AAAA-AAAA-AAAA"


async def invite(service, admin, words):
    return json.loads((await service.run(admin, f"invite add {words} --json")).out)["invitation"]["code"]


async def join(service, person, code):
    async with await service.connect(person, username="join") as connection:
        return await connection.run(code)


async def test_a_code_makes_one_user_and_is_neither_stored_nor_logged(service, tmp_path):
    boss = await service.add_user("boss", admin=True)
    alice, late = Person.make("alice", tmp_path), Person.make("late", tmp_path)
    with capture_logs() as logged:
        code = await invite(service, boss, "alice --until 8h")
        assert "already belongs to boss" in (await join(service, boss, code)).stderr
        assert "alice" in (await service.run(boss, "invite list")).out

        done = await service.ssh(alice, code.lower().replace("-", " "), options=["-l", "join"])

        assert (done.status, done.err) == (0, "")
        assert json.loads((await service.run(alice, "key list --json")).out)["user"] == "alice"
        assert "Only an admin" in (await service.run(alice, "invite add friend")).err
        assert "wrong, used or expired" in (await join(service, late, code)).stderr
    trail = json.loads((await service.run(boss, "audit --on alice --json")).out)["audit"]
    assert [entry["action"] for entry in trail] == ["invite.add", "user.add", "key.add", "invite.redeem"]
    written = str(logged).encode() + b"".join(file.read_bytes() for file in service.home.glob("bardo.db*"))
    assert code.encode() not in written
    assert code.replace("-", "").encode() not in written


async def test_a_code_ends_when_expired_withdrawn_replaced_or_its_admin_is_demoted(service, tmp_path):
    boss, deputy = await service.add_user("boss", admin=True), await service.add_user("deputy", admin=True)
    codes = [await invite(service, boss, name) for name in ("expired", "withdrawn", "replaced")]
    codes.append(await invite(service, deputy, "orphan --admin"))
    async with service.runtime.core.database.write() as session:
        await session.execute(
            update(InvitationRow).where(InvitationRow.name == "expired").values(expires_at=1)
        )
    newcomer = Person.make("newcomer", tmp_path)
    assert (await join(service, newcomer, codes[0])).exit_status == 1
    for line in ("invite remove withdrawn", "invite add replaced", "user demote deputy"):
        assert (await service.run(boss, line)).status == 0

    assert [(await join(service, newcomer, code)).exit_status for code in codes[1:]] == [1, 1, 1]
    assert "at most 30 days" in (await service.run(boss, "invite add slow --until 5w")).err


async def test_someone_who_lost_their_key_gets_a_new_one_and_the_old_one_is_told(service, tmp_path):
    boss, alice = await service.add_user("boss", admin=True), await service.add_user("alice")
    assert "--new-key" in (await service.run(boss, "invite add alice")).err
    laptop = Person.make("laptop", tmp_path)

    said = (await join(service, laptop, await invite(service, boss, "alice --new-key"))).stdout
    assert "Welcome, alice" in said and "Open the app with: ssh -p 2222 " in said
    assert f"boss added the key {laptop.fingerprint}" in (await service.run(alice, "key list")).err


@pytest.mark.limit("Door", "Wrong invitation codes")
async def test_an_unknown_key_gets_one_guess_a_connection_a_few_in_all_and_no_verb(tmp_path):
    async with Service(tmp_path, limits=DoorLimits(guesses_per_address=2)) as service:
        boss, stranger = await service.add_user("boss", admin=True), Person.make("stranger", tmp_path)
        for name in ("a", "b", "c"):  # right codes are not counted, so a whole office can join
            done = await join(service, Person.make(name, tmp_path), await invite(service, boss, name))
            assert done.exit_status == 0
        code = await invite(service, boss, "alice")

        for command in ("user list", "help", ""):
            done = await join(service, stranger, command)
            assert (done.exit_status, done.stdout) == (2, "")
        with capture_logs() as logged:
            async with await service.connect(stranger, username="join") as connection:
                assert "wrong" in (await connection.run(WRONG)).stderr
                with pytest.raises(asyncssh.ChannelOpenError):
                    await connection.run(WRONG)
            await until(lambda: not service.door.connections)
        assert [line["fingerprint"] for line in logged if line["event"] == "login failed"] == [
            stranger.fingerprint
        ]
        await join(service, stranger, WRONG)

        assert "Too many wrong codes" in (await join(service, stranger, code)).stderr
        assert (await service.run(boss, "help")).status == 0


@pytest.mark.limit("Door", "Connections still logging in")
async def test_a_newcomer_cannot_linger_and_a_flood_of_logins_keeps_nobody_out(tmp_path):
    async with Service(tmp_path, limits=DoorLimits(pending_logins=2)) as service:
        boss, stranger = await service.add_user("boss", admin=True), Person.make("stranger", tmp_path)
        oldest, newer = [await service.connect(stranger, username="join") for _ in range(2)]

        assert (await service.run(boss, "user list")).status == 0
        await oldest.wait_closed()
        assert not newer.is_closed()

        for connection in list(service.door.connections):
            connection.enforce_timeouts(float("inf"))
        await newer.wait_closed()
