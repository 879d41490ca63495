"""What counts as the Golem's own evidence that an order took effect. `docs/commands.md` has the table."""

import re
from dataclasses import dataclass

from golem import events
from golem.extension import events as notices
from golem.extension.command import Helm
from golem.extension.lenient import BodyError, Reading, convert
from golem.extension.values import Fact
from golem.text import inert

_HALT_REASON = re.compile(r"(?<!not )\bhalt(ed)?\b|heartbeat paused|paused by (the )?(owner|operator)", re.I)
_SAYS_HALTED = re.compile(
    r"(heartbeat|(all )?trading)( is| has been)?( now)? (paused|halted|stopped)[.!]", re.I
)
_SAYS_RESUMED = re.compile(r"(heartbeat|trading)( is| has been| has)?( now)? resumed[.!]", re.I)


@dataclass(frozen=True, kw_only=True)
class Proof:
    at: float  # when it happened, by the Golem's clock corrected to ours
    heard_at: float
    evidence: str = ""
    wire_id: str | None = None  # the command that it names


@dataclass(frozen=True, kw_only=True)
class TradingShown(Proof):
    halted: bool
    only_words: bool = False  # counts only as the answer to a halt, never by itself


@dataclass(frozen=True, kw_only=True)
class Done(Proof):
    ok: bool = True
    result: tuple[Fact, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Spoke(Proof):
    """A whole reply, timed by its first words."""

    reply_id: str
    hold: str | None = None  # its text, if it is a dreaming Golem's automatic answer


def read_notice(event: events.Event) -> notices.Notice | None:
    if not isinstance(event, events.Extension) or event.name not in notices.EVENTS:
        return None
    try:
        notice: notices.Notice = convert(event.payload, notices.EVENTS[event.name], Reading())
    except BodyError:
        return None
    return notice


def from_notice(notice: notices.Notice, at: float, now: float) -> Proof | None:
    match notice:
        case notices.TradingHalted(request_id=named) | notices.TradingResumed(request_id=named):
            halted = isinstance(notice, notices.TradingHalted)
            return TradingShown(
                at=at, heard_at=now, evidence=f"it sent {notice.tag}", wire_id=named, halted=halted
            )
        case notices.FollowUpConsumed(request_id=named):
            return Done(at=at, heard_at=now, evidence="a decision took it up", wire_id=named)
        case notices.ActionDone(request_id=named, ok=ok, detail=detail):
            evidence = inert(detail) or f"it reported {notice.action} as {'done' if ok else 'failed'}"
            return Done(at=at, heard_at=now, evidence=evidence, wire_id=named, ok=ok, result=notice.result)
    return None


def from_event(event: events.Event, at: float, now: float) -> TradingShown | None:
    """The documented events, which a Golem without the extension has too."""
    match event:
        case events.HeartbeatSuppressed(reason=str(reason)) if _HALT_REASON.search(reason):
            return TradingShown(at=at, heard_at=now, evidence=f"it skipped a tick: {reason}", halted=True)
        case events.PermitBlocked(block_reason=str(reason)) if _HALT_REASON.search(reason):
            return TradingShown(at=at, heard_at=now, evidence=f"it blocked a permit: {reason}", halted=True)
        case events.PermitCommitted() | events.PermitStateChange(after="committed"):
            return TradingShown(at=at, heard_at=now, evidence="it committed a permit", halted=False)
        case events.SwapExecuted() | events.LpRebalanced() | events.VaultDeposit() | events.VaultWithdrawal():
            return TradingShown(at=at, heard_at=now, evidence="it traded", halted=False)
    return None


def from_words(text: str, at: float, heard_at: float) -> TradingShown | None:
    """Only a reply that opens with the plain statement: not a promise, a question or a quotation."""
    halted = _SAYS_HALTED.match(text.lstrip())
    said = halted or _SAYS_RESUMED.match(text.lstrip())
    if said is None:
        return None
    evidence = f'it said "{said[0]}"'
    return TradingShown(
        at=at, heard_at=heard_at, evidence=evidence, halted=bool(halted), only_words=bool(halted)
    )


def from_control(helm: Helm, asked_at: float) -> TradingShown | None:
    if helm.trading not in ("active", "halted"):
        return None
    evidence = f"its control route reads {helm.trading}"
    return TradingShown(at=asked_at, heard_at=asked_at, evidence=evidence, halted=helm.trading == "halted")
