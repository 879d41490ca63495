"""Our figures for the last 24 hours, 7 days and 30 days, beside those that a Golem sends."""

from datetime import UTC, tzinfo
from decimal import Decimal
from typing import Final

from golem.amounts import exact
from golem.books.queries import Books, By, Line, Report
from golem.books.sheets import MARK_SECONDS
from golem.history import DAY
from golem.view import GolemKey

SPANS: Final = {"24 hours": DAY, "7 days": 7 * DAY, "30 days": 30 * DAY}
TOLERANCE: Final = Decimal("0.01")  # as a share of the larger figure
NAV_TOLERANCE: Final = Decimal("0.0001")


def rolling(golems: tuple[GolemKey, ...], span: float, now: float, zone: tzinfo = UTC) -> Books:
    """The question for the last `span` seconds. It begins at a quarter of an hour, where a NAV is kept."""
    return Books(golems=golems, since=(now - span) // MARK_SECONDS * MARK_SECONDS, zone=zone, by=By.GOLEM)


def present_line(report: Report, key: GolemKey, unit: str, *, paper: bool = False) -> Line | None:
    """A Golem's line in a report by Golem: that of its present life, in the unit of its NAV."""
    books = sorted(report.books, key=lambda book: (book.money == "paper") != paper)
    lines = (line for book in books if book.unit == unit for line in book.lines)
    return next((line for line in lines if line.golems == (key,) and not line.life), None)


def differs(own: float | None, ours: Line | None) -> bool:
    """Whether a Golem's own profit and ours are further apart than their timing would explain."""
    if own is None or ours is None or ours.result is None:
        return False
    larger = max(abs(exact(own)), abs(ours.result))
    return abs(exact(own) - ours.result) > max(TOLERANCE * larger, NAV_TOLERANCE * abs(ours.nav_close or 0))
