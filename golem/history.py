"""Questions to our own record of a Golem, which reaches further back than its state or its buffer."""

from enum import StrEnum
from typing import Any, ClassVar, Generic, Literal, TypeVar

from msgspec import Struct

from golem.queries import Query
from golem.state import DreamCycle, Entry, Gap, InferenceCall, Knowledge, Notice, Permit, Record, Tick, Trade

MAX_PAGE_ROWS = 5000
MAX_BUCKETS = 1000
MAX_SEARCH_WORDS = 8

HOUR = 3600.0
DAY = 24 * HOUR

R = TypeVar("R", bound=Record)
T = TypeVar("T")


class Sort(StrEnum):
    NEWEST = "newest"
    OLDEST = "oldest"
    AMOUNT = "amount"  # largest first
    CATEGORY = "category"  # from the end of the alphabet, so the highest tier is first
    LABEL = "label"
    # Of trades only, each the largest first.
    LOSS = "loss"
    SIZE = "size"
    COST = "cost"


class LogPage(Struct, Generic[R], frozen=True):
    items: tuple[R, ...]
    total: int  # that match, on every page
    gaps: tuple[Gap, ...] = ()  # among or after these rows, oldest first


class Log(Query[LogPage[R]], frozen=True, kw_only=True):
    """A page of records. Each log says what its category, label and amount are."""

    name: ClassVar[str]  # that of the same log in `GolemState`
    record: ClassVar[type[Record]]

    limit: int = 200
    offset: int = 0
    sort: Sort = Sort.NEWEST
    since: float | None = None
    until: float | None = None  # set it to hold a list still
    id: str | None = None
    tick: int | None = None
    category: str | None = None
    label: str | None = None
    search: str = ""  # every word must occur somewhere in the record


class Ticks(Log[Tick], frozen=True, kw_only=True):
    """Category: the tier, as "T2". Label: the emotion. Amount: the cost."""

    name = "ticks"
    record = Tick


class Trades(Log[Trade], frozen=True, kw_only=True):
    """The ledger. Category: the kind. Label: the permit's id. Amount: the profit.

    `id` is ours, the Golem's own, or a transaction's hash. `golem.ledger.queries` sums the same trades.
    """

    name = "trades"
    record = Trade

    asset: str | None = None  # "" selects those without one, as it does for the next three
    tag: str | None = None
    reason: str | None = None  # of a trade with a result
    venue: str | None = None
    token: str = ""  # a part of the asset's name, such as ETH
    unit: str | None = None
    side: str | None = None
    position_id: str | None = None
    result: str | None = None  # profit, loss, or any
    # Another Golem may once have answered at this address, and its trades are never summed with these.
    lives: Literal["present", "earlier", "all"] = "present"


class Permits(Log[Permit], frozen=True, kw_only=True):
    """Category: the status. Label: the transaction's hash."""

    name = "permits"
    record = Permit


class Costs(Log[InferenceCall], frozen=True, kw_only=True):
    """Paid model calls. Category: the tier, as "T2". Label: the model. Amount: the cost."""

    name = "calls"
    record = InferenceCall


class Dreams(Log[DreamCycle], frozen=True, kw_only=True):
    """Category: the phase reached. Label: the trigger. Amount: the quality."""

    name = "dreams"
    record = DreamCycle


class Learned(Log[Knowledge], frozen=True, kw_only=True):
    """Category: the kind. Label: the latest change. Amount: the confidence."""

    name = "knowledge"
    record = Knowledge


class Notices(Log[Notice], frozen=True, kw_only=True):
    """Category: the kind. Label: the urgency."""

    name = "notices"
    record = Notice


class Gaps(Log[Gap], frozen=True, kw_only=True):
    """Periods in which we did not hear everything. Amount: the end."""

    name = "gaps"
    record = Gap


class Events(Log[Entry], frozen=True, kw_only=True):
    """Every event but streamed words. Category: the group, as "dream". Label: the whole tag."""

    name = "events"
    record = Entry


class DerivedQuery(Query[T], frozen=True):
    """An answer that follows from a log, and is outdated when that is."""

    log: Log[Any]


class One(DerivedQuery[R | None], Generic[R], frozen=True):
    """The first match, as in `One(Permits(id=trade.permit_id))` or `One(Ticks(tick=permit.tick))`."""

    log: Log[R]


class Figure(StrEnum):
    # Levels: a bucket holds their mean.
    VITALITY = "vitality"
    ECONOMIC = "economic"
    EPISTEMIC = "epistemic"
    STOCHASTIC = "stochastic"
    LIFE_HOURS = "life_hours"
    NAV = "nav"
    PNL_24H = "pnl_24h"
    BALANCE = "balance"
    BURN = "burn"  # USDC an hour
    PLEASURE = "pleasure"
    AROUSAL = "arousal"
    DOMINANCE = "dominance"
    VOLATILITY = "volatility"  # the quintile
    PREDICTION_ERROR = "prediction_error"
    CACHE_HIT_RATE = "cache_hit_rate"
    CONTEXT_TOKENS = "context_tokens"
    DREAM_URGENCY = "dream_urgency"
    COHERENCE = "coherence"
    LATENCY = "latency"  # of our link, in seconds
    INFERENCE_LATENCY = "inference_latency"  # in seconds
    # Words: a bucket holds the last, in `Curve.words`.
    PHASE = "phase"
    REGIME = "regime"
    EMOTION = "emotion"
    MODE = "mode"
    # Flows: a bucket holds their sum, which is 0 where we listened and there was none.
    COST = "cost"  # of ticks
    INFERENCE_COST = "inference_cost"
    TICKS = "ticks"
    CALLS = "calls"
    TOKENS = "tokens"


FLOWS = frozenset({Figure.COST, Figure.INFERENCE_COST, Figure.TICKS, Figure.CALLS, Figure.TOKENS})


def probe(name: str) -> str:
    """The figure for one probe's value."""
    return f"probe:{name}"


def of_tier(figure: Figure, tier: int) -> str:
    """One tier's part of `TICKS`, `COST`, `CALLS`, `TOKENS`, `INFERENCE_COST` or `INFERENCE_LATENCY`."""
    return f"{figure}:T{tier}"


class Curve(Struct, frozen=True, kw_only=True):
    """Equal buckets from `start` to `end`, oldest first. None is a period without data."""

    start: float
    end: float
    values: tuple[float | None, ...]
    lows: tuple[float | None, ...]
    highs: tuple[float | None, ...]
    words: tuple[str | None, ...]
    gaps: tuple[Gap, ...] = ()

    @property
    def step(self) -> float:
        return (self.end - self.start) / len(self.values)


class Series(Query[Curve], frozen=True):
    """A figure over the `span` seconds that end now, or at a Golem's death.

    Without a span it covers all that is recorded. `fit` shortens the span to what is recorded,
    so that a young Golem's chart fills its pane.
    """

    figure: str
    span: float | None = None
    buckets: int = 60
    fit: bool = False
    until: float | None = None
    whole_buckets: bool = False  # leave out the stored bucket that `until` cuts, which knows what came later
