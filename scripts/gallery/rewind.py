"""An agent's overview at a past moment."""

import asyncio
import time
from pathlib import Path

from scripts.agent_harness import harness_with_agent
from simulator.trader import Trader


async def shoot(out: Path) -> None:
    trader = Trader()
    async with harness_with_agent(trader.golem) as harness:
        visit = await harness.visit()
        await visit.wait_for("realised")
        await asyncio.sleep(2)
        visit.shell.workspace.rewind_here(time.time())
        await visit.settle()
        visit.skip(5 * 3600)
        visit.image(2).save(out / "rewind.png", optimize=True)
