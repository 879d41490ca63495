"""Runs real freqtrade bots on the stand-in exchange until interrupted, and prints their config files."""

import argparse
import signal
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.freqtrade.bot import KINDS, Bot
from tests.support.freqtrade.exchange import Exchange

parser = argparse.ArgumentParser(prog="python -m tests.support.freqtrade", description=__doc__)
parser.add_argument("kinds", nargs="+", choices=list(KINDS))
parser.add_argument("--hold", type=float, default=40, help="seconds that it keeps a position")
parser.add_argument("--folder", type=Path, help="keep the bots here; each reads its plan.json at every pass")
wanted = parser.parse_args()
signal.signal(signal.SIGTERM, lambda *_: sys.exit())

with suppress(KeyboardInterrupt), ExitStack() as stack:
    folder = (wanted.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
    exchange = stack.enter_context(Exchange())
    for kind in wanted.kinds:
        bot = stack.enter_context(Bot(folder / kind, exchange, kind, internals={"process_throttle_secs": 5}))
        bot.plan(hold_seconds=wanted.hold, scale=True, locks=True).start()
        print(bot.config, flush=True)
    signal.pause()
