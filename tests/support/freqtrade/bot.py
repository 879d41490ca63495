"""One real freqtrade process in dry run, which a test starts, steers, asks and kills."""

import base64
import json
import os
import secrets
import subprocess
import time
import urllib.request
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.loopback import free_port

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FREQTRADE = Path(os.environ.get("FREQTRADE") or CACHE / "bardo-ci/freqtrade/bin/freqtrade")
USERNAME, PASSWORD = "operator", "dry-run-only"
EXCHANGE_SECRET = "Xk3vQ9exchangeSecret7ThatMustStay2Here"
COINS = ("BTC", "ETH", "SOL")
KINDS = {
    "spot": {"pairs": [f"{coin}/USDT" for coin in COINS]},
    "futures": {
        "pairs": [f"{coin}/USDT:USDT" for coin in COINS],
        "strategy": "PlannedFutures",
        "trading_mode": "futures",
        "margin_mode": "isolated",
    },
    "btc": {
        "pairs": ["ETH/BTC", "SOL/BTC"],
        "stake_currency": "BTC",
        "stake_amount": 0.01,
        "dry_run_wallet": 0.1,
    },
}
USUAL_PLAN = {
    "enter": True,
    "hold_seconds": None,
    "scale": False,
    "rest_entries": False,
    "rest_exits": False,
    "locks": False,
    "frozen": False,
}


def until(condition, seconds=60, what=None):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Not within {seconds} s: {what() if what else condition}"
        time.sleep(0.1)
    return value


@cache
def _binance_paths():
    """Asks ccxt for every REST address that it knows, so that none is left pointing at the real exchange."""
    code = "import ccxt, json; print(json.dumps(ccxt.binance().urls['api']))"
    urls = json.loads(subprocess.check_output([FREQTRADE.with_name("python"), "-c", code], env={}))
    return {name: urlsplit(url).path for name, url in urls.items()}


class Bot:
    """`kind` is spot, futures (3x, with a short on ETH) or btc (a BTC stake). `settings` go in its config."""

    def __init__(self, folder, exchange, kind="spot", **settings):
        self.folder, self.port, self._process = Path(folder), free_port(), None
        self.config = self.folder / "config.json"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(json.dumps(self._settings(exchange, kind) | settings, indent=2))
        self._plan = dict(USUAL_PLAN)
        self.plan()

    def _settings(self, exchange, kind):
        particular = dict(KINDS[kind])
        pricing = {"price_side": "other", "use_order_book": True, "order_book_top": 1}
        markets = {"types": ["linear" if kind == "futures" else "spot"]}
        options = {"fetchMarkets": markets, "fetchCurrencies": False, "fetchMargins": False}
        urls = {name: exchange.url + path for name, path in _binance_paths().items()}
        # No fiat_display_currency and no exchange socket: they would dial the world.
        return {
            "bot_name": kind,
            "strategy": "Planned",
            "dry_run": True,
            "dry_run_wallet": 1000,
            "db_url": f"sqlite:///{self.folder / 'trades.sqlite'}",
            "initial_state": "running",
            "stake_currency": "USDT",
            "stake_amount": 100,
            "max_open_trades": 3,
            "minimal_roi": {"0": 100},
            "force_entry_enable": True,
            "custom_price_max_distance_ratio": 0.1,
            "order_types": {
                "entry": "limit",
                "exit": "limit",
                "stoploss": "market",
                "stoploss_on_exchange": False,
            },
            "entry_pricing": pricing,
            "exit_pricing": pricing,
            "internals": {"process_throttle_secs": 1},
            "pairlists": [{"method": "StaticPairList"}],
            "exchange": {
                "name": "binance",
                "secret": EXCHANGE_SECRET,
                "enable_ws": False,
                "pair_whitelist": particular.pop("pairs"),
                "ccxt_config": {"urls": {"api": urls}, "enableRateLimit": False, "options": options},
            },
            "api_server": {
                "enabled": True,
                "listen_ip_address": "127.0.0.1",
                "listen_port": self.port,
                "username": USERNAME,
                "password": PASSWORD,
                "jwt_secret_key": secrets.token_hex(32),
                "verbosity": "info",  # logs each request
            },
        } | particular

    def plan(self, **changes):
        """Tells the strategy what to do from its next pass.

        enter: it opens positions. hold_seconds: it leaves after that long; with None, only by its 10% stop.
        scale: it adds to each position once, then trims it once. rest_entries, rest_exits: its orders rest 5%
        from the book. locks: a pair stays locked after an exit. frozen: its loop hangs.
        """
        self._plan |= changes
        draft = self.folder / "plan.new"
        draft.write_text(json.dumps(self._plan))
        draft.replace(self.folder / "plan.json")
        return self

    def start(self, *, wait=True):
        command = [FREQTRADE, "trade", "-c", self.config, "--userdir", self.folder]
        command += ["--strategy-path", self.folder / "strategies"]
        (self.folder / "strategies").mkdir(exist_ok=True)
        (self.folder / "strategies/planned.py").write_text(
            Path(__file__).with_name("strategy.py").read_text()
        )
        with (self.folder / "freqtrade.log").open("a") as log:
            # An empty environment: a proxy or a FREQTRADE__ variable would send it elsewhere.
            self._process = subprocess.Popen(
                command, cwd=self.folder, env={}, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        return self.ready() if wait else self

    def ready(self):
        """Waits for the end of its first pass."""

        def has_passed():
            assert self._process.poll() is None, self.log()[-3000:]
            try:
                return self.ask("health")["last_process"]
            except OSError:
                return False

        until(has_passed, 120, lambda: self.log()[-3000:])
        return self

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def kill_between_passes(self):
        """Killed inside an exit, freqtrade keeps the order, not the close, and a dry run sells twice."""
        hanging = self.folder / "hanging"
        hanging.unlink(missing_ok=True)
        self.plan(frozen=True)
        until(hanging.exists)
        self.kill()
        self.plan(frozen=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def log(self):
        return (self.folder / "freqtrade.log").read_text()

    def ask(self, path, method="GET", body=None):
        """Its own REST API."""
        login = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}/api/v1/{path}",
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"Basic {login}", "Content-Type": "application/json"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as answer:
            return json.load(answer)

    def positions(self):
        return [trade for trade in self.ask("status") if trade["amount"]]

    def closed(self):
        return self.ask("trades?limit=100000")["trades"]

    def passes(self, count=2):
        """Waits until that many more passes of its loop have ended. The second began after this call."""
        for _ in range(count):
            last = self.ask("health")["last_process"]
            until(lambda last=last: self.ask("health")["last_process"] != last)
