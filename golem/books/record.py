"""What the books keep of what a Golem says, beside its trades: its NAV, and money paid in and out."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from golem.amounts import USD, exact, exact_sum, unit_name
from golem.books.queries import Books, Mark, Payment
from golem.events.base import Event
from golem.events.money import SelfFundingReplenish, Transfer
from golem.left_out import under
from golem.state import Entry, GolemState
from golem.view import GolemKey


class NavReading(NamedTuple):
    life: str
    unit: str
    paper: bool
    mark: Mark


def nav_reading(state: GolemState) -> NavReading | None:
    worth, positions = state.performance.worth, state.performance.positions
    if worth is None or worth.at is None:
        return None
    gains = [one.pnl_usdc if one.pnl is None else one.pnl for one in positions or ()]
    known = [exact(gain) for gain in gains if gain is not None]
    whole = positions is not None and not under(state.left_out, "performance.positions")
    unrealised = exact_sum(known) if whole and len(known) == len(gains) else None
    mark = Mark(worth.at, exact(worth.amount), unrealised)
    return NavReading(state.identity.golem_id or "", worth.unit, state.paper, mark)


def payment_of(event: Event, entry: Entry, state: GolemState) -> Payment | None:
    life, worth = state.identity.golem_id or "", state.performance.worth
    if isinstance(event, Transfer) and event.amount:
        unit = unit_name(event.unit or (worth.unit if worth else ""))
        return Payment(event.transfer_id or entry.id, entry.at, event.amount, unit, life, event.reason or "")
    if isinstance(event, SelfFundingReplenish) and event.amount_usd:
        return Payment(entry.id, entry.at, -exact(event.amount_usd), USD, life, "to its own credit")
    return None


def as_at(question: Books, at: float, states: Mapping[GolemKey, GolemState]) -> Books:
    """The question as it would have been answered at a past moment, when the Golems were in these states."""
    closing = tuple((key, reading.mark) for key, state in states.items() if (reading := nav_reading(state)))
    return replace(question, until=at, closing=closing)
