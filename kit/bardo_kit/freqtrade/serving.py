"""Runs the bridges of several bots behind one port."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import aiohttp

from bardo_kit import serve
from bardo_kit.freqtrade.api import Api
from bardo_kit.freqtrade.bridge import Bridge, Replaced, remembered
from bardo_kit.freqtrade.config import BotConfig
from bardo_kit.freqtrade.errors import BridgeError, Refused, SetupError
from bardo_kit.freqtrade.memory import Memory, find_memory

log = logging.getLogger("bardo_kit")

T = TypeVar("T")


@dataclass(frozen=True)
class Served:
    name: str
    url: str
    golem_id: str
    paper: bool


async def serve_bots(
    configs: Sequence[BotConfig],
    listen: str,
    token: str | None,
    folder: Path,
    ready: Callable[[list[Served]], None],
) -> None:
    """Serves one bot at `/`, or several at `/g/NAME`, until cancelled.

    Calls `ready` once they are served, and again whenever a bot has become a new Golem. Raises `BridgeError`
    if it cannot start.
    """
    # No limit, so that a slow bot cannot hold up another's halt. freqtrade drops a connection idle for 5 s.
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3)
    async with aiohttp.ClientSession(connector=connector) as session:
        apis = [Api(session, config) for config in configs]
        while True:
            memories = await _all(
                [_meet(c, api, folder, len(apis)) for c, api in zip(configs, apis, strict=True)]
            )
            try:
                with ExitStack() as stack:
                    bridges = [_open(stack, *parts) for parts in zip(configs, apis, memories, strict=True)]
                    await _all([bridge.read_past() for bridge in bridges])
                    served, listen = _serve(bridges, memories, listen, token)
                    ready(served)
                    await _all([bridge.run() for bridge in bridges])
            except Replaced as bot:
                log.warning("%s has other money or a new database, so it is now a new Golem.", bot)


async def _meet(config: BotConfig, api: Api, folder: Path, bots: int) -> Memory:
    """A bot that has answered before is served even while it is away, so that its silence is seen."""
    try:
        try:
            settings = await api.ask("show_config")
            if settings["runmode"] == "webserver":
                raise SetupError(
                    f"{config.address} is `freqtrade webserver`. Start `freqtrade trade` instead."
                )
            found = remembered(settings, await api.ask("health"))
        except (KeyError, TypeError):
            raise BridgeError(
                f"What answers at {config.address} is not a freqtrade that we can read."
            ) from None
    except BridgeError as error:
        memory = find_memory(folder, config.address, None)
        if memory is None or (bots == 1 and isinstance(error, Refused) and error.status == 401):
            raise
        return memory
    memory = find_memory(folder, config.address, found)
    assert memory
    return memory


def _open(stack: ExitStack, config: BotConfig, api: Api, memory: Memory) -> Bridge:
    try:
        bridge = Bridge(config, api, memory)
    except (OSError, sqlite3.Error) as error:
        raise BridgeError(
            f"Cannot keep its state in {memory.folder}: {error}. Choose another folder."
        ) from None
    except ValueError as error:
        raise BridgeError(f"Cannot bridge {config.name}: {error}.") from None
    stack.callback(bridge.golem.close)
    return bridge


def _serve(
    bridges: list[Bridge], memories: list[Memory], listen: str, token: str | None
) -> tuple[list[Served], str]:
    """Also gives the address that it took, which differs from `listen` for port 0."""
    golems = [bridge.golem for bridge in bridges]
    try:
        server = (
            serve(golems, listen, token=token) if len(golems) > 1 else golems[0].serve(listen, token=token)
        )
    except OSError as error:
        raise BridgeError(f"The bridge {error.strerror}.") from None
    except ValueError as error:
        raise SetupError(f"Check --listen and --token-file: {error}.") from None
    served = [
        Served(g.name, f"{server.url}/g/{g.name}" if len(golems) > 1 else server.url, g.id, memory.bot.paper)
        for g, memory in zip(golems, memories, strict=True)
    ]
    return served, server.url.removeprefix("http://")


async def _all(work: Sequence[Awaitable[T]]) -> list[T]:
    """Like `gather`, but the first failure ends the rest."""
    tasks: list[asyncio.Future[Any]] = [asyncio.ensure_future(each) for each in work]
    try:
        return list(await asyncio.gather(*tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
