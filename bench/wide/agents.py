"""The agents' process: `python -m bench.wide.agents SEED SIZE...`. It ends when its input does."""

import select
import sys
from random import Random

from bardo_kit import Golem, serve
from bench.wide.inputs import SMALL, Size, fills, positions

LEAD = "walker"  # the agent that grows
TICK_SECONDS = 60


def sizes(size: Size) -> dict[str, Size]:
    """Each agent's, by its name. The fleet's last Golem is a simulated one."""
    return {LEAD: size} | {f"a{number}": SMALL for number in range(size.golems - 2)}


def main(seed: int, size: Size) -> None:
    chance, held = Random(seed), {}
    for name, own in sizes(size).items():
        callbacks = dict.fromkeys(("on_halt", "on_resume", "on_message", "on_close"), lambda *_: None)
        agent = Golem(name, every=TICK_SECONDS, folder=None, unit="USDT", paper=True, **callbacks)  # type: ignore[arg-type]
        agent.add_past(fills(chance, own))
        held[agent] = positions(chance, own)
        agent.tick(nav=10_000, cash=5000, positions=held[agent])
    print(serve(held, "127.0.0.1:0").url, flush=True)
    while True:
        for agent, some in held.items():
            if select.select([sys.stdin], [], [], TICK_SECONDS / len(held))[0]:
                return
            agent.tick(nav=round(chance.gauss(10_000, 20), 2), cash=5000, positions=some)


if __name__ == "__main__":
    seed, *figures = map(int, sys.argv[1:])
    main(seed, Size(*figures))
