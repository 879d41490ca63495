"""A new user types the manual's shell commands in turn, at a real server and a simulated Golem."""

import asyncio
import json
import re
import shlex
import shutil
from contextlib import AsyncExitStack

import pytest

from tests.support import manual
from tests.support.accounts import scratch_core
from tests.support.clients import Person, need, run_program
from tests.support.field import SIZE
from tests.support.loopback import free_port
from tests.support.manual import ROOT
from tests.support.service import BARDO, bardo_environment
from tests.support.simulator import running
from tests.support.viewer import ProgramViewer
from tests.support.web import self_signed

TOKEN = "the-manuals-token"
# Only these are run, so that a new line in the manual cannot reach outside the test.
HARMLESS = ("bardo", "ssh", "ssh-keygen", "openssl rand", "mkdir", "chmod", "cat", "printf")
# These need root, an engine or a cluster. `make` is how this test came to run.
NOT_RUN = ("sudo", "docker", "kubectl", "make", "git clone", "pip", "cd bardo")
NOT_RUN += ("bardo open --freqtrade",)  # tests/real_freqtrade types it, at a real bot
NOT_RUN += ("bardo sim", "export BARDO_HOME=~/bardo-tutorial")  # the fixture has its own of each


def begins(line, programs):
    return any(f"{line} ".startswith(f"{program} ") for program in programs)


