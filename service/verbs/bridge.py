"""`bardo bridge`: serves other people's bots as Golems, with the kit."""

import asyncio
from pathlib import Path

from bardo_kit.freqtrade import command
from bardo_kit.freqtrade.errors import BridgeError, SetupError
from service.base.errors import BardoError, UsageError
from service.base.home import find_home, make_private_folder
from service.verbs.addressing import token_in
from service.verbs.call import Console


def freqtrade(
    console: Console,
    /,
    *config: str,
    listen: str,
    token_file: Path | None = None,
    every: float | None = None,
) -> None:
    """Serve running freqtrade bots as Golems, and print the address of each.

    Run it beside the bots. It keeps their halts and fills under bridge/ in the home.

    Parameters
    ----------
    config
        Each bot's config file. Join one bot's several files with commas, in freqtrade's order.
    listen
        Where to serve them. One is served at /, several at /g/NAME.
    token_file
        A file that holds the token to demand; - is standard input. Needed off loopback.
    every
        How many seconds a pass of a bot's loop may take, if more than its process_throttle_secs.
    """
    token = asyncio.run(token_in(console, token_file))
    make_private_folder(home := find_home(console.home))
    try:
        command.run(config, listen, token, home / "bridge", every=every, as_json=console.json)
    except BridgeError as error:
        raise (UsageError if isinstance(error, SetupError) else BardoError)(str(error)) from None
