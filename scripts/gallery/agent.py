"""The screens of an agent that only trades."""

from pathlib import Path

from scripts.agent_stage import staged_agent
from scripts.gallery import keep
from simulator.trader import Trader


async def shoot(out: Path) -> None:
    trader = Trader()
    async with staged_agent(trader.golem) as studio:
        await (await studio.visit()).wait_for("realised")
        for name, screen, keys in (
            ("overview", "hearth.overview", ()),
            ("portfolio", "soma.portfolio", ()),
            ("position", "soma.portfolio", ("enter", "enter")),
        ):
            trader.tick()
            visit = await studio.visit(screen)
            await visit.press(*keys)
            keep(visit.image(2), out / f"agent-{name}.png")