class Newcomer:
    """Whatever host they name, ssh goes to their own server."""

    def __init__(self, folder, golem_url, stack):
        self.folder, self.home, self.port = folder, folder / "home", free_port()
        self.said, self.in_the_app = {}, []
        self._golem_url, self._stack, self._server = golem_url, stack, None
        person = Person.make("me", folder)
        (folder / ".ssh").mkdir()
        shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns(".env", "*.pem"))
        for place in (folder, folder / "deploy/compose"):
            for made, name in zip(self_signed(folder), ("fullchain.pem", "privkey.pem"), strict=True):
                made.rename(place / name)
        for name in ("ops.pub", ".ssh/id_ed25519.pub"):
            shutil.copy(f"{person.key_file}.pub", folder / name)
        for name in ("ca", "id_ed25519", "bob"):
            other = Person.make(name, folder).key_file
            other.rename(folder / name)
            other.with_suffix(".pub").rename(folder / f"{name}.pub")
        for name in ("token.txt", "quill.token"):
            (folder / name).write_text(f"{TOKEN}\n")
        options = "HostName=127.0.0.1 BatchMode=yes IdentitiesOnly=yes IdentityAgent=none"
        options += f" StrictHostKeyChecking=accept-new UserKnownHostsFile={folder}/known_hosts"
        ssh = [shutil.which("ssh"), "-Fnone", f"-p{self.port}", f"-i{person.key_file}"]
        (folder / "bin").mkdir()
        for name, argv in {"bardo": BARDO, "ssh": [*ssh, *(f"-o{one}" for one in options.split())]}.items():
            (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n')
            (folder / "bin" / name).chmod(0o700)
        self._env = bardo_environment(
            HOME=str(folder), BARDO_HOME=str(self.home), BARDO_LISTEN=f"127.0.0.1:{self.port}"
        )
        self._env["PATH"] = f"{folder}/bin:{self._env['PATH']}"

    async def follow(self, block):
        cwd = self.folder
        for line in block:
            if line.startswith("cd deploy/"):
                cwd = cwd / line.removeprefix("cd ")
            elif line == "sudo systemctl enable --now bardo":
                await self._start_as_the_unit_would()
            elif line.startswith("sudo bardo ") or not begins(line, NOT_RUN):
                await self.type(line.removeprefix("sudo "), cwd)

    async def type(self, line, cwd=None):
        assert begins(line, HARMLESS), f"Say in this test whether to run: {line}"
        shown, command = line, manual.command_in(line)
        line = line.replace("https://quill.example", self._golem_url).replace("-p 2222 ", "")
        line = line.replace("http://127.0.0.1:8080", self._golem_url) if "golem add" in line else line
        line = re.sub(r"(0\.0\.0\.0|127\.0\.0\.1):2222", f"127.0.0.1:{self.port}", line)
        assert not re.search(r"://|\w:\d", line.replace(self._golem_url, "").replace(f":{self.port}", "")), (
            f"Give this test a stand-in for the address in: {line}"
        )
        if command and command.words[:1] == ["serve"]:
            await self._serve(line)
        elif command and command.remote and command.words[:1] in ([], ["open"]):
            viewer = await ProgramViewer.open(["sh", "-c", f"exec {line}"], env=self._env, size=SIZE)
            self._stack.push_async_callback(viewer.close)
            await viewer.wait_for("F1")
            await viewer.wait_for("quill")
            for typed, shown_next in self.in_the_app:
                viewer.send(f"{typed}\r".encode())
                await viewer.wait_for(shown_next)
            viewer.send(b"\x11")
            assert await viewer.exit_status() == 0
        else:
            done = await run_program("sh", "-c", line, env=self._env, cwd=cwd or self.folder)
            assert done.status == 0, (shown, done)
            self.said[shown] = done.out

    async def _start_as_the_unit_would(self):
        self.home.mkdir(mode=0o700)
        shutil.copy(ROOT / "deploy/systemd/bardo.toml", self.home)
        self._env |= {"BARDO_METRICS": f"127.0.0.1:{free_port()}", "BARDO_DRAIN_SECONDS": "0"}
        await self._serve("bardo serve")

    async def _serve(self, line):
        await self.stop()
        self._server = await asyncio.create_subprocess_exec(
            "sh", "-c", f"exec {line} --json", env=self._env, cwd=self.folder, stdout=asyncio.subprocess.PIPE
        )
        self.serving = json.loads(await self._server.stdout.readline())
        assert self.serving["listen"] == f"127.0.0.1:{self.port}"

    async def stop(self):
        if server := self._server:
            self._server = None
            server.terminate()
            assert await server.wait() == 0


@pytest.fixture
async def follow(tmp_path):
    need("ssh", "ssh-keygen", "openssl")
    async with AsyncExitStack() as stack:

        async def whole_page(name, tokens=(TOKEN,)):
            sim = await stack.enter_async_context(running(past_ticks=3, tokens=list(tokens)))
            newcomer = Newcomer(tmp_path, sim.url, stack)
            stack.push_async_callback(newcomer.stop)
            newcomer.in_the_app = re.findall(
                r"^\| `(:\w+)` Enter \| `(.+?)`", (ROOT / name).read_text(), re.M
            )
            for block in manual.blocks(ROOT / name, "sh"):
                await newcomer.follow(block)
            return newcomer, sim

        yield whole_page


@pytest.mark.slow
async def test_the_readme_ends_with_a_halted_golem(follow):
    _, sim = await follow("README.md")

    assert len(sim.effects) == 1


async def test_the_tutorial_goes_as_it_says(follow):
    newcomer, _ = await follow("docs/tutorial.md", tokens=())
    said = {line.removeprefix("ssh -p 2222 localhost "): out for line, out in newcomer.said.items()}

    assert len(newcomer.in_the_app) == 4
    assert "runway" in said["ask what is the runway of quill"].lower()
    assert "accepted and confirmed" in said["halt quill"]
    assert "below" in said["alert thresholds"]
    assert "bob" in said["audit"]


@pytest.mark.slow
async def test_the_operating_page_ends_with_a_certificate_that_lets_its_holder_in(follow):
    newcomer, _ = await follow("docs/how-to/let-people-in.md")

    (newcomer.folder / "id_ed25519").replace(newcomer.folder / "me_key")
    (newcomer.folder / "id_ed25519.pub").replace(newcomer.folder / "me_key.pub")
    (newcomer.folder / "id_ed25519-cert.pub").replace(newcomer.folder / "me_key-cert.pub")
    await newcomer.type("ssh HOST session list")
    assert "alice" in newcomer.said["ssh HOST session list"]


@pytest.mark.slow
async def test_the_deploying_page_makes_a_sound_server_and_keys_that_one_accepts(follow):
    newcomer, _ = await follow("docs/how-to/deploy.md")

    assert re.search(r"\bok +users", newcomer.said["bardo doctor"])
    async with scratch_core(newcomer.folder / "pod", keys=newcomer.folder / "bardo-keys") as core:
        public = (newcomer.folder / "bardo-keys/ssh_host_ed25519_key.pub").read_text()
        assert core.keyring.host_public_key.split()[:2] == public.split()[:2]
