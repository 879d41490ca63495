"""What is wrong with a Golem now. Pure. What can't be known is left out, so it neither raises nor clears."""

from collections.abc import Iterator, Mapping
from typing import Final

from msgspec.structs import replace

from app import words
from golem.alerts import (
    CRITICAL_CREDIT_HOURS,
    GRAVE_PHASES,
    LOW_CREDIT_HOURS,
    RECOVERED_SHARE,
    Severity,
    Threshold,
    Topic,
)
from golem.extension.soma import Holdings
from golem.state import GolemState
from golem.values import Mode
from golem.view import GolemView, LinkStatus, Trading
from service.watchdog.cases import Case, Finding, Recovery

CONTACT: Final = "contact"  # silence, a lost link and a refused token are one incident
CREDIT: Final = "credit"
PHASE: Final = "phase"
THRESHOLD_MARGIN: Final = 0.02  # of its limit: how far a figure must come back before it has recovered

Verdict = Finding | Recovery
_MOOT: Final = Recovery(None)


def conditions(view: GolemView, cases: Mapping[str, Case]) -> Iterator[tuple[str, Verdict | None]]:
    """`cases` are the Golem's open ones, by key."""
    yield CONTACT, _contact(view)
    yield CREDIT, dated(_credit(view.state, cases.get(CREDIT)), view)
    yield PHASE, dated(_phase(view.state), view)


def dated(verdict: Verdict | None, view: GolemView) -> Verdict | None:
    """A figure from a Golem that is not reporting says so."""
    if isinstance(verdict, Finding) and verdict.detail and view.link.status is not LinkStatus.LIVE:
        return replace(verdict, detail=f"{verdict.detail}, as last heard")
    return verdict


def _contact(view: GolemView) -> Verdict | None:
    link, halted = view.link, view.trading is Trading.HALTED
    if view.state.mode is Mode.DEAD:
        return _MOOT
    if link.status is LinkStatus.LIVE:
        return Recovery("is reporting again")
    if link.reason is None:
        return None  # we are still dialling
    if link.status is LinkStatus.REFUSED:
        topic, text, stage = Topic.TOKEN, "can't be logged in to", 2
    elif link.status is not LinkStatus.STALE:
        topic, text, stage = Topic.LINK, "can't be reached", int(not halted)
    elif halted:
        return Recovery("is halted, so no tick is due")
    else:
        topic, text, stage = Topic.SILENCE, "has gone silent", 1
    severity = Severity.CRITICAL if stage else Severity.WARNING
    return Finding(key=CONTACT, topic=topic, severity=severity, text=text, detail=link.reason, stage=stage)


def _credit(state: GolemState, case: Case | None) -> Verdict | None:
    hours = state.runway_hours
    if state.mode in (Mode.DYING, Mode.DEAD):
        return _MOOT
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
        return _MOOT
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


def crossing(threshold: Threshold, state: GolemState, held: Holdings | None, is_open: bool) -> Verdict | None:
    rule = threshold.rule
    if state.mode is Mode.DEAD:
        return _MOOT
    position = rule.position_in(held)
    if rule.position and held and position is None:
        return Recovery(f"no longer holds {rule.position}")
    value = rule.reading(state, held)
    if value is None:
        return None
    if not rule.is_crossed(value, abs(rule.limit) * THRESHOLD_MARGIN * is_open):
        return Recovery(f"no longer has {rule}: it is {rule.metric.show(value)}") if is_open else None
    return Finding(
        key=threshold.id,
        topic=Topic.THRESHOLD,
        severity=Severity.CRITICAL if rule.critical else Severity.WARNING,
        text=f"has {rule}",
        detail=f"{position.name if position else 'it'} is at {rule.metric.show(value)}",
        user_id=threshold.user_id,
    )
