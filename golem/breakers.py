"""Breakers, which are standing orders to halt: their limits, how they stand, and the requests about them."""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from enum import StrEnum
from typing import Final

from msgspec import Struct

from golem.alerts import AlertRequest
from golem.amounts import format_amount
from golem.state.kinds import Money
from golem.state.parts import Worth
from golem.times import format_duration
from golem.view import GolemKey

MAX_LIMIT: Final = Decimal("1e15")
MIN_LIMIT: Final = Decimal("1e-18")


class Measure(StrEnum):
    NAV = "nav"
    LOSS = "loss"  # of the calendar day, open positions included
    DRAWDOWN = "drawdown"  # from the highest NAV since the breaker was set or reset

    @property
    def label(self) -> str:
        return {Measure.NAV: "NAV", Measure.LOSS: "day's loss"}.get(self, self.value)


class Limit(Struct, frozen=True):
    measure: Measure
    amount: Decimal  # of a drawdown, in percent
    unit: str | None = None  # None in a request: that in which its Golems count

    def room(self, figure: Decimal) -> Decimal:
        """How far a figure is from the limit. It is negative once the limit is passed."""
        return figure - self.amount if self.measure is Measure.NAV else self.amount - figure

    def show(self, value: Decimal) -> str:
        if self.measure is Measure.DRAWDOWN:
            return f"{value:z,.2f}".rstrip("0").rstrip(".") + "%"
        return format_amount(value, self.unit)

    def stated(self, figure: Decimal) -> str:
        """A figure with its name, such as `day's loss 120.00 USDC`. A loss under zero is a gain."""
        if self.measure is Measure.LOSS and figure < 0:
            return f"day's gain {self.show(-figure)}"
        return f"{self.measure.label} {self.show(figure)}"

    def problem(self) -> str | None:
        """Say what is wrong with the amount, if anything."""
        usable = self.amount.is_finite() and MIN_LIMIT <= self.amount < MAX_LIMIT
        if self.measure is Measure.DRAWDOWN and not (usable and self.amount < 100):
            return "A drawdown is a percentage above 0 and under 100, such as 10."
        return None if usable else f"The limit on {self.measure} is an amount above 0, such as 500."

    def __str__(self) -> str:
        side = "under" if self.measure is Measure.NAV else "over"
        return f"{self.measure.label} {side} {self.show(self.amount)}"


def parse_amount(text: str) -> Decimal | None:
    """Read `500`, `0.02` or `1,204.50`. A comma anywhere but between thousands makes it unreadable."""
    try:
        amount = Decimal(text.replace(",", ""))
    except InvalidOperation:
        return None
    if "," in text and not (amount.is_finite() and amount < MAX_LIMIT and f"{amount:,}" == text):
        return None
    return amount


class AddBreaker(AlertRequest, frozen=True, kw_only=True):
    """Set a breaker on `golems`, or else on those with `tag`, or else on all that the asker may halt."""

    limit: Limit
    golems: tuple[GolemKey, ...] = ()
    tag: str | None = None
    together: bool = False  # the limit is on their sum
    zone: str = "UTC"  # in which a day begins


class ResetBreaker(AlertRequest, frozen=True):
    breaker_id: str


class RemoveBreaker(AlertRequest, frozen=True):
    breaker_id: str


BreakerRequest = AddBreaker | ResetBreaker | RemoveBreaker


class BreakerStatus(StrEnum):
    """The worst comes first."""

    TRIPPED = "tripped"
    DISARMED = "disarmed"  # its author may no longer halt
    BLIND = "blind"  # its figure is old or unknown
    ARMED = "armed"


