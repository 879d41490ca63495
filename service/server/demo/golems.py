"""The demo's user and simulated Golems."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import TextIO

from golem.state import Stream
from golem.view import GolemKey
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.golems import add_golem, remove_golem
from service.accounts.keyfiles import parse_keys
from service.accounts.users import add_keys, add_user
from service.base.errors import NotFound
from service.base.simulator_process import simulator_process
from service.base.waiting import within
from service.runtime import Runtime
from service.server.demo.home import USER

SCENARIOS = {
    "quill": "thriving",
    "wren": "newborn",
    "tinder": "crash",
    "moth": "dreaming",
    "sorrel": "declining",
    "vesper": "dying",
}
SPEED = 10
FIRST_FIGURES_SECONDS = 20.0


def run_simulator(log: TextIO) -> AbstractAsyncContextManager[Callable[[], Awaitable[str]]]:
    return simulator_process(log, f"--speed={SPEED}", f"--scenario={','.join(SCENARIOS.values())}")


async def reset_demo(core: Core, client_key: str) -> None:
    """Add the demo's user, and remove the last run's Golems with their history. Settings stay."""
    try:
        await add_keys(core, None, core.access.user(USER), parse_keys(client_key))
    except NotFound:
        await add_user(core, None, USER, parse_keys(client_key), admin=True)
    for golem in list(core.access.golems.values()):
        if golem.owner == USER and golem.simulated and golem.name in SCENARIOS:
            await remove_golem(core, _owner(core), golem.key)


async def add_demo_golems(runtime: Runtime, simulator_url: str) -> None:
    """Register the Golems. Return once the first screen is current, and each has its figures."""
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
    def is_ready(key: GolemKey) -> bool:
        view = runtime.pool.view(key)
        return view is not None and ready(view.state.stream)

    await within(FIRST_FIGURES_SECONDS, runtime.pool.wait_for_each(keys, is_ready))
