"""What one call to the kit costs a trading loop, with a folder and with viewers on.

python -m bench.kit [--calls N] [--viewers N]

Each call is timed by the wall clock, a millisecond after the one before, so waiting for the server's thread
counts. The baseline is one line written through `logging` to a file, which most loops already pay.
"""

import argparse
import logging
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from bardo_kit import Golem

AIM_MICROSECONDS = 100
READER = """
import sys, urllib.request
stream = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1])
print(flush=True)
while stream.read1():
    pass
"""
POSITION = {"asset": "ETH", "side": "long", "size": 0.5, "entry_price": 3000.0, "price": 3012.5, "pnl": 6.25}


def microseconds(call: Callable[[], object], count: int) -> list[float]:
    """Shortest first."""
    taken = []
    for _ in range(count):
        time.sleep(0.001)
        start = time.perf_counter()
        call()
        taken.append((time.perf_counter() - start) * 1e6)
    return sorted(taken)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=2000)
    parser.add_argument("--viewers", type=int, default=10)
    options = parser.parse_args()
    with TemporaryDirectory() as folder, ExitStack() as stack:
        golem = Golem("walker", folder=Path(folder) / "state")
        stack.callback(golem.close)
        url = golem.serve("127.0.0.1:0").url
        for _ in range(options.viewers):
            command = [sys.executable, "-c", READER, f"{url}/events"]
            reader = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(reader.terminate)
            assert reader.stdout and reader.stdout.readline()
        log = logging.getLogger("baseline")
        log.addHandler(logging.FileHandler(Path(folder) / "log"))
        calls: dict[str, Callable[[], object]] = {
            "a line of logging": lambda: log.warning("bought %s at %s", "ETH", 3000),
            "halted": lambda: golem.halted,
            "trade": lambda: golem.trade(asset="ETH", side="buy", amount="0.1", price=3000.0, fee="0.3"),
            "tick": lambda: golem.tick(nav=1204.5, cash=900),
            "tick, 5 positions": lambda: golem.tick(nav=1204.5, cash=900, positions=[POSITION] * 5),
            "tick, 50 positions": lambda: golem.tick(nav=1204.5, cash=900, positions=[POSITION] * 50),
        }
        taken = {name: microseconds(call, options.calls) for name, call in calls.items()}
    baseline = statistics.median(taken["a line of logging"])
    print(f"{options.viewers} viewers; the aim is {AIM_MICROSECONDS} µs")
    for name, times in taken.items():
        median, p99 = statistics.median(times), times[len(times) * 99 // 100]
        print(
            f"{name:20} median {median:6.1f} µs  p99 {p99:7.1f} µs  {median / baseline:5.2f} of the baseline"
        )


if __name__ == "__main__":
    main()
