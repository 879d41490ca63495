"""`halt --all` on twelve Golems: one dreams, one is unreachable, one never answers.

python -m bench.drill [--viewers N]

The server runs in a process of its own; each viewer has a Golem and a moving 120x40 screen. The time runs
from the operator's dial to the exit code. The baseline is the same drill with one viewer.
"""

import argparse
import asyncio
import json
import socket
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import asyncssh

from bench.viewing.setup import open_setup
from bench.viewing.trial import Trial
from service.accounts.caller import Caller
from service.accounts.core import open_core
from service.accounts.golems import add_golem
from service.base.settings import load_settings
from simulator.model.records import Json
from simulator.model.scenarios import SCENARIOS
from simulator.server.server import Server
from simulator.server.station import Command, Station

AIM_SECONDS = 10
PAST_TICKS = 5
FLEET = 12
PATIENCE_SECONDS = 120.0
MUTE, DOZY, GONE = "mute", "dozy", "gone"


class Drilled(Station):
    async def carry_out(self, command: Command, effect: Callable[[], Json]) -> Json:
        if self.golem.identity.name == MUTE:
            await asyncio.Event().wait()
        return await super().carry_out(command, effect)


async def _register(home: str, urls: dict[str, str]) -> None:
    async with open_core(load_settings(Path(home), environ={})) as core:
        operator = Caller(user_id=core.access.user("user0").id, name="user0")
        for name, url in urls.items():
            await add_golem(core, operator, name, url, simulated=True)


async def _until_heard(connection: asyncssh.SSHClientConnection) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        while json.loads((await connection.run("status --json")).stdout or "")["reporting"] < FLEET - 1:
            await asyncio.sleep(0.5)
    await asyncio.sleep(3)  # for their first replays to be recorded


async def drill(viewers: int) -> float:
    simulator = Server(station=Drilled)
    names = [f"golem{n}" for n in range(viewers)] + [MUTE, DOZY, *(f"fine{n}" for n in range(FLEET - 4))]
    stations = {
        name: simulator.add(
            name, replace(SCENARIOS["dreaming" if name == DOZY else "thriving"], past_ticks=PAST_TICKS)
        )
        for name in names
    }
    await simulator.start("127.0.0.1", 0)
    urls = {
        name: f"http://127.0.0.1:{simulator.port}{simulator.path_of(one)}" for name, one in stations.items()
    }
    dreamer = stations[DOZY]
    with dreamer.present() as golem:
        while not golem.dream:
            golem.dream_wanted = "owner"
            golem.hurry()
        dreamer.ticking = False  # so that the dream outlasts the viewers' logins
    try:
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            async with open_setup(
                Trial(viewers=viewers), [urls.pop(name) for name in names[:viewers]]
            ) as setup:
                await _register(setup.home, urls | {GONE: f"http://127.0.0.1:{deaf.getsockname()[1]}"})
                await _until_heard(await setup.log_in(0))
                began = time.monotonic()
                done = await (await setup.log_in(0)).run("halt --all --json")
                seconds = time.monotonic() - began
    finally:
        await simulator.stop()
    receipts = json.loads(done.stdout or "")["receipts"]
    failures = {MUTE: "unknown", DOZY: "held", GONE: "refused"}
    halted = {name for name, station in stations.items() if station.golem.halted}
    true = 0
    for one in receipts:
        if (one["outcome"], one["confirmed"]) == (
            failures.get(one["golem"], "accepted"),
            one["golem"] in halted,
        ):
            true += 1
        else:
            print("not as it should be:", one)
    print(
        f"{viewers:>3} connected: {seconds:.2f} s,",
        f"{true} of {len(receipts)} receipts true, exit code {done.exit_status}",
    )
    return seconds


async def main(viewers: int) -> None:
    alone, crowded = await drill(1), await drill(viewers)
    print(f"aim: {FLEET} true receipts and exit code 3 within {AIM_SECONDS} s; 8 s are waiting.")
    print(f"{viewers} viewers take {crowded / alone:.2f}x as long as one.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.drill", description=__doc__)
    parser.add_argument("--viewers", type=int, default=100)
    asyncio.run(main(parser.parse_args().viewers))
