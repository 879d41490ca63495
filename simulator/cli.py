"""The command line: `python -m simulator`, which `bardo sim` runs."""

import argparse
import asyncio
import gc
import json
import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from simulator.model.identity import name_for
from simulator.model.scenarios import SCENARIOS, scenarios_named
from simulator.server.access import read_tokens
from simulator.server.issuer import TOKEN_SECONDS, Issuer
from simulator.server.server import MAX_GOLEMS, Server

SPEEDS = (0.1, 1000.0)
TOKEN_LIVES = (5, 86_400)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bardo sim", description="Serve simulated Golems.")
    add = parser.add_argument
    add("--listen", required=True, metavar="HOST:PORT", help="port 0 picks a free one")
    add("--golems", type=int, metavar="N", help="one is served at /, several at /g/1, /g/2, ...")
    add(
        "--scenario",
        default="stable",
        metavar="NAME[,NAME...]",
        help=f"taken in turn: {', '.join(SCENARIOS)}",
    )
    add("--seed", type=int, default=0, metavar="N")
    add("--speed", type=float, default=1.0, metavar="X", help="how much faster than life")
    add("--past", type=int, metavar="TICKS", help="at most this much of a past to replay")
    add("--plain", action="store_true", help="leave out the protocol extension")
    add("--token-file", type=Path, metavar="FILE", help="the tokens to accept, one on each line")
    add("--auth", action="store_true", help="play the auth server too, and want its tokens")
    add("--token-seconds", type=float, default=TOKEN_SECONDS, metavar="N", help="how long those last")
    add("--json", action="store_true", help="print the Golems as one line of JSON")
    return parser


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"--listen takes HOST:PORT, as in 127.0.0.1:8080, not {text!r}")
    return host.strip("[]"), int(port)


def _stop_with_parent(stop: asyncio.Event) -> None:
    """The parent holds the other end of standard input, so even a killed one leaves no orphan."""
    loop = asyncio.get_running_loop()

    def read() -> None:
        if not os.read(0, 4096):
            loop.remove_reader(0)
            stop.set()

    try:
        loop.add_reader(0, read)
    except OSError:  # not a pipe or a terminal, so nobody holds it
        stop.set()


async def _serve(server: Server, host: str, port: int, as_json: bool) -> int:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    if os.environ.get("BARDO_SIM_TETHERED") == "1":
        _stop_with_parent(stop)
    try:
        await server.start(host, port)
    except OSError as error:
        print(
            f"bardo sim: cannot listen on {host}:{port} ({error.strerror}); change --listen", file=sys.stderr
        )
        return 1
    origin = f"http://{f'[{host}]' if ':' in host else host}:{server.port}"
    golems = [
        {"url": origin + server.path_of(s), "name": s.golem.identity.name, "scenario": s.golem.scenario.name}
        for s in server.stations
    ]
    lines = [json.dumps({"golems": golems})] if as_json else [" ".join(golem.values()) for golem in golems]
    print(*lines, sep="\n", flush=True)
    endings = [asyncio.create_task(ending) for ending in (stop.wait(), server.all_gone())]
    await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
    await server.stop()
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    """Prints `URL NAME SCENARIO` for each Golem, then serves until a signal comes or all have died."""
    parser = _parser()
    options = parser.parse_args(argv)
    try:
        host, port = _address(options.listen)
        scenarios = scenarios_named(options.scenario)
        tokens = read_tokens(options.token_file) if options.token_file else []
    except ValueError as error:
        parser.error(str(error))
    golems = len(scenarios) if options.golems is None else options.golems
    if not 1 <= golems <= MAX_GOLEMS:
        parser.error(f"--golems must be from 1 to {MAX_GOLEMS}")
    if not SPEEDS[0] <= options.speed <= SPEEDS[1]:
        parser.error(f"--speed must be from {SPEEDS[0]:g} to {SPEEDS[1]:g}")
    if not TOKEN_LIVES[0] <= options.token_seconds <= TOKEN_LIVES[1]:
        parser.error(f"--token-seconds must be from {TOKEN_LIVES[0]} to {TOKEN_LIVES[1]}")
    issuer = Issuer(options.token_seconds) if options.auth else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server = Server(seed=options.seed, speed=options.speed, plain=options.plain, tokens=tokens, issuer=issuer)
    try:
        # The pasts are many small objects and no garbage: collecting meanwhile only costs time.
        gc.disable()
        for index in range(golems):
            scenario = scenarios[index % len(scenarios)]
            if options.past is not None:
                scenario = replace(scenario, past_ticks=min(max(options.past, 1), scenario.past_ticks))
            server.add(name_for(index), scenario)
        gc.freeze()
        gc.enable()
        return asyncio.run(_serve(server, host, port, options.json))
    except KeyboardInterrupt:
        return 0
