"""Questions to the books of one Golem or many, and their answers."""

from datetime import UTC, date, tzinfo
from decimal import Decimal, localcontext
from enum import StrEnum
from typing import Final, NamedTuple

from msgspec import Struct

from golem.amounts import EXACT
from golem.history import Trades
from golem.ledger.queries import Grouping
from golem.ledger.tally import TradeTally
from golem.queries import Query
from golem.state import Trade
from golem.state.kinds import Money
from golem.view import GolemKey

MAX_DAYS: Final = 3660  # of one report
MAX_LINES: Final = 5000  # of one book


class By(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    GOLEM = "golem"
    TAG = "tag"  # of Golems; one that has several is in the line of each
    ASSET = "asset"
    REASON = "reason"  # of exits
    ENTRY = "entry"  # the tag with which a position was opened

    @property
    def period(self) -> Grouping | None:
        return Grouping(self) if self in (By.DAY, By.WEEK, By.MONTH) else None

    @property
    def facet(self) -> Grouping | None:
        """The name of a trade that it groups by. Such lines have no NAV."""
        return {By.ASSET: Grouping.ASSET, By.REASON: Grouping.REASON, By.ENTRY: Grouping.TAG}.get(self)


class Doubt(StrEnum):
    """Why a line is incomplete."""

    GAP = "gap"
    OLD_NAV = "old_nav"
    ROUGH_NAV = "rough_nav"
    NO_NAV = "no_nav"
    NO_RESULT = "no_result"

    @property
    def words(self) -> str:
        return {
            Doubt.GAP: "a gap in our record may hide trades",
            Doubt.OLD_NAV: "its NAV went unheard for a time",
            Doubt.ROUGH_NAV: "a NAV is an average from the charts",
            Doubt.NO_NAV: "no NAV is on record for the time of some trades",
            Doubt.NO_RESULT: "some exits state no result",
        }[self]


class Mark(NamedTuple):
    """A reading of a NAV."""

    at: float
    nav: Decimal
    unrealised: Decimal | None = None
    rough: bool = False  # an average from the charts


class Drawdown(NamedTuple):
    """The deepest fall of equity from a peak. Money paid in or out moves neither."""

    amount: Decimal  # never negative
    ratio: float | None  # of the NAV at that peak


class Line(Struct, frozen=True, kw_only=True):
    """The figures of a period, a Golem or a name. None is unknown.

    `nav_close - nav_open` is exactly `realised + unrealised + paid_in - paid_out - outside + unexplained`.
    """

    key: str = ""  # a name, or a period's first day as 2030-01-31; empty for a total
    golems: tuple[GolemKey, ...] = ()
    life: str = ""  # in a line by Golem: the id of an earlier Golem at its address
    since: float = 0.0
    until: float = 0.0  # its last instant
    tally: TradeTally = TradeTally()
    nav_open: Decimal | None = None  # for a Golem first heard in the period, its first
    nav_close: Decimal | None = None
    unrealised: Decimal | None = None  # by how much the profit of open positions changed
    paid_in: Decimal = Decimal(0)
    paid_out: Decimal = Decimal(0)
    outside: Decimal = Decimal(0)  # results and payments that came before the first NAV or after the last
    running_costs: Decimal | None = None  # of its ticks; like gas, they are paid from credit and not from NAV
    drawdown: Drawdown | None = None
    doubts: tuple[Doubt, ...] = ()
    begun: bool = False  # the record of a NAV begins within it

    @property
    def first_day(self) -> date:
        """The first day of a line that sums a period."""
        return date.fromisoformat(self.key)

    @property
    def complete(self) -> bool:
        return not self.doubts

    @property
    def realised(self) -> Decimal | None:
        """Zero for a period without trades, and unknown if it has some and none states a result."""
        tally = self.tally
        return Decimal(0) if not (tally.results or tally.unstated) else tally.realised

    @property
    def profit(self) -> Decimal | None:
        """Realised and unrealised. It holds no payment, and nothing that is unexplained."""
        if self.tally.realised is None and self.unrealised is None:
            return None
        return EXACT.add(self.tally.realised or 0, self.unrealised or 0)

    @property
    def unexplained(self) -> Decimal | None:
        if self.nav_open is None or self.nav_close is None:
            return None
        with localcontext(EXACT):
            parts = (self.profit or 0) + self.paid_in - self.paid_out - self.outside
            return self.nav_close - self.nav_open - parts

    @property
    def result(self) -> Decimal | None:
        """Its profit. For a Golem that tells only its NAV: the change in that, less payments."""
        return self.unexplained if self.profit is None else self.profit

    @property
    def net(self) -> Decimal | None:
        """Its profit after gas and running costs."""
        costs = EXACT.add(self.tally.gas_sum, self.running_costs or 0)
        return None if self.profit is None else EXACT.subtract(self.profit, costs)


class Equity(NamedTuple):
    """What was gained since the period began, payments apart, as it stood at each time."""

    times: tuple[float, ...] = ()
    gains: tuple[float, ...] = ()
    navs: tuple[float | None, ...] = ()  # None until the first is on record


class Book(Struct, frozen=True, kw_only=True):
    """The books of the Golems with one kind of money and one owner, in one unit."""

    money: Money
    granted_by: str  # their owner, if that is not the asker
    unit: str
    total: Line
    lines: tuple[Line, ...] = ()  # the oldest period or the greatest profit first
    more: int = 0  # lines past the limit; the total holds them
    days: tuple[Line, ...] = ()  # only for `Books.curves`, as is the next
    equity: Equity = Equity()

    @property
    def title(self) -> str:
        """Such as `USDC` or `kim's, paper, USDT`."""
        owner = self.granted_by and f"{self.granted_by}'s"
        return ", ".join(filter(None, (owner, self.money.label, self.unit or "no unit")))


class Report(Struct, frozen=True, kw_only=True):
    since: float
    until: float
    books: tuple[Book, ...] = ()  # real money first, then one's own, then the book of most Golems
    doubles: tuple[GolemKey, ...] = ()  # further registrations of a Golem that is counted
    cut: bool = False  # the period began over `MAX_DAYS` before its end, and `since` is later than was asked


class Books(Query[Report], frozen=True, kw_only=True):
    golems: tuple[GolemKey, ...] | None = None  # None is all that the asker may see
    since: float | None = None  # without one, from the first record
    until: float | None = None  # the last instant; without one, until now
    zone: tzinfo = UTC
    by: By | None = None
    token: str = ""  # only trades in assets whose name holds this, such as ETH; the lines then have no NAV
    fine: bool = False  # in a short period, follow equity and drawdowns by the hour
    curves: bool = False  # also give each book's days and its equity
    # NAVs as they stood at `until`. The books have only the last of each quarter of an hour.
    closing: tuple[tuple[GolemKey, Mark], ...] = ()


class Payment(Struct, frozen=True, omit_defaults=True):
    """Money paid into a Golem's NAV, or out of it."""

    id: str
    at: float
    amount: Decimal  # negative if it was paid out
    unit: str
    life: str = ""
    note: str = ""
    author: str = ""  # who declared it; empty if the Golem did


class Entries(Struct, frozen=True, kw_only=True):
    trades: tuple[tuple[GolemKey, Trade], ...] = ()  # the newest first
    payments: tuple[tuple[GolemKey, Payment], ...] = ()
    more: bool = False  # there are trades past the limit


class Behind(Query[Entries], frozen=True, kw_only=True):
    """The trades, or else the payments, behind a figure of the books."""

    golems: tuple[GolemKey, ...]
    money: Money  # of the book, as is the next
    unit: str
    log: Trades = Trades()  # its period, its filters and its limit
    life: str | None = None  # of a line by Golem, where "" is the present one; None is all
    payments: bool = False
