"""Many Golems at a glance: what is most wrong with each, and totals that say what is in them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from enum import IntEnum
from typing import Final, NamedTuple

from golem.alerts import CRITICAL_CREDIT_HOURS, LOW_CREDIT_HOURS, Alert, Severity
from golem.amounts import exact, exact_sum, format_amount
from golem.freshness import MISSED_TICKS, SLACK_SECONDS, tick_interval
from golem.oncall import Window
from golem.state import GolemState
from golem.state.kinds import Money, is_agent
from golem.state.parts import USDC, Worth
from golem.values import Mode, Phase
from golem.view import GolemKey, GolemView, LinkStatus, Listing, Trading

OLD_NAV_SECONDS: Final = 120.0  # four snapshots
UNIQUE_CHARS: Final = 11  # a shorter id may be a counter, or a time in seconds


class Concern(IntEnum):
    """What may be wrong with a Golem, worst first. One that we cannot hear ranks above one that ails."""

    CRITICAL_ALERT = 0
    UNGUARDED = 1  # stopped, with open positions
    UNHEARD = 2
    DYING = 3
    HALT_UNCONFIRMED = 4
    NO_CREDIT = 5
    TERMINAL = 6
    ALERT = 7
    LOW_CREDIT = 8
    DECLINING = 9
    STOPPED = 10
    FROZEN_PRICES = 11
    OLD_NAV = 12
    MAINTENANCE = 13
    HALTED = 14
    CONSERVING = 15
    NONE = 16
    DEAD = 17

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
_TRADING_CONCERNS: Final = {
    Trading.HALT_SENT: Concern.HALT_UNCONFIRMED,
    Trading.HALTED: Concern.HALTED,
    Trading.STOPPED: Concern.STOPPED,
}


def nav_lifetime(state: GolemState) -> float:
    """Seconds for which its NAV counts as fresh. An agent works its NAV out only when it ticks."""
    ticks = MISSED_TICKS * tick_interval(state) + SLACK_SECONDS
    return max(OLD_NAV_SECONDS, ticks) if is_agent(state) else OLD_NAV_SECONDS


def is_old(worth: Worth | None, lifetime: float, now: float) -> bool:
    return worth is not None and worth.at is not None and now - worth.at > lifetime


def fingerprint(state: GolemState) -> str | None:
    """A key that is equal for two links to one Golem. None if nothing that it says of itself is unique.

    Two bots started from one config share an id and a NAV, and may share a process id or a start time.
    """
    marks = (state.stream.boot_id or "", state.stream.stream_id or "", state.identity.wallet_address or "")
    if not any(len(mark.removeprefix("0x").strip("0")) >= UNIQUE_CHARS for mark in marks):
        return None
    return " ".join((state.identity.golem_id or "", *marks))


def identity_of(fingerprint: str | None, golem_id: str | None, place: int | None) -> str | None:
    """A key that is equal for two registrations of one Golem: its fingerprint, or else id and address."""
    return fingerprint or (f"{golem_id} at {place}" if golem_id and place is not None else None)


class Contribution(NamedTuple):
    """What one registered Golem brings to a total."""

    money: Money
    granted_by: str  # its owner, if that is not the asker
    identity: str | None
    live: bool
    dead: bool
    worth: Worth | None
    old: bool  # its NAV
    pnl_24h: float | None

    @property
    def group(self) -> tuple[int, str]:
        """The key of its total. Real money sorts first, and one's own before what was granted."""
        return list(Money).index(self.money), self.granted_by


def doubles(stakes: Mapping[GolemKey, Contribution]) -> dict[GolemKey, GolemKey]:
    """Each further registration of a Golem, with the one that counts: that which hears it best.

    What was granted never stands in for another owner's Golem, since its owner decides what it says.
    """

    def rank(key: GolemKey) -> tuple[object, ...]:
        stake = stakes[key]
        return bool(stake.granted_by), not stake.live, not stake.dead, stake.old, key

    counted: dict[tuple[Money, str, str], GolemKey] = {}
    found = {}
    for key in sorted(stakes, key=rank):
        money, owner, identity = stakes[key][:3]
        if identity is not None:
            first = counted.get((money, "", identity)) or counted.setdefault((money, owner, identity), key)
            if first != key:
                found[key] = first
    return found


class FleetEntry(NamedTuple):
    listing: Listing
    view: GolemView
    worth: Worth | None
    concern: Concern
    alert: Alert | None  # its worst open one
    alerts: int
    stake: Contribution
    window: Window | None = None  # the maintenance that it is in
    window_left: float = 0.0  # in seconds
    thinned_by: float = 0.0  # in the past: the seconds of its figures' age that are due to our thinning

    @property
    def money(self) -> Money:
        return self.stake.money

    @property
    def dead(self) -> bool:
        return self.view.state.mode is Mode.DEAD

    @property
    def reporting(self) -> bool:
        """Whether it counts as reporting. A dead Golem may keep its link, but its NAV is nobody's holding."""
        return self.view.link.status is LinkStatus.LIVE and not self.dead

    @property
    def oldest(self) -> float | None:
        """When the oldest of its figures was true."""
        times = (self.view.state.heard_at, self.worth.at if self.worth else None)
        return min((at for at in times if at is not None), default=None)


