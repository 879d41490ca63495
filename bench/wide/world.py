"""A service with both doors open, its users, and Golems that have a past. They run in other processes."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from decimal import Decimal
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

from app.preferences import NOTE_PREFIX
from bench.rewind import VIEWS, fill_past
from bench.viewing.history import lengthen_history
from bench.viewing.setup import PAST_TICKS, next_line, program
from bench.wide.agents import sizes
from bench.wide.inputs import Size
from golem.books.queries import Mark
from golem.books.record import NavReading
from golem.books.sheets import MARK_SECONDS
from golem.history import DAY, Trades
from scripts.agent_harness import add_agent
from scripts.harness import OWNER, Harness
from service.base.simulator_process import simulator_process
from service.history.books.writing import write_navs
from service.history.past.sampling import Kind, Sample
from service.history.past.slimming import worth_keeping
from service.history.past.writing import packed_samples
from service.server.demo.golems import is_current
from service.server.warm_up import warm_up
from tests.support.web import WebService

SIMULATED = "quill"
TICKS_A_DAY = 100  # of the simulated Golem's stored history
REST_SECONDS = 0.02
MAX_COMMANDS = 100_000  # a minute
SETTINGS = {
    "allow_golem_net": ["127.0.0.1/32"],
    "max_commands_per_minute": MAX_COMMANDS,
    "dream_model": "absent",  # so that nothing is downloaded
}


class World(NamedTuple):
    service: Any
    owner: Any  # of every Golem, and an admin
    harness: Harness
    agents_url: str
    simulator_url: str

    async def come_to_rest(self) -> None:
        """Wait out what the last case left to do in the background, so that the next does not pay for it."""
        await self.harness.runtime.pool.flush()
        for _ in range(100):
            used = time.process_time()
            await asyncio.sleep(REST_SECONDS)
            if time.process_time() - used < REST_SECONDS / 5:
                return


@asynccontextmanager
async def open_world(size: Size, seed: int) -> AsyncIterator[World]:
    async with AsyncExitStack() as stack:
        enter, folder = stack.enter_async_context, Path(stack.enter_context(TemporaryDirectory()))
        _, announced = await enter(program("bench.wide.agents", *map(str, (seed, *size))))
        flags = ("--scenario=thriving", f"--seed={seed}", f"--past={PAST_TICKS}")
        simulator = await enter(simulator_process(None, *flags))
        # A first try closes the days that it needs, as a server does each hour.
        stack.enter_context(patch("service.fleet.books.FIRST_CLOSING_SECONDS", DAY))
        service = await enter(WebService(folder, **SETTINGS))
        # For the local verbs, which read their settings from the home.
        (service.home / "bardo.toml").write_text(f"max_commands_per_minute = {MAX_COMMANDS}\n")
        owner, harness = await service.add_user(OWNER, admin=True), Harness(service.runtime)
        world = World(service, owner, harness, (await next_line(announced)).strip(), await simulator())
        await warm_up(service.runtime)
        await _populate(world, size, Random(seed))
        gc.collect()
        gc.freeze()
        stack.callback(gc.unfreeze)
        yield world


async def _populate(world: World, size: Size, chance: Random) -> None:
    harness, core, pool = world.harness, world.harness.runtime.core, world.harness.runtime.pool
    core.notes.remember(harness.caller().user_id, NOTE_PREFIX + "cinematics", "off")
    for name in sizes(size):
        await add_agent(harness, name, f"{world.agents_url}/g/{name}")
    key = harness.keys[SIMULATED] = await world.service.add_golem(world.owner, SIMULATED, world.simulator_url)
    for number in range(1, size.users):
        await harness.add_user(f"u{number}")
        shared = await world.service.run(
            world.owner, f"grant add a{number % (size.golems - 2)} u{number} responder"
        )
        assert shared.status == 0, shared
    for name, own in sizes(size).items():
        everything = Trades(limit=1)
        while (
            not (page := (await pool.fetch(harness.keys[name], everything)).value) or page.total < own.trades
        ):
            await asyncio.sleep(0.2)
        await _add_history(harness, name, own.days, chance)
    while not is_current(harness.view(SIMULATED).state.stream):
        await asyncio.sleep(0.1)
    await pool.flush()
    await lengthen_history(core, key, size.days * TICKS_A_DAY)
    await _add_history(harness, SIMULATED, size.days, chance)


async def _add_history(harness: Harness, name: str, days: int, chance: Random) -> None:
    """Its present view over and over, for rewinding, and a NAV for each quarter of an hour."""
    key, view, end = harness.keys[name], harness.view(name), time.time() - MARK_SECONDS
    samples = [Sample(number, Kind.THIN, worth_keeping(view)) for number in range(VIEWS)]
    await fill_past(harness, key, [row["body"] for row in packed_samples(key, samples, None)[0]], end, days)
    if name != SIMULATED:
        navs, nav = [], Decimal(10_000)
        for at in range(int(end - days * DAY), int(end), MARK_SECONDS):
            nav += (move := Decimal(f"{chance.gauss(0, 2):.8f}"))
            navs.append(NavReading(name, "USDT", True, Mark(at, nav, move)))
        async with harness.runtime.core.database.write() as session:
            await write_navs(session, {key: navs})
