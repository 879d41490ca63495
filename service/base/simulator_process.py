"""A simulator as a child process on loopback. It ends when its standard input does, so it outlives nobody."""

import asyncio
import os
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TextIO

from service.base.errors import BardoError
from service.base.waiting import within

# -P: a folder called `simulator` in the working directory must not stand in for ours.
SIMULATOR = (sys.executable, "-P", "-m", "simulator")
START_SECONDS = 60.0


@asynccontextmanager
async def simulator_process(
    log: TextIO | None, *flags: str, patience: float = START_SECONDS
) -> AsyncIterator[Callable[[], Awaitable[str]]]:
    """Start a simulator. Yield a function that waits for its address, so that others can start meanwhile."""
    simulator = await asyncio.create_subprocess_exec(
        *(*SIMULATOR, "--listen", "127.0.0.1:0", *flags),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=log,
        env={**os.environ, "BARDO_SIM_TETHERED": "1"},
        start_new_session=True,  # Ctrl+C is for the parent, which then stops its parts in order
    )

    async def address() -> str:
        assert simulator.stdout
        first_line = await within(patience, simulator.stdout.readline()) or b""
        if found := re.search(r"http://127\.0\.0\.1:\d+", first_line.decode()):
            return found[0]
        where = log.name if log else "The server's log"
        raise BardoError(f"The simulator did not start. {where} says why.")

    try:
        yield address
    finally:
        with suppress(ProcessLookupError):
            simulator.kill()  # it keeps nothing
        await simulator.wait()
