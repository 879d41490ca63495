"""What a sentence asks for, as a typed query. Rules and models both end here, and can ask nothing else."""

from enum import StrEnum, auto
from typing import Final

from msgspec import Struct

from golem.view import GolemKey


class Topic(StrEnum):
    # One figure for each Golem
    RUNWAY = auto()
    LIFE = auto()
    BALANCE = auto()
    BURN = auto()
    NAV = auto()
    PNL = auto()
    VITALITY = auto()
    COST = auto()
    GAS = auto()
    DRAWDOWN = auto()
    WIN_RATE = auto()
    SHARPE = auto()
    ACCURACY = auto()
    TRADE_COUNT = auto()
    AGE = auto()
    # Accounts
    STATUS = auto()
    WHICH = auto()
    MOOD = auto()
    STRATEGY = auto()
    POSITIONS = auto()
    PERMITS = auto()
    ALERTS = auto()
    TRADES = auto()
    WHY = auto()
    NEWS = auto()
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


ORDERS: Final = frozenset({Topic.HALT, Topic.RESUME, Topic.WAKE, Topic.CANCEL, Topic.STEER, Topic.FOLLOWUP})


class Pick(StrEnum):
    EACH = auto()
    LEAST = auto()
    MOST = auto()
    BEST = auto()  # whichever end is the good one
    WORST = auto()
    TOTAL = auto()


class Condition(StrEnum):
    LOSING = auto()
    WINNING = auto()
    DREAMING = auto()
    AWAKE = auto()
    HALTED = auto()
    TRADING = auto()
    DYING = auto()
    DEAD = auto()
    ALIVE = auto()
    SILENT = auto()
    LIVE = auto()
    LOW_CREDIT = auto()
    SIMULATED = auto()
    REAL = auto()
    THRIVING = auto()
    STABLE = auto()
    CONSERVATION = auto()
    DECLINING = auto()
    TERMINAL = auto()


class Filter(Struct, frozen=True):
    condition: Condition
    holds: bool = True


class Bound(Struct, frozen=True):
    """A limit, as in "vitality under 30%", in the figure's own unit: hours, dollars or a share."""

    topic: Topic
    above: bool
    limit: float


class Intent(Struct, frozen=True, kw_only=True):
    topic: Topic
    golems: tuple[GolemKey, ...] = ()  # none is all that the asker may see
    spared: tuple[GolemKey, ...] = ()
    only: tuple[Filter | Bound, ...] = ()
    pick: Pick = Pick.EACH
    span: float | None = None  # seconds back from now
    side: str = ""  # buy or sell
    text: str = ""  # the user's own words for a Golem; a permit's or trade's id; a term
    urgent: bool = False
