"""The measured process: the real service on one core. Each line of input starts a new measurement."""

import asyncio
import cProfile
import os
import sys
import time
from contextlib import AsyncExitStack
from pathlib import Path

import msgspec
import psutil

from app.frames.compositor import Compositor
from app.preferences import NOTE_PREFIX
from app.spectre.animator import SpectreAnimator
from bench.viewing.history import lengthen_history
from bench.viewing.plain import open_plain_door
from bench.viewing.trial import Load, Trial, p99
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.golems import add_golem
from service.accounts.keyfiles import parse_keys
from service.accounts.users import add_user
from service.base import process
from service.base.logs import configure_logging
from service.base.settings import Address, load_settings
from service.doors.ssh.door import open_ssh_door
from service.runtime import Runtime, open_runtime
from service.server.demo.golems import is_current
from service.server.warm_up import warm_up


class Setup(msgspec.Struct):
    trial: Trial
    home: str
    keys: list[str]
    urls: list[str]


class Meter:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._frames: list[float] = []
        self._events = 0
        self._since = time.monotonic(), time.process_time(), 0
        runtime.pool.listen(self._count_event)
        p99([0.0])  # NumPy imports for it, which is no part of a measurement
        draw = Compositor.frame

        def timed(compositor: Compositor, now: float, animator: SpectreAnimator, ahead: bool) -> bytes:
            started = time.perf_counter()
            if data := draw(compositor, now, animator, ahead):
                self._frames.append(time.perf_counter() - started)
            return data

        Compositor.frame = timed  # type: ignore[method-assign, assignment]

    def _count_event(self, *_: object) -> None:
        self._events += 1

    def take(self) -> Load:
        runtime = self._runtime
        before, now = self._since, (time.monotonic(), time.process_time(), runtime.clock.ticks)
        views = [runtime.pool.view(key) for key in runtime.core.access.golems]
        load = Load(
            seconds=now[0] - before[0],
            cpu_seconds=now[1] - before[1],
            ticks=now[2] - before[2],
            events=self._events,
            resident_bytes=psutil.Process().memory_info().rss,
            phases=sorted({f"{view.state.phase}, {view.state.mode}" for view in views if view}),
            frame_p99=p99(self._frames) if self._frames else 0,
        )
        self._since, self._events, self._frames = now, 0, []
        return load


async def _register(core: Core, setup: Setup) -> list[Caller]:
    callers = []
    for number, (key, url) in enumerate(zip(setup.keys, setup.urls, strict=True)):
        name = f"user{number}"
        await add_user(core, None, name, parse_keys(key))
        caller = Caller(user_id=core.access.user(name).id, name=name)
        await add_golem(core, caller, f"golem{number}", url, simulated=True)
        core.notes.remember(caller.user_id, NOTE_PREFIX + "cinematics", "off")
        if setup.trial.reduced_motion:
            core.notes.remember(caller.user_id, NOTE_PREFIX + "reduced-motion", "on")
        callers.append(caller)
    await core.notes.flush()
    return callers


def _all_heard(runtime: Runtime) -> bool:
    """The past has been taken in, so that what is measured is the steady state."""
    views = [runtime.pool.view(key) for key in runtime.core.access.golems]
    return all(view and is_current(view.state.stream) for view in views)


async def _serve() -> None:
    orders = asyncio.StreamReader(limit=1 << 20)
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(orders), sys.stdin
    )
    setup = msgspec.json.decode(await orders.readline(), type=Setup)
    settings = load_settings(Path(setup.home), environ={})
    configure_logging("warning", settings.log_format)
    async with AsyncExitStack() as stack:
        runtime = await stack.enter_async_context(open_runtime(settings))
        await warm_up(runtime)
        callers = await _register(runtime.core, setup)
        while not _all_heard(runtime):
            await asyncio.sleep(0.1)
        await runtime.pool.flush()
        await lengthen_history(runtime.core, next(iter(runtime.core.access.golems)), setup.trial.stored_ticks)
        if setup.trial.plain:
            port = await stack.enter_async_context(open_plain_door(runtime, callers[0], setup.keys[0]))
        else:
            port = (
                await stack.enter_async_context(open_ssh_door(runtime, Address("127.0.0.1", 0)))
            ).address.port
        meter, profiler = Meter(runtime), cProfile.Profile()
        print(port, runtime.core.keyring.host_public_key, flush=True)
        while order := await orders.readline():
            print(msgspec.json.encode(meter.take()).decode(), flush=True)
            match order.decode().strip().split(maxsplit=1):
                case ["profile"]:
                    profiler = cProfile.Profile()
                    profiler.enable()
                case ["stop", path]:
                    profiler.dump_stats(path)


if __name__ == "__main__":
    if sys.platform == "linux":
        os.sched_setaffinity(0, {int(sys.argv[1])})
    process.run(_serve())