def assess(
    listing: Listing,
    view: GolemView,
    alert: Alert | None,
    alerts: int,
    now: float,
    asker: str,
    window: Window | None = None,
) -> FleetEntry:
    state = view.state
    mode, phase, runway, worth = state.mode, state.phase, state.runway_hours, state.performance.worth
    stake = Contribution(
        Money.of(listing.simulated, state.paper),
        "" if listing.owner == asker else listing.owner,
        identity_of(fingerprint(state), state.identity.golem_id, listing.place),
        view.link.status is LinkStatus.LIVE,
        mode is Mode.DEAD,
        worth,
        is_old(worth, nav_lifetime(state), now),
        state.performance.pnl_24h,
    )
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
        if view.trading is Trading.STOPPED and state.performance.positions:
            found.append(Concern.UNGUARDED)
        if state.performance.prices_frozen_since is not None:
            found.append(Concern.FROZEN_PRICES)
        if stake.old:
            found.append(Concern.OLD_NAV)
        if window:
            found = [
                Concern.MAINTENANCE,
                *(one for one in found if one not in (Concern.UNHEARD, Concern.OLD_NAV)),
            ]
    return FleetEntry(
        listing,
        view,
        worth,
        min(found),
        alert,
        alerts,
        stake,
        window,
        window.ends_at - now if window else 0.0,
    )


def worst_first(members: Iterable[FleetEntry]) -> list[FleetEntry]:
    """Order by concern and then by name, so that rows move only when something happens."""
    return sorted(members, key=lambda member: (member.concern, member.stake.group[0], member.listing.name))


class Sum(NamedTuple):
    unit: str
    amount: Decimal
    golems: int


def sums(amounts: Iterable[tuple[float, str]]) -> list[Sum]:
    """The sums, one for each unit: USDC first, then the commonest."""
    by_unit: defaultdict[str, list[Decimal]] = defaultdict(list)
    for amount, unit in amounts:
        by_unit[unit].append(exact(amount))
    units = sorted(by_unit, key=lambda unit: (unit != USDC, -len(by_unit[unit]), unit))
    return [Sum(unit, exact_sum(by_unit[unit]), len(by_unit[unit])) for unit in units]


class FleetTotals(NamedTuple):
    """The totals of the Golems with one kind of money and one owner."""

    money: Money
    granted_by: str
    living: int
    reporting: int
    dead: int
    doubles: int  # further registrations of a Golem that is counted; they are in no other figure
    old_navs: int  # of Golems that report; they are in no sum
    navs: list[Sum]
    pnls_24h: list[Sum]

    @property
    def title(self) -> str:
        """The total's title, such as `paper` or `kim's, simulated`. Empty for one's own real money."""
        return ", ".join(filter(None, (self.granted_by and f"{self.granted_by}'s", self.money.label)))

    @property
    def headcount(self) -> str:
        return f"{self.reporting:,} of {self.living:,} reporting"

    @property
    def caveats(self) -> list[str]:
        """What the count and the sums leave out."""
        notes = (
            (self.dead, "dead", "dead"),
            (self.old_navs, "old NAV left out", "old NAVs left out"),
            (self.doubles, "double counted once", "doubles counted once"),
        )
        return [f"{count:,} {one if count == 1 else many}" for count, one, many in notes if count]

    @property
    def summary(self) -> str:
        """One line, such as `10 of 11 reporting, 1 dead; NAV 1,204.50 USDC across 10`."""
        navs = ", ".join(f"{format_amount(one.amount, one.unit)} across {one.golems:,}" for one in self.navs)
        return ", ".join((self.headcount, *self.caveats)) + (f"; NAV {navs}" if navs else "")


def totals(stakes: Iterable[Contribution]) -> list[FleetTotals]:
    """Sum the fresh NAVs of the Golems that report, apart by kind of money, by owner and by unit."""
    groups: defaultdict[tuple[int, str], list[Contribution]] = defaultdict(list)
    for stake in stakes:
        groups[stake.group].append(stake)
    return [_total(groups[group]) for group in sorted(groups)]


def _total(group: Sequence[Contribution]) -> FleetTotals:
    # Of a Golem's doubles, the one that hears it best counts: the last in this order.
    ranked = sorted(group, key=lambda stake: (stake.live, stake.dead, not stake.old))
    distinct = {stake.identity or place: stake for place, stake in enumerate(ranked)}.values()
    living = [stake for stake in distinct if not stake.dead]
    live = [stake for stake in living if stake.live]
    fresh = [stake for stake in live if not stake.old]
    return FleetTotals(
        money=group[0].money,
        granted_by=group[0].granted_by,
        living=len(living),
        reporting=len(live),
        dead=len(distinct) - len(living),
        doubles=len(group) - len(distinct),
        old_navs=len(live) - len(fresh),
        navs=sums((one.worth.amount, one.worth.unit) for one in fresh if one.worth),
        pnls_24h=sums(
            (one.pnl_24h, one.worth.unit if one.worth else USDC) for one in fresh if one.pnl_24h is not None
        ),
    )


class Fleet(NamedTuple):
    members: Sequence[FleetEntry]  # the worst first
    totals: Sequence[FleetTotals]
