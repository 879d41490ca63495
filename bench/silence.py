"""From a Golem's last tick to its silence alert at a webhook, while many viewers are connected.

python -m bench.silence [--viewers N] [--silenced N]

The server runs in a process of its own; each viewer has a Golem and a moving 120x40 screen. Some Golems stop
ticking, one after another, and go on answering pings. The simulator, the clients and the receiver share this
process, so one clock times both ends. The baseline is the same with only those Golems' own viewers.
Last, it times the watchdog's judging of 1,000 Golems.
"""

import argparse
import asyncio
import time
from dataclasses import replace
from pathlib import Path

from aiohttp import web

from bench.viewing.setup import open_setup
from bench.viewing.trial import Trial
from golem.alerts import ChannelKind
from golem.freshness import MISSED_TICKS, tick_interval
from golem.state import Economic, GolemState, Vitality
from golem.view import GolemKey, GolemView, Link, LinkStatus
from service.accounts.caller import Caller
from service.accounts.core import open_core
from service.alerts.cache import AlertCache
from service.alerts.channels import add_channel
from service.alerts.conditions import conditions
from service.alerts.debounce import ROUND_SECONDS, AlertDebouncer
from service.base.settings import load_settings
from simulator.model.scenarios import SCENARIOS
from simulator.server.server import Server
from simulator.server.station import Station
from simulator.snapshot import snapshot

AIM_SECONDS = 10  # past three tick intervals
SPEED = 15  # of those that fall silent, so that three ticks are soon over; the rest live at life's speed
PAST_TICKS = 5
PATIENCE_SECONDS = 120.0
FLEET = 1000


async def _connect_channels(home: str, url: str) -> None:
    async with open_core(load_settings(Path(home), environ={})) as core:
        alert_cache = await AlertCache.load(core)
        for user in core.access.directory.users.values():
            await add_channel(
                alert_cache, Caller(user_id=user.id, name=user.name), "hook", ChannelKind.WEBHOOK, url
            )


async def _silence(station: Station, alert: asyncio.Future[float]) -> float:
    """Seconds past three tick intervals."""
    golem = station.golem
    tick = golem.tick
    while golem.tick == tick:
        await asyncio.sleep(0.01)
    last_tick = time.monotonic()
    with station.present():
        station.ticking = False
    interval: float = snapshot(golem)["heartbeat"]["tick_interval_seconds"]
    return await asyncio.wait_for(alert, PATIENCE_SECONDS) - last_tick - MISSED_TICKS * interval


async def lateness(viewers: int, silenced: int) -> tuple[list[float], int]:
    """With the number of Golems that were wrongly called silent or lost."""
    alerts = {f"golem{n}": asyncio.get_running_loop().create_future() for n in range(silenced)}
    wrong: set[str] = set()

    async def receive(request: web.BaseRequest) -> web.Response:
        notification = await request.json()
        if notification["topic"] in ("silence", "link"):
            name = notification["golems"][0]
            if name not in alerts:
                wrong.add(name)
            elif not alerts[name].done():
                alerts[name].set_result(time.monotonic())
                print(f"    {name}: {notification['detail']}")
        return web.Response()

    receiver = web.ServerRunner(web.Server(receive, access_log=None))
    await receiver.setup()
    await web.TCPSite(receiver, "127.0.0.1", 0).start()
    quick, others, urls = Server(speed=SPEED), Server(seed=1), list[str]()
    for simulator, count in ((quick, silenced), (others, viewers - silenced)):
        for number in range(count):
            simulator.add(f"g{number}", replace(SCENARIOS["thriving"], past_ticks=PAST_TICKS))
        await simulator.start("127.0.0.1", 0)
        urls += [f"http://127.0.0.1:{simulator.port}{simulator.path_of(one)}" for one in simulator.stations]
    try:
        async with open_setup(Trial(viewers=viewers), urls) as setup:
            await _connect_channels(setup.home, f"http://127.0.0.1:{receiver.addresses[0][1]}/")
            late = await asyncio.gather(*map(_silence, quick.stations, alerts.values()))
            return sorted(late), len(wrong)
    finally:
        await quick.stop()
        await others.stop()
        await receiver.cleanup()


def judging_seconds(rounds: int = 50) -> float:
    """CPU time for a round in which every Golem of the fleet has changed."""
    state = GolemState(vitality=Vitality(composite=0.6), economic=Economic(projected_ttl_hours=100))
    view, judge = GolemView(state=state, link=Link(status=LinkStatus.LIVE)), AlertDebouncer()
    began = time.thread_time()
    for number in range(rounds):
        judge.note_time(number * ROUND_SECONDS)
        for key in range(FLEET):
            judge.observe(GolemKey(key), conditions(view, {}, 0), {}, tick_interval(state))
        judge.rulings()
    return (time.thread_time() - began) / rounds


async def main(viewers: int, silenced: int) -> None:
    worst = []
    for count in (silenced, viewers):
        late, wrong = await lateness(count, silenced)
        worst.append(late[-1])
        print(
            f"{count:>3} connected: three ticks and {late[0]:.1f} to {late[-1]:.1f} s; {wrong} false alarms"
        )
    print(f"aim: three ticks and {AIM_SECONDS} s. {viewers} viewers take {worst[1] / worst[0]:.2f}x as long.")
    seconds = judging_seconds()
    print(
        f"judging {FLEET:,} changed Golems: {1000 * seconds:.1f} ms, {seconds / ROUND_SECONDS:.1%} of a core"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.silence", description=__doc__)
    parser.add_argument("--viewers", type=int, default=100)
    parser.add_argument("--silenced", type=int, default=5)
    options = parser.parse_args()
    asyncio.run(main(options.viewers, min(options.silenced, options.viewers)))
