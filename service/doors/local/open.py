"""`bardo open`: the app in this terminal, with no server."""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from bardo_kit.freqtrade.config import BotConfig
from golem.view import GolemKey
from service.accounts.core import open_core
from service.base import process
from service.base.errors import Exit, UsageError
from service.base.logs import configure_logging
from service.base.settings import load_settings
from service.doors.local import bots, golems
from service.doors.local.folder import claim_folder
from service.doors.local.tty import own_terminal
from service.doors.viewer.open import read_settings, screen_named, settings_in
from service.doors.viewer.session import run_app
from service.net.route_address import RouteAddress, read_address
from service.runtime import open_runtime
from service.verbs.addressing import pinned, token_in
from service.verbs.call import Call, Console

USUAL_SCENARIO = "thriving"
USUAL_SPEED = 10.0
SPEEDS = (0.1, 100.0)
INTERRUPTED = 130


@dataclass(frozen=True, kw_only=True)
class _OpenArguments:
    address: RouteAddress | None
    bots: list[BotConfig]
    token: str | None
    host_key: str | None
    simulated: bool
    scenario: str
    speed: float
    screen: str | None
    settings: dict[str, str]


def open_here(
    console: Console,
    url: str | None = None,
    /,
    *config: str,
    freqtrade: bool = False,
    screen: str | None = None,
    token_file: Path | None = None,
    host_key: str | None = None,
    simulated: bool = False,
    scenario: str | None = None,
    speed: float | None = None,
    set: list[str] | None = None,
) -> int:
    """Open the app in this terminal, with no server: on the Golem at URL, your bots, or a simulated Golem.

    What it hears of a Golem, and that Golem's sealed token, are kept under open/ in the home for next time.

    Parameters
    ----------
    url
        The Golem's base address, or any other route: see `help route add`.
    config
        With --freqtrade: each bot's config file. Join one bot's several files with commas.
    freqtrade
        Open running freqtrade bots, as in `bardo open --freqtrade config.json`.
    screen
        Where to start, as in hearth.status.
    simulated
        What is at URL is a simulator: label it so.
    scenario
        Without URL: as for `bardo sim`. Several, with commas, give a Golem each.
    speed
        Without URL: how much faster than life; 10 by default.
    set
        NAME=VALUE: a setting for this run only, as in reduced-motion=on. May be repeated.
    """
    configs = []
    if freqtrade:
        if url is None or token_file or host_key or simulated or scenario or speed is not None:
            raise UsageError("Give --freqtrade your bots' config files, and no flag but --screen and --set.")
        configs = bots.read_configs([url, *config])
        url = None
    elif config:
        raise UsageError(
            "That is more arguments than it takes. For freqtrade's config files, add --freqtrade."
        )
    if url is None and (token_file or host_key):
        raise UsageError("--token-file and --host-key go with a Golem's address.")
    if url is not None and (scenario or speed is not None):
        raise UsageError("--scenario and --speed are for a simulated Golem: leave the address out.")
    if url is not None and "://" not in url:
        raise UsageError(
            "Give an address, as in https://golem.example:8080. "
            "To open a server's Golem by its name, log in to that server with ssh. "
            "A freqtrade config opens with --freqtrade."
        )
    if speed is not None and not SPEEDS[0] <= speed <= SPEEDS[1]:
        raise UsageError(f"--speed must be from {SPEEDS[0]:g} to {SPEEDS[1]:g}.")
    args = _OpenArguments(
        address=None if url is None else read_address(url),
        bots=configs,
        screen=screen_named(screen),
        settings=read_settings(set or ()),
        host_key=host_key,
        simulated=simulated,
        scenario=scenario or USUAL_SCENARIO,
        speed=speed or USUAL_SPEED,
        token=asyncio.run(token_in(console, token_file)),
    )
    if console.json or not sys.stdout.isatty():
        raise UsageError("The app needs a terminal. For a script there are `bardo probe` and `bardo status`.")
    watched = args.address.text if args.address else " ".join(sorted(bot.address for bot in configs))
    with claim_folder(console.home, watched) as folder:
        return process.run(_until_stopped(console, args, folder))


async def _until_stopped(console: Console, args: _OpenArguments, folder: Path) -> int:
    """Run the app until it quits or a signal cancels it. It restores the terminal on its way out."""
    stop = process.stop_signal()
    asyncio.get_running_loop().add_signal_handler(signal.SIGQUIT, stop.set)
    showing, stopped = (
        asyncio.create_task(_show(console, args, folder, stop)),
        asyncio.create_task(stop.wait()),
    )
    await asyncio.wait([showing, stopped], return_when=asyncio.FIRST_COMPLETED)
    showing.cancel()
    stopped.cancel()
    with suppress(asyncio.CancelledError):
        await showing
        return Exit.DONE
    return INTERRUPTED


async def _show(console: Console, args: _OpenArguments, folder: Path, stop: asyncio.Event) -> None:
    # BARDO_ variables are meant for a real server: they could name its database.
    settings = load_settings(folder, environ={})
    async with AsyncExitStack() as stack:
        configure_logging(
            settings.log_level, settings.log_format, stack.enter_context((folder / "open.log").open("w"))
        )
        if args.bots:
            await console.warn("Reading freqtrade's trades…")
            served, token = await stack.enter_async_context(bots.bridged(args.bots, folder / "bridge"))
        key: GolemKey | None
        # Before the pool starts, which would dial what the last run left.
        async with open_core(settings) as core:
            if address := args.address:
                known = golems.known_at(core, address)
                call = Call(streams=console.streams, core=core)
                pin = None if known and not args.host_key else await pinned(call, address, args.host_key)
                key = await golems.admit(core, address, args.token, pin, simulated=args.simulated)
            elif args.bots:
                keys = await bots.admit(core, served, token)
                key = keys[0] if len(keys) == 1 else None
            else:
                await golems.remove_local_golems(core)
        runtime = await stack.enter_async_context(open_runtime(settings))
        if args.address is None and not args.bots:
            key = await stack.enter_async_context(golems.simulated_golems(runtime, args.scenario, args.speed))
        caller = await golems.local_caller(runtime.core)
        with own_terminal(stop.set) as terminal:
            await run_app(
                runtime, caller, terminal, key, args.screen, settings_in(terminal.environment) | args.settings
            )
