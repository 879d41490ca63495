"""What decoding costs, against the decoder of an earlier commit and against `json.loads` alone.

python -m bench.decoder [COMMIT]
"""

import json
import pickle
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

RELEASED = "83fb47b"
ROOT = Path(__file__).resolve().parent.parent
ROUNDS, REPEATS = 3, 9
NOW = 1_800_000_000_000

Inputs = dict[str, tuple[str, list[bytes]]]  # by name: the decoder, and its bodies


def inputs() -> Inputs:
    from bench.long_lived_golem import live
    from simulator.model.scenarios import SCENARIOS
    from simulator.server.server import Server
    from simulator.snapshot import snapshot as whole

    golem = Server().add("one", SCENARIOS["stable"]).golem
    chance = random.Random(1).random

    def snapshot(count: int) -> list[bytes]:
        positions = [
            {"protocol": "Aave", "value_usdc": chance() * 900, "pnl_usdc": chance()} for _ in range(count)
        ]
        body = {"timestamp": NOW, "seq": 1, "performance": {"nav_usdc": 1204.5, "positions": positions}}
        return [json.dumps(body).encode()]

    position = {"id": "p", "kind": "lp", "protocol": "Aave", "name": "ETH", "value_usd": 1.5}
    portfolio = {
        "nav_usd": 1204.5,
        "nav_history": [[NOW + n, chance() * 1000] for n in range(1500)],
        "positions": [position | {"pnls": [chance() for _ in range(24)]} for _ in range(50)],
    }
    entry = {
        "id": "e",
        "kind": "insight",
        "title": "Gas is cheap",
        "text": "At dawn. " * 10,
        "created_at": NOW,
    }
    entries = {"items": [entry | {"confidence": chance()} for _ in range(200)]}
    return {
        "2,000 of the simulator's events": ("frame", live(SCENARIOS["stable"], 150).lines[:2000]),
        "20 of the simulator's snapshots": ("frame", [json.dumps(whole(golem)).encode()] * 20),
        "a snapshot of 250 positions": ("frame", snapshot(250)),
        "a snapshot of 5,000 positions": ("frame", snapshot(5000)),
        "a portfolio with 1,500 readings": ("portfolio", [json.dumps(portfolio).encode()]),
        "a page of 200 entries": ("grimoire", [json.dumps(entries).encode()]),
    }


def seconds(decoder: Callable[[bytes], Any], bodies: list[bytes]) -> float:
    taken = []
    for _ in range(REPEATS):
        began = time.process_time()
        for body in bodies:
            decoder(body)
        taken.append(time.process_time() - began)
    return min(taken)


def measure(tree: str) -> None:
    """Runs in a process of its own, with the `golem` package of `tree`."""
    sys.path.insert(0, tree)
    from golem.extension.grimoire import Grimoire
    from golem.extension.soma import Portfolio
    from golem.wire import decode

    decoders: dict[str, Any] = {
        "frame": decode,
        "portfolio": Portfolio().decode,
        "grimoire": Grimoire().decode,
    }
    given: Inputs = pickle.load(sys.stdin.buffer)
    print(json.dumps([seconds(decoders[kind], bodies) for kind, bodies in given.values()]))


def main(commit: str = RELEASED) -> None:
    given = inputs()

    def run(tree: object) -> list[float]:
        command = [sys.executable, "-m", "bench.decoder", "--measure", str(tree)]
        return list(json.loads(subprocess.check_output(command, input=pickle.dumps(given), cwd=ROOT)))

    with TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", commit, "golem"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        rounds = [(run(ROOT), run(earlier)) for _ in range(ROUNDS)]
    print(f"{'input':<36}{'ms':>8}{'x ' + commit:>12}{'x json.loads':>14}")
    for index, (name, (_, bodies)) in enumerate(given.items()):
        now, then = (min(pair[side][index] for pair in rounds) for side in (0, 1))
        print(f"{name:<36}{now * 1e3:>8.2f}{now / then:>12.2f}{now / seconds(json.loads, bodies):>14.1f}")
    print(f"{RELEASED} read only the first 256 of a snapshot's positions.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2])
    else:
        main(*sys.argv[1:])
