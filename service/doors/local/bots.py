"""freqtrade bots in a local app: bridged in this process, for as long as it is open."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from bardo_kit.freqtrade.config import BotConfig, read_bots
from bardo_kit.freqtrade.errors import BridgeError, SetupError
from bardo_kit.freqtrade.serving import Served, serve_bots
from golem.view import GolemKey
from service.accounts.core import Core
from service.accounts.golems import add_golem, change_golem, remove_golem, rename_golem
from service.base.errors import BardoError, UsageError
from service.doors.local.golems import local_caller


def read_configs(arguments: Sequence[str]) -> list[BotConfig]:
    try:
        return read_bots(arguments, os.environ)
    except SetupError as error:
        raise UsageError(str(error)) from None


@asynccontextmanager
async def bridged(configs: Sequence[BotConfig], folder: Path) -> AsyncIterator[tuple[list[Served], str]]:
    """Serve the bots on loopback. Yields them, and the token that keeps other local users out."""
    token = secrets.token_urlsafe(24)
    ready: asyncio.Queue[list[Served]] = asyncio.Queue()
    serving = asyncio.create_task(serve_bots(configs, "127.0.0.1:0", token, folder, ready.put_nowait))
    first = asyncio.create_task(ready.get())
    try:
        await asyncio.wait([serving, first], return_when=asyncio.FIRST_COMPLETED)
        if isinstance(error := serving.done() and serving.exception(), BridgeError):
            raise BardoError(str(error))
        if error:
            raise error
        yield first.result(), token
    finally:
        first.cancel()
        serving.cancel()
        with suppress(asyncio.CancelledError, BridgeError):
            await serving


async def admit(core: Core, served: Sequence[Served], token: str) -> list[GolemKey]:
    """Points the last run's Golems at this run's port. One whose bot has become a new Golem is forgotten."""
    caller = await local_caller(core)
    names = {one.golem_id: one.name for one in served}
    for golem in list(core.access.golems.values()):
        if golem.golem_id not in names:
            await remove_golem(core, caller, golem.key)
    keys = []
    for one in served:
        known = next((g for g in core.access.golems.values() if g.golem_id == one.golem_id), None)
        if known is None:
            golem = await add_golem(core, caller, one.name, one.url, token)
        else:
            golem = await change_golem(core, caller, known.key, url=one.url, token=token)
        if golem.name != one.name and all(other.name != one.name for other in core.access.golems.values()):
            await rename_golem(core, caller, golem.key, one.name)
        keys.append(golem.key)
    return keys
