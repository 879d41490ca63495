"""The host while a viewer is rewound: one that answers as at a moment, and one that sends only halts."""

from typing import Any, Final, TypeVar, cast

from cachetools import LRUCache
from msgspec.structs import replace

from app.host import Host, RequestResult
from app.panes.reader import NO_PAST, NOTHING, ORDERS_OFF
from golem.books.queries import Behind, Books
from golem.books.record import as_at
from golem.breakers import Breaker
from golem.extension.agent import Candles, Logs
from golem.extension.base import Discovery
from golem.flags import Flag
from golem.fleet import Fleet, totals, worst_first
from golem.history import DerivedQuery, Log, Series, Ticks
from golem.orders import Halt, Order
from golem.past import Moment, Past, missing
from golem.queries import Answer, Query, Status
from golem.receipts import Outcome, Receipt
from golem.state.kinds import is_agent
from golem.view import GolemKey, GolemView, Listing
from golem.wallet import WalletRequest

T = TypeVar("T")

MAX_ANSWERS: Final = 256
RECENT_TICKS: Final = Ticks(limit=100)

_NO_PAST: Final[Answer[Any]] = Answer(Status.UNSUPPORTED, error=NO_PAST)

Answers = LRUCache[tuple[GolemKey, Query[Any]], tuple[object, Answer[Any]]]  # each with its source


class HaltOnlyHost:
    """The live host, but nothing except a halt reaches a Golem or its funds."""

    def __init__(self, live: Host) -> None:
        self._live = live

    def __getattr__(self, name: str) -> Any:
        return getattr(self._live, name)

    async def command(self, key: GolemKey, order: Order) -> Receipt:
        return await self._live.command(key, order) if isinstance(order, Halt) else self._no(key, order.kind)

    async def flag(self, key: GolemKey, flag: Flag) -> Receipt:
        return self._no(key, "flag")

    async def change_wallet(self, key: GolemKey, request: WalletRequest) -> RequestResult:
        return RequestResult(ORDERS_OFF, refused=True)

    async def remove_golem(self, key: GolemKey, *, force: bool) -> RequestResult:
        return RequestResult(ORDERS_OFF, refused=True)

    def _no(self, key: GolemKey, kind: str) -> Receipt:
        name = next((listing.name for listing in self._live.roster() if listing.key == key), "")
        return Receipt(id="", golem=name, kind=kind, outcome=Outcome.REFUSED, reason=ORDERS_OFF)


class PastHost(HaltOnlyHost):
    """Answers as at one moment. A question that it can't put to the record has no answer, never today's.

    Rights and alerts stay live. While an answer is on its way, the one from the step `before` stands.
    """

    def __init__(self, live: Host, past: Past, absent: str, before: "PastHost | None" = None) -> None:
        super().__init__(live)
        self.past, self._absent = past, absent
        self._answers: Answers = before._answers if before else LRUCache(MAX_ANSWERS)
        self._missing: dict[GolemKey, Moment] = {}
        self._fleet: tuple[object, Answer[Fleet]] | None = None
        self._detailed: tuple[object, object, GolemView] | None = None

    def moment(self, key: GolemKey) -> Moment:
        """A Golem with no record keeps today's paper label, so that its trades don't pass for real."""
        moment = self.past.moments.get(key)
        if moment and moment.recorded_at is not None:
            return moment
        if key not in self._missing:
            paper = (self._live.view(key) or NOTHING).state.paper
            self._missing[key] = missing(self.past.at, moment.note if moment else self._absent, paper=paper)
        return self._missing[key]

    def view(self, key: GolemKey) -> GolemView | None:
        return self.moment(key).view if self._live.view(key) else None

    def view_with_ticks(self, key: GolemKey) -> GolemView | None:
        """The view with its last ticks, which a moment lacks and the record has."""
        view = self.view(key)
        if view is None or view.state.tick is None or is_agent(view.state):  # an agent's screens list none
            return view
        if (page := self.read(key, RECENT_TICKS).value) is None:
            return view
        if self._detailed is None or self._detailed[0] is not view or self._detailed[1] is not page:
            state = replace(view.state, ticks=page.items[::-1], gaps=page.gaps)
            self._detailed = (view, page, replace(view, state=state))
        return self._detailed[2]

    def fleet(self) -> Answer[Fleet]:
        roster = self._live.roster()
        if self._fleet is None or self._fleet[0] is not roster:
            self._fleet = (roster, Answer(Status.READY, self._rank(roster), self.past.at))
        return self._fleet[1]

    def _rank(self, roster: tuple[Listing, ...]) -> Fleet:
        worst, counts, user = self.past.alerts.worst(), self.past.alerts.counts(), self._live.user
        windows = self.past.windows
        members = worst_first(
            self.moment(one.key).entry(one, user, worst.get(one.key), counts[one.key], windows.get(one.key))
            for one in roster
        )
        return Fleet(members, totals(member.stake for member in members))

    def read(self, key: GolemKey, query: Query[T]) -> Answer[T]:
        asked, kept = _as_at(query, self.past.at), self._answers.get((key, query))
        if asked is None:
            return _NO_PAST
        source = self._live.read(key, asked)
        if source.status is Status.LOADING and source.value is None:
            return kept[1] if kept else source
        if kept is None or kept[0] != (self.past.at, source):
            kept = self._answers[key, query] = ((self.past.at, source), _cut(query, source, self.past.at))
        return kept[1]

    def books(self, question: Query[T]) -> Answer[T]:
        at, asked = self.past.at, cast(Books | Behind, question)
        if isinstance(asked, Behind):
            asked = replace(asked, log=replace(asked.log, until=min(asked.log.until or at, at)))
        elif (asked.until or at) >= at:
            moments = self.past.moments
            states = {key: moments[key].view.state for key in asked.golems or moments if key in moments}
            asked = as_at(asked, at, states)
        return cast(Answer[T], self._live.books(asked))

    def breakers(self) -> tuple[Breaker, ...]:
        return ()  # their distances are today's

    def _nothing(self, *_: object, **__: object) -> Answer[Any]:
        return _NO_PAST

    timeline = wallet = flags = _nothing


def _as_at(query: Query[Any], at: float) -> Query[Any] | None:
    """The question that answers `query` as at the moment, or None if there is none."""
    match query:
        case Series():
            return replace(query, until=min(query.until or at, at), whole_buckets=True)
        case Log():
            return replace(query, until=min(query.until or at, at))
        case DerivedQuery():
            return replace(query, log=_as_at(query.log, at))
        case Discovery() | Candles() | Logs():
            return query
    return None


def _cut(query: Query[Any], answer: Answer[Any], at: float) -> Answer[Any]:
    """Date an answer to the moment. A Golem's own candles and log lines lose what came after it."""
    value = answer.value
    if value is not None and isinstance(query, Candles):
        closed = tuple(one for one in value.candles if one.at + value.seconds <= at)
        value = replace(value, candles=closed) if closed else None
    elif value is not None and isinstance(query, Logs):
        lines = tuple(line for line in value.items if line.at <= at)
        value = replace(value, items=lines, total=len(lines)) if lines else None
    if value is None and isinstance(query, Candles | Logs):
        return _NO_PAST
    return replace(answer, value=value, at=answer.at and at)
