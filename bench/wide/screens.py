"""Every screen of the registry, some views within them, rewinding, and the browser's first picture."""

import asyncio
import time
from collections.abc import Iterator
from typing import NamedTuple

from app.screens.registry import SCREENS
from bench.rewind import SCREENS as REWOUND
from bench.trades import VIEWS, forget_answers
from bench.web import open_tab
from bench.wide.agents import LEAD
from bench.wide.inputs import SMALL
from bench.wide.results import FLAT, TENFOLD, TRIES, Results, Sample
from bench.wide.world import SIMULATED, World
from golem.history import DAY

SIZE = (160, 48)
BROWSER = "browser first picture"
_AGENT_WINDOWS = ("hearth", "soma", "fleet")  # an agent that only trades feeds no others
# These read a whole fleet, or all the positions or days of an agent. Any other screen shows a screenful.
_GROWING = ("fleet.", "fate.graveyard", "soma.books", "soma.portfolio")


class Case(NamedTuple):
    name: str
    job: int
    golem: str
    screen: str
    keys: tuple[str, ...] = ()  # the last is timed
    rewinds: bool = False


def _cases() -> Iterator[Case]:
    jobs = {screen: TENFOLD if screen.startswith(_GROWING) else FLAT for screen in SCREENS}
    for screen, job in jobs.items():
        if not screen.startswith("fleet."):
            yield Case(f"screen {screen}, simulated", job, SIMULATED, screen)
        if screen.startswith(_AGENT_WINDOWS):
            yield Case(f"screen {screen}, agent", job, LEAD, screen)
    for title, keys in VIEWS.items():
        if keys:
            yield Case(f"screen soma.trades, {title}", TENFOLD, LEAD, "soma.trades", keys)
    for screen in REWOUND:
        yield Case(f"rewind {screen}", jobs[screen], LEAD, screen, rewinds=True)


def names() -> list[str]:
    return [BROWSER, *(case.name for case in _cases())]


async def time_all(world: World, results: Results) -> None:
    for case in _cases():
        for number in range(TRIES if results.wants(case.name) else 0):
            await _time(world, case, number, results)
    if results.wants(BROWSER):
        async with world.service.client(world.owner) as client:
            for _ in range(TRIES):
                async with open_tab(client, lambda lines: any("USDT" in line for line in lines)) as seconds:
                    results.add(BROWSER, FLAT, Sample(seconds, seconds))  # the emulator's time is not ours


async def _time(world: World, case: Case, number: int, results: Results) -> None:
    in_place = case.keys or case.rewinds
    elsewhere = "command.effects" if case.screen == "command.steer" else "command.steer"
    visit = await world.harness.visit(case.screen if in_place else elsewhere, SIZE, golem=case.golem)
    await visit.press(*case.keys[:-1])
    forget_answers(world.harness)

    async def change() -> None:
        if case.rewinds:
            visit.shell.workspace.rewind_here(time.time() - SMALL.days * DAY / 2 - number * 3517)
            while visit.shell.workspace.shown.view.state.heard_at is None:
                await asyncio.sleep(0.001)
        elif not case.keys:
            visit.shell.workspace.go(case.screen)
        await visit.type("".join(case.keys[-1:]))

    await results.time(case.name, case.job, change())
