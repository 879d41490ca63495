"""What is wrong with a Golem now. Pure: time is an argument.

A verdict of None neither raises nor clears. What we can't see is an alert of its own.
"""

from collections.abc import Iterator, Mapping
from typing import Final

from msgspec.structs import replace

from app import words
from golem import left_out
from golem.alerts import (
    CRITICAL_CREDIT_HOURS,
    GRAVE_PHASES,
    LOW_CREDIT_HOURS,
    RECOVERED_SHARE,
    Severity,
    Topic,
)
from golem.fleet import is_old, nav_lifetime
from golem.freshness import staleness
from golem.state import GolemState
from golem.values import Mode
from golem.view import GolemView, LinkStatus, Trading
from service.alerts.events import DIED, death_key
from service.alerts.halts import halt_conditions
from service.alerts.records import CONTACT, UNKNOWN, AlertRecord, Finding, Recovery
from service.store.faults import StoreFault

CREDIT: Final = "credit"
PHASE: Final = "phase"
FIGURES: Final = f"figures{UNKNOWN}"

Verdict = Finding | Recovery
MOOT: Final = Recovery(None)


def conditions(
    view: GolemView, cases: Mapping[str, AlertRecord], now: float
) -> Iterator[tuple[str, Verdict | None]]:
    """Yield a verdict on each of a Golem's conditions. `cases` are its open ones, by key."""
    yield CONTACT, _contact(view, CONTACT in cases, now)
    yield FIGURES, _figures(view, now)
    yield CREDIT, _dated(_credit(view.state, cases.get(CREDIT)), view)
    yield PHASE, _dated(_phase(view.state), view)
    yield from halt_conditions(view, cases)
    for key, case in cases.items():
        if case.topic is Topic.DEATH and case.stage == DIED and key != death_key(view.state):
            yield key, Recovery("is alive again")


def store_condition(fault: StoreFault | None, user_id: int) -> tuple[str, Verdict]:
    key = f"store:{user_id}"
    if fault is None:
        return key, Recovery("Bardo's database works again")
    return key, Finding(
        key=key,
        topic=Topic.STORE,
        severity=Severity.CRITICAL,
        text=f"Bardo's database {fault}",
        detail="watching, pages and halts go on; nothing is recorded, and other commands are refused",
        user_id=user_id,
    )


def as_heard(figures: str, view: GolemView) -> str:
    """Mark figures as old if their Golem is not reporting."""
    return f"{figures}, as last heard" if figures and view.link.status is not LinkStatus.LIVE else figures


def _dated(verdict: Verdict | None, view: GolemView) -> Verdict | None:
    return (
        replace(verdict, detail=as_heard(verdict.detail, view)) if isinstance(verdict, Finding) else verdict
    )


def _contact(view: GolemView, is_open: bool, now: float) -> Verdict | None:
    link, state = view.link, view.state
    if state.mode is Mode.DEAD:
        return MOOT
    if link.status is LinkStatus.LIVE:
        if is_open and _is_tick_overdue(view, now):
            return None  # it answers again, but its loop may not have come back
        return Recovery("is reporting again")
    if link.reason is None:
        return None  # we are still dialling
    # A halted agent's loop still works the stop-losses of what it holds.
    guards = state.control.trading is not None and state.performance.positions != ()
    stage = int(view.trading is not Trading.HALTED or guards)
    if link.status is LinkStatus.REFUSED:
        topic, text, stage = Topic.TOKEN, "can't be logged in to", 2
    elif link.status is LinkStatus.STALE:
        topic, text = Topic.SILENCE, "has gone silent"
    else:
        topic, text = Topic.LINK, "can't be reached"
    severity = Severity.CRITICAL if stage else Severity.WARNING
    return Finding(key=CONTACT, topic=topic, severity=severity, text=text, detail=link.reason, stage=stage)


def _is_tick_overdue(view: GolemView, now: float) -> bool:
    if view.state.stream.ticked_at is None:
        return False
    return staleness(view.state, now, view.trading is Trading.HALTED, missed_ticks=1) is not None


def _figures(view: GolemView, now: float) -> Verdict | None:
    """Judge whether a Golem that looks alive still tells us what it is worth."""
    state, performance = view.state, view.state.performance
    if state.mode is Mode.DEAD or view.trading is Trading.STOPPED:
        return MOOT
    if view.link.status is not LinkStatus.LIVE:
        return None  # its silence is the alert
    worth, lifetime, stage = performance.worth, nav_lifetime(state), 0
    why = f": {view.link.state_error}" if view.link.state_error else ""
    lost = left_out.under(state.left_out, "performance.nav_usdc", "performance.nav_amount")
    if (frozen_at := performance.prices_frozen_since) is not None:
        text, detail = "has no fresh prices", f"they froze {words.ago(frozen_at, now)}"
        if stage := int(bool(performance.positions)):
            held = words.count(len(performance.positions or ()), "open position")
            detail += f", so no stop-loss or threshold can act on its {held}"
    elif lost:
        text, detail = "reports a NAV that can't be read", str(lost[0])
    elif worth and is_old(worth, lifetime, now):
        text, detail = (
            "has stopped reporting its figures",
            f"its last NAV came {words.ago(worth.at, now)}{why}",
        )
    elif why and (at := state.economic.at) is not None and now - at > lifetime:
        text, detail = "has stopped reporting its figures", f"its last balance came {words.ago(at, now)}{why}"
    else:
        return Recovery("reports fresh figures again")
    severity = Severity.CRITICAL if stage else Severity.WARNING
    return Finding(key=FIGURES, topic=Topic.BLIND, severity=severity, text=text, detail=detail, stage=stage)


def _credit(state: GolemState, case: AlertRecord | None) -> Verdict | None:
    hours = state.runway_hours
    if state.mode in (Mode.DYING, Mode.DEAD):
        return MOOT
    if hours is None:
        return None
    lines = enumerate((LOW_CREDIT_HOURS, CRITICAL_CREDIT_HOURS), 1)
    held = case.stage if case else 0
    stage = sum(hours < line * (RECOVERED_SHARE if number <= held else 1) for number, line in lines)
    if not stage:
        return Recovery(f"has credit for {words.hours(hours)} again") if case else None
    return Finding(
        key=CREDIT,
        topic=Topic.CRITICAL_CREDIT if stage > 1 else Topic.LOW_CREDIT,
        severity=Severity(stage),
        text="is almost out of credit" if stage > 1 else "is low on credit",
        detail=f"it runs out in {words.hours(hours)}",
        stage=stage,
    )


def _phase(state: GolemState) -> Verdict | None:
    phase = state.phase
    if state.mode in (Mode.DYING, Mode.DEAD):
        return MOOT
    if phase is None:
        return None
    if phase not in GRAVE_PHASES:
        return Recovery(f"is back in its {phase.title()} phase")
    severity, vitality = GRAVE_PHASES[phase], state.vitality.composite
    return Finding(
        key=PHASE,
        topic=Topic.PHASE,
        severity=severity,
        text=f"is in its {phase.title()} phase",
        detail="" if vitality is None else f"vitality {vitality:.0%}",
        stage=severity.value,
    )
