"""What counts as evidence that an order took effect. It is typed: no prose is searched."""

from dataclasses import dataclass
from itertools import product
from typing import Final

from golem.decoding import BodyError, DecodeRun, convert
from golem.events.base import Event, Extension
from golem.events.heartbeat import HeartbeatSuppressed
from golem.events.money import PermitBlocked
from golem.extension import events as notices
from golem.extension.values import Fact
from golem.receipts import noun_of
from golem.text import fold, inert
from golem.view import Trading

# The whole reason of a skipped tick or a blocked permit, in any case and with any separator.
HALT_CODES: Final = frozenset(
    {"halt", "halted", "trading_halted", "heartbeat_paused", "owner_halt", "operator_halt"}
    | {f"{verb}_by_{who}" for verb in ("halted", "paused") for who in ("owner", "operator")}
)
_VERBS: Final = {"paused": Trading.HALTED, "halted": Trading.HALTED, "stopped": Trading.HALTED}
# The whole first sentence of a reply.
_STATEMENTS: Final = {
    f"{subject}{tense} {verb}{stop}": trading
    for subject, tense, (verb, trading), stop in product(
        ("heartbeat", "trading", "all trading"),
        ("", " is", " is now", " has been"),
        (*_VERBS.items(), ("resumed", Trading.ACTIVE)),
        ".!",
    )
}
_ANNOUNCEMENTS: Final = {
    Trading.HALTED: "it has halted",
    Trading.ACTIVE: "it has resumed",
    Trading.STOPPED: "its loop has stopped",
}
_LONGEST_STATEMENT: Final = max(map(len, _STATEMENTS))
_STATES: Final = {one.value: one for one in (Trading.ACTIVE, Trading.HALTED, Trading.STOPPED)}


@dataclass(frozen=True, kw_only=True)
class Proof:
    at: float  # when it happened, on our clock; `evidence.py` says how that is judged
    heard_at: float
    evidence: str = ""
    wire_id: str | None = None  # the command that it names


@dataclass(frozen=True, kw_only=True)
class TradingShown(Proof):
    trading: Trading
    announced: bool = False  # it tells of a change; the others repeat how things stand
    needs_order: bool = False  # a plain Golem's words, which prove nothing unless we asked
    reply_id: str | None = None  # the reply that opened with it


@dataclass(frozen=True, kw_only=True)
class Opened(Proof):
    """A trade that adds risk."""

    after_announced_halt: bool = False  # in its stream, with no resume or restart between


@dataclass(frozen=True, kw_only=True)
class Restarted(Proof):
    can_tell: bool  # it has a way to say whether it is still halted
    has_told: bool = False  # and has said so already


@dataclass(frozen=True, kw_only=True)
class Missed(Proof):
    """We lost some of its events, so it may have restarted or traded, and it has no way to say."""

    since: float  # we have had no evidence from then on
    patience: float  # how long it needs, at its own pace, to show its halt again


@dataclass(frozen=True, kw_only=True)
class Died(Proof):
    pass


@dataclass(frozen=True, kw_only=True)
class Accepted(Proof):
    """A person acknowledged the alert about a halt, or with `entry` the one about a trade."""

    entry: bool


@dataclass(frozen=True, kw_only=True)
class Done(Proof):
    ok: bool = True
    result: tuple[Fact, ...] = ()


@dataclass(frozen=True, kw_only=True)
class StillQueued(Proof):
    """Its control route lists this follow-up as waiting."""


@dataclass(frozen=True, kw_only=True)
class Spoke(Proof):
    """A whole reply, timed by its first words."""

    reply_id: str
    hold: str | None = None  # its text, if the Golem was dreaming


def read_notice(event: Event) -> notices.Notice | None:
    if not isinstance(event, Extension) or event.name not in notices.EVENTS:
        return None
    try:
        notice: notices.Notice = convert(event.payload, notices.EVENTS[event.name], DecodeRun())
    except BodyError:
        return None
    return notice


def from_notice(notice: notices.Notice, at: float, now: float) -> Proof | None:
    def announced(trading: Trading, named: str | None, reason: str = "") -> TradingShown:
        evidence = f"it said that {_ANNOUNCEMENTS[trading]}" + (f": {reason}" if reason else "")
        return TradingShown(
            at=at, heard_at=now, evidence=evidence, wire_id=named, trading=trading, announced=True
        )

    match notice:
        case notices.TradingHalted(request_id=named):
            return announced(Trading.HALTED, named)
        case notices.TradingResumed(request_id=named):
            return announced(Trading.ACTIVE, named)
        case notices.TradingStopped(reason=reason):
            return announced(Trading.STOPPED, None, inert(reason))
        case notices.FollowUpConsumed(request_id=named):
            return Done(at=at, heard_at=now, evidence="a decision took it up", wire_id=named)
        case notices.ActionDone(request_id=named, ok=ok, detail=detail):
            evidence = (
                inert(detail) or f"it reported the {noun_of(notice.action)} as {'done' if ok else 'failed'}"
            )
            return Done(at=at, heard_at=now, evidence=evidence, wire_id=named, ok=ok, result=notice.result)
    return None


def from_reason(event: Event, at: float, now: float) -> TradingShown | None:
    """Reads a skipped tick or a blocked permit, which a Golem without the extension has too."""
    match event:
        case HeartbeatSuppressed(reason=str(reason)) if fold(reason) in HALT_CODES:
            evidence = f"it skipped a tick: {fold(reason).replace('_', ' ')}"
        case PermitBlocked(block_reason=str(reason)) if fold(reason) in HALT_CODES:
            evidence = f"it blocked a permit: {fold(reason).replace('_', ' ')}"
        case _:
            return None
    return TradingShown(at=at, heard_at=now, evidence=evidence, trading=Trading.HALTED, needs_order=True)


def from_words(text: str, reply_id: str, at: float, heard_at: float) -> TradingShown | None:
    """Reads a reply that opens with the documented statement: not a promise, a question or a quotation."""
    opening = text.lstrip()[:_LONGEST_STATEMENT]
    said = next((one for one in _STATEMENTS if opening.lower().startswith(one)), None)
    if said is None:
        return None
    return TradingShown(
        at=at,
        heard_at=heard_at,
        evidence=f'it said "{opening[: len(said)]}"',
        trading=_STATEMENTS[said],
        announced=True,
        needs_order=True,
        reply_id=reply_id,
    )


def from_control(word: str | None, source: str, at: float) -> TradingShown | None:
    """Reads `trading`, from the source named: its control route or its snapshot."""
    if word not in _STATES:
        return None
    return TradingShown(at=at, heard_at=at, evidence=f"its {source} reads {word}", trading=_STATES[word])
