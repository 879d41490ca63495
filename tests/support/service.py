"""A real service on loopback, the people who use it, and their ways in.

async def test_a_visit(service):
    ops = await service.add_user("ops")
    await service.add_golem(ops, "quill", url, token)
    viewer = await service.view(ops, "open quill command.steer")
    await viewer.wait_for("quill")
    assert (await service.run(ops, "status")).status == 0
"""

import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import asyncssh

from service.accounts.caller import Caller
from service.accounts.golems import add_golem
from service.base.settings import Address, load_settings
from service.doors.ssh.door import open_ssh_door
from service.runtime import open_runtime
from tests.support.accounts import new_user, scratch_core
from tests.support.clients import Finished, Person, openssh, run_program
from tests.support.viewer import ChannelViewer, ProgramViewer
from tests.support.waiting import PATIENCE_SECONDS

BARDO = (sys.executable, "-m", "service.cli")


def bardo_environment(**more):
    """For a `bardo` that runs this checkout's code from any directory, with none of the tester's settings."""
    return {"PATH": os.environ["PATH"], "PYTHONPATH": str(Path(__file__).parents[2]), **more}


class _Service:
    port = 0  # and after the first start, the same port at each restart

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.known_hosts = folder / "known_hosts"
        self._clients = AsyncExitStack()

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self._clients.aclose()
        await self.stop()

    def _trust(self, keyring):
        """Only at the first start, so that a changed host key fails every later login."""
        if not self.known_hosts.exists():
            self.known_hosts.write_text(f"bardo {keyring.host_public_key}\n")
            self.host_key = asyncssh.import_public_key(keyring.host_public_key)

    async def add_user(self, name, *, admin=False):
        person = Person.make(name, self.folder)
        async with self._core() as core:
            await new_user(core, name, person.key, admin=admin)
        return person

    async def add_golem(self, person, name, url, token=None, *, simulated=True):
        """Gives the Golem's key."""
        async with self._core() as core:
            owner = Caller(user_id=core.access.user(person.name).id, name=person.name)
            return (await add_golem(core, owner, name, url, token, simulated=simulated)).key

    async def bardo(self, *words, stdin=b""):
        """A local verb, in a process of its own."""
        return await run_program(*BARDO, *words, "--home", self.home, stdin=stdin, env=bardo_environment())

    async def connect(self, person, *, port=None, **options):
        """asyncssh's client."""
        options = {"username": "anyone", "client_keys": [person.key], "agent_path": None, **options}
        connection = await asyncssh.connect(
            "127.0.0.1", port or self.port, known_hosts=([self.host_key], [], []), config=None, **options
        )
        self._clients.callback(connection.abort)
        return connection

    async def run(self, person, command, stdin=""):
        """A verb, through asyncssh's client."""
        async with await self.connect(person) as connection:
            process = await connection.create_process(command)
            with suppress(BrokenPipeError):  # a verb that reads nothing may be over already
                process.stdin.write(stdin)
            process.stdin.write_eof()
            done = await process.wait(timeout=PATIENCE_SECONDS)
        return Finished(done.exit_status, done.stdout, done.stderr)

    async def view(self, person, command=None, *, connection=None, **options):
        """The app, through asyncssh's client. Options: size, window, term, env."""
        viewer = await ChannelViewer.open(connection or await self.connect(person), command, **options)
        self._clients.push_async_callback(viewer.close)
        return viewer

    def ssh_command(self, person, *options, port=None):
        return openssh(person, port or self.port, self.known_hosts, *options)

    async def ssh(self, person, *words, options=(), stdin=b""):
        """A verb, through OpenSSH."""
        return await run_program(*self.ssh_command(person, *options), *words, stdin=stdin)

    async def ssh_view(self, person, *words, options=(), port=None, **terminal):
        """The app, through OpenSSH on a pseudo-terminal."""
        return await self.program_view(
            [*self.ssh_command(person, "-t", *options, port=port), *words], **terminal
        )

    async def program_view(self, argv, **terminal):
        viewer = await ProgramViewer.open(argv, **terminal)
        self._clients.push_async_callback(viewer.close)
        return viewer


class Service(_Service):
    """In the test's own process, so that `runtime` and `door` can be looked at and intervals shortened."""

    def __init__(self, folder, *, limits=None, timing=None, **settings):
        super().__init__(folder)
        self._limits, self._timing, self._settings = limits, timing, settings
        self._parts = AsyncExitStack()

    async def start(self):
        settings = load_settings(self.home, environ={}, **self._settings)
        self.runtime = await self._parts.enter_async_context(open_runtime(settings, self._timing))
        address = Address("127.0.0.1", self.port)
        self.door = await self._parts.enter_async_context(open_ssh_door(self.runtime, address, self._limits))
        self.port = self.door.address.port
        self._trust(self.runtime.core.keyring)

    async def stop(self):
        await self._parts.aclose()

    @asynccontextmanager
    async def _core(self):
        yield self.runtime.core


class ServiceProcess(_Service):
    """`bardo serve` in a process of its own, for signals, its environment and its log."""

    def __init__(self, folder, *, env=None):
        super().__init__(folder)
        self._env = bardo_environment(**(env or {}))
        self._log_file = folder / "serve.log"

    async def start(self, cwd=None):
        with self._log_file.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                *(*BARDO, "serve", "--json", "--home", self.home, "--listen", f"127.0.0.1:{self.port}"),
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=self._env,
                cwd=cwd or self.folder,
            )
        said = (await self.process.stdout.readline()).decode()
        assert "listen" in said, said + self.log
        self.said = json.loads(said)
        self.port = int(self.said["listen"].rpartition(":")[2])
        async with self._core() as core:
            self._trust(core.keyring)

    async def stop(self):
        """Gives the exit status."""
        if self.process.returncode is None:
            self.process.terminate()
        try:
            return await asyncio.wait_for(self.process.wait(), PATIENCE_SECONDS)
        except TimeoutError:
            self.process.kill()
            raise

    @property
    def log(self):
        return self._log_file.read_text()

    def _core(self):
        return scratch_core(
            self.home, database=self._env.get("BARDO_DATABASE"), keys=self._env.get("BARDO_KEYS")
        )
