"""The real `bardo serve` with many users, each the owner of some simulated Golems, and their viewers."""

import asyncio
import itertools
import json
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import asyncssh
import psutil
from prometheus_client.parser import text_string_to_metric_families

from bench.viewing.client import Watcher
from golem.roles import Role
from golem.state import GolemState
from golem.view import GolemKey
from service.accounts.core import open_core
from service.accounts.keyfiles import parse_keys
from service.accounts.users import add_user
from service.base.settings import Settings, load_settings
from service.base.simulator_process import simulator_process
from service.history.journal import Batch, Cursor
from service.history.recorder import Recorder
from service.store.tables.accounts import GolemRow, GrantRow

PATIENCE_SECONDS = 300.0
SIZE = (120, 40)
MB = 1e6

Fleet = Mapping[str, str | None]  # each Golem's address, and its id if the server has met it before


@dataclass(frozen=True)
class ManyUsers:
    server: psutil.Process
    home: Path
    port: int
    keys: Sequence[asyncssh.SSHKey]  # user N owns the Golems g0, g1, ...
    host_key: asyncssh.SSHKey
    metrics: str  # HOST:PORT

    @property
    def workers(self) -> list[psutil.Process]:
        return self.server.children() or [self.server]

    @property
    def cpu_seconds(self) -> float:
        return sum(sum(worker.cpu_times()[:2]) for worker in self.workers)

    @property
    def resident_bytes(self) -> int:
        return sum(worker.memory_info().rss for worker in self.workers)

    async def metric(self, name: str) -> list[float]:
        """Its value in each worker."""
        async with aiohttp.request("GET", f"http://{self.metrics}/metrics") as response:
            families = text_string_to_metric_families(await response.text())
        return [sample.value for family in families for sample in family.samples if sample.name == name]

    async def log_in(self, user: int) -> asyncssh.SSHClientConnection:
        return await asyncssh.connect(
            *("127.0.0.1", self.port),
            username="bench",
            client_keys=[self.keys[user]],
            known_hosts=([self.host_key], [], []),
            agent_path=None,
            config=None,
        )

    async def reporting(self, user: int) -> bool:
        async with await self.log_in(user) as connection:
            status = json.loads((await connection.run("status --json", check=True)).stdout or "")
        return bool(status["reporting"] == status["total"])


async def watch(connection: asyncssh.SSHClientConnection, command: str) -> Watcher:
    _, watcher = await connection.create_session(
        Watcher, command, term_type="xterm-256color", term_size=SIZE, encoding=None
    )
    assert isinstance(watcher, Watcher)
    await asyncio.wait_for(watcher.drawn.wait(), PATIENCE_SECONDS)
    return watcher


@asynccontextmanager
async def open_many_users(
    users: int, golems_each: int, workers: int = 1, pasts: Sequence[GolemState | None] = ()
) -> AsyncIterator[ManyUsers]:
    """With a simulator of its own, and every Golem reporting. With `pasts`, it replays none of its own."""
    # At least two, since a lone Golem would have another kind of address.
    flags = ("--golems", str(max(users * golems_each, 2)), "--scenario", "stable")
    age = () if pasts else ("--past", "2")
    async with simulator_process(None, *flags, *age, patience=PATIENCE_SECONDS) as address:
        base, numbers = await address(), itertools.count(1)
        fleets = [{f"{base}/g/{next(numbers)}": None for _ in range(golems_each)} for _ in range(users)]
        async with serve_many_users(fleets, workers, pasts) as crowd:
            async with asyncio.timeout(PATIENCE_SECONDS):
                for user in range(users):
                    while not await crowd.reporting(user):
                        await asyncio.sleep(1)
            yield crowd


@asynccontextmanager
async def serve_many_users(
    fleets: Sequence[Fleet], workers: int = 1, pasts: Sequence[GolemState | None] = ()
) -> AsyncIterator[ManyUsers]:
    """A user for each fleet. The Golems take stored states from `pasts` in turn; a newborn has None."""
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory()))
        keys = [asyncssh.generate_private_key("ssh-ed25519") for _ in fleets]
        host_key = await _furnish(load_settings(home, environ={}), keys, fleets, pasts)
        server = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "service.cli", "serve", "--json", "--home", home),
            *("--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--workers", str(workers)),
            stdout=asyncio.subprocess.PIPE,
            env={"BARDO_LOG_LEVEL": "warning"},
            start_new_session=True,  # as workers have: Linux shares processor time out by session
        )
        stack.push_async_callback(server.wait)
        stack.callback(server.terminate)
        assert server.stdout
        said = json.loads(await server.stdout.readline())
        port = int(said["listen"].rpartition(":")[2])
        yield ManyUsers(psutil.Process(server.pid), home, port, keys, host_key, said["metrics"])


async def _furnish(
    settings: Settings,
    keys: Sequence[asyncssh.SSHKey],
    fleets: Sequence[Fleet],
    pasts: Sequence[GolemState | None],
) -> asyncssh.SSHKey:
    """Returns the host's key."""
    async with open_core(settings) as core:
        for number, key in enumerate(keys):
            await add_user(core, None, f"u{number}", parse_keys(key.export_public_key().decode()))
        common = {"simulated": True, "guarded": False, "created_at": time.time()}
        rows = [
            GolemRow(owner_id=owner, name=f"g{number}", url=url, golem_id=known_as, **common)
            for owner, fleet in zip(core.access.directory.users, fleets, strict=True)
            for number, (url, known_as) in enumerate(fleet.items())
        ]
        async with core.database.write() as session:
            session.add_all(rows)
            await session.flush()
            session.add_all(
                GrantRow(golem_id=row.id, user_id=row.owner_id, role=int(Role.OWNER)) for row in rows
            )
        if batches := {
            GolemKey(row.id): Batch(state=past, cursor=Cursor(past.stream.epoch))
            for row, past in zip(rows, itertools.cycle(pasts))
            if past
        }:
            await Recorder(core.database).write(batches, 0)
        return asyncssh.import_public_key(core.keyring.host_public_key)
