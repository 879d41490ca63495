"""The alerts that breakers give. They follow from the states, so a restart neither loses nor repeats one."""

from collections.abc import Callable, Iterator, Mapping
from typing import Final

from golem.alerts import Severity, Topic
from golem.values import Mode
from golem.view import GolemKey, GolemView, LinkStatus, Trading
from service.alerts.conditions import MOOT, Verdict
from service.alerts.records import UNKNOWN, AlertRecord, Finding, Recovery
from service.breakers.judging import allowance_note
from service.breakers.records import DISARMED_SECONDS, SUM, BreakerRecord, BreakerState, SentHalt, Trip
from service.breakers.registry import BreakerRegistry

RECEIPT_SECONDS: Final = 2.0  # the longest that a page waits for its halts' receipts

Verdicts = Iterator[tuple[str, Verdict | None]]


def golem_verdicts(
    registry: BreakerRegistry, key: GolemKey, view: GolemView, cases: Mapping[str, AlertRecord], now: float
) -> dict[str, Verdict | None]:
    """The verdicts of every breaker on one Golem. `cases` are its open ones, by key."""
    found: dict[str, Verdict | None] = {}
    for number, states in registry.states.items():
        if (own := states.get(key)) is None:
            continue
        record = registry.records[number]
        state = registry.state((number, SUM)) if record.order.together else own
        if own.disarming:
            found.update(_disarmed(record, own, now))
        if state.trip and key in state.trip.golems:
            found.update(_tripped(record, state, state.trip, key, view, now))
        elif not state.trip:
            if state.reset_by:
                ending = Recovery(f"had breaker {record.id} reset by {state.reset_by}")
                found |= {name: ending for name in cases if name.startswith(f"{record.id}:trip:")}
            if own.covered and view.state.mode is not Mode.DEAD and not record.order.together:
                # While it is not reporting, its silence is the alert.
                found.update(_doubts(record, state, None, view.link.status is LinkStatus.LIVE))
    return _closing_the_rest(cases) | found


def author_verdicts(
    registry: BreakerRegistry, is_ours: Callable[[int], bool], cases: Mapping[str, AlertRecord], now: float
) -> dict[str, Verdict | None]:
    """The verdicts that are for an author alone: on their sums, and on Golems that they no longer see."""
    found: dict[str, Verdict | None] = {}
    for record in registry.records.values():
        if (user_id := record.user_id) is None or not is_ours(user_id):
            continue
        for key, state in registry.states.get(record.number, {}).items():
            if key == SUM and not state.trip:
                found.update(_doubts(record, state, user_id, heard=True))
            elif state.disarming and registry.core.access.role(record.caller, key) is None:
                found.update(_disarmed(record, state, now, user_id, f":{key}"))
    ours = {name: case for name, case in cases.items() if case.user_id and is_ours(case.user_id)}
    return _closing_the_rest(ours) | found


def _closing_the_rest(cases: Mapping[str, AlertRecord]) -> dict[str, Verdict | None]:
    return {name: MOOT for name, case in cases.items() if case.topic is Topic.BREAKER}


def _tripped(
    record: BreakerRecord, state: BreakerState, trip: Trip, key: GolemKey, view: GolemView, now: float
) -> Verdicts:
    name, halt = f"{record.id}:trip:{state.generation}", trip.halts.get(key)
    if len(trip.halts) < len(trip.golems) and now - trip.at < RECEIPT_SECONDS:
        yield name, None
        return
    if record.order.together:
        text, stage = f"tripped breaker {record.id} on a sum's {record.limit.measure.label}", len(trip.golems)
        detail = f"together: {trip.figures}. {_tally(trip)}"
    else:
        text, stage = f"tripped breaker {record.id}: {record.limit}", 1
        detail = f"{trip.figures}. {_receipt(halt, view)}"
    detail += f", in {record.author}'s name. `breaker reset {record.id}` arms it again"
    yield name, _finding(name, Severity.CRITICAL, text, detail, stage=stage)
    if halt and halt.failed:
        name = f"{record.id}:failed:{state.generation}"
        if view.halt.sent_at is not None or view.state.mode is Mode.DEAD:
            yield name, Recovery("is under a halt now" if view.halt.sent_at else None)
        else:
            detail = f"its halt was {halt.outcome}: {halt.reason}. Halt it yourself"
            yield name, _finding(name, Severity.CRITICAL, f"was NOT halted by breaker {record.id}", detail)


def _receipt(halt: SentHalt | None, view: GolemView) -> str:
    if halt is None:
        return "A halt is on its way"
    named = f"Halt {halt.receipt_id}".strip()
    if halt.failed:
        return f"{named} was {halt.outcome}"
    return f"{named} is {'confirmed' if view.trading is Trading.HALTED else 'sent'}"


def _tally(trip: Trip) -> str:
    sent = sum(not halt.failed for halt in trip.halts.values())
    ids = [halt.receipt_id for halt in trip.halts.values() if halt.receipt_id]
    listed = f" ({', '.join(ids[:6])}{', …' if ids[6:] else ''})" if ids else ""
    return f"{sent:,} of {len(trip.golems):,} halts are sent{listed}"


def _doubts(record: BreakerRecord, state: BreakerState, user_id: int | None, heard: bool) -> Verdicts:
    """Yield the verdicts on whether a breaker is blind, and on whether a withdrawal held it back."""
    subject = f"Breaker {record.id}" if user_id else f"has breaker {record.id}, which"
    name = record.id + UNKNOWN
    if not heard:
        yield name, None
    elif state.blind:
        detail = f"{state.blind}, so it can't trip on {record.limit}"
        yield name, _finding(name, Severity.WARNING, f"{subject} is blind", detail, user_id)
    else:
        yield name, Recovery(f"{subject} sees again")
    if state.gauge.is_spared(record.limit):
        name = f"{record.id}:withdrawal"
        detail = f"it has not tripped on {record.limit}, {allowance_note(record, state.gauge)}"
        detail += ". If nobody took that money out, halt"
        yield name, _finding(name, Severity.WARNING, f"{subject} let a withdrawal pass", detail, user_id)


def _disarmed(
    record: BreakerRecord, state: BreakerState, now: float, user_id: int | None = None, suffix: str = ""
) -> Verdicts:
    if state.disarming and now - state.disarming.at < DISARMED_SECONDS:
        name = f"{record.id}:disarmed{suffix}"
        text = (
            f"Breaker {record.id} is disarmed" if user_id else f"is no longer guarded by breaker {record.id}"
        )
        # The limit on a sum says something of Golems that the reader may not see.
        limit = "" if record.order.together else f", so nothing halts it at {record.limit}"
        yield name, _finding(name, Severity.WARNING, text, state.disarming.reason + limit, user_id)


def _finding(
    key: str, severity: Severity, text: str, detail: str, user_id: int | None = None, *, stage: int = 0
) -> Finding:
    return Finding(
        key=key,
        topic=Topic.BREAKER,
        severity=severity,
        text=text,
        detail=detail,
        stage=stage,
        user_id=user_id,
    )
