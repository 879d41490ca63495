"""Keys and certificates as people bring them, and what happens when they are taken away."""

import hashlib
import json
import struct
import subprocess
import time

import asyncssh
import pytest
from asyncssh.packet import String
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from structlog.testing import capture_logs

from tests.support.accounts import public_line
from tests.support.clients import Person, need, run_program
from tests.support.field import echoes, opening
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def keygen(*words):
    need("ssh-keygen")
    return subprocess.run(["ssh-keygen", "-q", *words], check=True, capture_output=True, text=True).stdout


def made_by_openssh(folder, name, kind="ed25519", *more):
    file = folder / name
    keygen("-t", kind, *more, "-N", "", "-C", name, "-f", file)
    return Person(name, asyncssh.read_private_key(file), file)


class SecurityKey(asyncssh.SSHKeyPair):
    """Signs in software what a FIDO authenticator would, once touched."""

    ALGORITHM = b"sk-ssh-ed25519@openssh.com"

    def __init__(self):
        self._secret = Ed25519PrivateKey.generate()
        public = (
            String(self.ALGORITHM) + String(self._secret.public_key().public_bytes_raw()) + String("ssh:")
        )
        algorithms = [self.ALGORITHM]
        super().__init__(self.ALGORITHM, self.ALGORITHM, algorithms, algorithms, public, None)
        self.line = asyncssh.public_key.decode_ssh_public_key(public).export_public_key().decode()

    def sign(self, data):
        touched = struct.pack(">BI", 1, 7)
        signed = hashlib.sha256(b"ssh:").digest() + touched + hashlib.sha256(data).digest()
        return String(self.ALGORITHM) + String(self._secret.sign(signed)) + touched


@pytest.mark.field(case=18)
async def test_rsa_ecdsa_and_security_keys_get_in(service, tmp_path):
    ops, token = await service.add_user("ops"), SecurityKey()
    rsa, ecdsa = (
        made_by_openssh(tmp_path, "rsa", "rsa", "-b", "2048"),
        made_by_openssh(tmp_path, "ec", "ecdsa"),
    )
    added = await service.run(ops, "key add", public_line(rsa.key) + public_line(ecdsa.key) + token.line)
    assert added.status == 0, added.out

    for person, algorithm in ((rsa, "rsa-sha2-256"), (rsa, "rsa-sha2-512"), (ecdsa, "ecdsa-sha2-nistp256")):
        done = await service.ssh(
            person, "key list --json", options=[f"-oPubkeyAcceptedAlgorithms={algorithm}"]
        )
        assert json.loads(done.out)["user"] == "ops"
    keys = json.loads((await (await service.connect(ops, client_keys=[token])).run("key list --json")).stdout)
    assert [key["type"] for key in keys["keys"] if key["in_use"]] == [token.ALGORITHM.decode()]


@pytest.mark.field(case=18)
async def test_a_certificate_lets_in_the_user_it_names_and_the_log_says_why_another_does_not(
    service, tmp_path
):
    boss = await service.add_user("boss", admin=True)
    authority, holder = made_by_openssh(tmp_path, "ca"), made_by_openssh(tmp_path, "holder")
    assert (await service.run(boss, "ca add", public_line(authority.key))).status == 0
    assert (await service.run(boss, "user add alice --no-key")).status == 0

    async def with_certificate(*options, command="key list --json", signer=authority):
        keygen("-s", signer.key_file, "-I", "laptop", *options, f"{holder.key_file}.pub")
        return await service.ssh(holder, command)

    assert json.loads((await with_certificate("-n", "staff,alice", "-V", "+1h")).out)["user"] == "alice"
    forced = await with_certificate("-n", "alice", "-O", "force-command=golem list --json")
    assert (json.loads(forced.out), forced.err) == ({"golems": []}, "")
    await until(lambda: not service.door.connections)

    for options, signer, reason in [
        (("-n", "alice", "-V", "-2h:-1h"), authority, "certificate expired at"),
        (("-n", "alice", "-V", "+1h:+2h"), authority, "not valid yet"),
        (("-n", "mallory"), authority, "names no user (principals: mallory)"),
        ((), authority, "names no user (principals: none)"),
        (("-n", "alice,boss"), authority, "names several users"),
        (("-n", "alice", "-O", "source-address=192.0.2.0/24"), authority, "not valid from this address"),
        (("-n", "alice"), boss, "authority that is not trusted"),
    ]:
        with capture_logs() as logged:
            done = await with_certificate(*options, signer=signer)
            [line] = await until(lambda: logged)
        assert (done.status, done.out) == (255, "")
        assert (line["event"], line["fingerprint"], line["address"]) == (
            "login failed",
            holder.fingerprint,
            "127.0.0.1",
        )
        assert reason in line["reason"]
        assert reason in done.err


