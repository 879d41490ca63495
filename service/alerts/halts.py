"""The alerts about halts, stopped loops and strangers. Pure: the command layer has judged the evidence."""

from collections.abc import Iterator, Mapping
from typing import Final, Protocol

from app import words
from golem import left_out
from golem.alerts import Severity, Topic
from golem.values import Mode
from golem.view import BreachKind, GolemKey, GolemView, Trading
from service.alerts.records import AlertRecord, Finding, Recovery

# A breach's words, and its stage: one that is worse than the open alert is told again.
_BREACHES: Final = {
    BreachKind.RESUMED: ("was resumed, though not by `resume`", 0),
    BreachKind.UNCONFIRMED: ("has not confirmed its halt", 1),
    BreachKind.RESTARTED: ("restarted under a halt, and may be trading", 2),
    BreachKind.ACTIVE: ("is no longer halted", 3),
}


class Accept(Protocol):
    def __call__(self, key: GolemKey, at: float, *, entry: bool) -> None: ...


def halt_conditions(
    view: GolemView, cases: Mapping[str, AlertRecord]
) -> Iterator[tuple[str, Finding | Recovery | None]]:
    """Yield the verdicts on a Golem's halt, loop and identity. `cases` are its open ones, by key."""
    yield Topic.HALT, _halt(view)
    yield Topic.HALTED_TRADE, _entry(view)
    yield Topic.STOPPED, _stopped(view)
    yield Topic.IDENTITY, _identity(view)


def accept_breach(accept: Accept, case: AlertRecord) -> None:
    """Tells the command layer of an acknowledgement, which accepts the state that the alert told of."""
    if case.topic in (Topic.HALT, Topic.HALTED_TRADE) and case.golem_id and case.acknowledged_at:
        accept(case.golem_id, case.acknowledged_at, entry=case.topic is Topic.HALTED_TRADE)


def _halt(view: GolemView) -> Finding | Recovery | None:
    status, breach = view.halt, view.halt.breach
    if view.state.mode is Mode.DEAD:
        return Recovery(None)
    if view.trading is None:
        return None
    if status.sent_at is None:
        return Recovery("is no longer under a halt")
    if breach is None:
        holds = status.evidence_due is None and view.trading in (Trading.HALTED, Trading.STOPPED)
        return Recovery(f"is {view.trading} now") if holds else None
    if breach.kind is BreachKind.ENTRY:
        return None  # that has an alert of its own
    text, stage = _BREACHES[breach.kind]
    return Finding(
        key=Topic.HALT,
        topic=Topic.HALT,
        severity=Severity.CRITICAL if stage else Severity.WARNING,
        text=text,
        detail=breach.detail + (f"; {status.by} sent the halt" if status.by else ""),
        stage=stage,
    )


def _entry(view: GolemView) -> Finding | None:
    if (entry := view.halt.entry) is None:
        return None
    topic = Topic.HALTED_TRADE
    return Finding(
        key=topic, topic=topic, severity=Severity.CRITICAL, text="traded while halted", detail=entry.detail
    )


def _stopped(view: GolemView) -> Finding | Recovery | None:
    state = view.state
    if state.mode is Mode.DEAD:
        return Recovery(None)
    if view.trading is not Trading.STOPPED:
        return Recovery("is running again") if view.trading else None
    positions = state.performance.positions
    if positions:
        text = f"is stopped, and nothing guards its {words.count(len(positions), 'open position')}"
    elif positions is None or left_out.under(state.left_out, "performance.positions"):
        text = "is stopped, and has not said what it holds"
    else:
        return Recovery("is stopped, and holds no position now")
    return Finding(
        key=Topic.STOPPED,
        topic=Topic.STOPPED,
        severity=Severity.CRITICAL,
        text=text,
        detail=state.control.reason or "its loop is not running, so its stop-losses are off",
        stage=1 if positions else 0,
    )


def _identity(view: GolemView) -> Finding | Recovery | None:
    if view.state.mode is Mode.DEAD:
        return Recovery(None)  # its successor may have its address
    if view.stranger is None:
        return Recovery("is the registered Golem again") if view.state.heard_at else None
    return Finding(
        key=Topic.IDENTITY,
        topic=Topic.IDENTITY,
        severity=Severity.CRITICAL,
        text="is not the Golem that answers at its address",
        detail=f"that one says it is {view.stranger}. `golem confirm` accepts it; `halt --force` halts it",
    )
