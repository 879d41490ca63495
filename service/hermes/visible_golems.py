"""What one caller may see. It is all that Hermes is handed, so Hermes has no way to send anything."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Final, TypeVar

from golem.alerts import Alerts
from golem.fleet import fingerprint, identity_of
from golem.hermes.messages import Pointer
from golem.history import Derived, Log, Series, Trades
from golem.ledger.queries import Sums, Totals
from golem.queries import Answer, Query, Status
from golem.state import GolemState
from golem.state.kinds import Money
from golem.values import Mode
from golem.view import GolemKey, GolemView, Link, LinkStatus, Listing
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.alerts.cache import Board
from service.base.errors import BardoError
from service.history.reader import Reader
from service.history.recorder import Recorder, stored_standings
from service.pool.pool import Pool

MAX_HISTORIES: Final = 50  # Golems whose history one question may read
FETCH_SECONDS: Final = 10.0

T = TypeVar("T")

_UNHEARD: Final = GolemView(state=GolemState(), link=Link())


@dataclass(frozen=True)
class Seen:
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
        """Equal for two registrations of one Golem by one owner."""
        identity = identity_of(fingerprint(self.state), self.state.identity.golem_id, self.listing.place)
        return self.listing.owner, identity or self.key

    def on(self, screen: str, kind: str = "", item: str = "") -> Pointer:
        return Pointer(self.key, self.name, screen, kind, item)


@dataclass(frozen=True)
class Sight:
    core: Core
    caller: Caller
    board: Board
    view: Callable[[GolemKey], GolemView | None]
    source: Callable[[GolemKey, Query[Any]], Awaitable[Answer[Any]]]
    attend: Callable[[list[GolemKey]], Awaitable[None]] | None = None
    settle_trades: Callable[[list[GolemKey]], Awaitable[None]] | None = None

    async def gather(self) -> list[Seen]:
        """With several workers, a Golem that another keeps is unknown here until it is asked for."""
        if self.attend:
            await self.attend([listing.key for listing in self.core.access.roster(self.caller)])
        return self.golems()

    def golems(self) -> list[Seen]:
        access = self.core.access
        return [
            Seen(listing, access.name_for(self.caller, listing.key), self.view(listing.key) or _UNHEARD)
            for listing in access.roster(self.caller)
        ]

    def alerts(self) -> Alerts:
        return self.board.alerts_of(self.caller)

    async def fetch(self, golem: Seen, query: Query[T]) -> Answer[T]:
        self.core.access.check(self.caller, golem.key)
        try:
            async with asyncio.timeout(FETCH_SECONDS):
                return await self.source(golem.key, query)
        except TimeoutError:
            return Answer(Status.FAILED, error=f"no answer came in {FETCH_SECONDS:g} s")

    async def sums(self, golems: Sequence[Seen], log: Trades) -> list[Sums]:
        """Over each one's whole ledger."""
        if self.settle_trades and len(golems) <= MAX_HISTORIES:
            await self.settle_trades([golem.key for golem in golems])
        return await self.history(golems, Totals(log))

    async def history(self, golems: Sequence[Seen], query: Query[T]) -> list[T]:
        """One for each. A failed read fails the question, since it must not pass for an empty past."""
        if len(golems) > MAX_HISTORIES:
            raise BardoError(f"I read the past of at most {MAX_HISTORIES} Golems at once. Name some.")
        values = []
        for golem in golems:
            answer = await self.fetch(golem, query)
            if answer.status is not Status.READY or answer.value is None:
                raise BardoError(f"I could not read the past of {golem.name}: {answer.error}. Ask again.")
            values.append(answer.value)
        return values


def live_sight(core: Core, caller: Caller, pool: Pool, board: Board) -> Sight:
    reader = Reader(core.database)

    async def source(key: GolemKey, query: Query[Any]) -> Answer[Any]:
        # A span that ends now is never asked for twice, so it would only crowd the pool's shelf.
        async with pool.history_turn:
            recorded = await _recorded(reader, key, query)
        return recorded or await pool.fetch(key, query)

    return Sight(core, caller, board, pool.view, source, pool.attend, pool.settle_trades)


async def stored_sight(core: Core, caller: Caller) -> Sight:
    """For the server's own command line, which holds no links."""
    keys = [listing.key for listing in core.access.roster(caller)]
    restored = await Recorder(core.database).restore()
    views = {
        key: GolemView(
            state=restored[key].state,
            link=Link(status=standing.link, reason=standing.reason),
            trading=standing.trading,
        )
        for key, standing in (await stored_standings(core.database, keys, time.time())).items()
        if key in restored
    }
    reader = Reader(core.database)

    async def source(key: GolemKey, query: Query[Any]) -> Answer[Any]:
        return await _recorded(reader, key, query) or Answer(Status.UNSUPPORTED)

    return Sight(core, caller, await Board.load(core), views.get, source)


async def _recorded(reader: Reader, key: GolemKey, query: Query[Any]) -> Answer[Any] | None:
    now = time.time()
    match query:
        case Log():
            return Answer(Status.READY, await reader.page(key, query), now)
        case Derived():
            return Answer(Status.READY, await reader.derive(key, query), now)
        case Series():
            return Answer(Status.READY, await reader.series(key, query, now), now)
    return None