@pytest.mark.field(case=18)
async def test_a_session_ends_with_its_certificate_and_cannot_outlive_it_by_a_key(service, tmp_path):
    boss, alice = await service.add_user("boss", admin=True), await service.add_user("alice")
    authority, holder = Person.make("ca", tmp_path), Person.make("holder", tmp_path)
    await service.run(boss, "ca add", public_line(authority.key))
    certificate = authority.key.generate_user_certificate(
        holder.key, "x", principals=["alice"], valid_before="+1h"
    )

    async def waiting():
        connection = await service.connect(holder, client_keys=[(holder.key, certificate)])
        assert "would outlast" in (await connection.run("key add", input=public_line())).stdout
        process = await connection.create_process("key add")
        await until(lambda: any(visit.doing() == "key" for visit in service.runtime.presence.visits))
        return process

    process = await waiting()
    assert "boss trusted the certificate authority" in (await service.run(alice, "key list")).err
    await service.run(boss, f"ca revoke {holder.fingerprint}")
    assert "removed" in (await process.wait()).stderr
    with pytest.raises(asyncssh.PermissionDenied):
        await waiting()
    await service.run(boss, f"ca revoke {holder.fingerprint} --undo")

    process = await waiting()
    service.runtime.core.access._now = lambda: time.time() + 7200
    assert "removed" in (await process.wait()).stderr
    service.runtime.core.access._now = time.time

    process = await waiting()
    await service.run(boss, f"ca remove {authority.fingerprint}")
    assert "removed" in (await process.wait()).stderr


@pytest.mark.field(case=20)
async def test_a_key_file_gets_a_result_for_each_key_however_it_was_saved(service, tmp_path):
    boss = await service.add_user("boss", admin=True)
    plain, block, limited, secret = (made_by_openssh(tmp_path, name) for name in ("a", "b", "c", "d"))
    text = "# the team\n\n" + public_line(plain.key) + keygen("-e", "-f", f"{block.key_file}.pub")
    text += 'restrict,from="192.0.2.1" ' + public_line(limited.key) + secret.key_file.read_text()

    for encoding in ("utf-8-sig", "utf-16"):
        done = await service.ssh(
            boss, "user add eve --key - --json", stdin=text.replace("\n", "\r\n").encode(encoding)
        )
        keys = json.loads(done.out)["keys"]
        assert (done.status, [key["outcome"] for key in keys]) == (
            1,
            ["added", "added", "refused", "refused"],
        )
        assert "options" in keys[2]["reason"]
        assert "private key" in keys[3]["reason"]
        assert set(service.runtime.core.access.directory.keys) == {
            one.fingerprint for one in (boss, plain, block)
        }
        assert (await service.run(block, "key list")).status == 0
        assert (await service.run(boss, "user remove eve")).status == 0

    stored = b"".join(file.read_bytes() for file in service.home.glob("bardo.db*"))
    assert not any(line in stored for line in secret.key_file.read_bytes().splitlines())


@pytest.mark.field(case=22)
async def test_on_a_control_master_one_app_closes_alone_and_a_removed_key_ends_them_all(field, socket_folder):
    service, spare = field.service, Person.make("spare", field.service.folder)
    await service.run(field.ops, "key add", public_line(spare.key))
    path = socket_folder / "master"
    # With no identity of their own, these can only get in through the master.
    shared = [f"-oControlPath={path}", "-oPubkeyAuthentication=no"]
    with subprocess.Popen(
        service.ssh_command(spare, "-MN", f"-oControlPath={path}"), stderr=subprocess.DEVNULL
    ) as master:
        try:
            await until(path.exists)
            first, second = [await service.ssh_view(spare, opening(), options=shared) for _ in range(2)]
            verb = await service.ssh_view(spare, "events --follow", options=shared)
            visits = service.runtime.presence.visits
            await until(lambda: [visit.doing() for visit in visits] == ["app, app, events"])

            await first.wait_for("F1")
            first.press("ctrl+q")
            assert await first.exit_status() == 0
            await echoes(second, "still")
            assert (await service.ssh(spare, "status", options=shared)).status == 0

            assert (await service.bardo("key", "remove", spare.fingerprint, "--user", "ops")).status == 0
            assert (await second.exit_status(), await verb.exit_status()) == (1, 3)
            assert second.modes_left_changed == set()
            assert all(b"was removed" in viewer.raw for viewer in (second, verb))
            assert (await run_program(*service.ssh_command(spare, *shared), "status")).status == 255
            await until(lambda: master.poll() is not None)
        finally:
            master.kill()


async def test_openssh_ends_a_follower_whose_reader_has_gone_though_its_input_is_open(field):
    command = [*field.service.ssh_command(field.ops), "events --follow"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        try:
            client.stdout.close()
            await until(lambda: client.poll() is not None, 20)
        finally:
            client.kill()
    await until(lambda: not field.service.runtime.pool.followers.all)


async def test_a_halt_goes_on_though_its_reader_has_gone(field):
    command = [*field.service.ssh_command(field.ops), "halt quill --wait 30"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as client:
        client.stdout.close()
        await until(lambda: client.poll() is not None)
    assert client.returncode == 0


async def test_a_removed_grant_leaves_an_open_app_and_ends_a_follower(field):
    service, guest = field.service, await field.service.add_user("guest")
    await service.run(field.ops, "grant add quill guest viewer")
    viewer = await service.view(guest, opening("hearth.overview"))
    follower = await (await service.connect(guest)).create_process("events quill --follow --last 1")
    await viewer.wait_for("VITALITY")
    await follower.stdout.readline()

    assert (await service.run(field.ops, "grant remove quill guest")).status == 0

    assert (await follower.wait(timeout=30)).exit_status == 1
    await viewer.wait_until_gone("VITALITY")
