"""Brings a breaker's state up to date with what its Golems say. It touches nothing: time is an argument."""

from collections.abc import Callable, Sequence
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from app import words
from golem.amounts import format_amount
from golem.breakers import Measure
from golem.fleet import fingerprint, identity_of
from golem.orders import Halt
from golem.state.kinds import Money
from golem.times import day_bounds, day_of
from golem.values import Mode
from golem.view import GolemKey, GolemView
from service.accounts.access import Access
from service.accounts.directory import RegisteredGolem
from service.breakers.announced import AnnouncedTransfers
from service.breakers.gauge import Gauge
from service.breakers.readings import Reading, following, read
from service.breakers.records import BreakerRecord, BreakerState, Disarming

Views = Callable[[GolemKey], GolemView]


def may_halt(access: Access, record: BreakerRecord, key: GolemKey) -> bool:
    return (access.role(record.caller, key) or 0) >= Halt.role


def with_cover(
    state: BreakerState, record: BreakerRecord, golem: RegisteredGolem, access: Access, now: float
) -> BreakerState:
    """Note whether the breaker covers a Golem: it chooses it, and its author may halt it."""
    chosen, entitled = record.chooses(golem), may_halt(access, record, golem.key)
    if state.trip or (state.disarming and record.order.golems):
        return state  # until it is reset
    if chosen and entitled:
        return state if state.covered else replace(state, covered=True, disarming=None)
    if not state.covered:
        return state
    disarming = Disarming(now, f"{record.author} may no longer halt {golem.full_name}") if chosen else None
    return state.next_generation(covered=False, gauge=Gauge(), blind=None, disarming=disarming)


def judged(
    state: BreakerState,
    record: BreakerRecord,
    golems: Sequence[RegisteredGolem],
    views: Views,
    now: float,
    announced: AnnouncedTransfers | None = None,
) -> BreakerState:
    """Return the state after the latest figures of `golems`: one Golem, or those of a sum."""
    zone, together = ZoneInfo(record.order.zone), record.order.together
    gauge = state.gauge.on_day(day_bounds(day_of(now, zone), zone)[0])
    members: set[GolemKey] = set()
    news: dict[GolemKey, Reading] = {}
    left_out: dict[GolemKey, str] = {}
    doubts: list[str] = []
    counted: set[str | None] = set()
    # Of a Golem's doubles, the one that is in the sum already stays in it.
    for golem in sorted(golems, key=lambda one: one.key not in gauge.accounts):
        view = views(golem.key)
        identity = identity_of(fingerprint(view.state), view.state.identity.golem_id, golem.place)
        misfit = "is dead" if view.state.mode is Mode.DEAD else _misfit(record, golem, view)
        if misfit or (identity and identity in counted):
            left_out[golem.key] = misfit or "is counted under another name"
            continue
        counted.add(identity)
        members.add(golem.key)
        reading, account = read(view, now), gauge.accounts.get(golem.key)
        if isinstance(reading, str):
            doubts.append(f"{golem.name}: {reading}" if together else reading)
        elif account is None:
            news[golem.key] = reading
        elif (reading.at, reading.nav) != (account.reading.at, account.reading.nav):
            reading = following(account.reading, reading, view.state)
            news[golem.key] = announced.applied(golem.key, account.reading, reading) if announced else reading
    if news or members != gauge.accounts.keys():
        gauge = gauge.advanced(members, news, whole=not doubts)
    if not members:
        doubts = ["no Golem is in its sum"] if together else [f"it {why}" for why in left_out.values()]
    more = f", and {len(doubts) - 1:,} more" if doubts[1:] else ""
    return replace(state, gauge=gauge, blind=doubts[0] + more if doubts else None, left_out=left_out)


def _misfit(record: BreakerRecord, golem: RegisteredGolem, view: GolemView) -> str | None:
    """Why a Golem's money can't be held against the limit, if it can't."""
    worth, money = view.state.performance.worth, Money.of(golem.simulated, view.state.paper)
    if worth and record.limit.unit not in (None, worth.unit):
        return f"counts in {worth.unit}, not {record.limit.unit}"
    if record.money not in (None, money) and (worth or golem.simulated):
        return f"holds {money} money, not {record.money}"
    return None


def unit_of(gauge: Gauge) -> str | None:
    return next((account.reading.unit for account in gauge.accounts.values()), None)


def allowance_note(record: BreakerRecord, gauge: Gauge) -> str:
    """Say what the figure allows for: a late start to the day, and withdrawals."""
    measure, notes = record.limit.measure, []
    if measure is Measure.LOSS and gauge.counted_from > gauge.day:
        notes.append(f"counted from {words.moment(gauge.counted_from, ZoneInfo(record.order.zone), '%H:%M')}")
    if withdrawn := gauge.allowance(measure):
        notes.append(f"allowing for {format_amount(withdrawn, unit_of(gauge))} withdrawn")
    return ", ".join(notes)


def figures_of(record: BreakerRecord, gauge: Gauge) -> str:
    """The figures on which a breaker trips, such as `day's loss 512.00 USDC (limit 500.00 USDC), NAV …`."""
    limit, unit = record.limit, unit_of(gauge)
    parts = [
        f"{limit.measure.label} {limit.show(gauge.figure(limit.measure))} (limit {limit.show(limit.amount)})"
    ]
    if limit.measure is not Measure.NAV:
        parts.append(f"NAV {format_amount(gauge.nav, unit)}")
    if limit.measure is Measure.DRAWDOWN:
        parts.append(f"peak {format_amount(gauge.peak, unit)}")
    return ", ".join(filter(None, (*parts, allowance_note(record, gauge))))
