"""The bridge as a command, which `bardo bridge freqtrade` and `python -m bardo_kit.freqtrade` both run."""

import argparse
import asyncio
import json
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from bardo_kit.freqtrade.config import read_bots
from bardo_kit.freqtrade.errors import BridgeError, SetupError
from bardo_kit.freqtrade.serving import Served, serve_bots

MAX_TOKEN_BYTES = 4096
MAX_EVERY_SECONDS = 3600


def run(
    configs: Sequence[str],
    listen: str,
    token: str | None,
    folder: Path,
    *,
    every: float | None,
    as_json: bool,
) -> None:
    """Serves until it is sent a signal to stop. Raises `BridgeError`."""
    if every is not None and not 1 <= every <= MAX_EVERY_SECONDS:
        raise SetupError(f"--every must be from 1 to {MAX_EVERY_SECONDS} seconds.")
    bots = [replace(bot, every=every or bot.every) for bot in read_bots(configs, os.environ)]
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")

    def announce(served: list[Served]) -> None:
        text = json.dumps({"golems": [asdict(one) for one in served]}) if as_json else _advice(served, token)
        print(text, flush=True)

    async def until_stopped() -> None:
        serving = asyncio.ensure_future(serve_bots(bots, listen, token, folder.expanduser(), announce))
        for number in (signal.SIGINT, signal.SIGTERM):
            with suppress(NotImplementedError):  # Windows
                asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        with suppress(asyncio.CancelledError):
            await serving

    asyncio.run(until_stopped())


def _advice(served: list[Served], token: str | None) -> str:
    lines = [f"{one.name}  {one.url}  {'paper' if one.paper else 'real'} money" for one in served]
    flag = " --token-file FILE" if token else ""
    lines += ["", f"Add it to Bardo with: bardo golem add {served[0].name} {served[0].url}{flag}"]
    if not token:
        lines.append("With no --token-file, any user of this machine can halt it and close its positions.")
    return "\n".join(lines)


def _read_token(path: Path) -> str:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_TOKEN_BYTES + 1)
    except OSError as error:
        # Not quoted back: it may be the token itself.
        raise SetupError(f"Cannot read the --token-file: {error.strerror}.") from None
    if len(data) > MAX_TOKEN_BYTES:
        raise SetupError(f"The --token-file is over {MAX_TOKEN_BYTES} bytes. It should hold only the token.")
    return data.decode(json.detect_encoding(data), "replace").strip()


def main() -> int:
    state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state") / "bardo-bridge"
    parser = argparse.ArgumentParser(
        prog="python -m bardo_kit.freqtrade", description="Serve freqtrade bots as Golems, for Bardo."
    )
    add = parser.add_argument
    add("config", nargs="+", metavar="CONFIG", help="a bot's config file, or its files joined by commas")
    add("--listen", required=True, metavar="HOST:PORT", help="one bot is served at /, several at /g/NAME")
    add("--token-file", type=Path, metavar="FILE", help="holds the token to demand; needed off loopback")
    add("--folder", type=Path, default=state, help="keeps halts and fills (default: %(default)s)")
    add("--every", type=float, metavar="SECONDS", help="how long a pass of a bot's loop may take")
    add("--json", action="store_true", help="print the addresses as JSON")
    given = parser.parse_args()
    try:
        token = _read_token(given.token_file) if given.token_file else None
        run(given.config, given.listen, token, given.folder, every=given.every, as_json=given.json)
    except BridgeError as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, SetupError) else 1
    return 0
