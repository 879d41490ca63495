"""What a sentence asks for, as a typed query. Rules and models both end here, and can ask nothing else."""

from decimal import Decimal
from enum import StrEnum, auto
from typing import Final, Literal

from msgspec import Struct

from golem.view import GolemKey


class Topic(StrEnum):
    # Figures over a period
    PNL = auto()
    REALISED = auto()
    FEES = auto()
    GAS = auto()
    COST = auto()
    DEPOSITS = auto()
    WITHDRAWALS = auto()
    TRADE_COUNT = auto()
    VOLUME = auto()
    WIN_RATE = auto()
    PROFIT_FACTOR = auto()
    EXPECTANCY = auto()
    DRAWDOWN = auto()
    # Figures of positions
    EXPOSURE = auto()
    UNREALISED = auto()
    STOP = auto()
    LIQUIDATION_PRICE = auto()
    LEVERAGE = auto()
    ENTRY_PRICE = auto()
    LOAN_HEALTH = auto()
    # Figures of a Golem at one moment
    NAV = auto()
    CASH = auto()
    BALANCE = auto()
    BURN = auto()
    RUNWAY = auto()
    LIFE = auto()
    VITALITY = auto()
    SHARPE = auto()
    ACCURACY = auto()
    AGE = auto()
    LAST_SEEN = auto()
    # Words for a Golem at one moment
    PHASE = auto()
    MOOD = auto()
    LINK = auto()
    TRADING = auto()
    # Events
    NEWS = auto()
    HALTS = auto()
    RESTARTS = auto()
    OUTAGES = auto()
    # Lists and accounts
    STATUS = auto()
    WHICH = auto()
    STRATEGY = auto()
    POSITIONS = auto()
    PERMITS = auto()
    ALERTS = auto()
    BREAKERS = auto()
    TRADES = auto()
    WHY = auto()
    LESSONS = auto()
    DREAMS = auto()
    COMMANDS = auto()
    ELEMENT = auto()
    MEANING = auto()
    HELP = auto()
    # Orders, which are only ever proposed
    HALT = auto()
    RESUME = auto()
    WAKE = auto()
    CANCEL = auto()
    STEER = auto()
    FOLLOWUP = auto()
    BREAKER = auto()
    MAINTENANCE = auto()


def _between(first: Topic, last: Topic) -> frozenset[Topic]:
    topics = list(Topic)
    return frozenset(topics[topics.index(first) : topics.index(last) + 1])


OVER_TIME: Final = _between(Topic.PNL, Topic.DRAWDOWN)
OF_POSITIONS: Final = _between(Topic.EXPOSURE, Topic.LOAN_HEALTH)
IN_WORDS: Final = _between(Topic.PHASE, Topic.TRADING)
FIGURES: Final = _between(Topic.PNL, Topic.TRADING)
EVENTS: Final = _between(Topic.NEWS, Topic.OUTAGES)
ORDERS: Final = _between(Topic.HALT, Topic.MAINTENANCE)


class Group(StrEnum):
    GOLEM = auto()
    TAG = auto()
    ASSET = auto()
    VENUE = auto()
    REASON = auto()
    DAY = auto()
    WEEK = auto()
    MONTH = auto()


CALENDAR: Final = (Group.DAY, Group.WEEK, Group.MONTH)


class Rank(StrEnum):
    """Which end comes first. It follows the number, not its merit."""

    HIGHEST = auto()
    LOWEST = auto()


class Aggregate(StrEnum):
    SUM = auto()
    AVERAGE = auto()
    COUNT = auto()


class Condition(StrEnum):
    DREAMING = auto()
    AWAKE = auto()
    HALTED = auto()
    ACTIVE = auto()
    DYING = auto()
    DEAD = auto()
    DOWN = auto()
    LOW_CREDIT = auto()
    SIMULATED = auto()
    PAPER = auto()
    REAL = auto()
    THRIVING = auto()
    STABLE = auto()
    CONSERVATION = auto()
    DECLINING = auto()
    TERMINAL = auto()


class Filter(Struct, frozen=True):
    condition: Condition
    holds: bool = True


Comparison = Literal["<", "<=", "=", ">=", ">"]


class Bound(Struct, frozen=True):
    """A limit, as in "vitality under 30%", in the figure's own unit: hours, money or a share."""

    topic: Topic
    comparison: Comparison
    limit: Decimal
    unit: str = ""  # of money, if the user named one


class Period(Struct, frozen=True):
    """A stretch of the user's calendar, or one moment of it."""

    name: str  # as in today, 36h, december, since 22:00, at 03:12, 2030-01-31 or all
    since: float | None = None
    until: float | None = None  # the first instant after it; None while it runs
    span: float | None = None  # its length, if it rolls with the clock
    moment: bool = False


class Intent(Struct, frozen=True, kw_only=True):
    topic: Topic
    golems: tuple[GolemKey, ...] = ()  # with no tags either, all that the asker may see
    tags: tuple[str, ...] = ()
    spared: tuple[GolemKey, ...] = ()
    only: tuple[Filter | Bound, ...] = ()
    asset: str = ""
    venue: str = ""
    side: str = ""  # buy, sell, long or short
    period: Period | None = None
    by: Group | None = None
    order: Rank | None = None
    limit: int | None = None  # without an order, the latest so many
    aggregate: Aggregate | None = None
    measure: Topic | None = None  # what trades or positions are ranked by
    line: Bound | None = None  # where a breaker trips
    duration: float | None = None  # of a maintenance window, in seconds
    text: str = ""  # the user's own words for a Golem; a permit's or trade's id; a term
    urgent: bool = False
