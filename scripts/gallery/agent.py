"""The screens of an agent that only trades."""

from pathlib import Path

from scripts.agent_harness import harness_with_agent
from simulator.trader import Trader


async def shoot(out: Path) -> None:
    trader = Trader()
    async with harness_with_agent(trader.golem) as harness:
        await (await harness.visit()).wait_for("realised")
        for name, screen, keys in (
            ("overview", "hearth.overview", ()),
            ("portfolio", "soma.portfolio", ()),
            ("position", "soma.portfolio", ("enter", "enter")),
        ):
            trader.tick()
            visit = await harness.visit(screen)
            await visit.press(*keys)
            # With no palette, which bands the glow of so large a Spectre.
            visit.image(2).save(out / f"agent-{name}.png", optimize=True)
