"""Each Golem's NAV, profit and halt state. They name Golems and their owners, so a setting turns them on."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Final

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from golem.books.record import nav_reading
from golem.history import Trades
from golem.state.kinds import Money
from golem.values import Mode
from golem.view import GolemKey, LinkStatus, Trading
from service.base.errors import StoreError
from service.history.trades.summing import ByTrader, by_trader
from service.runtime import Runtime

STORE_SECONDS: Final = 2.0
_LABELS: Final = ("golem", "owner", "money")
_FAMILIES: Final = {
    "live": ("Whether we hear it.", ()),
    "trading": ("1 for its present state.", ("trading",)),
    "nav": ("Its last NAV.", ("unit",)),
    "nav_age_seconds": ("How old that NAV is.", ()),
    "unrealised_profit": ("Of its open positions, as old as its NAV.", ("unit",)),
    "realised_profit": ("Of all its trades on record.", ("unit",)),
}


class GolemMetrics(Collector):
    """What is unknown has no series, and a dead Golem only its realised profit."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._reading: asyncio.Task[ByTrader] | None = None
        self._tallies: ByTrader = {}

    async def refresh(self) -> None:
        """Read the ledger before a scrape: once at a time, and never cancelled within a transaction."""
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read())
        done, _ = await asyncio.wait([self._reading], timeout=STORE_SECONDS)
        self._tallies = done.pop().result() if done else {}

    async def _read(self) -> ByTrader:
        core, pool = self._runtime.core, self._runtime.pool
        with suppress(StoreError):
            return await by_trader(
                core.database, [key for key in core.access.golems if pool.keeps(key)], Trades()
            )
        return {}

    def collect(self) -> Iterator[Metric]:
        families = {
            name: GaugeMetricFamily(f"bardo_golem_{name}", text, labels=[*_LABELS, *more])
            for name, (text, more) in _FAMILIES.items()
        }
        results: defaultdict[GolemKey, list[tuple[str, str, float]]] = defaultdict(list)
        for (key, life, unit), tally in self._tallies.items():
            if tally.realised is not None:
                results[key].append((life, unit, float(tally.realised)))
        for key, golem in self._runtime.core.access.golems.items():
            if (view := self._runtime.pool.kept_view(key)) is None:
                continue
            state, labels = (
                view.state,
                [golem.name, golem.owner, Money.of(golem.simulated, view.state.paper).value],
            )
            realised = defaultdict[str, float](float)
            for life, unit, amount in results[key]:
                if life in ("", state.identity.golem_id):
                    realised[unit] += amount
            for unit, amount in realised.items():
                families["realised_profit"].add_metric([*labels, unit], amount)
            if state.mode is Mode.DEAD:
                continue
            families["live"].add_metric(labels, view.link.status is LinkStatus.LIVE)
            for trading in Trading if view.trading else ():
                families["trading"].add_metric([*labels, trading.value], view.trading is trading)
            if reading := nav_reading(state):
                at, nav, unrealised, _ = reading.mark
                families["nav"].add_metric([*labels, reading.unit], float(nav))
                families["nav_age_seconds"].add_metric(labels, max(time.time() - at, 0))
                if unrealised is not None:
                    families["unrealised_profit"].add_metric([*labels, reading.unit], float(unrealised))
        yield from families.values()
