"""What happened between two views of a Golem. Pure, and next to free when none of its logs has changed."""

from collections.abc import Iterator, Sequence
from typing import Final, TypeVar

from app import words
from golem.alerts import GRAVE_PHASES, Severity, Topic
from golem.orders import Halt, Resume
from golem.state import GolemState, Notice, Record, Trade
from golem.view import GolemView, Trading
from service.watchdog.cases import Finding

R = TypeVar("R", bound=Record)

REPLICANT_PROBE: Final = "replicant_report"
_DEATHS: Final = {"death_imminent": "is about to die", "dying": "is dying", "death": "has died"}
_NEWS: Final = {
    "phase": (Topic.PHASE, "changed phase"),
    "clade": (Topic.CLADE, "has an alert from its Clade"),
    "achievement": (Topic.ACHIEVEMENT, "unlocked an achievement"),
}


def happenings(before: GolemView, after: GolemView, since: float, halted_at: float) -> Iterator[Finding]:
    """A replay also brings what is older than `since`, or than the halt: that is history, not news."""
    old, new = before.state, after.state
    for notice in _added(old.notices, new.notices, since):
        if finding := _of_notice(notice, old, new):
            yield finding
    halted = after.trading is Trading.HALTED
    for trade in _added(old.trades, new.trades, since):
        if trade.kind == "liquidation":
            continue
        if halted and trade.at >= halted_at:
            yield _broke_halt(_describe(trade))
        else:
            yield _news(trade, Topic.TRADE, "traded", _describe(trade))
    # The commit comes before its trade, and is enough to end a plain Golem's standing as halted.
    if halted and new.permits is not old.permits and (new.stream.heard_at or 0) >= halted_at:
        done = {permit.id for permit in old.permits if permit.status == "committed"}
        for permit in new.permits:
            if permit.status == "committed" and permit.id not in done:
                yield _broke_halt(f"it committed permit {permit.id}")
    if new.ticks is not old.ticks and new.ticks and (tick := new.ticks[-1]).at >= since:
        known = old.ticks[-1].probes if old.ticks and old.ticks[-1].id == tick.id else None
        for probe in tick.probes or ():
            if probe.name == REPLICANT_PROBE and probe not in (known or ()):
                yield _news(tick, Topic.REPLICANT, "has a report from its replicant", probe.detail or "")


def halt_sent_at(view: GolemView) -> float:
    """For a Golem that is halted when first seen: what it did before this broke no halt. 0 if unknown."""
    at = 0.0
    for message in view.conversation:
        if message.receipt and message.receipt.kind == Resume.kind:
            at = 0.0
        elif message.receipt and message.receipt.kind == Halt.kind and message.receipt.confirmed:
            at = at or message.at
    return at


def _added(old: Sequence[R], new: Sequence[R], since: float) -> Sequence[R]:
    if new is old:
        return ()
    known = {record.id for record in old}
    return [record for record in new if record.id not in known and record.at >= since]


def _of_notice(notice: Notice, old: GolemState, new: GolemState) -> Finding | None:
    if notice.kind in _DEATHS:
        if old.heard_at is None:
            return None  # it was already so when it was registered
        return Finding(
            key="death",
            topic=Topic.DEATH,
            severity=Severity.CRITICAL,
            text=_DEATHS[notice.kind],
            detail=notice.text if notice.kind == "death_imminent" else new.death.cause or "",
            stage=list(_DEATHS).index(notice.kind),
        )
    if notice.kind == "liquidation":
        return _news(notice, Topic.LIQUIDATION, "had a position liquidated", notice.text, Severity.CRITICAL)
    # An open case tells of the way into these phases and out of them.
    grave = notice.kind == "phase" and (old.phase in GRAVE_PHASES or new.phase in GRAVE_PHASES)
    return _news(notice, *_NEWS[notice.kind], notice.text) if notice.kind in _NEWS and not grave else None


def _news(
    record: Record, topic: Topic, text: str, detail: str, severity: Severity = Severity.INFO
) -> Finding:
    return Finding(key=f"{topic}:{record.id}", topic=topic, severity=severity, text=text, detail=detail)


def _broke_halt(detail: str) -> Finding:
    topic = Topic.HALTED_TRADE
    return Finding(
        key=topic, topic=topic, severity=Severity.CRITICAL, text="traded while halted", detail=detail
    )


def _describe(trade: Trade) -> str:
    profit = trade.pnl_usd is not None and f"({words.money(trade.pnl_usd, signed=True)})"
    parts = (trade.side or trade.kind, trade.asset, trade.venue and f"on {trade.venue}", profit)
    return " ".join(part for part in parts if part)