class Distance(Struct, frozen=True, kw_only=True):
    """How one Golem, or a sum of Golems, stands against a limit."""

    golems: tuple[GolemKey, ...]
    names: tuple[str, ...]  # as the asker knows them
    limit: Limit
    status: BreakerStatus
    money: Money = Money.REAL
    nav: Worth | None = None
    figure: Decimal | None = None  # None while it is old or unknown
    share: float | None = None  # the part of the NAV that may yet be lost
    at: float | None = None  # when the figure was true, or the breaker tripped
    note: str = ""  # why it is not armed, or what the figure allows for

    @property
    def room(self) -> Decimal | None:
        return None if self.figure is None else self.limit.room(self.figure)

    @property
    def rank(self) -> tuple[int, float]:
        """A key that sorts the worst first, and then the nearest."""
        return list(BreakerStatus).index(self.status), self.share or 0.0

    @property
    def summary(self) -> str:
        """One line, such as `day's loss 120.00 USDC, 380.00 USDC from the limit`."""
        if self.status is not BreakerStatus.ARMED or self.figure is None or (room := self.room) is None:
            return self.note
        side = "past" if room < 0 else "from"
        said = f"{self.limit.stated(self.figure)}, {self.limit.show(abs(room))}"
        return f"{said} {side} the limit" + (f"; {self.note}" if self.note else "")


class Breaker(Struct, frozen=True, kw_only=True):
    """A breaker, as far as it covers Golems that the asker may see."""

    id: str
    author: str
    limit: Limit
    scope: str  # such as `quill, ember`, `#prod` or `all Golems`
    together: bool
    zone: str
    created_at: float
    distances: tuple[Distance, ...]  # the worst first
    may_reset: bool = False
    may_remove: bool = False

    @property
    def status(self) -> BreakerStatus:
        return self.distances[0].status if self.distances else BreakerStatus.ARMED


def nearest_by_golem(breakers: Iterable[Breaker]) -> dict[GolemKey, tuple[Breaker, Distance]]:
    """Each Golem's tripped breaker, or else the one that the smallest loss would trip."""
    pairs = [(breaker, distance) for breaker in breakers for distance in breaker.distances]
    pairs.sort(key=lambda pair: (pair[1].status is BreakerStatus.DISARMED, pair[1].rank), reverse=True)
    return {key: pair for pair in pairs for key in pair[1].golems}


class Backtest(Struct, frozen=True):
    """How often a limit would have tripped on the record, had it been reset each time."""

    trips: int
    since: float | None  # where the record begins; None if there is none
    last_at: float | None = None
    untried: int = 0  # Golems past the most that are tried

    def summary(self, now: float) -> str:
        if self.since is None:
            return "There is no record to try it on yet."
        often = {0: "not have tripped", 1: "have tripped once"}.get(
            self.trips, f"have tripped {self.trips:,} times"
        )
        last = f", last {format_duration(now - self.last_at)} ago" if self.last_at else ""
        untried = (
            f" The {self.untried:,} Golems furthest from the limit were not tried." if self.untried else ""
        )
        return f"On the last {format_duration(now - self.since)} of record it would {often}{last}.{untried}"


class Preview(Struct, frozen=True):
    """What a breaker would make of the present, and of the record."""

    order: AddBreaker  # with its unit
    scope: str
    distances: tuple[Distance, ...]  # the nearest first
    backtest: Backtest
    opaque: tuple[str, ...] = ()  # Golems that say too little for a withdrawal to be told from a loss

    @property
    def effect(self) -> str:
        order, many = self.order, len(self.order.golems) != 1
        day = f" A day begins at midnight, {order.zone}." if order.limit.measure is Measure.LOSS else ""
        if order.together:
            return f"It halts {self.scope} when their sum has {order.limit}.{day}"
        each = ", each by its own figure" if many else ""
        return f"It halts {self.scope} at {order.limit}{each}.{day}"

    @property
    def warnings(self) -> list[str]:
        past = [one for one in self.distances if one.status is BreakerStatus.ARMED and (one.room or 0) < 0]
        found = ["The limit is passed already, so it trips at once."] if past else []
        if self.opaque:
            more = f" and {len(self.opaque) - 1:,} more" if self.opaque[1:] else ""
            found.append(
                f"A withdrawal from {self.opaque[0]}{more} would read as a loss: it reports no cash."
            )
        return found
