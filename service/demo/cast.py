"""The demo's user and simulated Golems."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TextIO

from service.accounts.caller import Caller
from service.accounts.golems import add_golem, remove_golem
from service.accounts.keyfiles import parse_keys
from service.accounts.users import add_keys, add_user
from service.core import Core
from service.demo.home import USER
from service.errors import BardoError, NotFound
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


@asynccontextmanager
async def run_simulator(log: TextIO) -> AsyncIterator[str]:
    """Gives its base address. It ends when its standard input does, so it outlives not even a killed demo."""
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
    assert simulator.stdout
    try:
        first_line = b""
        with suppress(TimeoutError):
            first_line = await asyncio.wait_for(simulator.stdout.readline(), START_SECONDS)
        address = re.search(r"http://127\.0\.0\.1:\d+", first_line.decode())
        if address is None:
            raise BardoError(f"The simulator did not start. {log.name} says why.")
        yield address[0]
    finally:
        with suppress(ProcessLookupError):
            simulator.kill()  # it keeps nothing
        await simulator.wait()


async def register(core: Core, client_key: str, simulator_url: str) -> None:
    """Each run's Golems begin new lives, so the last run's go, with their history. Settings stay."""
    try:
        await add_keys(core, None, core.access.user(USER), parse_keys(client_key))
    except NotFound:
        await add_user(core, None, USER, parse_keys(client_key), admin=True)
    owner = Caller(user_id=core.access.user(USER).id, name=USER)
    own = {golem.name: golem for golem in core.access.golems.values() if golem.owner == USER}
    for number, name in enumerate(SCENARIOS, 1):
        if name in own and not own[name].simulated:
            continue
        if name in own:
            await remove_golem(core, owner, own[name].key)
        await add_golem(core, owner, name, f"{simulator_url}/g/{number}", simulated=True)
