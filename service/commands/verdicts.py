"""What a Golem's answer, or the lack of one, lets us say. In doubt it is `unknown`."""

from typing import Any, NamedTuple

from golem.decoding import BodyError, load
from golem.extension.base import Action
from golem.orders import CancelPermit, FollowUp, Order, Wake
from golem.receipts import Outcome
from golem.text import fold, inert
from service.commands.preconditions import Situation, not_offered
from service.net.delivery import Answered, Delivery, NoAnswer, NotSent

MAX_REASON_CHARS = 400

_TAKEN = frozenset({"accepted", "ok", "success"})
_DENIED = frozenset({"rejected", "refused", "denied", "error", "fail", "failed", "failure"})
_FLAGS = ("ok", "success", "accepted")
NO_ROUTE = frozenset({404, 405, 501})
_FIXES = {
    401: "it rejected our token; its owner sets a new one with `golem set`",
    402: "it asks for payment (402), which Bardo never makes",
    403: "our token may not do this; its owner sets another with `golem set`",
    429: "it is taking no more commands just now",
}


class CommandVerdict(NamedTuple):
    outcome: Outcome
    reason: str | None = None


class _Said(NamedTuple):
    status: str = ""
    code: str = ""
    text: str = ""
    erred: bool = False  # it carries an error, whatever its status


def verdict_on(order: Order, delivery: Delivery, situation: Situation) -> CommandVerdict:
    match delivery:
        case NotSent(reason=reason):
            return CommandVerdict(Outcome.REFUSED, f"nothing was sent: {reason}")
        case NoAnswer(reason=reason):
            return CommandVerdict(Outcome.UNKNOWN, f"it may have arrived, and no answer came: {reason}")
    said = _read(delivery.body)
    if delivery.status < 500 and (said.status == "held" or said.code == "dreaming"):
        return CommandVerdict(Outcome.HELD, said.text or "it is dreaming")
    # The documents define no body for an answer, but do say that a dreaming Golem heeds no message.
    asleep = situation.dreaming and not isinstance(order, Wake | CancelPermit | Action)
    if asleep and delivery.ok and said.status not in (*_TAKEN, "queued") and not said.erred:
        return CommandVerdict(Outcome.HELD, said.text or "it is dreaming; wake it first")
    if delivery.ok:
        return _success(order, delivery, said)
    return _failure(order, delivery.status, said, offered=situation.offer is not None)


def _success(order: Order, answer: Answered, said: _Said) -> CommandVerdict:
    says_taken = said.status in (*_TAKEN, "queued")
    if said.status in _DENIED or (said.erred and not says_taken):
        return CommandVerdict(Outcome.REFUSED, said.text or "it said no")
    if said.erred or not (says_taken or not answer.body.strip()):
        quoted = f": {said.text}" if said.text else "; check the address"
        return CommandVerdict(Outcome.UNKNOWN, f"what answered did not say whether it was taken{quoted}")
    queued = said.status == "queued" or isinstance(order, FollowUp)
    reason = _with_result(answer.body, said.text) if isinstance(order, Action) else said.text
    return CommandVerdict(Outcome.QUEUED if queued else Outcome.ACCEPTED, reason or None)


def _failure(order: Order, status: int, said: _Said, offered: bool) -> CommandVerdict:
    answered = f"it answered {status}" + (f": {said.text}" if said.text else "")
    if status in NO_ROUTE and isinstance(order, Action) and not offered:
        return CommandVerdict(Outcome.REFUSED, not_offered(order))
    if 300 <= status < 400 and status != 303:
        return CommandVerdict(
            Outcome.REFUSED, "its address redirects; its owner sets the new one with `golem set`"
        )
    if 400 <= status < 500 or status == 501 or said.code in ("golem_dying", "golem_not_ready"):
        reasons = [reason for reason in (_FIXES.get(status), said.text) if reason]
        return CommandVerdict(Outcome.REFUSED, ": ".join(reasons) or answered)
    # A server can fail after it has acted, and a proxy can give up on one that then acts.
    return CommandVerdict(Outcome.UNKNOWN, f"{answered}; it may have acted first")


def _read(raw: bytes) -> _Said:
    try:
        body = load(raw)
    except BodyError:
        body = raw[:MAX_REASON_CHARS].decode(errors="replace")
    if not isinstance(body, dict):
        is_words = isinstance(body, str) and not body.lstrip().startswith("<")
        return _Said(text=inert(body, MAX_REASON_CHARS).strip() if is_words else "")
    if isinstance(body.get("data"), dict):
        body = body | body["data"]
    status, flags = fold(_first_text(body, "status")), [body.get(name) for name in _FLAGS]
    if not status and any(flag is True for flag in flags):
        status = "accepted"
    error = body.get("error") or body.get("errors")
    erred = bool(error) or any(flag is False for flag in flags)
    error = error[0] if error and isinstance(error, list) else error
    body = body | (error if isinstance(error, dict) else {"error": error})
    text = _first_text(body, "reason", "message", "reply", "response", "error", "detail")
    return _Said(status, _first_text(body, "code").lower(), text, erred)


def _first_text(body: dict[str, Any], *names: str) -> str:
    return next(
        (inert(body[n], MAX_REASON_CHARS) for n in names if isinstance(body.get(n), str) and body[n]), ""
    )


def _with_result(raw: bytes, text: str) -> str:
    try:
        result = Action.decode_reply(raw).result
    except BodyError:
        result = ()
    facts = ", ".join(f"{fact.name.removesuffix('_id').replace('_', ' ')}: {fact.value}" for fact in result)
    return inert(f"{text} ({facts})" if text and facts else text or facts, 2 * MAX_REASON_CHARS)
