"""A picture of every screen of the registry, for docs/reference/screens.md."""

from pathlib import Path

from app.panes.specs import Window
from app.screens import registry
from scripts.gallery import keep
from scripts.simulated_harness import harness_with_scenarios


async def shoot(out: Path) -> None:
    async with harness_with_scenarios(["thriving", "dreaming", "declining"]) as (harness, _):
        for name in (name for name, spec in registry.SCREENS.items() if spec.window is not Window.FLEET):
            visit = await harness.visit(name)
            keep(visit.image(2), out / f"{name}.png")
