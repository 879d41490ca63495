"""Our figures for the last 24 hours, 7 days and 30 days, beside those that a Golem sends."""

from datetime import UTC, tzinfo
from decimal import Decimal
from typing import Final, NamedTuple

from golem.amounts import exact
from golem.books.queries import Books, By, Line, Report
from golem.books.sheets import MARK_SECONDS
from golem.books.wording import shown
from golem.history import DAY
from golem.state.kinds import Money
from golem.state.parts import Worth
from golem.view import GolemKey

SPANS: Final = {"24 hours": DAY, "7 days": 7 * DAY, "30 days": 30 * DAY}
TOLERANCE: Final = Decimal("0.01")  # as a share of the larger figure
NAV_TOLERANCE: Final = Decimal("0.0001")


def rolling(golems: tuple[GolemKey, ...], span: float, now: float, zone: tzinfo = UTC) -> Books:
    """The question for the last `span` seconds. It begins at a quarter of an hour, where a NAV is kept."""
    return Books(golems=golems, since=(now - span) // MARK_SECONDS * MARK_SECONDS, zone=zone, by=By.GOLEM)


class RollingProfit(NamedTuple):
    amount: Decimal
    line: Line
    whole: bool  # our record covers all of the time

    @property
    def label(self) -> str:
        return "ours" if self.whole else "ours in part"

    def differs_from(self, own: float | None) -> bool:
        """Whether the Golem's own figure is further from this than their timing would explain."""
        if own is None or not self.whole:
            return False
        larger = max(abs(exact(own)), abs(self.amount))
        return abs(exact(own) - self.amount) > max(
            TOLERANCE * larger, NAV_TOLERANCE * abs(self.line.nav_close or Decimal(0))
        )


def rolling_profit(
    question: Books, report: Report, key: GolemKey, worth: Worth | None, *, paper: bool
) -> RollingProfit | None:
    """A Golem's profit in the answer to `rolling`: that of its present life, in the unit of its NAV."""
    other = Money.REAL if paper else Money.PAPER
    books = (book for book in report.books if worth and book.unit == worth.unit and book.money is not other)
    line = next((one for book in books for one in book.lines if one.golems[0] == key and not one.life), None)
    if line is None or (amount := shown(line.result, line)) is None:
        return None
    return RollingProfit(amount, line, line.complete and not line.begun and report.since == question.since)
