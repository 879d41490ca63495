"""What one caller may see. It is all that Hermes is handed, so Hermes has no way to send anything."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Final, TypeVar

from golem.alerts import Alerts
from golem.fleet import fingerprint, identity_of
from golem.hermes.messages import Pointer
from golem.history import Trades
from golem.ledger.queries import Sums, TradeTotals
from golem.queries import Answer, Query, Status
from golem.state import GolemState
from golem.state.kinds import Money
from golem.values import Mode
from golem.view import GolemKey, GolemView, Link, LinkStatus, Listing
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.alerts.cache import AlertCache
from service.base.errors import BardoError
from service.history.reader import HistoryReader
from service.history.recorder import Recorder, stored_summaries
from service.pool.answers import Sources
from service.pool.pool import Pool

MAX_HISTORIES: Final = 50  # Golems whose history one question may read
FETCH_SECONDS: Final = 10.0

T = TypeVar("T")

_UNHEARD: Final = GolemView(state=GolemState(), link=Link())


@dataclass(frozen=True)
class VisibleGolem:
    listing: Listing
    name: str  # as the caller knows it
    view: GolemView

    @property
    def key(self) -> GolemKey:
        return self.listing.key

    @property
    def state(self) -> GolemState:
        return self.view.state

    @property
    def dead(self) -> bool:
        return self.state.mode is Mode.DEAD

    @property
    def live(self) -> bool:
        return self.view.link.status is LinkStatus.LIVE

    @property
    def money(self) -> Money:
        return Money.of(self.listing.simulated, self.state.paper)

    @property
    def identity(self) -> Hashable:
        """A key that is equal for two registrations of one Golem by one owner."""
        identity = identity_of(fingerprint(self.state), self.state.identity.golem_id, self.listing.place)
        return self.listing.owner, identity or self.key

    def on(self, screen: str, kind: str = "", item: str = "") -> Pointer:
        return Pointer(self.key, self.name, screen, kind, item)


@dataclass(frozen=True)
class VisibleGolems:
    core: Core
    caller: Caller
    alert_cache: AlertCache
    view: Callable[[GolemKey], GolemView | None]
    source: Callable[[GolemKey, Query[Any]], Awaitable[Answer[Any]]]
    wait_until_known: Callable[[list[GolemKey]], Awaitable[None]] | None = None
    settle_trades: Callable[[list[GolemKey]], Awaitable[None]] | None = None

    async def gather(self) -> list[VisibleGolem]:
        """Ask for the Golems that other workers keep, which are unknown here until then."""
        if self.wait_until_known:
            await self.wait_until_known([listing.key for listing in self.core.access.roster(self.caller)])
        return self.golems()

    def golems(self) -> list[VisibleGolem]:
        access = self.core.access
        return [
            VisibleGolem(
                listing, access.name_for(self.caller, listing.key), self.view(listing.key) or _UNHEARD
            )
            for listing in access.roster(self.caller)
        ]

    def alerts(self) -> Alerts:
        return self.alert_cache.alerts_of(self.caller)

    async def fetch(self, golem: VisibleGolem, query: Query[T]) -> Answer[T]:
        self.core.access.check(self.caller, golem.key)
        try:
            async with asyncio.timeout(FETCH_SECONDS):
                return await self.source(golem.key, query)
        except TimeoutError:
            return Answer(Status.FAILED, error=f"no answer came in {FETCH_SECONDS:g} s")

    async def sums(self, golems: Sequence[VisibleGolem], log: Trades) -> list[Sums]:
        """Return each Golem's sums over its whole ledger."""
        if self.settle_trades and len(golems) <= MAX_HISTORIES:
            await self.settle_trades([golem.key for golem in golems])
        return await self.history(golems, TradeTotals(log))

    async def history(self, golems: Sequence[VisibleGolem], query: Query[T]) -> list[T]:
        """Read each Golem's history. A failed read fails the question: it is not an empty past."""
        if len(golems) > MAX_HISTORIES:
            raise BardoError(f"I read the past of at most {MAX_HISTORIES} Golems at once. Name some.")
        values = []
        for golem in golems:
            answer = await self.fetch(golem, query)
            if answer.status is not Status.READY or answer.value is None:
                raise BardoError(f"I could not read the past of {golem.name}: {answer.error}. Ask again.")
            values.append(answer.value)
        return values


def visible_live(
    core: Core, caller: Caller, pool: Pool, sources: Sources, alert_cache: AlertCache
) -> VisibleGolems:
    async def source(key: GolemKey, query: Query[Any]) -> Answer[Any]:
        # A span that ends now is never asked for twice, so it would only crowd the query cache.
        async with sources.history_slots:
            recorded = await sources.reader.answer(key, query)
        return recorded or await pool.fetch(key, query)

    return VisibleGolems(
        core, caller, alert_cache, pool.view, source, pool.wait_until_known, pool.settle_trades
    )


async def visible_stored(core: Core, caller: Caller) -> VisibleGolems:
    """Build the caller's view from the store, for the local command line, which holds no links."""
    keys = [listing.key for listing in core.access.roster(caller)]
    restored = await Recorder(core.database).restore()
    views = {
        key: GolemView(
            state=restored[key].state,
            link=Link(status=standing.link, reason=standing.reason),
            trading=standing.trading,
        )
        for key, standing in (await stored_summaries(core.database, keys, time.time())).items()
        if key in restored
    }
    reader = HistoryReader(core.database)

    async def source(key: GolemKey, query: Query[Any]) -> Answer[Any]:
        return await reader.answer(key, query) or Answer(Status.UNSUPPORTED)

    return VisibleGolems(core, caller, await AlertCache.load(core), views.get, source)
