"""The pictures of docs/reference/mind.md: a simulated Golem's dream, phase by phase.

python -m scripts.gallery.dreams
"""

import asyncio
from pathlib import Path

from scripts.gallery import keep
from scripts.harness import Harness
from scripts.simulated_harness import harness_with_scenarios
from scripts.visit import Visit
from service.base.logs import configure_logging
from simulator.server.server import Server

# Each phase's key in a replay, and how many seconds into it the picture is taken.
SHOTS = {
    "hypnagogia": ("1", 25.4),
    "nrem": ("2", 2.0),
    "rem": ("3", 20.9),
    "integration": ("4", 19.0),
    "return": ("5", 5.0),
}


async def sleep_through(harness: Harness, server: Server) -> str:
    """Has the first Golem dream a whole dream at once, and returns its id."""
    with server.stations[0].present() as golem:
        golem.dream_wanted = "scheduled"
        while golem.dream is None:
            golem.hurry()
        name = golem.dream.id
        while golem.dream is not None:
            golem.hurry()
    await harness.catch_up()
    return name


async def enter_replay(harness: Harness, dream: str, size: tuple[int, int] = (120, 40)) -> Visit:
    visit = await harness.visit(size=size)
    workspace = visit.shell.workspace
    modal = workspace.modal_for("replay", dream)
    assert modal is not None
    workspace.open(modal)
    await visit.settle()
    watch(visit, 2)
    return visit


def watch(visit: Visit, seconds: float) -> None:
    steps = max(round(seconds * 2), 1)
    for _ in range(steps):
        visit.skip(seconds / steps)
        visit.shell.paint(visit.now, visit.glyphs)


async def shoot(out: Path) -> None:
    async with harness_with_scenarios(["stable"]) as (harness, _):
        dream = harness.view().state.dreams[-1].id
        for name, (key, seconds) in SHOTS.items():
            visit = await enter_replay(harness, dream)
            await visit.press(key)
            watch(visit, seconds)
            keep(visit.image(0.1), out / f"dream-{name}.png")


if __name__ == "__main__":
    configure_logging("error")
    asyncio.run(shoot(Path("docs/pictures")))
