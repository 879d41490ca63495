"""From a fill in a real freqtrade to a viewer's screen, and the requests that viewers cost the bot.

python -m bench.freqtrade [--fills N] [--viewers N] [--seconds N]

It needs the freqtrade that `make test-freqtrade` installs. The bot, the bridge and the server each have a
process. A fill is timed from freqtrade's own stamp on the order until a terminal emulator shows it, which
looks every 50 ms; motion is reduced, or the emulator's own lag would be most of the figure.
Requests are counted in freqtrade's access log, with every viewer on a Portfolio that
shows candles and locks; the baseline is one viewer.
"""

import argparse
import asyncio
import random
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tests.support.field import opening
from tests.support.freqtrade.harness import running_bot, watching

AIM_MS = 1000
PASS_SECONDS = 5  # freqtrade's default
SIZE = (120, 40)


async def fill_delays(team: Any, fills: int) -> list[float]:
    """In milliseconds, shortest first."""
    viewer = await team.service.view(team.ops, opening("hearth.overview", "bot"), size=SIZE)
    await viewer.wait_for("TRADING")
    delays = []
    for number in range(fills):
        await asyncio.sleep(random.uniform(0.5, 1.5))
        order = {"pair": "ETH/USDT", "ordertype": "market", "stakeamount": 10, "entry_tag": f"fill{number}x"}
        asking = asyncio.create_task(asyncio.to_thread(team.bot.ask, "forceenter", "POST", order))
        await viewer.wait_for(f"fill{number}x")
        seen = time.time()
        await asking
        (trade,) = (one for one in team.bot.ask("status") if one["pair"] == order["pair"])
        delays.append(1000 * seen - trade["orders"][-1]["order_filled_timestamp"])
    await viewer.close()
    return sorted(delays)


async def requests_with(team: Any, viewers: int, seconds: float) -> int:
    watchers = [
        await team.service.view(team.ops, "open bot soma.portfolio", size=SIZE) for _ in range(viewers)
    ]
    for watcher in watchers:
        await watcher.wait_for("ETH/USDT")
    await asyncio.sleep(PASS_SECONDS)
    before: int = team.bot.log().count("uvicorn.access")
    await asyncio.sleep(seconds)
    after: int = team.bot.log().count("uvicorn.access")
    for watcher in watchers:
        await watcher.close()
    return after - before


async def main(fills: int, viewers: int, seconds: float) -> None:
    with TemporaryDirectory() as name:
        folder, pace = Path(name), {"process_throttle_secs": PASS_SECONDS}
        async with running_bot(folder, internals=pace) as bot, watching(bot, folder) as team:
            await team.status_when(open_positions=3)
            delays = await fill_delays(team, fills)
            median = statistics.median(delays)
            print(f"a fill to the screen: median {median:.0f} ms, worst {delays[-1]:.0f} ms; aim {AIM_MS} ms")
            one, many = [await requests_with(team, count, seconds) for count in (1, viewers)]
    print(f"requests in {seconds:g} s: {one} with one viewer, {many} with {viewers}: {many / one:.2f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.freqtrade", description=__doc__)
    parser.add_argument("--fills", type=int, default=20, choices=range(1, 51), metavar="N")
    parser.add_argument("--viewers", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    asyncio.run(main(options.fills, options.viewers, options.seconds))
