"""What one caller may see. It is all that Hermes is handed, so Hermes has no way to send anything."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Any, Final, TypeVar

from msgspec.structs import replace

from golem.alerts import Alerts
from golem.books.queries import Books, Report
from golem.breakers import Breaker
from golem.fleet import fingerprint, identity_of
from golem.hermes.messages import Pointer
from golem.history import Trades
from golem.ledger.queries import Grouping
from golem.past import Moment
from golem.queries import Answer, Query, Status
from golem.state import GolemState, Trade
from golem.state.kinds import Money
from golem.timeline import Timeline, TimelineQuery
from golem.values import Mode
from golem.view import GolemKey, GolemView, Link, LinkStatus, Listing
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.alerts.cache import AlertCache
from service.base.errors import BardoError
from service.breakers.listing import breakers_of
from service.breakers.registry import BreakerRegistry
from service.fleet.past import moments_of
from service.fleet.timeline.reading import read_timeline
from service.history.books import selections
from service.history.books.reading import read_books
from service.history.reader import HistoryReader
from service.history.recorder import Recorder
from service.history.stored import stored_summaries
from service.history.trades.listing import stored_gaps
from service.pool.answers import Sources
from service.pool.pool import Pool

MAX_HISTORIES: Final = 50  # Golems that one question may read one by one
FETCH_SECONDS: Final = 10.0

T = TypeVar("T")

_UNHEARD: Final = GolemView(state=GolemState(), link=Link())


@dataclass(frozen=True)
class VisibleGolem:
    listing: Listing
    name: str  # as the caller knows it
    view: GolemView
    moment: Moment | None = None  # if the view is of the past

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

    @cached_property
    def money(self) -> Money:
        return Money.of(self.listing.simulated, self.state.paper)

    @cached_property
    def identity(self) -> Hashable:
        """A key that is equal for two registrations of one Golem by one owner."""
        identity = identity_of(fingerprint(self.state), self.state.identity.golem_id, self.listing.place)
        return self.listing.owner, identity or self.key

    def granted_by(self, asker: str) -> str:
        return "" if self.listing.owner == asker else self.listing.owner

    def on(self, screen: str, kind: str = "", item: str = "") -> Pointer:
        return Pointer(self.key, self.name, screen, kind, item)


@dataclass(frozen=True)
class VisibleGolems:
    core: Core
    caller: Caller
    alert_cache: AlertCache
    view: Callable[[GolemKey], GolemView | None]
    source: Callable[[GolemKey, Query[Any]], Awaitable[Answer[Any]]]
    pool: Pool | None = None  # the local command line has neither of these two
    registry: BreakerRegistry | None = None
    zone: tzinfo = UTC
    # Several figures of one answer often come from one report. Each question gets a new object.
    _reports: dict[Books, Report] = field(default_factory=dict, init=False)

    @property
    def now(self) -> float:
        return time.time()

    async def gather(self) -> list[VisibleGolem]:
        """Ask for the Golems that other workers keep, which are unknown here until then."""
        if self.pool:
            await self.pool.wait_until_known(
                [listing.key for listing in self.core.access.roster(self.caller)]
            )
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

    async def settle(self, golems: Sequence[VisibleGolem]) -> None:
        """Wait until a few Golems' latest trades are stored. A large fleet's may lag by some seconds."""
        if self.pool and len(golems) <= MAX_HISTORIES:
            await self.pool.settle_trades(self._keys(golems))

    async def books(self, question: Books) -> Report:
        keys = self._granted(question.golems or ())
        if question not in self._reports:
            if self.pool and len(keys) <= MAX_HISTORIES:
                await self.pool.settle_trades(keys)
            asked = replace(question, golems=tuple(keys))
            self._reports[question] = await read_books(self.core, asked, self.caller.user_id)
        return self._reports[question]

    async def timeline(self, query: TimelineQuery) -> Timeline:
        return await read_timeline(self.core, self.pool, self.caller, query)

    async def breakers(self) -> Sequence[Breaker]:
        return breakers_of(self.registry or await BreakerRegistry.load(self.core), self.caller)

    async def as_they_were(self, golems: Sequence[VisibleGolem], at: float) -> list[VisibleGolem]:
        moments = await moments_of(self.core, self.pool, self._keys(golems), at)
        return [
            VisibleGolem(one.listing, one.name, moments[one.key].view, moments[one.key]) for one in golems
        ]

    async def trade_names(self, golems: Sequence[VisibleGolem]) -> dict[Grouping, list[str]]:
        return await selections.names(self.core.database, self._keys(golems))

    def trades(
        self, golems: Sequence[VisibleGolem], logs: Sequence[Trades]
    ) -> AsyncIterator[selections.Placed]:
        return selections.every_trade(self.core, self._keys(golems), self.caller.user_id, logs)

    async def first_trades(
        self, golems: Sequence[VisibleGolem], logs: Sequence[Trades]
    ) -> dict[tuple[Money, str], list[tuple[VisibleGolem, Trade]]]:
        """The first trades of each log, by kind of money and unit."""
        by_key = {golem.key: golem for golem in golems}
        found: dict[tuple[Money, str], list[tuple[VisibleGolem, Trade]]] = {}
        for key, money, unit, trade in await selections.first_trades(
            self.core, self._keys(golems), self.caller.user_id, logs
        ):
            found.setdefault((money, unit), []).append((by_key[key], trade))
        return found

    async def gapped(
        self, golems: Sequence[VisibleGolem], since: float | None, until: float | None
    ) -> list[VisibleGolem]:
        """Those whose trades of that time we may lack."""
        gaps = await stored_gaps(self.core.database, self._keys(golems), Trades(since=since, until=until))
        keys = {key for key, _ in gaps}
        return [golem for golem in golems if golem.key in keys]

    def _keys(self, golems: Sequence[VisibleGolem]) -> list[GolemKey]:
        return self._granted([golem.key for golem in golems])

    def _granted(self, keys: Sequence[GolemKey]) -> list[GolemKey]:
        for key in keys:
            self.core.access.check(self.caller, key)
        return list(keys)


def visible_live(
    core: Core,
    caller: Caller,
    pool: Pool,
    sources: Sources,
    alert_cache: AlertCache,
    registry: BreakerRegistry,
) -> VisibleGolems:
    async def source(key: GolemKey, query: Query[Any]) -> Answer[Any]:
        # A span that ends now is never asked for twice, so it would only crowd the query cache.
        async with sources.history_slots:
            recorded = await sources.reader.answer(key, query)
        return recorded or await pool.fetch(key, query)

    return VisibleGolems(core, caller, alert_cache, pool.view, source, pool, registry)


async def visible_stored(core: Core, caller: Caller) -> VisibleGolems:
    """Build the caller's view from the store, for the local command line, which holds no links."""
    keys = [listing.key for listing in core.access.roster(caller)]
    restored = await Recorder(core.database).restore(keys)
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
