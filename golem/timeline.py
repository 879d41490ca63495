"""What happened to some Golems in a period: each thing on one time axis, and a summary of each Golem."""

from decimal import Decimal
from enum import StrEnum
from typing import Final

from msgspec import Struct

from golem.amounts import EXACT, exact
from golem.ledger.tally import TradeTally
from golem.state.kinds import Money
from golem.view import GolemKey

MAX_OF_A_KIND: Final = 200  # listed unless more are asked for; the counts cover them all
MAX_LISTED: Final = 5000  # of a kind
LEAST_SLACK_SECONDS: Final = 120.0  # a NAV this near to an end of the period stands for that end


class HappeningKind(StrEnum):
    """What can happen, gravest first. Each value is the noun for one."""

    DEATH = "death"
    ALERT = "alert"
    HALT = "halt"  # the order
    TRADING = "trading change"  # its own word: halted, stopped, or active again
    GAP = "gap"
    SHUTDOWN = "shutdown"
    RESTART = "restart"
    MAINTENANCE = "maintenance window"
    REJECTED = "rejected permit"
    ORDER = "order"
    PHASE = "phase change"
    TRADE = "trade"

    @property
    def code(self) -> str:
        """Its name in JSON and in `--type`."""
        return self.name.lower()


class TimelineQuery(Struct, frozen=True, kw_only=True):
    since: float
    until: float | None = None  # None is now
    golems: tuple[GolemKey, ...] | None = None  # None is all that the asker may see
    kinds: frozenset[HappeningKind] = frozenset(HappeningKind)
    limit: int = MAX_OF_A_KIND
    lanes: bool = False  # whether to work out each Golem's `Lane`
    # "Since you left": without the asker's own orders or older alerts, and of their most real money only.
    absence: bool = False


class Happening(Struct, frozen=True, kw_only=True):
    kind: HappeningKind
    golem: GolemKey
    record_id: str
    at: float
    text: str
    until: float | None = None  # the end of something that lasted
    ongoing: bool = False
    by: str = ""  # who gave the order
    gain: Decimal | None = None  # what a trade realised
    unit: str = ""  # of `gain`
    nav: float | None = None  # the mean of the finest recorded interval that holds `at`


class Lane(Struct, frozen=True, kw_only=True):
    """One Golem along the time axis. It covers every happening, whether that is listed or not."""

    navs: tuple[tuple[float, float], ...] = ()  # times and mean NAVs
    marks: tuple[tuple[float, HappeningKind, int], ...] = ()  # how many of a kind began at about a time
    stretches: tuple[tuple[float, float, HappeningKind], ...] = ()  # what lasted, such as a gap


class GolemPeriod(Struct, frozen=True, kw_only=True):
    """What the period came to for one Golem."""

    golem: GolemKey
    money: Money
    doubles: tuple[GolemKey, ...] = ()  # its further registrations
    unit: str = ""  # of its NAV
    # The first and the last NAV that we know in the period, each with the time at which it was true.
    nav_open: float | None = None
    nav_open_at: float | None = None
    nav_close: float | None = None
    nav_close_at: float | None = None
    counts: dict[HappeningKind, int] = {}
    tallies: dict[str, TradeTally] = {}  # by unit
    outage_seconds: float = 0.0  # of its gaps, within the period
    lane: Lane = Lane()

    @property
    def earlier_trades(self) -> int:
        """Trades of another Golem that answered at its address. They are counted, and in no tally."""
        return self.counts.get(HappeningKind.TRADE, 0) - sum(one.trades for one in self.tallies.values())

    @property
    def nav_change(self) -> Decimal | None:
        """Closing less opening NAV. Money paid in or out is part of it, so it is not the profit."""
        if self.nav_open is None or self.nav_close is None:
            return None
        return EXACT.subtract(exact(self.nav_close), exact(self.nav_open))

    @property
    def nav_share(self) -> float | None:
        change = self.nav_change
        return (
            None
            if change is None or not self.nav_open or self.nav_open < 0
            else float(change) / self.nav_open
        )


class Timeline(Struct, frozen=True, kw_only=True):
    since: float
    until: float
    happenings: tuple[Happening, ...]  # the newest first
    counts: dict[HappeningKind, int]  # gravest first
    golems: tuple[GolemPeriod, ...]
    notes: tuple[str, ...] = ()  # what the record no longer holds of this period

    @property
    def money(self) -> Money | None:
        """The kind of money, if all its Golems have the same."""
        kinds = {one.money for one in self.golems}
        return kinds.pop() if len(kinds) == 1 else None

    @property
    def unlisted(self) -> int:
        return sum(self.counts.values()) - len(self.happenings)

    def opens_late(self, one: GolemPeriod) -> bool:
        """Whether its change in NAV leaves out the start of the period."""
        return one.nav_open_at is not None and one.nav_open_at - self.since > self._slack

    def closes_early(self, one: GolemPeriod) -> bool:
        return one.nav_close_at is not None and self.until - one.nav_close_at > self._slack

    @property
    def _slack(self) -> float:
        return max((self.until - self.since) / 100, LEAST_SLACK_SECONDS)
