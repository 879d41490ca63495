"""`bardo demo`."""

import asyncio
import shlex
import shutil
import sys
from contextlib import AsyncExitStack, suppress
from functools import partial

from service.accounts.core import Core, open_core
from service.accounts.keyfiles import PublicKey
from service.accounts.web.links import link_for
from service.base import process
from service.base.errors import BardoError, Exit
from service.base.logs import configure_logging
from service.base.settings import Address, load_settings
from service.base.simulator_process import START_SECONDS
from service.base.waiting import unless_stopped
from service.doors.ssh.door import open_ssh_door
from service.doors.web.door import open_web_door
from service.runtime import open_runtime
from service.server.demo import golems
from service.server.demo.home import DemoHome
from service.server.warm_up import warm_up
from service.verbs.call import Console

POLL_SECONDS = 0.05  # for a file that another process writes
USUAL_ADDRESS = Address("127.0.0.1", 2222)
USUAL_WEB_ADDRESS = Address("127.0.0.1", 8022)


def demo(console: Console, /) -> int:
    """Start a service with six simulated Golems, and open ssh into it.

    It has a home and keys of its own and listens on loopback only. Without a terminal it prints the ssh
    line and keeps serving.
    """
    home = DemoHome.find(console.home)
    with home.claim() as ours:
        return process.run(_host(console, home) if ours else _join(console, home))


async def _host(console: Console, home: DemoHome) -> int:
    stop = process.stop_signal()
    # BARDO_ variables are meant for a real server: they could name its database.
    settings = load_settings(home.path, environ={})
    async with AsyncExitStack() as stack:
        if _can_open_ssh(console):
            await console.warn(f"Waking {len(golems.SCENARIOS)} simulated Golems...")
        log = stack.enter_context(home.log.open("w"))
        configure_logging(settings.log_level, settings.log_format, log)
        simulator_address = await stack.enter_async_context(golems.run_simulator(log))
        # Before the pool starts, which would dial the last run's addresses.
        async with open_core(settings) as core:
            await golems.reset_demo(core, home.client_key())
        runtime = await stack.enter_async_context(open_runtime(settings))
        await warm_up(runtime)
        try:
            door = await stack.enter_async_context(open_ssh_door(runtime, USUAL_ADDRESS))
        except BardoError:
            door = await stack.enter_async_context(open_ssh_door(runtime, USUAL_ADDRESS._replace(port=0)))
        web_door = partial(open_web_door, runtime, ssh=shlex.join(home.ssh_command))
        try:
            await stack.enter_async_context(web_door(USUAL_WEB_ADDRESS))
        except BardoError:
            await stack.enter_async_context(web_door(USUAL_WEB_ADDRESS._replace(port=0)))
        await unless_stopped(stop, golems.add_demo_golems(runtime, await simulator_address()))
        if stop.is_set():
            return Exit.DONE
        home.point_ssh_at(door.address, runtime.core.keyring.host_public_key)

        await _announce(
            console, home, runtime.core, f"The demo is serving on {door.address}, from {home.path}."
        )
        if not _can_open_ssh(console):
            await console.warn("Ctrl+C stops it.")
            await stop.wait()
            return Exit.DONE
        ssh = await asyncio.create_subprocess_exec(*home.ssh_command)
        await unless_stopped(stop, ssh.wait())
    # With the door closed, ssh has been sent the bytes that restore the terminal.
    return await _end_ssh(ssh, stop)


async def _join(console: Console, home: DemoHome) -> int:
    try:
        async with asyncio.timeout(START_SECONDS):
            while not home.ssh_config.exists():
                await asyncio.sleep(POLL_SECONDS)
    except TimeoutError:
        raise BardoError(
            f"Another demo holds {home.path} and is not ready. Stop it, or use --home."
        ) from None
    async with open_core(load_settings(home.path, environ={})) as core:
        await _announce(console, home, core, f"A demo is already running, from {home.path}.")
    if not _can_open_ssh(console):
        return Exit.DONE
    stop = process.stop_signal()
    ssh = await asyncio.create_subprocess_exec(*home.ssh_command)
    await unless_stopped(stop, ssh.wait())
    return await _end_ssh(ssh, stop)


async def _announce(console: Console, home: DemoHome, core: Core, news: str) -> None:
    caller = core.access.identify(PublicKey(home.client_key()).fingerprint)
    assert caller
    link = await link_for(core, caller)
    line = shlex.join(home.ssh_command)
    await console.answer(
        {"ssh": home.ssh_command, "home": str(home.path), "web": link},
        f"{news} Open it with this line, or add a verb such as status to it:\n\n{line}\n\n"
        f"Or in a browser, with this one-time link. The verb web prints another:\n\n{link}\n",
    )
    if shutil.which("ssh") is None:
        await console.warn("There is no ssh on this machine's PATH. Install OpenSSH's client first.")


def _can_open_ssh(console: Console) -> bool:
    return not console.json and sys.stdin.isatty() and sys.stdout.isatty() and shutil.which("ssh") is not None


async def _end_ssh(ssh: asyncio.subprocess.Process, stop: asyncio.Event) -> int:
    with suppress(ProcessLookupError):
        ssh.terminate()
    return Exit.DONE if await ssh.wait() == 0 or stop.is_set() else Exit.FAILED
