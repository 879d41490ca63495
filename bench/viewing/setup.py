"""One trial's three parties: the simulator, the measured server, and the clients in this process."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass

import asyncssh
import msgspec

from bench.viewing.client import Watcher
from bench.viewing.server import Setup
from bench.viewing.trial import Load, Result, Trial

SIMULATOR_SPEED = 10  # for benchmarks that want a busy Golem
PAST_TICKS = 40  # enough to fill the log
SETTLE_SECONDS = 3.0
START_SECONDS = 300.0


@asynccontextmanager
async def program(*arguments: str) -> AsyncIterator[tuple[asyncio.StreamWriter, asyncio.StreamReader]]:
    """Both programs end when their input does, so neither outlives a benchmark that is killed."""
    pipe, environment = asyncio.subprocess.PIPE, {**os.environ, "BARDO_SIM_TETHERED": "1"}
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-m", *arguments, stdin=pipe, stdout=pipe, env=environment
    )
    assert child.stdin and child.stdout
    try:
        yield child.stdin, child.stdout
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()


@contextmanager
def _core_set_aside() -> Iterator[int]:
    """Left to itself, the kernel runs a client on the core of the server that woke it."""
    if sys.platform != "linux":
        yield 0
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores - {max(cores)} or cores)
    try:
        yield max(cores)
    finally:
        os.sched_setaffinity(0, cores)


async def next_line(stream: asyncio.StreamReader) -> str:
    if line := await asyncio.wait_for(stream.readline(), START_SECONDS):
        return line.decode()
    raise SystemExit("A program that the benchmark started has ended; its error is above.")


@dataclass
class BenchSetup:
    watchers: list[Watcher]
    orders: asyncio.StreamWriter
    answers: asyncio.StreamReader
    connect: Callable[[int], Awaitable[Watcher]]  # one more viewer, as the user of that number
    home: str  # the server's
    log_in: Callable[[int], Awaitable[asyncssh.SSHClientConnection]]  # for a verb

    async def load(self) -> Load:
        return await self._ask("start")

    async def measure(self, seconds: float, typists: int, profile: str | None) -> Result:
        watchers = self.watchers
        async with asyncio.TaskGroup() as group:
            typing = [group.create_task(watcher.type()) for watcher in watchers[:typists]]
            await asyncio.sleep(SETTLE_SECONDS)
            await self._ask("profile" if profile else "start")
            for watcher in watchers:
                watcher.reset()
            await asyncio.sleep(seconds)
            stillness = max(watcher.longest_stillness for watcher in watchers)
            for task in typing:
                task.cancel()
        return Result(
            received=[watcher.received for watcher in watchers],
            frames=[watcher.frames for watcher in watchers],
            longest_stillness=stillness,
            echoes=[echo for watcher in watchers for echo in watcher.echoes],
            load=await self._ask(f"stop {profile or ''}"),
        )

    async def _ask(self, order: str) -> Load:
        self.orders.write(f"{order}\n".encode())
        return msgspec.json.decode(await next_line(self.answers), type=Load)


@asynccontextmanager
async def open_setup(trial: Trial, urls: list[str] | None = None) -> AsyncIterator[BenchSetup]:
    """Without `urls`, one for each viewer, it starts a simulator of its own."""
    async with AsyncExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        core = stack.enter_context(_core_set_aside())
        orders, answers = await stack.enter_async_context(program("bench.viewing.server", str(core)))
        if urls is None:
            _, announced = await stack.enter_async_context(
                program(
                    *("simulator", "--listen", "127.0.0.1:0", "--golems", str(trial.viewers)),
                    *("--scenario", trial.scenario, "--speed", str(trial.speed), "--past", str(PAST_TICKS)),
                )
            )
            urls = [(await next_line(announced)).split()[0] for _ in range(trial.viewers)]
        keys = [asyncssh.generate_private_key("ssh-ed25519") for _ in urls]
        setup = Setup(trial, home, [key.export_public_key().decode() for key in keys], urls)
        orders.write(msgspec.json.encode(setup) + b"\n")
        port, host_key = (await next_line(answers)).split(maxsplit=1)

        async def log_in(user: int) -> asyncssh.SSHClientConnection:
            connection = await asyncssh.connect(
                "127.0.0.1",
                int(port),
                username="bench",
                client_keys=[keys[user]],
                known_hosts=([asyncssh.import_public_key(host_key)], [], []),
                agent_path=None,
                config=None,
            )
            stack.callback(connection.abort)
            return connection

        async def connect(user: int) -> Watcher:
            connection = await log_in(user)
            _, watcher = await connection.create_session(
                Watcher, term_type="xterm-256color", term_size=trial.size, encoding=None
            )
            assert isinstance(watcher, Watcher)
            await asyncio.wait_for(watcher.drawn.wait(), START_SECONDS)
            return watcher

        yield BenchSetup(
            [await connect(user) for user in range(len(keys))], orders, answers, connect, home, log_in
        )
