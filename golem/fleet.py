"""Many Golems at a glance: what is most wrong with each, and totals that say what is in them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Final, NamedTuple

from golem.alerts import CRITICAL_CREDIT_HOURS, LOW_CREDIT_HOURS, Alert, Severity
from golem.queries import Query
from golem.state.parts import USDC, Worth
from golem.values import Mode, Phase
from golem.view import GolemView, LinkStatus, Listing, Trading

OLD_NAV_SECONDS: Final = 120.0  # four snapshots


class Concern(IntEnum):
    """The worst first. What we cannot hear ranks above what we know to be ailing."""

    CRITICAL_ALERT = 0
    UNHEARD = 1
    DYING = 2
    HALT_UNCONFIRMED = 3
    NO_CREDIT = 4
    TERMINAL = 5
    ALERT = 6
    LOW_CREDIT = 7
    DECLINING = 8
    OLD_NAV = 9
    HALTED = 10
    CONSERVING = 11
    NONE = 12
    DEAD = 13

    @property
    def is_grave(self) -> bool:
        return self <= Concern.TERMINAL

    @property
    def wants_attention(self) -> bool:
        return self <= Concern.OLD_NAV


_PHASE_CONCERNS: Final = {
    Phase.TERMINAL: Concern.TERMINAL,
    Phase.DECLINING: Concern.DECLINING,
    Phase.CONSERVATION: Concern.CONSERVING,
}
_TRADING_CONCERNS: Final = {Trading.HALT_SENT: Concern.HALT_UNCONFIRMED, Trading.HALTED: Concern.HALTED}


class Member(NamedTuple):
    listing: Listing
    view: GolemView
    worth: Worth | None
    concern: Concern
    alert: Alert | None  # its worst open one
    alerts: int

    @property
    def dead(self) -> bool:
        return self.view.state.mode is Mode.DEAD

    @property
    def reporting(self) -> bool:
        """A dead Golem may keep its link a while, but its last NAV is no longer anyone's holding."""
        return self.view.link.status is LinkStatus.LIVE and not self.dead

    @property
    def oldest(self) -> float | None:
        """When the oldest of its figures was true."""
        times = (self.view.state.heard_at, self.worth.at if self.worth else None)
        return min((at for at in times if at is not None), default=None)


def assess(listing: Listing, view: GolemView, alert: Alert | None, alerts: int, now: float) -> Member:
    state = view.state
    mode, phase, runway, worth = state.mode, state.phase, state.runway_hours, state.performance.worth
    found = [Concern.DEAD if mode is Mode.DEAD else Concern.NONE]
    if alert is not None:
        found.append(Concern.CRITICAL_ALERT if alert.severity is Severity.CRITICAL else Concern.ALERT)
    if mode is not Mode.DEAD:
        if view.link.status is not LinkStatus.LIVE:
            found.append(Concern.UNHEARD)
        if mode is Mode.DYING:
            found.append(Concern.DYING)
        if runway is not None and runway < LOW_CREDIT_HOURS:
            found.append(Concern.NO_CREDIT if runway < CRITICAL_CREDIT_HOURS else Concern.LOW_CREDIT)
        if phase in _PHASE_CONCERNS:
            found.append(_PHASE_CONCERNS[phase])
        if view.trading in _TRADING_CONCERNS:
            found.append(_TRADING_CONCERNS[view.trading])
        if worth and worth.at and now - worth.at > OLD_NAV_SECONDS:
            found.append(Concern.OLD_NAV)
    return Member(listing, view, worth, min(found), alert, alerts)


def worst_first(members: Iterable[Member]) -> list[Member]:
    """Within a concern by name, so that rows move only when something happens."""
    return sorted(members, key=lambda member: (member.concern, member.listing.simulated, member.listing.name))


class Sum(NamedTuple):
    unit: str
    amount: float
    golems: int


def sums(worths: Iterable[Worth | None]) -> list[Sum]:
    """One for each unit, USDC first."""
    amounts: defaultdict[str, list[float]] = defaultdict(list)
    for worth in worths:
        if worth is not None:
            amounts[worth.unit].append(worth.amount)
    units = sorted(amounts, key=lambda unit: (unit != USDC, unit))
    return [Sum(unit, sum(amounts[unit]), len(amounts[unit])) for unit in units]


class Totals(NamedTuple):
    simulated: bool
    golems: int
    reporting: int
    dead: int
    navs: list[Sum]
    pnl_24h: Sum | None  # of those that keep their books in USDC


def totals(members: Sequence[Member]) -> list[Totals]:
    """For the real Golems and then the simulated. Only those that are reporting are summed."""
    found = []
    for simulated in (False, True):
        if group := [member for member in members if member.listing.simulated is simulated]:
            live = [member for member in group if member.reporting]
            books = (one.view.state.performance for one in live if not one.worth or one.worth.unit == USDC)
            gains = [book.pnl_24h for book in books if book.pnl_24h is not None]
            dead = sum(member.dead for member in group)
            pnl = Sum(USDC, sum(gains), len(gains)) if gains else None
            found.append(Totals(simulated, len(group), len(live), dead, sums(one.worth for one in live), pnl))
    return found


class Fleet(NamedTuple):
    members: Sequence[Member]  # the worst first
    totals: Sequence[Totals]


class MyFleet(Query[Fleet], frozen=True):
    """All the asker's Golems, whichever Golem it is asked of. The answer is new about once a second."""
