"""`bardo sim`. The simulator is a program of its own, which this process turns into."""

import os
import sys
from pathlib import Path

from service.base.simulator_process import SIMULATOR
from service.verbs.call import Console


def sim(
    console: Console,
    /,
    *,
    listen: str,
    golems: int | None = None,
    scenario: str | None = None,
    seed: int | None = None,
    speed: float | None = None,
    past: int | None = None,
    plain: bool = False,
    token_file: Path | None = None,
    auth: bool = False,
    token_seconds: int | None = None,
) -> None:
    """Serve simulated Golems, and print the address of each.

    Parameters
    ----------
    listen
        Where to serve them. Port 0 takes any free one.
    golems
        How many. One is served at /, several at /g/1, /g/2, ...
    scenario
        stable, newborn, thriving, crash, dreaming, declining or dying. Several, with commas, go in turn.
    seed
        The same seed gives the same lives.
    speed
        How much faster than life.
    past
        At most this many ticks of a past to replay.
    plain
        Serve only what the Golem's documents define, without the protocol extension.
    token_file
        Accept only the tokens in this file, one on each line.
    auth
        Play the auth server too, and want the tokens that it gives out.
    token_seconds
        How long those last; an hour by default.
    """
    given = {
        "listen": listen,
        "golems": golems,
        "scenario": scenario,
        "seed": seed,
        "speed": speed,
        "past": past,
        "token-file": token_file,
        "token-seconds": token_seconds,
    }
    flags = [f"--{name}={value}" for name, value in given.items() if value is not None]
    flags += [name for name, on in (("--plain", plain), ("--auth", auth), ("--json", console.json)) if on]
    os.execv(sys.executable, [*SIMULATOR, *flags])
