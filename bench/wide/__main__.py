"""Every verb, every screen, the browser's first picture, the kit and the bridge, at two sizes.

    python -m bench.wide [PATTERN] [--seed N] [--cpu]

PATTERN is a regular expression for the names of the cases to time, such as `ssh report` or `^(kit|bridge)`.
The large size has ten times the Golems, users, trades, positions and history of the usual one (`inputs.py`).
Each figure is the median of three. A case's job is flat, or grows tenfold with the data; a case that grows
faster than its job is marked and comes first, and then the slowest. The last column says how much slower
the machine itself was at the large size; a mark takes no account of it.

- `ssh`: a verb over a connection that is open, with the client in the server's process.
- `local`: a verb that opens the store for itself, in a process that has its modules already.
- `start`: the same as a process of its own, beside `bardo --help`. At the large size only with a
  PATTERN, or for an order to the whole fleet.
- `screen`, `rewind`: with no answer cached, until every pane is whole. Frames are not encoded.
- `browser`: from dialling a tab's WebSocket to a picture with live figures, with no browser.
- `bridge`: against a stand-in that answers as freqtrade does. `bench.freqtrade` times the real one.
"""

import argparse
import os
import re

from bench.wide import agent_side, screens, verbs
from bench.wide.inputs import LARGE, USUAL
from bench.wide.results import Results, report
from bench.wide.world import open_world
from service.base import process
from service.base.logs import configure_logging


async def main(pattern: str, seed: int, cpu: bool) -> None:
    configure_logging("critical")
    wanted = re.compile(pattern)
    usual, large = Results(wanted), Results(wanted)
    for size, results in ((USUAL, usual), (LARGE, large)):
        await agent_side.time_all(size, seed, results)
        if any(map(results.wants, (*verbs.names(), *screens.names()))):
            async with open_world(size, seed) as world:
                await screens.time_all(world, results)
                await verbs.time_all(world, results, with_processes=size is USUAL or bool(pattern))
    print(f"Usual: {USUAL}.\nLarge: {LARGE}.\nSeed {seed}, {os.cpu_count()} cores.\n")
    print(report(usual, large, by_cpu=cpu))
    if not pattern:
        print("\nNot timed:", *(f"  {name}: {why}" for name, why in verbs.untimed().items()), sep="\n")
    if failures := usual.failures | large.failures:
        raise SystemExit("\n".join(["These failed, so their figures mean nothing:", *sorted(failures)]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        prog="python -m bench.wide", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pattern", nargs="?", default="", metavar="PATTERN")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu", action="store_true", help="judge by processor time, as on a busy machine")
    process.run(main(**vars(parser.parse_args())))
