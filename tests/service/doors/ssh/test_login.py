"""Who gets in, with the real clients."""

import json
import os
import subprocess

import asyncssh
import pytest
from structlog.testing import capture_logs

from service.doors.ssh.limits import DoorLimits
from tests.support.clients import Person, need, run_program
from tests.support.service import Service
from tests.support.waiting import until


async def whose_keys(connection):
    return (await connection.run("key list --json", check=True)).stdout


async def test_the_key_decides_who_you_are_not_the_login_name(service):
    ops, boss = await service.add_user("ops"), await service.add_user("boss", admin=True)

    keys = await whose_keys(await service.connect(ops, username="boss"))

    assert ops.fingerprint in keys
    assert boss.fingerprint not in keys


async def test_a_stranger_is_told_how_to_get_access_and_logged_once(service, tmp_path):
    stranger = Person.make("stranger", tmp_path)

    with capture_logs() as logged:
        done = await service.ssh(stranger, "status")
        await until(lambda: logged)

    assert (done.status, done.out) == (255, "")
    assert "bardo user add" in done.err
    assert "Permission denied (publickey)" in done.err
    assert [(line["event"], line["fingerprint"], line["address"], line["reason"]) for line in logged] == [
        ("login failed", stranger.fingerprint, "127.0.0.1", "unknown key")
    ]


async def test_a_user_sees_no_banner(service):
    done = await service.ssh(await service.add_user("ops"), "help")

    assert (done.status, done.err) == (0, "")


@pytest.mark.field(case=17)
async def test_an_agent_may_offer_ten_unknown_keys_first(service, tmp_path, socket_folder):
    need("ssh-agent", "ssh-add")
    ops = await service.add_user("ops")
    people = [*(Person.make(f"other{n}", tmp_path) for n in range(10)), ops]
    socket = socket_folder / "agent"
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            await until(socket.exists)
            env = {"PATH": os.environ["PATH"], "SSH_AUTH_SOCK": str(socket)}
            await run_program("ssh-add", *(person.key_file for person in people), env=env)
            options = ("-v", f"-oIdentityAgent={socket}", "-oIdentitiesOnly=no")
            done = await service.ssh(people[0], "key", "list", "--json", options=options)
        finally:
            agent.kill()

    assert done.err.count("Offering public key") == 11
    assert done.status == 0
    assert ops.fingerprint in json.dumps(json.loads(done.out))


def unable_to_sign(person):
    """Someone who has only the public half, which is enough to be told that the key would do."""
    [pair] = asyncssh.load_keypairs([person.key])
    pair.sign = asyncssh.load_keypairs([asyncssh.generate_private_key("ssh-ed25519")])[0].sign
    return pair


@pytest.mark.field(case=17)
async def test_identity_comes_only_from_the_key_that_signed(service):
    ops, boss = await service.add_user("ops"), await service.add_user("boss", admin=True)

    keys = await whose_keys(await service.connect(ops, client_keys=[unable_to_sign(boss), ops.key]))

    assert ops.fingerprint in keys
    assert boss.fingerprint not in keys


async def test_a_known_key_that_does_not_sign_lets_nobody_in(service):
    boss = await service.add_user("boss")

    with capture_logs() as logged:
        with pytest.raises(asyncssh.PermissionDenied):
            await service.connect(boss, client_keys=[unable_to_sign(boss)])
        await until(lambda: logged)

    assert "did not sign" in logged[0]["reason"]


async def test_a_certificate_from_an_unknown_authority_is_refused(service, tmp_path):
    ops, stranger = await service.add_user("ops"), Person.make("stranger", tmp_path)
    certificate = ops.key.generate_user_certificate(stranger.key, "stranger", principals=["ops"])

    with pytest.raises(asyncssh.PermissionDenied):
        await service.connect(stranger, username="ops", client_keys=[(stranger.key, certificate)])


async def test_public_keys_are_the_only_method(service):
    methods = await asyncssh.get_server_auth_methods("127.0.0.1", service.port, "anyone", config=None)

    assert methods == ["publickey"]


async def test_a_key_added_by_another_process_works_at_once(service, tmp_path):
    ops = Person.make("ops", tmp_path)

    assert (await service.bardo("user", "add", "ops", "--key", f"{ops.key_file}.pub")).status == 0
    assert (await service.run(ops, "key list")).status == 0


async def test_a_full_server_says_so_and_still_takes_a_halt_and_an_admin(tmp_path):
    async with Service(tmp_path, limits=DoorLimits(connections=1)) as service:
        ops = await service.add_user("ops")
        first = await service.connect(ops)

        assert "Bardo is full" in (await service.ssh(ops, "status")).err
        assert "no living Golem" in (await service.ssh(ops, "halt --all")).err
        assert (await service.run(await service.add_user("boss", admin=True), "user list")).status == 0

        first.close()
        await until(lambda: not service.door.connections)
        assert (await service.ssh(ops, "help")).status == 0


@pytest.mark.parametrize(
    ("signing", "refusal"),
    [
        ("-t rsa-sha2-512", None),
        ("-t ssh-rsa", "signed with SHA-1"),
        ("-O critical:verify-required", "the critical option verify-required"),
    ],
)
async def test_a_certificate_that_is_weak_or_cannot_be_enforced_is_told_why(
    service, tmp_path, signing, refusal
):
    need("ssh-keygen")
    boss, holder = await service.add_user("boss", admin=True), Person.make("holder", tmp_path)
    authority = tmp_path / "ca"
    await run_program("ssh-keygen", "-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", str(authority))
    assert (await service.run(boss, "ca add", (tmp_path / "ca.pub").read_text())).status == 0
    sign = ("ssh-keygen", "-s", str(authority), "-I", "it", "-n", "boss", *signing.split())
    assert (await run_program(*sign, f"{holder.key_file}.pub")).status == 0

    ran = await service.ssh(holder, "help")

    assert (ran.status, refusal in ran.err) == (255, True) if refusal else ran.status == 0


async def test_a_client_without_ed25519_gets_a_host_key_that_the_admin_added(tmp_path):
    async with Service(tmp_path) as service:
        ops, key = await service.add_user("ops"), asyncssh.generate_private_key("ecdsa-sha2-nistp256")
        await service.stop()
        key.write_private_key(service.home / "keys/ssh_host_ecdsa_key")
        await service.start()
        (tmp_path / "known").write_bytes(b"bardo " + key.export_public_key())
        limited = ("-oHostKeyAlgorithms=ecdsa-sha2-nistp256", f"-oUserKnownHostsFile={tmp_path / 'known'}")

        assert (await service.ssh(ops, "help", options=limited)).status == 0
        assert (await service.ssh(ops, "help")).status == 0
