"""What a browser tab costs, beside stock textual-serve running the same app.

python -m bench.web [--tabs N]

Each server in turn shows one simulated Golem at 120x40 over a WebSocket on loopback, with no browser. Start
time runs from dialling the socket to the first screen with live figures, while no other tab is open. Memory
is the growth in what the server and its children share with no other process, from one open tab to N more;
the stock server gets at most 8 more.
"""

import argparse
import asyncio
import os
import socket
import statistics
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import aiohttp
import psutil
import pyte

from app.preferences import NOTE_PREFIX
from bench.web_stock import USER
from service.accounts.caller import Caller
from service.accounts.core import open_core
from service.accounts.golems import add_golem
from service.accounts.users import add_user
from service.accounts.web.passes import make_link
from service.base.settings import load_settings
from service.base.simulator_process import simulator_process

COLUMNS, ROWS = 120, 40
STARTS = 5
MAX_STOCK_TABS = 8
SETTLE_SECONDS = 3.0
PATIENCE_SECONDS = 120.0


class Cost(NamedTuple):
    seconds: float
    memory: float


async def furnish(home: Path, golem_url: str) -> str:
    """Gives a link's secret."""
    async with open_core(load_settings(home, environ={})) as core:
        await add_user(core, None, USER, [])
        caller = Caller(user_id=core.access.user(USER).id, name=USER)
        await add_golem(core, caller, "quill", golem_url, simulated=True)
        core.notes.remember(caller.user_id, NOTE_PREFIX + "cinematics", "off")
        return await make_link(core, caller)


@asynccontextmanager
async def server(port: int, *arguments: str) -> AsyncIterator[tuple[aiohttp.ClientSession, psutil.Process]]:
    quiet, url = asyncio.subprocess.DEVNULL, f"http://127.0.0.1:{port}"
    # With its bytecode kept, as in an installed copy, or each stock tab would also pay for compiling.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "BARDO_LOG_LEVEL": "error"}
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-m", *arguments, stdout=quiet, env=environment
    )
    process, jar = psutil.Process(child.pid), aiohttp.CookieJar(unsafe=True)
    try:
        async with aiohttp.ClientSession(url, headers={"Origin": url}, cookie_jar=jar) as client:
            while child.returncode is None:
                with suppress(aiohttp.ClientConnectionError):
                    await client.get("/")
                    break
                await asyncio.sleep(0.1)
            yield client, process
    finally:
        with suppress(psutil.NoSuchProcess):
            for one in (*process.children(recursive=True), process):
                with suppress(psutil.NoSuchProcess):
                    one.kill()
        await child.wait()


async def frames(tab: aiohttp.ClientWebSocketResponse) -> AsyncIterator[bytes]:
    async for message in tab:
        if isinstance(message.data, bytes):
            yield message.data
        elif message.json()[0] == "mark":
            await tab.send_str(message.data)


async def discard(drawn: AsyncIterator[bytes]) -> None:
    async for _ in drawn:
        pass


def _is_live(lines: list[str]) -> bool:
    return "$" in lines[-2] and "live" in lines[-2]


@asynccontextmanager
async def open_tab(
    client: aiohttp.ClientSession, is_filled: Callable[[list[str]], bool] = _is_live
) -> AsyncIterator[float]:
    """Gives its start time, up to the arrival of the frame that filled the screen."""
    screen, started = pyte.Screen(COLUMNS, ROWS), time.perf_counter()
    stream = pyte.ByteStream(screen)
    async with client.ws_connect(f"/ws?width={COLUMNS}&height={ROWS}") as tab:
        drawn = frames(tab)
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not is_filled(screen.display):
                frame = await anext(drawn)
                seconds = time.perf_counter() - started
                stream.feed(frame)
        watching = asyncio.create_task(discard(drawn))
        try:
            yield seconds
        finally:
            watching.cancel()
            await asyncio.wait([watching])


async def settled_memory(process: psutil.Process) -> int:
    await asyncio.sleep(SETTLE_SECONDS)
    return sum(one.memory_full_info().uss for one in (process, *process.children(recursive=True)))


async def measure(client: aiohttp.ClientSession, process: psutil.Process, tabs: int) -> Cost:
    starts = []
    for _ in range(1 + min(tabs, STARTS)):
        async with open_tab(client) as seconds:
            starts.append(seconds)
        await asyncio.sleep(0.5)
        while process.children():  # the last tab's process must not slow the next
            await asyncio.sleep(0.1)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(open_tab(client))
        before = await settled_memory(process)
        for _ in range(tabs):
            await stack.enter_async_context(open_tab(client))
        # The first start also waits for the Golem's link and for cold caches.
        return Cost(statistics.median(starts[1:]), (await settled_memory(process) - before) / tabs)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


async def compare(home: str, tabs: int) -> tuple[Cost, Cost]:
    async with simulator_process(None, "--scenario=stable") as golem_url:
        secret, port = await furnish(Path(home), await golem_url()), free_port()
        flags = ("--home", home, "--listen", "127.0.0.1:0", "--web", f"127.0.0.1:{port}")
        async with server(port, "service.cli", "serve", *flags) as (client, process):
            (await client.post("/link", json={"secret": secret})).raise_for_status()
            await asyncio.sleep(SETTLE_SECONDS)  # it takes in the Golem's past, which both then have
            ours = await measure(client, process, tabs)
        port = free_port()
        async with server(port, "bench.web_stock", home, str(port)) as (client, process):
            return ours, await measure(client, process, min(tabs, MAX_STOCK_TABS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tabs", type=int, default=25, choices=range(1, 32), metavar="N", help="at most 31")
    tabs = parser.parse_args().tabs
    with TemporaryDirectory() as home:
        ours, stock = asyncio.run(compare(home, tabs))
    print(f"{'':18}{'Bardo':>8}{'stock':>8}{'ratio':>8}   aim: under 0.2")
    for name, one, other in (
        ("start, ms", ours.seconds * 1000, stock.seconds * 1000),
        ("memory a tab, MB", ours.memory / 1e6, stock.memory / 1e6),
    ):
        print(f"{name:18}{one:8.1f}{other:8.1f}{one / other:8.3f}")


if __name__ == "__main__":
    main()
