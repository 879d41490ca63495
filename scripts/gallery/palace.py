"""The pictures of docs/reference/mind.md."""

from pathlib import Path

from scripts.gallery import keep
from scripts.simulated_harness import harness_with_scenarios
from simulator.model import dying

# The Golem, and the keys to press once inside.
SHOTS = {
    "map": ("quill", ["right"]),
    "graph": ("quill", ["g"]),
    "list": ("quill", ["tab", "tab"]),
    "young": ("wren", []),
    "ruins": ("vesper", ["right", "down"]),
    "dying": ("sorrel", []),
}


async def shoot(out: Path) -> None:
    async with harness_with_scenarios(["thriving", "newborn", "dying", "declining"]) as (harness, server):
        with server.stations[3].present() as golem:
            dying.die(golem, "epistemic")
            while golem.death is None or golem.death.phase != "Reflection":
                golem.hurry()
        await harness.catch_up()
        for name, (golem_name, keys) in SHOTS.items():
            visit = await harness.visit(golem=golem_name)
            await visit.press("escape", "escape", "f4")
            visit.image(2)
            await visit.settle()
            await visit.press(*keys)
            keep(visit.image(8 if name == "dying" else 3), out / f"palace-{name}.png")
