"""What it costs to repaint an agent's screens after a tick, against a simulated Golem's.

python -m bench.agent_screens
"""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable

from scripts.agent_harness import harness_with_agent
from scripts.harness import Harness
from scripts.simulated_harness import harness_with_scenarios
from service.base.logs import configure_logging
from simulator.trader import Trader

SCREENS = ("hearth.overview", "soma.portfolio")
POSITIONS = (3, 2000)  # the second is the most that the kit takes
ROUNDS = 20


async def _repaint(harness: Harness, screen: str, tick: Callable[[], Awaitable[None]]) -> float:
    """The median in milliseconds, with every pane drawn anew."""
    visit, times = await harness.visit(screen), []
    for _ in range(ROUNDS):
        await tick()
        visit.shell.workspace.changed = True
        began = time.thread_time()
        visit.shell.paint(visit.now)
        times.append(1000 * (time.thread_time() - began))
    return statistics.median(times)


async def _agent(count: int) -> list[float]:
    trader = Trader()
    held = {
        "asset": "ETH/USDT",
        "side": "long",
        "size": 1,
        "entry_price": 3000,
        "price": 3010,
        "value": 5,
        "pnl": 1,
    }
    positions = [held | {"id": str(number)} for number in range(count)]
    async with harness_with_agent(trader.golem) as harness:

        async def tick() -> None:
            before = harness.view().state.performance
            trader.golem.tick(nav=5 * count + time.time() % 1, positions=positions)
            while harness.view().state.performance is before:
                await asyncio.sleep(0.01)

        return [await _repaint(harness, screen, tick) for screen in SCREENS]


async def main() -> None:
    async with harness_with_scenarios(["thriving"]) as (harness, _):
        usual = [await _repaint(harness, screen, harness.catch_up) for screen in SCREENS]
    print(f"{'':24}", *(f"{screen:>18}" for screen in SCREENS))
    print(f"{'a simulated Golem':24}", *(f"{ms:15.1f} ms" for ms in usual))
    for count in POSITIONS:
        ratios = (ms / base for ms, base in zip(await _agent(count), usual, strict=True))
        print(f"{f'agent, {count:,} positions':24}", *(f"{ratio:17.2f}×" for ratio in ratios))


if __name__ == "__main__":
    configure_logging("error")
    asyncio.run(main())
