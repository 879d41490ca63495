"""The demo's user and simulated Golems."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TextIO

from golem.state import Stream
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.golems import add_golem, remove_golem
from service.accounts.keyfiles import parse_keys
from service.accounts.users import add_keys, add_user
from service.core import Core
from service.demo.home import USER
from service.errors import BardoError, NotFound
from service.runtime import Runtime
from service.verbs.sim import SIMULATOR

SCENARIOS = {
    "quill": "thriving",
    "wren": "newborn",
    "tinder": "crash",
    "moth": "dreaming",
    "sorrel": "declining",
    "vesper": "dying",
}
SPEED = 10
START_SECONDS = 60.0
FIRST_FIGURES_SECONDS = 20.0
POLL_SECONDS = 0.05


@asynccontextmanager
async def run_simulator(log: TextIO) -> AsyncIterator[Callable[[], Awaitable[str]]]:
    """Gives a way to wait for its base address, so that the service can start meanwhile.

    It ends when its standard input does, so it outlives not even a killed demo.
    """
    simulator = await asyncio.create_subprocess_exec(
        *SIMULATOR,
        *("--listen", "127.0.0.1:0", "--speed", str(SPEED)),
        *("--golems", str(len(SCENARIOS)), "--scenario", ",".join(SCENARIOS.values())),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=log,
        env={**os.environ, "BARDO_SIM_TETHERED": "1"},
        start_new_session=True,  # Ctrl+C is for the demo, which then stops its parts in order
    )

    async def address() -> str:
        assert simulator.stdout
        first_line = b""
        with suppress(TimeoutError):
            first_line = await asyncio.wait_for(simulator.stdout.readline(), START_SECONDS)
        if found := re.search(r"http://127\.0\.0\.1:\d+", first_line.decode()):
            return found[0]
        raise BardoError(f"The simulator did not start. {log.name} says why.")

    try:
        yield address
    finally:
        with suppress(ProcessLookupError):
            simulator.kill()  # it keeps nothing
        await simulator.wait()


async def clear_stage(core: Core, client_key: str) -> None:
    """Each run's Golems begin new lives, so the last run's go, with their history. Settings stay."""
    try:
        await add_keys(core, None, core.access.user(USER), parse_keys(client_key))
    except NotFound:
        await add_user(core, None, USER, parse_keys(client_key), admin=True)
    for golem in list(core.access.golems.values()):
        if golem.owner == USER and golem.simulated and golem.name in SCENARIOS:
            await remove_golem(core, _owner(core), golem.key)


async def bring_on(runtime: Runtime, simulator_url: str) -> None:
    """Returns once the first screen is full and current, and every Golem has its figures."""
    core, keys = runtime.core, []
    taken = {golem.name for golem in core.access.golems.values() if golem.owner == USER}
    for number, name in enumerate(SCENARIOS, 1):
        if name not in taken:
            url = f"{simulator_url}/g/{number}"
            keys.append((await add_golem(core, _owner(core), name, url, simulated=True)).key)
        if number == 1:
            # The one that the app opens on takes in its past alone, and so is soon in the present.
            await _await_all(runtime, keys, is_current)
            await runtime.pool.flush()
    await _await_all(runtime, keys, lambda stream: stream.heard_at is not None)


def _owner(core: Core) -> Caller:
    return Caller(user_id=core.access.user(USER).id, name=USER)


def is_current(stream: Stream) -> bool:
    return stream.sequence is not None and stream.sequence >= (stream.snapshot_sequence or 0)


async def _await_all(runtime: Runtime, keys: list[GolemKey], ready: Callable[[Stream], bool]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(FIRST_FIGURES_SECONDS):
            while not all((view := runtime.pool.view(key)) and ready(view.state.stream) for key in keys):
                await asyncio.sleep(POLL_SECONDS)
